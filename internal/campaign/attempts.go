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
	if !l.serving {
		return fault
	}
	// Probes cannot tell when this has cleared, since control trials pass. It takes a person.
	l.leftOutInRow = 0
	incident.Detail, incident.Ended = fault.Error(), time.Time{}
	l.log.Error("pausing the campaign: " + incident.Detail)
	return l.write(ctx, func() error {
		if l.course.Finished() {
			return nil
		}
		l.course.problem, l.course.unchecked = &incident, true
		return l.setPaused(l.course, true)
	})
}
