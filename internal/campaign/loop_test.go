package campaign

import (
	"context"
	"slices"
	"testing"
	"time"

	"edrbench/internal/region/coverage"
	"edrbench/internal/search"
	"edrbench/internal/search/strategies"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

func TestTheLoopGivesWhatTheSearchAloneWould(t *testing.T) {
	b := newBench(t, 62)
	b.setup.Search.KnownFailures = []trial.Point{{Start: -4000, End: -300}}
	status := b.run()

	strategy := must(strategies.New(b.setup.Search, 7, 1))
	strategy.Tell(b.setup.Search.CycleZero())
	want := b.setup.Search.CycleZero().Outcomes
	var tested []trial.Point
	for number := 1; len(want) < 63; number++ {
		cycle := search.Cycle{Number: number, Batch: strategy.Ask(0, nil)}
		for _, test := range cycle.Batch.Tests {
			outcome := trial.Outcome{Point: test.Point, Verdict: trial.Pass, Reason: trial.ReasonOK, Source: trial.SourceRig}
			if inBand(test.Point) {
				outcome.Verdict, outcome.Reason = trial.Fail, trial.ReasonNoRecord
			}
			cycle.Outcomes, tested = append(cycle.Outcomes, outcome), append(tested, test.Point)
		}
		strategy.Tell(cycle)
		want = append(want, cycle.Outcomes...)
	}
	equal(t, "archive, cut in mid-cycle", store.Plain(b.archive()), want[:63])

	failures := len(slices.DeleteFunc(slices.Clone(tested[:62]), func(p trial.Point) bool { return !inBand(p) }))
	equal(t, "progress", status.Progress, store.Progress{Cycle: 16, Tested: 62, Failures: failures, Added: 1, Running: status.Running})
	equal(t, "stored progress", must(b.store.Latest()).Progress, status.Progress)
	equal(t, "end", status.End, store.EndTrials)
	equal(t, "fraction", status.Fraction(), 1)
	equal(t, "largest gap", status.LargestGap, coverage.LargestGap(status.Space, tested[:62]).Distance)
	equal(t, "the first trial is a control", b.rig.requests[0].Control, true)
}

func TestEachBudgetEndsTheCampaign(t *testing.T) {
	t.Run("cycles", func(t *testing.T) {
		b := newBench(t, 100)
		b.setup.Settings.Cycles = 3
		status := b.run()
		equal(t, "end", status.End, store.EndCycles)
		equal(t, "tested", status.Tested, 12)
	})
	t.Run("duration over a resume", func(t *testing.T) {
		b := newBench(t, 0)
		b.interrupt(20)
		before := must(b.store.Latest())
		b.setup.Settings.Duration = before.Running
		status := b.run()
		equal(t, "end", status.End, store.EndDuration)
		equal(t, "tested", status.Tested, before.Tested)
	})
	t.Run("duration", func(t *testing.T) {
		b := newBench(t, 0)
		b.setup.Settings.Duration = 30 * time.Millisecond
		if status := b.run(); status.End != store.EndDuration || status.Running < 30*time.Millisecond {
			t.Fatalf("%+v", status)
		}
	})
	t.Run("no candidate left", func(t *testing.T) {
		b := newBench(t, 0)
		b.setup.Search.Space, b.setup.Search.Strategy = trial.Space{From: -4, MinDuration: 1}, search.Random
		status := b.run()
		equal(t, "end", status.End, store.EndExhausted)
		equal(t, "tested", status.Tested, 10)
	})
}

func TestOnlyNewFailuresAreRerun(t *testing.T) {
	b := newBench(t, 120)
	b.run()
	var rerun []store.Outcome
	for _, outcome := range must(b.store.Archive(1)) {
		near := slices.ContainsFunc(rerun, func(o store.Outcome) bool {
			start, end := o.Point.Start-outcome.Point.Start, o.Point.End-outcome.Point.End
			return start*start <= 250*250 && end*end <= 250*250
		})
		var want trial.Reproduction
		if outcome.Failed() && !near {
			want, rerun = trial.Reproduction{Reruns: 2, Reproduced: 2}, append(rerun, outcome)
		}
		equal(t, outcome.Point.String(), outcome.Reproduction, want)
	}
	equal(t, "reproductions", b.rerunFailures(), rerun)
	reruns := b.trials(store.Filter{Kind: store.KindRerun})
	equal(t, "reruns", len(reruns), 2*len(rerun))
	equal(t, "rerun of", reruns[len(reruns)-1].RerunOf, rerun[len(rerun)-1].Trial)
}

func TestFailingDrivesThatDifferAreEachRerun(t *testing.T) {
	b := newBench(t, 40)
	b.setup.Search.Strategy = search.Random
	b.setup.Search.Episode = episode.Model{Steps: 30, Step: 100, End: -100, Disturbances: []episode.Disturbance{
		{Name: "bump", Kind: episode.Bump, Distribution: "normal", SD: 1, Limit: 9, Duration: 10},
	}}
	b.rig.script = func(_ context.Context, request trial.Request) (trial.Result, bool) {
		if bump, _ := request.Point.Params.Get("bump_00"); bump > 1 {
			return failed(), true
		}
		return passed(), true
	}
	failures := b.run().Failures
	if rerun := len(b.rerunFailures()); failures < 2 || rerun != failures {
		t.Errorf("%d of %d failing drives were rerun", rerun, failures)
	}
}

func TestAFailureThatDoesNotReproduceStaysAFailure(t *testing.T) {
	b := newBench(t, 40)
	seen := map[trial.Point]bool{}
	b.rig.script = func(_ context.Context, request trial.Request) (trial.Result, bool) {
		again := seen[request.Point]
		seen[request.Point] = true
		return passed(), again
	}
	b.run()
	equal(t, "archive", store.Plain(b.archive()), store.Plain(undisturbed(t, 40)))
	equal(t, "reproduction", firstWith(b.archive(), trial.Fail).Reproduction, trial.Reproduction{Reruns: 2})
}

func TestEveryCommitOfAFailureEndsWithAPass(t *testing.T) {
	b := newBench(t, 150)
	b.setup.Search.EA.PopSize, b.setup.Settings.ControlEvery = 15, 10
	b.run(ObserverFunc(func(e Event) {
		if e.Trial != nil && e.Trial.Verdict == trial.Fail {
			if last := b.rig.requests[len(b.rig.requests)-1]; !last.Control && inBand(last.Point) {
				t.Errorf("trial %d was committed with no witness", e.Trial.ID)
			}
		}
	}))
	var sinceControl, failuresInRow int
	for _, run := range b.trials(store.Filter{}) {
		switch sinceControl++; {
		case run.Kind == store.KindControl:
			sinceControl, failuresInRow = 0, 0
		case run.Verdict == trial.Pass:
			failuresInRow = 0
		case run.Kind == store.KindSearch:
			failuresInRow++
		}
		// The reruns of a failure are not split by a control trial.
		if sinceControl > 10+2 || failuresInRow > maxUnwitnessed {
			t.Fatalf("trial %d: %d trials and %d failures with no control", run.ID, sinceControl, failuresInRow)
		}
	}
}

func TestTrialsCloseTogetherGetDifferentVariations(t *testing.T) {
	b := newBench(t, 100)
	b.rig.script = troubled
	b.interrupt(30)
	b.interrupt(31)
	b.run()
	runs := b.trials(store.Filter{})
	for i, run := range runs {
		for _, earlier := range runs[max(0, i-12):i] {
			if earlier.Variation == run.Variation {
				t.Fatalf("trials %d and %d share a variation", earlier.ID, run.ID)
			}
		}
	}
}
