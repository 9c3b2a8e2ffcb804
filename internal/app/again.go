package app

import (
	"fmt"
	"io"

	"edrbench/internal/judge"
	"edrbench/internal/offline"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Again judges the Recordings that a campaign kept, and counts the trials that have none.
func (j *Judging) Again(c store.Campaign) (without int, _ error) {
	trials, err := j.store.Trials(store.Filter{Campaign: c.ID})
	if err != nil {
		return 0, err
	}
	j.bench.Interface, j.bench.ECU, j.bench.Simulated = fmt.Sprint("campaign ", c.ID), c.Bench.ECU, c.Bench.Simulated
	judges := j.judgesOf(c)
	for _, stored := range trials {
		evidence, err := j.store.Evidence(stored.ID)
		if err != nil {
			return without, err
		} else if evidence.Recording == nil {
			without++
			continue
		}
		crash := offline.Crash{Time: stored.Time, Point: evidence.Recording.Point, Result: decideAgain(judges, stored, evidence.Recording)}
		if stored.HasTrace {
			crash.Trace = j.traceOf(stored.ID)
		}
		kind := stored.Kind
		// The new campaign has no outline of its own, and its findings need those verdicts too.
		if kind == store.KindOutline || kind == store.KindControl && stored.Verdict == trial.Pass && crash.Verdict == trial.Fail {
			kind = store.KindSearch
		}
		if err := j.addAs(kind, crash); err != nil {
			return without, err
		}
	}
	return without, nil
}

// JudgeTrial judges the Recording of one of a campaign's trials again, and stores nothing.
func (b *Setup) JudgeTrial(c store.Campaign, stored store.Trial, recording *trial.Recording) (trial.Result, error) {
	models, err := loadModels(b.Config.Data)
	if err != nil {
		return trial.Result{}, err
	}
	j := &Judging{setup: b, models: models}
	return decideAgain(j.judgesOf(c), stored, recording), nil
}

// judgesOf picks the judges that know what a campaign knew of its ECU.
func (j *Judging) judgesOf(c store.Campaign) []*judge.Judge {
	switch j.Basis = "the campaign's algorithm"; {
	case c.Model != nil:
		j.plan.Model = c.Model
		return []*judge.Judge{offline.ByModel(j.setup.Judge, c.Model)}
	case c.Mode == store.ModeLog:
		return j.judges([]string{c.Bench.ECU})
	}
	return []*judge.Judge{j.setup.Judge}
}

func decideAgain(judges []*judge.Judge, stored store.Trial, recording *trial.Recording) trial.Result {
	result := offline.Decide(judges, recording)
	// What the rig found out beyond this one Recording still holds: a hang, or a failure without a witness.
	if recording.Fault != nil || result.Verdict == trial.Fail && !stored.Verdict.Decisive() {
		result.Verdict, result.Reason, result.Detail = stored.Verdict, stored.Reason, stored.Detail
	}
	return result
}

func (j *Judging) traceOf(id int64) func(io.Writer) error {
	return func(out io.Writer) error {
		frames, err := j.store.Trace(id)
		if err == nil {
			_, err = out.Write(frames)
		}
		return err
	}
}
