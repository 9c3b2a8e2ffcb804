package boundary

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// BenchmarkMap grades the search on one landscape to an iteration: run it with -benchtime 100x.
func BenchmarkMap(b *testing.B) {
	for _, run := range []struct {
		name         string
		trials, rigs int
		noise        noise
	}{
		{"clean", 240, 1, noise{}}, {"short", 120, 1, noise{}}, {"long", 960, 1, noise{}}, {"rigs", 240, 8, noise{}},
		{"flaky10", 240, 1, noise{flaky: 0.1}}, {"flaky50", 240, 1, noise{flaky: 0.5}},
		{"stray", 240, 1, noise{stray: 0.02}}, {"jitter", 240, 1, noise{jitter: 10}},
	} {
		for _, k := range kinds() {
			b.Run(run.name+"/"+k.name, func(b *testing.B) {
				var seed uint64
				var found, f1 float64
				for b.Loop() {
					seed++
					_, g := k.landscape(1000+seed).search(seed, run.trials, run.rigs, run.noise)
					found, f1 = found+g.found, f1+g.f1
				}
				b.ReportMetric(f1/float64(seed), "F1")
				b.ReportMetric(found/float64(seed), "found")
			})
		}
	}
}

// BenchmarkCampaign runs a campaign to an iteration, and then resumes it. The search chooses the
// first and last 500 trials; any between are random, which leaves it more to catch up on.
func BenchmarkCampaign(b *testing.B) {
	many, curve := kindNamed("many").landscape(3), kindNamed("curve").landscape(3)
	for _, ecu := range []struct {
		name  string
		fails func(p trial.Point, luck float64) bool
	}{
		{"clean", func(trial.Point, float64) bool { return false }},
		{"broken", func(trial.Point, float64) bool { return true }},
		{"many", func(p trial.Point, _ float64) bool { return many.fails(p) }},
		{"curve", func(p trial.Point, _ float64) bool { return curve.fails(p) }},
		{"flaky_and_stray", func(p trial.Point, luck float64) bool { return luck < 0.01 || many.fails(p) && luck < 0.9 }},
		{"coin", func(_ trial.Point, luck float64) bool { return luck < 0.5 }},
	} {
		for _, trials := range []int{1000, 100_000} {
			b.Run(fmt.Sprintf("trials=%d/%s", trials, ecu.name), func(b *testing.B) {
				for b.Loop() {
					rng := rand.New(rand.NewPCG(1, 1))
					measureCampaign(b, trials, func(p trial.Point) bool { return ecu.fails(p, rng.Float64()) })
				}
			})
		}
	}
}

func measureCampaign(b *testing.B, trials int, fails func(trial.Point) bool) {
	b.Helper()
	s := newPlanar(trial.DefaultSpace(), 1, 1)
	var cycles []search.Cycle
	var proposals []float64
	var next search.Batch
	const chosen = 500
	for rng := rand.New(rand.NewPCG(1, 3)); len(cycles) < trials/search.BatchSize; {
		if done := len(cycles) * search.BatchSize; done >= chosen && done < trials-chosen {
			var cycle search.Cycle
			for range search.BatchSize {
				p := s.explorer.anywhere(rng)
				cycle.Outcomes = append(cycle.Outcomes, outcome(p, fails(p)))
			}
			s.Tell(cycle)
			cycles = append(cycles, cycle)
			continue
		}
		// The rig waits from the end of one cycle until the next is proposed.
		if len(next.Tests) == 0 || len(cycles)*search.BatchSize == trials-chosen {
			next = s.Ask(0, nil)
		}
		cycle := search.Cycle{Number: len(cycles) + 1, Batch: next}
		for _, test := range next.Tests {
			cycle.Outcomes = append(cycle.Outcomes, outcome(test.Point, fails(test.Point)))
		}
		began := cpuTime()
		s.Tell(cycle)
		next = s.Ask(0, nil)
		cycles, proposals = append(cycles, cycle), append(proposals, (cpuTime()-began).Seconds()*1000)
	}
	proposals = proposals[len(proposals)/2:]
	slices.Sort(proposals)
	b.ReportMetric(proposals[len(proposals)/2], "median-proposal-ms")
	b.ReportMetric(proposals[len(proposals)-1], "max-proposal-ms")

	before, began := heapMB(), cpuTime()
	resumed := newPlanar(trial.DefaultSpace(), 1, 1)
	for _, cycle := range cycles {
		resumed.Tell(cycle)
	}
	resumed.Ask(0, nil)
	b.ReportMetric((cpuTime() - began).Seconds(), "resume-s")
	b.ReportMetric(heapMB()-before, "MB")

	t, points := terrain{rand.New(rand.NewPCG(1, 2))}, make([]trial.Point, 40_000)
	for i := range points {
		points[i] = t.spot().Point()
	}
	began = cpuTime()
	resumed.Predict(points)
	b.ReportMetric((cpuTime()-began).Seconds()*1000, "predict-40k-ms")
	runtime.KeepAlive(s)
	runtime.KeepAlive(cycles)
}

// cpuTime does not count the time in which other processes run.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func heapMB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}
