package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"edrbench/internal/trial"
)

// errSingleEnded ends the work on a single request where a campaign would wait for the rig.
var errSingleEnded = errors.New("the rig does not work")

// RunSingle runs one request as a campaign of one job, without reruns and without waiting for a broken
// rig. It also returns the control trial that witnessed a failure or that did not pass. Its error is ctx.Err().
func RunSingle(ctx context.Context, bench Bench, request trial.Request) (result trial.Result, control *trial.Result, err error) {
	// The first trial of the requested kind gets the requested variation.
	terms := trial.Assignment{FirstVariation: request.Variation}
	if request.Control {
		terms.FirstVariation -= offsets[forOpening]
	}
	s := &single{Bench: bench, request: request}
	fault := Worker{Bench: s}.Work(ctx, terms, s)
	switch {
	case ctx.Err() != nil:
		return result, nil, ctx.Err()
	case request.Control:
		return s.control, nil, nil
	case s.result.Verdict == "":
		result = s.control
		result.Detail = fmt.Sprintf("the crash alone does not pass (%s), so the point was not played", result.Detail)
		if result.Verdict.Decisive() {
			result.Verdict, result.Reason = trial.Error, trial.ReasonControlFailed
		}
		return result, &s.control, nil
	case fault != nil && s.control.Verdict != trial.Pass:
		s.result.Detail += fmt.Sprintf("; the crash alone did not pass after that (%s), so it may be the bench", s.control.Detail)
	case s.result.Verdict != trial.Fail:
		return s.result, nil, nil
	}
	return s.result, &s.control, nil
}

// single is the campaign of RunSingle. It keeps the latest results in place of a store.
type single struct {
	Bench
	request         trial.Request
	tried           trial.Attempts
	result, control trial.Result
	done            bool
}

// Apply only revives an ECU that the request silenced. A single trial never erases the ECU's records.
func (s *single) Apply(ctx context.Context, remedy trial.Remedy) error {
	if s.tried.Hangs == 0 || remedy == trial.RemedyErase {
		return trial.ErrNoRemedy
	}
	return s.Bench.Apply(ctx, remedy)
}

func (s *single) Next(_ context.Context, pull trial.Pull) (*trial.Job, error) {
	opened := s.control.Verdict != ""
	if s.done || opened && s.request.Control {
		return nil, nil
	}
	return &trial.Job{Point: s.request.Point, Control: !opened || pull.NeedsControl || len(pull.Held) > 0, Tried: s.tried}, nil
}

func (s *single) Deliver(_ context.Context, delivery trial.Delivery) error {
	for _, run := range delivery.Runs {
		if run.Control {
			s.control = run.Traced()
		} else {
			s.result, s.tried, s.done = run.Traced(), s.tried.With(run.Result), run.Concludes
		}
	}
	if closed := delivery.Closed; closed != nil {
		s.result.Verdict, s.result.Reason, s.result.Detail, s.done = closed.Verdict, closed.Reason, closed.Detail, true
	}
	return nil
}

func (s *single) Wait(_ context.Context, backoff time.Duration) (bool, error) {
	if backoff > 0 {
		return false, errSingleEnded
	}
	return false, nil
}

func (s *single) KeepsTrace(*trial.Run) bool { return true }
func (s *single) Beat()                      {}
