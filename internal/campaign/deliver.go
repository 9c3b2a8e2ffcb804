package campaign

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/edr"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Deliver stores what a worker sends, unless it has been stored before.
func (l *loop) Deliver(ctx context.Context, d trial.Delivery) (err error) {
	switch {
	case d.Number <= l.delivered[d.Worker]:
		return nil
	case d.Verified:
		err = l.endOutage(ctx)
	case d.Closed != nil:
		_, err = l.closeJob(ctx, d.Closed)
	case d.Incident != nil:
		err = l.addIncident(ctx, *d.Incident, d.Pause)
	case d.Outage != nil:
		err = l.updateOutage(ctx, d)
	default:
		_, err = l.commitRuns(ctx, d)
	}
	if err == nil {
		l.delivered[d.Worker] = d.Number
	}
	return err
}

// KeepsTrace reports whether the store has room for the run's trace.
func (l *loop) KeepsTrace(run *trial.Run) bool { return l.packer.KeepsTrace(l.trialOf(run)) }

func (l *loop) trialOf(run *trial.Run) store.Trial {
	t := store.Trial{
		Campaign: l.id, Cycle: l.cycleNumber, Kind: l.proposedKind(), Point: run.Point, Variation: run.Variation,
		Verdict: run.Verdict, Reason: run.Reason,
	}
	if run.Control {
		t.Kind = store.KindControl
	} else if run.Rerun {
		t.Kind, t.RerunOf = store.KindRerun, run.RerunOf
	}
	return t
}

// commitRuns returns the trials that it has stored.
func (l *loop) commitRuns(ctx context.Context, d trial.Delivery, receipts ...store.Receipt) ([]*store.Entry, error) {
	entries := make([]*store.Entry, len(d.Runs))
	for i, run := range d.Runs {
		entry, err := l.packer.Pack(l.trialOf(run), run.Traced())
		if err != nil {
			l.log.Warn("some of a trial's evidence could not be kept", zap.Error(err))
		}
		entry.Time, entry.Reproduction, entry.CountOnly = run.Time.UTC().Truncate(time.Millisecond), run.Reproduction, run.CountOnly
		entry.Round, entry.Rig, entry.Concludes = l.round, d.Rig, run.Concludes
		entries[i] = entry
	}
	err := l.write(ctx, func() error {
		// The first control trial that passes binds the campaign to its bench.
		if !l.live.Started() && d.Bench != (trial.Target{}) {
			var model *edr.Model
			if l.setup.Learner != nil {
				model = l.setup.Learner.Model()
			}
			if err := l.bind(d.Bench, model); err != nil {
				return err
			}
		}
		if l.fleet != nil {
			l.demoteRepeats(entries)
		}
		l.countRunningTime()
		return l.commit(l.live, entries, receipts...)
	})
	if err != nil && errors.Is(context.Cause(ctx), trial.ErrStopped) {
		l.log.Warn("the last trials of the stopped campaign could not be stored", zap.Error(err))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		l.noteAttempt(entry.Trial)
		level, message := zap.DebugLevel, "trial"
		if entry.Concludes && entry.Reproduction.Reruns > 0 {
			l.rerun = append(l.rerun, entry.Outcome())
			level, message = zap.InfoLevel, "found a failure"
		} else if !entry.Verdict.Decisive() && entry.Kind != store.KindControl {
			level, message = zap.WarnLevel, "a trial was not decided"
		}
		if line := l.log.Check(level, message); line != nil {
			line.Write(trialFields(entry.Trial)...)
		}
	}
	return entries, nil
}

// bind starts the campaign with a bench and its model. The caller holds mu.
func (l *loop) bind(bench trial.Target, model *edr.Model) error {
	if model != nil {
		if err := l.store.SetModel(l.id, model); err != nil {
			return err
		}
		l.live.Model = model
	}
	if err := errors.Join(l.store.Bind(l.id, bench), l.store.SetDurable(!bench.VirtualTime())); err != nil {
		return err
	}
	l.live.Bench, l.bench = bench, bench
	for _, defect := range l.live.Defects() {
		l.log.Info("found a failure with the crash alone", zap.String("reason", string(defect.Reason)), zap.String("detail", defect.Detail))
	}
	return nil
}

// commit stores trials and takes in their outcomes. The caller holds mu.
func (c *Controller) commit(live *liveCampaign, entries []*store.Entry, receipts ...store.Receipt) error {
	for _, entry := range entries {
		// The point may have its outcome already, from an earlier result or from a person.
		entry.Concludes = entry.Concludes && live.accepts(entry.Point)
	}
	if err := c.store.Commit(live.ID, live.Running, entries, receipts...); err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Concludes {
			live.conclude(entry.Outcome())
			live.countForRig(entry.Trial)
		}
		c.publish(Event{Trial: new(entry.Trial)})
	}
	return nil
}

func (l *loop) noteAttempt(t store.Trial) {
	if t.Kind.Proposed() && !t.Verdict.Decisive() {
		result := trial.Result{Verdict: t.Verdict, Reason: t.Reason, Detail: t.Detail, Stimulated: t.Stimulated}
		l.attempts[t.Point] = attempts{l.attempts[t.Point].With(result), t}
	}
}

