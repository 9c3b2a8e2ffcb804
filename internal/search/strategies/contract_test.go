package strategies

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"edrbench/internal/search"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// run drives a strategy and checks every batch against the contract.
type run struct {
	t        rapid.TB
	settings Settings
	seed     uint64
	strategy search.Strategy
	cycles   []search.Cycle
	seen     map[trial.Point]bool
}

func start(t rapid.TB, settings Settings, seed uint64) *run {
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

func (r *run) ask() search.Batch {
	batch := r.strategy.Ask()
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

// judge fails a band of t_end that covers a tenth of the window.
func (r *run) judge(batch search.Batch) search.Cycle {
	cycle := search.Cycle{Batch: batch}
	for _, test := range batch.Tests {
		outcome := trial.Outcome{Point: test.Point, Verdict: trial.Pass, Source: trial.SourceRig}
		if (r.settings.To-test.Point.End)*10/r.settings.Window() == 2 {
			outcome.Verdict = trial.Fail
		}
		cycle.Outcomes = append(cycle.Outcomes, outcome)
	}
	return cycle
}

func forEachStrategy(t *testing.T, test func(*testing.T, Settings)) {
	for _, name := range Names() {
		for _, parameters := range []trial.Parameters{nil, furtherParameters} {
			t.Run(fmt.Sprintf("%s in %d dimensions", name, 2+len(parameters)), func(t *testing.T) {
				settings := DefaultSettings()
				settings.Strategy, settings.Parameters = name, parameters
				test(t, settings)
			})
		}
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
	forEachStrategy(t, func(t *testing.T, settings Settings) {
		for seed := range uint64(16) {
			settings.Space = contractSpaces[int(seed)%len(contractSpaces)]
			chance := sample.Generator(seed, -1)
			anywhere := func() trial.Point { return settings.Domain().Random(chance) }
			settings.KnownFailures = []trial.Point{anywhere(), anywhere()}[:seed%3]
			probes := []trial.Point{anywhere(), anywhere(), anywhere(), anywhere()}

			r := start(t, settings, seed)
			var passes []trial.Point
			for number := 1; number <= 30; number++ {
				predicted := r.strategy.Predict(probes)
				batch := r.ask()
				if diff := cmp.Diff(batch, r.strategy.Ask(), samePoints); diff != "" {
					t.Fatalf("seed %d, cycle %d: a second Ask differs:\n%s", seed, number, diff)
				}
				if chance.IntN(6) == 0 {
					resumed := r.resumed()
					if diff := cmp.Diff(batch, resumed.Ask(), samePoints) + cmp.Diff(predicted, resumed.Predict(probes)); diff != "" {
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

func TestATinySpaceIsUsedUpAndThenGivesEmptyBatches(t *testing.T) {
	forEachStrategy(t, func(t *testing.T, settings Settings) {
		combinations, widest := int64(1), 10
		if len(settings.Parameters) > 0 {
			settings.Parameters, combinations, widest = furtherParameters[:2], 2*3, 3
		}
		rapid.Check(t, func(t *rapid.T) {
			settings.Space = trial.Space{From: -rapid.IntRange(1, widest).Draw(t, "window"), Offset: rapid.IntRange(0, 1).Draw(t, "offset")}
			settings.MinDuration = rapid.IntRange(1, settings.High()-settings.Low()).Draw(t, "d_min")
			settings.EA.SigmaMaxRatio = 1
			undecided := rapid.Bool().Draw(t, "undecided")
			r := start(t, settings, rapid.Uint64().Draw(t, "seed"))
			for batch := r.ask(); len(batch.Tests) > 0; batch = r.ask() {
				cycle := r.judge(batch)
				if undecided {
					cycle.Outcomes = cycle.Outcomes[1:]
				}
				r.tell(cycle)
			}
			if size := combinations * sample.Size(settings.Space); int64(len(r.seen)) != size {
				t.Fatalf("stopped after %d of %d tuples", len(r.seen), size)
			}
			if again := r.resumed().Ask(); len(again.Tests) > 0 {
				t.Fatalf("after a resume it proposes %v", again.Tests)
			}
		})
	})
}

func TestTheSeedDecidesTheRun(t *testing.T) {
	forEachStrategy(t, func(t *testing.T, settings Settings) {
		play := func(seed uint64) []search.Cycle {
			r := start(t, settings, seed)
			for range 10 {
				r.tell(r.judge(r.ask()))
			}
			return r.cycles
		}
		if diff := cmp.Diff(play(1), play(1), samePoints); diff != "" {
			t.Errorf("the same seed gives another run:\n%s", diff)
		}
		if cmp.Equal(play(1), play(2), samePoints) {
			t.Error("another seed gives the same run")
		}
	})
}

func TestPredictionsFollowTheVerdicts(t *testing.T) {
	forEachStrategy(t, func(t *testing.T, settings Settings) {
		more := settings.Domain().Random(sample.Generator(1, -1)).More
		inBand, outside := trial.Point{Start: -3000, End: -1250, More: more}, trial.Point{Start: -4000, End: -3000, More: more}
		r := start(t, settings, 1)
		if p := r.strategy.Predict([]trial.Point{inBand}); len(p) != 1 || !(p[0] >= 0 && p[0] < 0.5) {
			t.Errorf("before any verdict: %v", p)
		}
		for len(r.seen) < 200 {
			r.tell(r.judge(r.ask()))
		}
		if p := r.strategy.Predict([]trial.Point{inBand, outside}); !(p[0] > 0.5 && p[0] <= 1 && p[1] >= 0 && p[1] < 0.5) {
			t.Errorf("inside and outside the failing band: %v", p)
		}
	})
}
