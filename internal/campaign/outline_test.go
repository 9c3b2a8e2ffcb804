package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func outlinedBench(t testing.TB, trials, outline int) *testBench {
	b := newBench(t, trials)
	b.setup.Settings.OutlineTrials = outline
	return b
}

// verdicts is all that the latest campaign's findings rest on, without the trial ids.
func (b *testBench) verdicts() []store.Outcome {
	verdicts := must(b.store.Verdicts(must(b.store.Latest()).ID))
	for i := range verdicts {
		verdicts[i].Trial = 0
	}
	return verdicts
}

func TestTheOutlineLeavesTheSearchAsItWas(t *testing.T) {
	plain, b := newBench(t, 62), outlinedBench(t, 62, 9)
	want, sawOutlining := plain.run(), false
	got := b.run(ObserverFunc(func(e Event) { sawOutlining = sawOutlining || e.Status.Outlining }))
	outline := b.trials(store.Filter{Kind: store.KindOutline})
	failed := len(b.trials(store.Filter{Kind: store.KindOutline, Verdict: trial.Fail}))
	if len(outline) != 9 || failed == 0 || !sawOutlining || got.Outlining || !got.Complete || got.End != store.EndTrials {
		t.Fatalf("%d outline trials, of which %d failed, and the status %+v", len(outline), failed, got)
	}
	want.Outlined, want.OutlineFailures, want.Running = 9, failed, got.Running
	equal(t, "progress", got.Progress, want.Progress)
	stored := must(b.store.Latest())
	equal(t, "stored counts", [2]int{stored.Outlined, stored.OutlineFailures}, [2]int{9, failed})
	equal(t, "archive", store.Plain(b.archive()), store.Plain(plain.archive()))
	equal(t, "cycles", must(b.store.Log(stored)), must(plain.store.Log(must(plain.store.Latest()))))
	equal(t, "verdicts", len(b.verdicts()), 62+9)
	plot := must(b.store.PlotSince(1, 0))
	equal(t, "first outline test on the map", slices.Index(plot.Outline, true), 62)
	equal(t, "its cycle", plot.Cycle[62], got.Cycle)
	if with, without := len(b.rerunFailures()), len(plain.rerunFailures()); with == 0 || with >= without {
		t.Errorf("%d failures were rerun with the outline, and %d without", with, without)
	}
}

func TestSomeCampaignsHaveNoOutline(t *testing.T) {
	failing := trial.Point{Start: -2000, End: -500}
	for name, change := range map[string]func(*testBench){
		"no failure": func(b *testBench) {
			b.rig.script = func(context.Context, trial.Request) (trial.Result, bool) { return passed(), true }
		},
		"out of time": func(b *testBench) {
			b.setup.Search.KnownFailures = []trial.Point{failing}
			b.setup.Settings.Trials, b.setup.Settings.Duration = 0, 20*time.Millisecond
		},
		"suite": func(b *testBench) {
			b.setup.Search.Strategy, b.setup.Search.Suite.Tests = search.Listed, []search.SuiteTest{{Point: failing}}
			b.setup.Settings.Trials = 1
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := outlinedBench(t, 20, 60)
			change(b)
			equal(t, "state", b.run().State, StateFinished)
			equal(t, "outline trials", len(b.trials(store.Filter{Kind: store.KindOutline})), 0)
		})
	}
}

func TestARestartInTheOutlineGivesTheSameVerdicts(t *testing.T) {
	const trials, outline = 20, 8
	whole := outlinedBench(t, trials, outline)
	whole.rig.script = troubled
	if status := whole.run(); status.OutlineFailures == 0 {
		t.Fatalf("the outline met no failure: %+v", status.Progress)
	}
	first := int(whole.trials(store.Filter{Kind: store.KindOutline})[0].ID)
	for step := first - 1; step <= whole.rig.runs(); step += 2 {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			b := outlinedBench(t, trials, outline)
			ctx, cancel := context.WithCancel(t.Context())
			b.rig.script = func(ctx context.Context, request trial.Request) (trial.Result, bool) {
				if b.rig.runs() == step {
					cancel()
				}
				return troubled(ctx, request)
			}
			if _, err := NewController(b.store, b.worker(), zap.NewNop()).Run(ctx, b.setup); !errors.Is(err, context.Canceled) {
				t.Fatal(err)
			}
			b.run()
			equal(t, "verdicts", b.verdicts(), whole.verdicts())
		})
	}
}

// pauseInOutline serves a campaign, and pauses it once its outline has a verdict.
func (b *testBench) pauseInOutline() daemon {
	b.setup.Paused = true
	d := b.serve()
	d.await(StatePaused)
	b.rig.with(func() {
		b.rig.script = func(context.Context, trial.Request) (trial.Result, bool) {
			if d.Status().Outlined > 0 {
				b.ok(d.Pause(Current))
			}
			return trial.Result{}, false
		}
	})
	b.ok(d.Resume(Current))
	d.until(func(s Status) bool { return s.State == StatePaused && s.Outlining })
	b.rig.with(func() { b.rig.script = nil })
	b.setup.Paused = false
	return d
}

func TestAStopInTheOutlineLeavesTheCampaignComplete(t *testing.T) {
	b := outlinedBench(t, 20, 60)
	d := b.pauseInOutline()
	b.ok(d.Stop(Current))
	if status := d.Status(); !status.Complete || status.Outlining || status.End != store.EndStopped {
		t.Errorf("got %+v", status)
	}
}

func TestTheSearchGoesOnIfItsBudgetIsRaisedInTheOutline(t *testing.T) {
	b := outlinedBench(t, 22, 8)
	b.pauseInOutline().stop()
	b.setup.Settings.Trials = 40
	equal(t, "outlined", b.run().Outlined, 8)
	equal(t, "archive", store.Plain(b.archive()), store.Plain(undisturbed(t, 40)))
}

func TestTheOutlineProposesNoTestThatItLeftOut(t *testing.T) {
	b := outlinedBench(t, 62, 6)
	b.run(ObserverFunc(func(e Event) {
		if e.Status.Outlining {
			b.rig.with(func() {
				b.rig.script = func(_ context.Context, request trial.Request) (trial.Result, bool) {
					return resultOf(trial.Inconclusive, trial.ReasonLateFrames), !request.Control
				}
			})
		}
	}))
	rounds, seen := must(b.store.Rounds(1)), map[trial.Point]bool{}
	for _, round := range rounds {
		for _, test := range round.Batch.Tests {
			equal(t, "proposed before", seen[test.Point], false)
			seen[test.Point] = true
		}
	}
	equal(t, "rounds", len(rounds), 2)
}
