package strategies

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"edrbench/internal/search"
	"edrbench/internal/search/sample"
	"edrbench/internal/search/stress"
	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

// run drives a strategy and checks every batch against the contract.
type run struct {
	t        rapid.TB
	settings search.Settings
	seed     uint64
	strategy search.Strategy
	cycles   []search.Cycle
	seen     map[trial.Point]bool
}

func start(t rapid.TB, settings search.Settings, seed uint64) *run {
	r := &run{t: t, settings: settings, seed: seed, seen: map[trial.Point]bool{}}
	r.strategy = r.resumed()
	r.tell(settings.CycleZero())
	return r
}

// resumed is a new strategy that was told the cycles so far and never asked.
func (r *run) resumed() search.Strategy {
	strategy, err := New(r.settings, r.seed, 1)
	if err != nil {
		r.t.Fatal(err)
	}
	for _, cycle := range r.cycles {
		strategy.Tell(cycle)
	}
	return strategy
}

func (r *run) ask(n int, pending ...trial.Point) search.Batch {
	batch := r.strategy.Ask(n, pending)
	for _, test := range batch.Tests {
		if r.settings.Check(test.Point) != nil || r.seen[test.Point] {
			r.t.Fatalf("cycle %d proposes %v, which is outside the space or was seen before", len(r.cycles), test.Point)
		}
		r.seen[test.Point] = true
	}
	return batch
}

func (r *run) tell(cycle search.Cycle) {
	for _, outcome := range cycle.Outcomes {
		r.seen[outcome.Point] = true
	}
	cycle.Number = len(r.cycles)
	r.cycles = append(r.cycles, cycle)
	r.strategy.Tell(cycle)
}

// judge fails a band of t_end that covers a tenth of the window, or a drive that begins with a high bump.
func (r *run) judge(batch search.Batch) search.Cycle {
	cycle := search.Cycle{Batch: batch}
	for _, test := range batch.Tests {
		band := (r.settings.To - test.Point.End) * 10 / r.settings.Window()
		bump, _ := test.Point.Params.Get("bump_00")
		outcome := trial.Outcome{Point: test.Point, Verdict: trial.Pass, Source: trial.SourceRig}
		outcome.Feedback = &trial.Feedback{Miss: max(0, 1-bump), Path: []string{"idle", fmt.Sprint("band ", band)}}
		if band == 2 || bump > 1 {
			outcome.Verdict = trial.Fail
		}
		cycle.Outcomes = append(cycle.Outcomes, outcome)
	}
	return cycle
}

func anyPoint(settings search.Settings, chance *rand.Rand) trial.Point {
	if settings.Episode.Steps > 0 {
		return settings.Episode.Point(stress.Rollouts{Model: settings.Episode}.Draw(chance))
	}
	return settings.Domain().Random(chance)
}

// within sets the space and, for the strategy that plays a suite, makes up a suite in it.
func within(settings search.Settings, space trial.Space) search.Settings {
	settings.Space = space
	if settings.Strategy == search.Listed {
		chance, seen := sample.Generator(0, -2), map[trial.Point]bool{}
		settings.Suite = search.Suite{}
		for range 1500 {
			if p := anyPoint(settings, chance); !seen[p] {
				seen[p], settings.Suite.Tests = true, append(settings.Suite.Tests, search.SuiteTest{Point: p})
			}
		}
	}
	return settings
}

// everyStrategy yields all seven strategies, in each kind of scenario that they suit.
func everyStrategy(yield func(name string, settings search.Settings) bool) {
	plain, further, drive := search.DefaultSettings(), search.DefaultSettings(), search.DefaultSettings()
	further.Parameters = furtherParameters
	drive.Episode = episode.Model{Steps: 3, Step: 100, End: -100, Disturbances: []episode.Disturbance{
		{Name: "bump", Kind: episode.Bump, Distribution: "normal", SD: 1, Limit: 9, Duration: 10},
	}}
	for scenario, settings := range map[string]search.Settings{"two dimensions": plain, "six dimensions": further, "an episode": drive} {
		for _, name := range append(settings.Suitable(), search.Listed) {
			settings.Strategy = name
			if !yield(name+" in "+scenario, within(settings, settings.Space)) {
				return
			}
		}
	}
}

