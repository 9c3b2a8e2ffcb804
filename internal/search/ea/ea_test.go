package ea

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"edrbench/internal/search"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

func at(start, end int) trial.Point { return trial.Point{Start: start, End: end} }

func newStrategy(space trial.Space, settings search.EASettings, seed uint64) *Strategy {
	return New(trial.Domain{Space: space}, settings, seed)
}

// knowing is a default run that was told failures and passes as cycle 0.
func knowing(failures, passes []trial.Point) *Strategy {
	s := newStrategy(trial.DefaultSpace(), search.DefaultEASettings(), 1)
	s.Tell(search.Cycle{Outcomes: append(outcomes(trial.Fail, failures...), outcomes(trial.Pass, passes...)...)})
	return s
}

func outcomes(verdict trial.Verdict, points ...trial.Point) []trial.Outcome {
	var all []trial.Outcome
	for _, p := range points {
		all = append(all, trial.Outcome{Point: p, Verdict: verdict})
	}
	return all
}

func points(batch search.Batch) []trial.Point {
	var all []trial.Point
	for _, test := range batch.Tests {
		all = append(all, test.Point)
	}
	return all
}

func judge(number int, batch search.Batch, fails func(trial.Point) bool) search.Cycle {
	cycle := search.Cycle{Number: number, Batch: batch, Outcomes: outcomes(trial.Pass, points(batch)...)}
	for i, outcome := range cycle.Outcomes {
		if fails(outcome.Point) {
			cycle.Outcomes[i].Verdict = trial.Fail
		}
	}
	return cycle
}

func never(trial.Point) bool { return false }

func threeRegions(p trial.Point) bool {
	return p.End >= -88 && p.End <= -21 ||
		p.Start >= -4150 && p.Start <= -3850 && p.End >= -380 && p.End <= -220 ||
		p.Start >= -2300 && p.Start <= -2000 && p.Duration() <= 600
}

func play(s *Strategy, count int, fails func(trial.Point) bool) []search.Cycle {
	var cycles []search.Cycle
	for range count {
		cycle := judge(s.history.Closed+1, s.Ask(0, nil), fails)
		s.Tell(cycle)
		cycles = append(cycles, cycle)
	}
	return cycles
}

func TestTheFirstSetIsTheStartOfTheHaltonSequenceWithoutKnownFailures(t *testing.T) {
	halton := sample.NewHalton(trial.Domain{Space: trial.DefaultSpace()}, 1)
	h := []trial.Point{halton.Next(), halton.Next(), halton.Next(), halton.Next(), halton.Next()}
	if got := points(knowing(nil, nil).Ask(0, nil)); !slices.Equal(got, h[:4]) {
		t.Errorf("got %v, want %v", got, h[:4])
	}
	if got, want := points(knowing(h[1:2], nil).Ask(0, nil)), []trial.Point{h[0], h[2], h[3], h[4]}; !slices.Equal(got, want) {
		t.Errorf("with the second point known to fail: got %v, want %v", got, want)
	}
}

func TestCoverageCyclesCountFromTheFirstFailure(t *testing.T) {
	// The Halton points that a cycle draws show what it did: 4 in the first, a pool of 100 to cover,
	// 4 immigrants and the pool to exploit, and the immigrants alone without an exploration slot.
	for name, test := range map[string]struct {
		firstFailure, every, slots int
		want                       []uint64
	}{
		"no failure":          {99, 3, 1, []uint64{4, 100, 100, 100, 100, 100, 100, 100}},
		"failure in cycle 2":  {2, 3, 1, []uint64{4, 100, 104, 104, 100, 104, 104, 100}},
		"known in advance":    {0, 3, 1, []uint64{4, 104, 100, 104, 104, 100, 104, 104}},
		"never a whole cycle": {2, 0, 1, []uint64{4, 100, 104, 104, 104, 104, 104, 104}},
		"no exploration":      {2, 0, 0, []uint64{4, 100, 4, 4, 4, 4, 4, 4}},
		"no exploitation":     {2, 1, 1, []uint64{4, 100, 100, 100, 100, 100, 100, 100}},
	} {
		settings := search.DefaultEASettings()
		settings.ExploreEvery, settings.ExploreSlots = test.every, test.slots
		s := newStrategy(trial.DefaultSpace(), settings, 1)
		var drawn []uint64
		for number := range len(test.want) + 1 {
			var cycle search.Cycle
			if number > 0 {
				cycle = judge(number, s.Ask(0, nil), never)
				position, _ := binary.Uvarint(cycle.Batch.Memo)
				drawn = append(drawn, position-s.halton.Position)
			}
			if number == test.firstFailure {
				cycle.Outcomes = append(cycle.Outcomes, outcomes(trial.Fail, at(-4025, -300))...)
			}
			s.Tell(cycle)
		}
		if !slices.Equal(drawn, test.want) {
			t.Errorf("%s: the cycles drew %v, want %v", name, drawn, test.want)
		}
	}
}

