// Package worker gets trustworthy results from one rig. It holds a failure back until a pass shows
// that the rig worked, runs new failures again, and recovers the rig when it stops working.
package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"edrbench/internal/trial"
)

// Bench runs and judges trials. Health is called from any goroutine, the rest from one at a time.
type Bench interface {
	// Run returns an error only when ctx has ended. It reopens a lost link by itself.
	Run(ctx context.Context, request trial.Request) (trial.Result, error)
	// Apply returns trial.ErrNoRemedy for a remedy that is not configured.
	Apply(ctx context.Context, remedy trial.Remedy) error
	Identify(ctx context.Context) (trial.Target, error)
	Health() trial.Health
}

// Worker owns one bench.
type Worker struct {
	Bench
	// Settings is the hash of the bench's settings. A job with another is refused.
	Settings string
}

// session is a worker's state while it works for one campaign.
type session struct {
	Worker
	terms    trial.Assignment
	campaign trial.Dispatcher
	name     string

	// held is the runs that are not delivered yet. Between jobs, they start with an unwitnessed failure.
	held      []*trial.Run
	delivered int
	// job is the id of the latest job, and controls counts the control trials since it was first pulled.
	job, controls int
	// turn selects the drives of that job.
	turn int
	// follows is the variation of the last point that was played, or 0 if that trial was undecided.
	follows uint64
	// sinceControl counts the trials after the last passing control trial.
	sinceControl int
	// opening lasts until the first control trial passes.
	opening bool
	// needsControl lasts from a trial that calls for a control trial until one has passed.
	needsControl bool
	leftOutInRow int
	// tracedPasses counts the passes that showed a known defect.
	tracedPasses int
}

// Work pulls jobs and delivers their results until the campaign ends. Its error is a *RigError,
// ErrOtherSettings, ctx.Err() or one from the campaign.
func (w Worker) Work(ctx context.Context, terms trial.Assignment, campaign trial.Dispatcher) error {
	s := &session{Worker: w, terms: terms, campaign: campaign, name: rand.Text(), job: terms.FirstJob, turn: terms.FirstJob, follows: terms.Follows, opening: true}
	err := s.pullJobs(ctx)
	if len(s.held) > 0 && errors.Is(context.Cause(ctx), trial.ErrStopped) {
		// A stopped campaign never runs these points again, so they stay on record as unconfirmed.
		err = errors.Join(err, s.voidAndDeliver(ctx, "the campaign was stopped before a control trial could confirm that"))
	}
	return err
}

func (s *session) pullJobs(ctx context.Context) error {
	for {
		job, err := s.campaign.Next(ctx, trial.Pull{Held: s.unwitnessed(), NeedsControl: s.needsControl})
		switch {
		case err != nil || job == nil:
			return err
		case job.Settings != s.Settings:
			return fmt.Errorf("%w: it has the hash %s, and this bench has %s", ErrOtherSettings, job.Settings, s.Settings)
		case job.Control:
			err = s.verify(ctx)
		default:
			err = s.attempt(ctx, job)
		}
		if err != nil {
			return err
		}
	}
}

func (s *session) deliver(ctx context.Context, delivery trial.Delivery) error {
	s.delivered++
	delivery.Worker, delivery.Number = s.name, s.delivered
	return s.campaign.Deliver(ctx, delivery)
}
