package worker

import (
	"context"
	"fmt"
	"time"

	"edrbench/internal/trial"
)

const (
	// hangsForFinding is how often one point must silence the ECU to be a failure.
	hangsForFinding = 3
	// maxAttempts is how often a point is tried before it is left out.
	maxAttempts = 10
	// maxLeftOutInRow is the number of points left out in a row after which a person must look at the rig.
	maxLeftOutInRow = 8
)

func exhausted(tried trial.Attempts) bool {
	return tried.Hangs >= hangsForFinding || tried.Count >= maxAttempts
}

// closeExhausted reports a hang, or leaves the point out. A control trial has passed since its last attempt.
func (s *session) closeExhausted(ctx context.Context, job *trial.Job) error {
	hangs, last := job.Tried.Hangs, job.Tried.Last
	closed := &trial.Run{Job: job.ID, Request: trial.Request{Point: job.Point}, Result: last}
	if hangs >= hangsForFinding {
		closed.Verdict, closed.Reason = trial.Fail, trial.ReasonHang
		closed.Reproduction = trial.Reproduction{Reruns: hangs - 1, Reproduced: hangs - 1}
		closed.Detail = fmt.Sprintf("the ECU stopped answering after this stimulus %d times, and control trials passed in between (%s)",
			hangs, last.Detail)
		s.leftOutInRow = 0
		return s.deliver(ctx, trial.Delivery{Closed: closed})
	}
	if err := s.deliver(ctx, trial.Delivery{Closed: closed}); err != nil {
		return err
	}
	now := time.Now().UTC()
	incident := &trial.Incident{
		Kind: trial.IncidentLeftOut, Reason: last.Reason, Began: now, Ended: now,
		Detail: fmt.Sprintf("%v was left out after %d undecided attempts: %s", job.Point, job.Tried.Count, last.Detail),
	}
	if s.leftOutInRow++; s.leftOutInRow < maxLeftOutInRow {
		return s.deliver(ctx, trial.Delivery{Incident: incident})
	}
	s.leftOutInRow = 0
	return s.callPerson(ctx, incident, &RigError{Result: last, LeftOut: maxLeftOutInRow})
}

// stopForPerson plays nothing more after a trial whose reason needs a person, not even a control trial.
func (s *session) stopForPerson(ctx context.Context, last *trial.Run) error {
	if err := s.voidAndDeliver(ctx, "the rig was stopped before a pass could confirm that"); err != nil {
		return err
	}
	incident := &trial.Incident{Kind: trial.IncidentRigFault, Reason: last.Reason, Detail: last.Detail, Began: time.Now().UTC()}
	if err := s.callPerson(ctx, incident, &RigError{Result: last.Result}); err != nil {
		return err
	}
	// A campaign that has not started asks for its first control trial even while paused, so wait here.
	_, err := s.campaign.Wait(ctx, 0)
	return err
}

// callPerson handles a fault whose end no control trial can show. It pauses a served campaign, and ends any other.
func (s *session) callPerson(ctx context.Context, incident *trial.Incident, fault *RigError) error {
	if s.terms.Serving {
		return s.deliver(ctx, trial.Delivery{Incident: incident, Pause: fault.Error()})
	}
	if err := s.deliver(ctx, trial.Delivery{Incident: incident}); err != nil {
		return err
	}
	return fault
}
