package store

import (
	"errors"
	"testing"
	"time"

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
