package worker

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/trial"
)

const (
	// maxUnwitnessed is the number of failures in a row after which a control trial is due.
	maxUnwitnessed = 4
	// errorsWithoutReruns is the number of errors after which a failure is no longer rerun. The reruns
	// may be what upsets the ECU, and then the failure would never be confirmed.
	errorsWithoutReruns = 3
	// mostTracedPasses spares a fleet a trace of every trial, where all passes show a known defect.
	mostTracedPasses = 5
)

// attempt takes one step toward the outcome of a job. The campaign hands the job out until it has one.
func (s *session) attempt(ctx context.Context, job *trial.Job) error {
	if job.ID != s.job {
		s.begin(job.ID)
	}
	for _, run := range s.held {
		if run.Job == job.ID && !run.Rerun {
			job.Tried = job.Tried.With(run.Result)
		}
	}
	switch {
	case s.controlDue(job.Tried):
		return s.verify(ctx)
	case exhausted(job.Tried) && job.RerunOf == 0:
		return s.closeExhausted(ctx, job)
	}
	run, err := s.playPoint(ctx, job.Point, forSearch, job.Tried.Count)
	if err != nil {
		return err
	}
	run.Rerun, run.RerunOf = job.RerunOf != 0, job.RerunOf
	run.Concludes = run.Verdict.Decisive() && !run.Rerun
	if run.Concludes && run.Verdict == trial.Fail {
		if err := s.rerunIfNew(ctx, job, run); err != nil {
			return err
		}
	}
	if !run.Verdict.Decisive() && (run.Rerun || run.Reason == trial.ReasonStoreFull || (job.Tried.Count+1)%(s.terms.Retries+1) == 0) {
		s.needsControl = true
	}
	last := s.held[len(s.held)-1]
	switch {
	case last.Reason.NeedsPerson():
		return s.stopForPerson(ctx, last)
	case last.Verdict != trial.Pass && len(s.unwitnessed()) > 0:
		return nil
	}
	return s.deliverHeld(ctx, trial.Target{})
}

func (s *session) controlDue(tried trial.Attempts) bool {
	if s.sinceControl == 0 {
		return false
	}
	waiting, every := len(s.unwitnessed()), s.terms.ControlEvery
	// A point that caused an error before may do so again, which would void the held failures.
	risky := waiting > 0 && tried.Errors > 0
	return exhausted(tried) || risky || waiting >= maxUnwitnessed || every > 0 && s.sinceControl >= every
}

// alike reports whether an earlier failure is so similar that the reruns of one stand for both.
func (s *session) alike(failure *trial.Run, point trial.Point, reason trial.Reason) bool {
	return reason == failure.Reason && s.terms.Ranges.Near(point, failure.Point)
}

func (s *session) rerunIfNew(ctx context.Context, job *trial.Job, failure *trial.Run) error {
	stored := func(o trial.Outcome) bool { return s.alike(failure, o.Point, o.Reason) }
	held := func(r *trial.Run) bool { return r.Reproduction.Reruns > 0 && s.alike(failure, r.Point, r.Reason) }
	if job.Tried.Errors >= errorsWithoutReruns || slices.ContainsFunc(job.Rerun, stored) || slices.ContainsFunc(s.held, held) {
		return nil
	}
	counts, tries := &failure.Reproduction, s.terms.Reruns+s.terms.Retries
	for try := 0; try < tries && counts.Reruns < s.terms.Reruns && !s.needsControl; try++ {
		rerun, err := s.playPoint(ctx, job.Point, forRerun, job.Tried.Count*tries+try)
		if err != nil {
			return err
		}
		if rerun.Verdict.Decisive() {
			counts.Reruns++
		}
		if rerun.Verdict == trial.Fail {
			counts.Reproduced++
		}
	}
	return nil
}

