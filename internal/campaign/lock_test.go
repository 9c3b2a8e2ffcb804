package campaign

import (
	"slices"
	"testing"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func TestNothingIsPlayedAfterARecordIsLocked(t *testing.T) {
	locked := resultOf(trial.Error, trial.ReasonLocked)
	// The moments cover the opening control trial, tests, reruns and witnesses.
	for moment := 1; moment <= 14; moment++ {
		b := newBench(t, 20)
		b.rig.breakAt(moment, locked, "")
		_, err := b.try()
		equal(t, "reason", rigError(t, err).Result.Reason, trial.ReasonLocked)
		equal(t, "trials", b.rig.runs(), moment)
		equal(t, "remedies", len(b.rig.applied), 0)
		equal(t, "on record", len(slices.DeleteFunc(must(b.store.Trials(store.Filter{Campaign: 1})), func(run store.Trial) bool {
			return run.Reason != trial.ReasonLocked
		})), 1)
	}
}

func TestServePausesForALockUntilAPersonResumes(t *testing.T) {
	for _, moment := range []int{1, 5} {
		b := newBench(t, 20)
		b.rig.breakAt(moment, resultOf(trial.Error, trial.ReasonLocked), "")
		d := b.serve()
		equal(t, "problem", d.await(StatePaused).Problem.Reason, trial.ReasonLocked)
		equal(t, "trials", b.rig.runs(), moment)
		b.rig.repair()
		b.ok(d.Resume(Current))
		d.await(StateFinished)
		equal(t, "archive", store.Plain(b.archive()), store.Plain(undisturbed(t, 20)))
	}
}

func TestALockIncidentEndsWhenAControlTrialPassesAgain(t *testing.T) {
	for _, moment := range []int{1, 5} {
		b := newBench(t, 0)
		b.rig.breakAt(moment, resultOf(trial.Error, trial.ReasonLocked), "")
		d := b.serve()
		d.await(StatePaused)
		equal(t, "open while paused", must(b.store.Incidents(1))[0].Ended.IsZero(), true)
		b.rig.repair()
		b.ok(d.Resume(Current))
		d.until(func(s Status) bool { return s.Tested >= 10 })
		equal(t, "open after the resume", must(b.store.Incidents(1))[0].Ended.IsZero(), false)
		b.ok(d.Stop(Current))
		equal(t, "shortfall", d.await(StateFinished).Shortfall, "")
	}
}