func TestWhichFailuresCountForSigma(t *testing.T) {
	known := at(-4025, -300)
	s := knowing([]trial.Point{known}, nil)
	pass := s.Ask(0, nil).Tests[0].Point
	for i, step := range []struct {
		why    string
		sigma  float64
		byHand []trial.Point
	}{
		{"a failure known in advance does not count", 50, []trial.Point{known}},
		{"nor does one that is entered again", 50, []trial.Point{at(-100, -50)}},
		{"a manual failure counts: 50 × 0.7", 35, []trial.Point{pass}},
		{"an override counts: 35 × 0.7", 24.5, nil},
	} {
		cycle := judge(i+1, s.Ask(0, nil), never)
		expect(t, step.why, cycle.Batch.Tests[0].Score.Sigma, step.sigma)
		cycle.Outcomes = append(cycle.Outcomes, outcomes(trial.Fail, step.byHand...)...)
		s.Tell(cycle)
	}
}

func TestScoresAreTakenAgainstTheArchiveBeforeTheCycle(t *testing.T) {
	// In a space this small, the tests of the first set are all within r of each other.
	settings := search.DefaultEASettings()
	settings.R, settings.Beta = 1, 2
	for _, test := range newStrategy(trial.Space{From: -10, MinDuration: 1}, settings, 1).Ask(0, nil).Tests {
		if want := (search.Score{Sigma: 50}); *test.Score != want {
			t.Errorf("%v scores %+v, want %+v", test.Point, *test.Score, want)
		}
	}
}

// Stored campaigns resume, and published seeds repeat, only while every build and processor gives this run.
func TestASeedAlwaysGivesTheSameRun(t *testing.T) {
	settings := search.DefaultEASettings()
	settings.W, settings.WExplore = 0.7, 0.4 // Products with these are inexact, so fused arithmetic would show.
	run, err := json.Marshal(play(newStrategy(trial.DefaultSpace(), settings, 42), 1000, threeRegions))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := crc32.ChecksumIEEE(run), uint32(0xe290cbd2); got != want {
		t.Errorf("the run's checksum is %#x, want %#x", got, want)
	}
}

func BenchmarkLongRun(b *testing.B) {
	landscapes := []struct {
		name  string
		fails func(trial.Point) bool
	}{
		{"three-regions", threeRegions},
		{"half-fails", func(p trial.Point) bool { return p.Duration() < 1500 }},
	}
	for _, landscape := range landscapes {
		for _, trials := range []int{1000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", landscape.name, trials), func(b *testing.B) { benchmarkAt(b, trials, landscape.fails) })
		}
	}
}

func benchmarkAt(b *testing.B, trials int, fails func(trial.Point) bool) {
	live := knowing(nil, nil)
	cycles := play(live, trials/4, fails)
	for live.onlyExplores() {
		cycles = append(cycles, play(live, 1, fails)...)
	}
	resume := func() *Strategy {
		s := knowing(nil, nil)
		for _, cycle := range cycles {
			s.Tell(cycle)
		}
		return s
	}
	b.Run("resume", func(b *testing.B) {
		loop(b, func() { resume() })
		before := liveHeap()
		s := resume()
		s.Ask(0, nil)
		b.ReportMetric((liveHeap()-before)/1e6, "MB-held")
		b.ReportMetric(float64(len(s.failures)), "failures")
	})
	// The first proposal after a resume is the slowest, since the frontier is behind. Here it is as far
	// behind as Tell lets it be.
	b.Run("first-ask", func(b *testing.B) {
		s := knowing(nil, nil)
		var behind frontier
		for i, cycle := range cycles {
			s.Tell(cycle)
			if i == len(cycles)-len(cycles)/backlogShare {
				s.updateFrontier()
				behind = frontier{gaps: slices.Clone(s.frontier.gaps), read: s.frontier.read}
			}
		}
		loop(b, func() {
			s.frontier = frontier{gaps: slices.Clone(behind.gaps), read: behind.read}
			s.Ask(0, nil)
		})
	})
	b.Run("cycle", func(b *testing.B) {
		loop(b, func() { play(live, 1, fails) })
	})
}

// loop also reports processor time, which other load on the machine hardly changes.
func loop(b *testing.B, work func()) {
	spent := func() int64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	before := spent()
	for b.Loop() {
		work()
	}
	b.ReportMetric(float64(spent()-before)/1e6/float64(b.N), "cpu-ms/op")
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
