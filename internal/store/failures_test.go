package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

func effects(additions []Addition) (all []Effect) {
	for _, addition := range additions {
		all = append(all, addition.Effect)
	}
	return all
}

func reported(point trial.Point, source trial.Source, cycle int, id int64) Outcome {
	return Outcome{
		Outcome: trial.Outcome{Point: point, Verdict: trial.Fail, Reason: trial.ReasonReported, Source: source},
		Cycle:   cycle, Trial: id,
	}
}

func TestFailuresEnteredByHandFollowTheRules(t *testing.T) {
	f := newFixture(t)
	early, failure, current, fresh := at(-9, -1), at(-8, -1), at(-7, -1), at(-6, -1)
	f.propose(early, failure)
	f.test(early, trial.Pass)
	f.test(failure, trial.Fail)
	f.propose(current)
	f.test(current, trial.Pass)
	unchanged := must(f.Cycle(f.id, 1))

	points := []trial.Point{early, failure, current, fresh, early, current}
	equal(t, "effects", effects(must(f.AddFailures(points, trial.Space{}))),
		[]Effect{EffectOverridden, EffectKnown, EffectMarked, EffectAdded, EffectKnown, EffectKnown})
	equal(t, "archive", must(f.Archive(f.id)), []Outcome{
		unchanged.Outcomes[1], reported(current, trial.SourceRig, 2, 3),
		reported(early, trial.SourceOverride, 2, 1), reported(fresh, trial.SourceManual, 2, 0),
	})
	equal(t, "progress", must(f.Latest()).Progress, Progress{Cycle: 2, Tested: 3, Failures: 3, Added: 1, Running: time.Second})
	equal(t, "the cycle that the search was told", must(f.Cycle(f.id, 1)), unchanged)
	equal(t, "the rig's own verdicts", len(must(f.Trials(Filter{Campaign: f.id, Verdict: trial.Pass}))), 2)
}

func TestFailuresWaitForTheNextCampaign(t *testing.T) {
	f := newFixture(t)
	ok(t, f.Finish(f.id, EndStopped, time.Now()))
	near, far, wide := at(-9, -1), at(-9000, -1), trial.Space{From: -10_000, MinDuration: 1}

	_, err := f.AddFailures([]trial.Point{near, far}, trial.DefaultSpace())
	if bad, _ := errors.AsType[*BadPointsError](err); bad == nil || len(bad.Points) != 1 || bad.Points[0].Index != 1 {
		t.Fatal(err)
	}
	equal(t, "effects", effects(must(f.AddFailures([]trial.Point{near, far, near}, wide))),
		[]Effect{EffectWaiting, EffectWaiting, EffectKnown})

	plan := testPlan()
	plan.Search.KnownFailures = []trial.Point{at(-5, -4), at(-5, -4)}
	created := must(f.Create(plan, false))
	equal(t, "cycle 0", must(f.Archive(created.ID)),
		[]Outcome{reported(at(-5, -4), trial.SourceManual, 0, 0), reported(near, trial.SourceManual, 0, 0)})
	equal(t, "outside the space", must(f.WaitingFailures()), []trial.Point{far})

	ok(t, f.Discard(created))
	equal(t, "after a campaign that never started", must(f.WaitingFailures()), []trial.Point{far, near})
}

func TestEnteredFailuresOutliveACampaignThatIsReplaced(t *testing.T) {
	before, during := at(-9, -1), at(-8, -1)
	for name, test := range map[string]struct {
		tested bool
		end    EndReason
		want   []trial.Point
	}{
		"stopped before its first test": {false, EndStopped, []trial.Point{before, during}},
		"stopped later":                 {true, EndStopped, []trial.Point{before}},
		"run to its end":                {true, EndTrials, []trial.Point{}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			must(f.AddFailures([]trial.Point{before}, trial.Space{}))
			f.propose(at(-7, -1))
			must(f.AddFailures([]trial.Point{during}, trial.Space{}))
			if test.tested {
				f.test(at(-7, -1), trial.Fail)
			}
			ok(t, f.Finish(f.id, test.end, time.Now()))
			equal(t, "waiting", must(f.WaitingFailures()), test.want)
			equal(t, "in the next campaign", must(f.Create(testPlan(), false)).Added, len(test.want))
		})
	}
}

func TestASuiteLeavesWaitingFailuresForTheNextSearch(t *testing.T) {
	f := newFixture(t)
	points := []trial.Point{at(-9, -1)}
	ok(t, f.Finish(f.id, EndStopped, time.Now()))
	must(f.AddFailures(points, trial.DefaultSpace()))
	plan := testPlan()
	plan.Search.Strategy, plan.Search.Suite.Tests = search.Listed, []search.SuiteTest{{Point: points[0]}}
	equal(t, "added", must(f.Create(plan, false)).Added, 0)
	equal(t, "waiting", must(f.WaitingFailures()), points)
}

func TestClearingTheHistoryKeepsEnteredFailuresAndNoDump(t *testing.T) {
	f := newFixture(t)
	ok(t, f.Finish(f.id, EndStopped, time.Now()))
	inFile, found, marked, added, carried := at(-9, -1), at(-8, -1), at(-7, -1), at(-6, -1), at(-5, -1)
	plan := testPlan()
	plan.Search.KnownFailures = []trial.Point{inFile}
	f.start(plan)
	f.propose(found, marked)
	f.test(found, trial.Fail)
	f.test(marked, trial.Pass)
	must(f.AddFailures([]trial.Point{marked, added, carried}, trial.Space{}))
	ok(t, f.Finish(f.id, EndTrials, time.Now()))
	f.start(testPlan())
	must(f.AddFailures([]trial.Point{carried}, trial.Space{}))

	dumps := filepath.Join(f.Dir(), dumpsFolder)
	kept := []string{"capture-2-copy", "capture-3-1-20260101T000000-7", "results-3"}
	for _, name := range append([]string{"capture-2-1-20260101T000000-42", "results-1", "results-2"}, kept...) {
		ok(t, os.MkdirAll(filepath.Join(dumps, name, "runs"), 0o755))
	}
	equal(t, "cleared", must(f.ClearHistory(3)), Cleared{Removed: 2, FailuresKept: 2})
	equal(t, "waiting", must(f.WaitingFailures()), []trial.Point{marked, added})
	equal(t, "dumps", must(fs.Glob(os.DirFS(dumps), "*")), kept)
}
