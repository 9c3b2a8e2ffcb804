package campaign

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const (
	// hangsForFinding is how often one test must silence the ECU to be a failure.
	hangsForFinding = 3
	// maxAttempts is how often a test is tried before it is left out.
	maxAttempts = 10
	// maxLeftOutInRow ends a campaign's search for a test that the rig can decide.
	maxLeftOutInRow = 8
)

// attempts is the undecided trials of one test.
type attempts struct {
	count, errors, hangs int
	// last may still be held, and gets its id when it is committed.
	last *store.Trial
}

func (a attempts) exhausted() bool { return a.hangs >= hangsForFinding || a.count >= maxAttempts }

func hung(t store.Trial) bool { return t.Reason == trial.ReasonSilent && t.Stimulated }

func (l *loop) noteAttempt(t *store.Trial) {
	if t.Verdict.Decisive() {
		return
	}
	tried := l.attempts[t.Point]
	tried.count++
	if t.Verdict == trial.Error {
		tried.errors++
	}
	if hung(*t) {
		tried.hangs++
	}
	tried.last = t
	l.attempts[t.Point] = tried
}

// settle closes a test whose attempts are used up. A control trial has passed since the last of them.
func (l *loop) settle(ctx context.Context, tried attempts) error {
	last := *tried.last
	outcome := (&store.Entry{Trial: last}).Outcome()
	if tried.hangs < hangsForFinding {
		return l.leaveOut(ctx, tried, outcome)
	}
	outcome.Verdict, outcome.Reason = trial.Fail, trial.ReasonHang
	outcome.Reproduction = store.Reproduction{Reruns: tried.hangs - 1, Reproduced: tried.hangs - 1}
	detail := fmt.Sprintf("the ECU stopped answering after this stimulus %d times, and control trials passed in between (%s)",
		tried.hangs, last.Detail)
	l.log.Info("found a failure", zap.Stringer("point", last.Point), zap.String("reason", string(outcome.Reason)),
		zap.Int64("trial", last.ID))
	l.leftOutInRow = 0
	return l.concludeAs(ctx, last, outcome, detail)
}

func (l *loop) concludeAs(ctx context.Context, last store.Trial, outcome store.Outcome, detail string) error {
	return l.write(ctx, func() error {
		if !l.course.accepts(last.Point) {
			return nil
		}
		if err := l.store.Conclude(last, outcome, detail); err != nil {
			return err
		}
		l.course.conclude(outcome)
		if outcome.Failed() {
			last.Verdict, last.Reason, last.Detail = outcome.Verdict, outcome.Reason, detail
			l.publish(Event{Trial: &last, Revised: true})
		}
		return nil
	})
}

func (l *loop) leaveOut(ctx context.Context, tried attempts, outcome store.Outcome) error {
	last, now := *tried.last, time.Now().UTC()
	if err := l.concludeAs(ctx, last, outcome, last.Detail); err != nil {
		return err
	}
	incident := store.Incident{
		Campaign: l.id, Kind: store.IncidentLeftOut, Reason: last.Reason, Began: now, Ended: now,
		Detail: fmt.Sprintf("%v was left out after %d undecided attempts: %s", last.Point, tried.count, last.Detail),
	}
	l.log.Warn(incident.Detail)
	l.announce(Event{Incident: &incident})
	if err := l.saveIncident(ctx, &incident); err != nil {
		return err
	}
	if l.leftOutInRow++; l.leftOutInRow < maxLeftOutInRow {
		return nil
	}

	fault := &RigError{
		Result: trial.Result{Verdict: last.Verdict, Reason: last.Reason, Detail: last.Detail},
		Trial:  last.ID, LeftOut: l.leftOutInRow,
	}
	l.leftOutInRow = 0
	incident.Detail, incident.Ended = fault.Error(), time.Time{}
	return l.awaitPerson(ctx, fault, incident)
}

// stopForLock plays nothing more after a trial that locked a record, not even a control trial.
func (l *loop) stopForLock(ctx context.Context, locked *store.Entry) error {
	l.voidHeld("a record was locked before a pass could confirm that")
	if err := l.commitHeld(ctx); err != nil {
		return err
	}
	incident := store.Incident{
		Campaign: l.id, Kind: store.IncidentRigFault, Reason: locked.Reason, Detail: locked.Detail, Began: time.Now().UTC(),
	}
	if err := l.saveIncident(ctx, &incident); err != nil {
		return err
	}
	l.announce(Event{Incident: &incident})
	result := trial.Result{Verdict: locked.Verdict, Reason: locked.Reason, Detail: locked.Detail}
	if err := l.awaitPerson(ctx, &RigError{Result: result, Trial: locked.ID}, incident); err != nil {
		return err
	}
	// A campaign that has not started plays its first control trial even while paused, so wait here.
	_, err := l.yield(ctx, &outage{})
	return err
}

// awaitPerson ends Run, or pauses Serve, for a fault whose end no control trial can show.
func (l *loop) awaitPerson(ctx context.Context, fault *RigError, incident store.Incident) error {
	if !l.serving {
		return fault
	}
	l.log.Error("pausing the campaign: " + incident.Detail)
	return l.write(ctx, func() error {
		if l.course.Finished() {
			return nil
		}
		l.course.problem, l.course.unchecked = &incident, true
		return l.setPaused(l.course, true)
	})
}
