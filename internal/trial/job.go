package trial

import (
	"context"
	"errors"
	"time"
)

// ErrStopped is the cause of a context that ends because a person stopped the campaign for good.
var ErrStopped = errors.New("the campaign was stopped")

// Dispatcher is a campaign as a worker sees it. All that crosses it is plain data, so that a
// transport can sit in between. A worker makes one call at a time.
type Dispatcher interface {
	// Next waits for a job. It returns nil when the campaign has ended.
	Next(ctx context.Context, pull Pull) (*Job, error)
	// Deliver returns when the delivery is stored. Delivering it again does nothing.
	Deliver(ctx context.Context, delivery Delivery) error
	// Wait waits for the backoff, which a command cuts short, and then while the campaign is paused.
	Wait(ctx context.Context, backoff time.Duration) (paused bool, err error)
	// KeepsTrace reports whether the run's trace would be stored. Writing a trace out is slow.
	KeepsTrace(run *Run) bool
	// Beat shows that the worker is alive. It comes before each trial and each remedy.
	Beat()
}

// Assignment tells a worker how to run the jobs of one campaign.
type Assignment struct {
	// Rig is the name of the worker's rig in a fleet, and otherwise empty.
	Rig string
	// Bench is the only one that may be tested. It is zero until a control trial has passed.
	Bench Target
	// Ranges tells which points are near each other.
	Ranges Domain
	// Variations are derived from FirstVariation, the id of the job and the count of earlier control trials.
	FirstVariation     uint64
	FirstJob, Controls int
	// Follows is that of the first job's Request, so that a resume goes on with the same drive.
	Follows uint64
	// These have the meaning of the campaign's settings of the same names.
	Reruns, ControlEvery, Retries int
	GiveUpAfter, MaxBackoff       time.Duration
	// Serving is set if the worker never gives up. For a fault that needs a person, it pauses the campaign.
	Serving bool
}

// Backoff is the length of the next wait in an outage. It ends no later than the moment to give up.
func (a Assignment) Backoff(earlierWaits int, began time.Time) time.Duration {
	wait := min(time.Second<<min(earlierWaits, 30), a.MaxBackoff)
	if !a.Serving && a.GiveUpAfter > 0 {
		wait = min(wait, a.GiveUpAfter-time.Since(began))
	}
	return max(wait, time.Nanosecond)
}

// GivesUp reports whether an outage has lasted too long.
func (a Assignment) GivesUp(began time.Time) bool {
	return !a.Serving && a.GiveUpAfter > 0 && time.Since(began) >= a.GiveUpAfter
}

// Pull is a worker's request for a job.
type Pull struct {
	// Held lists the points that failed on this rig and wait for a witness.
	Held []Point
	// NeedsControl asks for a control job before the next point.
	NeedsControl bool
}

// Job asks a worker for one attempt at a point, or for a control trial that passes.
type Job struct {
	// ID is the number of points that the campaign proposed before this one.
	ID      int
	Point   Point
	Control bool
	// Settings is the hash of the bench's settings.
	Settings string
	// Tried is the stored attempts at this point, and Rerun the campaign's failures that were run again.
	Tried Attempts
	Rerun []Outcome
	// In a fleet, Ticket names this attempt in the queue, and Rig is the only rig that may take it, if set.
	Ticket, Rig string
	// RerunOf is the trial that failed at this point on another rig. The ID of such a job is minus that.
	RerunOf int64
}

// Attempts counts the undecided trials of one point.
type Attempts struct {
	Count, Errors, Hangs int
	// Last has the verdict, reason and detail of the latest.
	Last Result
}

// With adds a trial, if it is undecided.
func (a Attempts) With(r Result) Attempts {
	if r.Verdict.Decisive() {
		return a
	}
	a.Count++
	if r.Verdict == Error {
		a.Errors++
	}
	if r.Reason == ReasonSilent && r.Stimulated {
		a.Hangs++
	}
	a.Last = Result{Verdict: r.Verdict, Reason: r.Reason, Detail: r.Detail}
	return a
}