func forEachStrategy(t *testing.T, test func(*testing.T, search.Settings)) {
	for name, settings := range everyStrategy {
		t.Run(name, func(t *testing.T) { test(t, settings) })
	}
}

var furtherParameters = trial.Parameters{
	{Name: "gear", Min: 0, Max: 1, Type: trial.Int, Nominal: true},
	{Name: "repeats", Min: -1, Max: 1, Type: trial.Int},
	{Name: "delay", Min: 1, Max: 2000, Type: trial.Int},
	{Name: "voltage", Min: 6.0004, Max: 11.5, Type: trial.Float},
}

var samePoints = cmpopts.EquateComparable(trial.Point{})

var contractSpaces = []trial.Space{
	trial.DefaultSpace(),
	{From: -20_000, To: 0, Offset: 10, MinDuration: 1},
	{From: -5000, To: 0, Offset: 300, MinDuration: 2501},
	{From: -40, To: 0, MinDuration: 3},
}

func TestAStrategyThatIsOnlyToldContinuesIdentically(t *testing.T) {
	forEachStrategy(t, func(t *testing.T, settings search.Settings) {
		for seed := range uint64(8) {
			settings = within(settings, contractSpaces[int(seed)%len(contractSpaces)])
			chance := sample.Generator(seed, -1)
			anywhere := func() trial.Point { return anyPoint(settings, chance) }
			settings.KnownFailures = []trial.Point{anywhere(), anywhere()}[:seed%3]
			probes := []trial.Point{anywhere(), anywhere(), anywhere(), anywhere()}

			r := start(t, settings, seed)
			var passes []trial.Point
			for number := 1; number <= 30; number++ {
				predicted := r.strategy.Predict(probes)
				batch := r.ask(0)
				if diff := cmp.Diff(batch, r.strategy.Ask(0, nil), samePoints); diff != "" {
					t.Fatalf("seed %d, cycle %d: a second Ask differs:\n%s", seed, number, diff)
				}
				if chance.IntN(6) == 0 {
					resumed := r.resumed()
					if diff := cmp.Diff(batch, resumed.Ask(0, nil), samePoints) + cmp.Diff(predicted, resumed.Predict(probes)); diff != "" {
						t.Fatalf("seed %d, cycle %d: the resumed strategy differs:\n%s", seed, number, diff)
					}
				}

				cycle := r.judge(batch)
				cycle.Outcomes = slices.DeleteFunc(cycle.Outcomes, func(trial.Outcome) bool { return chance.IntN(8) == 0 })
				if event := chance.IntN(10); event == 0 {
					cycle.Outcomes = append(cycle.Outcomes, trial.Outcome{Point: anywhere(), Verdict: trial.Fail, Source: trial.SourceManual})
				} else if event == 1 && len(passes) > 0 {
					cycle.Outcomes = append(cycle.Outcomes, trial.Outcome{Point: passes[0], Verdict: trial.Fail, Source: trial.SourceOverride})
					passes = passes[1:]
				}
				for _, outcome := range cycle.Outcomes {
					if !outcome.Failed() {
						passes = append(passes, outcome.Point)
					}
				}
				r.tell(cycle)
			}
		}
	})
}

func TestAStrategyGivesAsManyTestsAsAskedForAndNoPendingOne(t *testing.T) {
	forEachStrategy(t, func(t *testing.T, settings search.Settings) {
		r, chance := start(t, settings, 1), sample.Generator(1, -1)
		var out []search.Batch
		for range 40 {
			var pending []trial.Point
			for _, batch := range out {
				for _, test := range batch.Tests {
					pending = append(pending, test.Point)
				}
			}
			n := []int{1, 1, 2, 3, 4, 7, 30}[chance.IntN(7)]
			batch := r.ask(n, pending...)
			if len(batch.Tests) != n {
				t.Fatalf("asked for %d tests with %d pending, and got %d", n, len(pending), len(batch.Tests))
			}
			// The batches come back in any order.
			for out = append(out, batch); len(out) > chance.IntN(6); {
				i := chance.IntN(len(out))
				r.tell(r.judge(out[i]))
				out = slices.Delete(out, i, i+1)
			}
		}
	})
}