// playPoint runs a trial and holds it.
func (s *session) playPoint(ctx context.Context, point trial.Point, why purpose, attempt int) (*trial.Run, error) {
	run, err := s.play(ctx, point, why, attempt)
	if err != nil {
		return nil, err
	}
	s.hold(run)
	s.sinceControl++
	if run.Verdict != trial.Error {
		return run, nil
	}
	s.needsControl = s.needsControl || run.Reason.NeedsPerson()
	// If the ECU lost power or was swapped, that may be why the held trials failed. A pass after it is
	// back would not show otherwise.
	bench, err := s.Identify(ctx)
	if ctx.Err() == nil && (err != nil || !bench.Same(s.terms.Bench) || run.Reason == trial.ReasonSilent) {
		s.voidHeld("the ECU was lost before a pass could confirm that")
		s.needsControl = true
	}
	return run, ctx.Err()
}

func (s *session) play(ctx context.Context, point trial.Point, why purpose, attempt int) (*trial.Run, error) {
	s.campaign.Beat()
	request := trial.Request{Point: point, Control: why == forControl || why == forOpening, Variation: s.variation(why, attempt)}
	// A control trial has the long lead-in and leaves the points' drive alone, since a resume moves the control trials.
	if !request.Control {
		request.Follows = s.follows
	}
	result, err := s.Run(context.WithValue(ctx, beatKey{}, s.campaign.Beat), request)
	request.Variation = cmp.Or(result.Drive, request.Variation)
	if !request.Control {
		s.follows = trial.ToFollow(request.Variation, result.Verdict)
	}
	if err == nil {
		// A result that comes while the rig is being shut down cannot be trusted.
		err = ctx.Err()
	}
	return &trial.Run{Job: s.job, Request: request, Rerun: why == forRerun, Time: time.Now(), Result: result}, err
}

// hold keeps a run for delivery.
func (s *session) hold(run *trial.Run) {
	if run.Verdict == trial.Pass && len(run.Evidence.Waived) > 0 {
		if s.tracedPasses++; s.tracedPasses > mostTracedPasses {
			run.Trace = nil
		}
	}
	if run.Trace != nil && !run.CountOnly && s.campaign.KeepsTrace(run) {
		var frames bytes.Buffer
		if run.Trace(&frames) == nil {
			run.Frames = frames.Bytes()
		}
	}
	run.Trace = nil
	s.held = append(s.held, run)
}

// unwitnessed lists the failures that no pass has followed yet.
func (s *session) unwitnessed() (points []trial.Point) {
	for _, run := range s.held {
		if (run.Concludes || run.RerunOf != 0) && run.Verdict == trial.Fail {
			points = append(points, run.Point)
		}
	}
	return points
}

// voidHeld turns the held failures into errors, because nothing shows that the rig worked when they ran.
func (s *session) voidHeld(because string) {
	for _, run := range s.held {
		if run.Verdict != trial.Fail || run.Control {
			continue
		}
		reason := trial.ReasonControlFailed
		if run.SlotsFull && run.Reason == trial.ReasonNoRecord {
			reason = trial.ReasonStoreFull
		}
		run.Detail = fmt.Sprintf("it failed with %s (%s), but %s", run.Reason, run.Detail, because)
		run.Verdict, run.Reason = trial.Error, reason
		run.Concludes, run.Reproduction = false, trial.Reproduction{}
	}
}

func (s *session) voidAndDeliver(ctx context.Context, because string) error {
	s.voidHeld(because)
	return s.deliverHeld(ctx, trial.Target{})
}

// deliverHeld hands the held runs over. The bench is zero unless the last is a control trial that passed.
func (s *session) deliverHeld(ctx context.Context, bench trial.Target) error {
	if err := s.deliver(ctx, trial.Delivery{Runs: s.held, Bench: bench}); err != nil {
		return err
	}
	if slices.ContainsFunc(s.held, func(run *trial.Run) bool { return run.Concludes }) {
		s.leftOutInRow = 0
	}
	s.held = nil
	return nil
}