// closeJob stores the outcome of a point that has no attempts left. The outcome refers to the last attempt,
// which it returns if that has become a failure.
func (l *loop) closeJob(ctx context.Context, closed *trial.Run) (failure *store.Trial, err error) {
	tried, known := l.attempts[closed.Point]
	err = l.write(ctx, func() error {
		if !known || !l.live.accepts(closed.Point) {
			return nil
		}
		revised := store.Entry{Trial: tried.last, Reproduction: closed.Reproduction}
		revised.Verdict, revised.Reason, revised.Detail = closed.Verdict, closed.Reason, closed.Detail
		outcome := revised.Outcome()
		outcome.Cycle = l.live.current().Number
		if err := l.store.Conclude(tried.last, outcome, closed.Detail); err != nil {
			return err
		}
		l.live.conclude(outcome)
		l.live.countForRig(revised.Trial)
		if closed.Verdict == trial.Fail {
			failure = &revised.Trial
			l.log.Info("found a failure", trialFields(revised.Trial)...)
			l.publish(Event{Trial: &revised.Trial, Revised: true})
		}
		return nil
	})
	return failure, err
}

func (l *loop) addIncident(ctx context.Context, incident trial.Incident, pause string) error {
	l.outage = trial.Incident{}
	if err := l.saveIncident(ctx, &incident); err != nil {
		return err
	}
	if incident.Kind == trial.IncidentLeftOut {
		l.log.Warn(incident.Detail)
	}
	l.announce(Event{Incident: new(incident)})
	if pause == "" {
		return nil
	}
	l.log.Error("pausing the campaign: " + pause)
	incident.Detail, incident.Ended = pause, time.Time{}
	return l.writeUnlessFinished(ctx, func() error {
		l.live.problem, l.live.needsControl = &incident, true
		return l.setPaused(l.live, true)
	})
}

// updateOutage stores the latest state of an outage and shows it in the status.
func (l *loop) updateOutage(ctx context.Context, d trial.Delivery) error {
	before, outage := l.outage, *d.Outage
	outage.ID = before.ID
	var differences []Difference
	switch {
	case outage.Kind == trial.IncidentBenchChanged:
		differences = benchDifferences(l.published.Load().Bench, d.Bench)
		var changes []string
		for _, difference := range differences {
			changes = append(changes, difference.String())
		}
		outage.Detail = fmt.Sprintf("the bench is not the campaign's (%s)", strings.Join(changes, "; "))
	case d.Remedy != nil:
		l.log.Warn("applied a remedy", zap.String("remedy", string(d.Remedy.Remedy)), zap.String("error", d.Remedy.Error))
		l.announce(Event{Remedy: d.Remedy})
	case !l.waiting || outage.Reason != before.Reason:
		l.log.Warn("the control trial did not pass", zap.String("reason", string(outage.Reason)), zap.String("detail", outage.Detail))
	}
	if err := l.saveIncident(ctx, &outage); err != nil {
		return err
	}
	l.outage = outage
	l.update(func() {
		l.live.problem = &outage
		if !l.waiting {
			l.live.activity = StateRecovering
		}
	})
	if outage.Kind != before.Kind {
		l.announce(Event{Incident: &outage})
	}
	if differences != nil && !l.serving {
		return &MismatchError{Campaign: l.id, Dir: l.store.Dir(), Differences: differences}
	}
	return nil
}

// endOutage is called after every control trial that passes.
func (l *loop) endOutage(ctx context.Context) error {
	if l.outage.ID != 0 {
		l.log.Info("the rig works again", zap.Duration("after", time.Since(l.outage.Began)))
	}
	wasOpen := l.incidentOpen
	l.outage, l.waiting, l.incidentOpen = trial.Incident{}, false, false
	return l.write(ctx, func() error {
		l.live.needsControl, l.live.problem, l.live.activity = false, nil, StateRunning
		if wasOpen {
			return l.store.EndIncidents(l.id, "", time.Now())
		}
		return nil
	})
}

func (l *loop) saveIncident(ctx context.Context, incident *trial.Incident) error {
	incident.Campaign = l.id
	l.incidentOpen = l.incidentOpen || incident.Ended.IsZero()
	return l.writeUnlessFinished(ctx, func() error {
		id, err := l.store.SaveIncident(*incident)
		if err == nil {
			incident.ID = id
		}
		return err
	})
}

func trialFields(t store.Trial) []zap.Field {
	fields := []zap.Field{zap.String("kind", string(t.Kind)), zap.Int64("trial", t.ID)}
	if t.Rig != "" {
		fields = append(fields, zap.String("rig", t.Rig))
	}
	if t.Kind != store.KindControl {
		fields = append(fields, zap.Stringer("point", t.Point))
	}
	return append(fields,
		zap.String("verdict", string(t.Verdict)), zap.String("reason", string(t.Reason)), zap.String("detail", t.Detail))
}