func TestASuiteCountsPendingTestsTowardItsStop(t *testing.T) {
	settings := search.DefaultSettings()
	settings.Strategy = search.Listed
	settings = within(settings, settings.Space)
	settings.Suite.StopAfter = 3
	tests := settings.Suite.Tests
	if got := start(t, settings, 1).ask(4, tests[0].Point, tests[1].Point).Tests; len(got) != 1 || got[0].Point != tests[2].Point {
		t.Errorf("got %v, want the third test alone", got)
	}
}

func TestATinySpaceIsUsedUpAndThenGivesEmptyBatches(t *testing.T) {
	forEachStrategy(t, func(t *testing.T, settings search.Settings) {
		if settings.Episode.Steps > 0 {
			t.Skip("the episodes do not depend on the space")
		}
		combinations, widest := 1, 10
		if len(settings.Parameters) > 0 {
			settings.Parameters, combinations, widest = furtherParameters[:2], 2*3, 3
		}
		rapid.Check(t, func(t *rapid.T) {
			settings.Space = trial.Space{From: -rapid.IntRange(1, widest).Draw(t, "window"), Offset: rapid.IntRange(0, 1).Draw(t, "offset")}
			settings.MinDuration = rapid.IntRange(1, settings.High()-settings.Low()).Draw(t, "d_min")
			settings.EA.SigmaMaxRatio = 1
			undecided := rapid.Bool().Draw(t, "undecided")
			r := start(t, within(settings, settings.Space), rapid.Uint64().Draw(t, "seed"))
			for batch := r.ask(0); len(batch.Tests) > 0; batch = r.ask(0) {
				cycle := r.judge(batch)
				if undecided {
					cycle.Outcomes = cycle.Outcomes[1:]
				}
				r.tell(cycle)
			}
			starts := settings.High() - settings.Low() - settings.MinDuration + 1
			if size := combinations * starts * (starts + 1) / 2; len(r.seen) != size {
				t.Fatalf("stopped after %d of %d tuples", len(r.seen), size)
			}
			if again := r.resumed().Ask(0, nil); len(again.Tests) > 0 {
				t.Fatalf("after a resume it proposes %v", again.Tests)
			}
		})
	})
}

func TestTheSeedDecidesTheRun(t *testing.T) {
	forEachStrategy(t, func(t *testing.T, settings search.Settings) {
		play := func(seed uint64) []search.Cycle {
			r := start(t, settings, seed)
			for range 10 {
				r.tell(r.judge(r.ask(0)))
			}
			return r.cycles
		}
		if diff := cmp.Diff(play(1), play(1), samePoints); diff != "" {
			t.Errorf("the same seed gives another run:\n%s", diff)
		}
		if same := cmp.Equal(play(1), play(2), samePoints); same != (settings.Strategy == search.Listed) {
			t.Errorf("another seed gives the same run: %t", same)
		}
	})
}

func TestPredictionsFollowTheVerdicts(t *testing.T) {
	forEachStrategy(t, func(t *testing.T, settings search.Settings) {
		more := settings.Domain().Random(sample.Generator(1, -1)).Params
		inBand, outside := trial.Point{Start: -3000, End: -1250, Params: more}, trial.Point{Start: -4000, End: -3000, Params: more}
		if settings.Episode.Steps > 0 {
			inBand, outside = settings.Episode.Point([]float64{2.5, 0, 0}), settings.Episode.Point([]float64{-1, 0, 0})
		}
		r := start(t, settings, 1)
		if p := r.strategy.Predict([]trial.Point{inBand}); len(p) != 1 || !(p[0] >= 0 && p[0] < 0.5) {
			t.Errorf("before any verdict: %v", p)
		}
		for len(r.seen) < 200 {
			r.tell(r.judge(r.ask(0)))
		}
		if p := r.strategy.Predict([]trial.Point{inBand, outside}); !(p[0] > 0.5 && p[0] <= 1 && p[1] >= 0 && p[1] < 0.5) {
			t.Errorf("inside and outside the failing band: %v", p)
		}
	})
}
