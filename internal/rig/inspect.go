package rig

import (
	"context"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/stimulus"
	"edrbench/internal/trial"
)

// Scenario gives a point its meaning.
type Scenario interface {
	Script(request trial.Request) (stimulus.Script, error)
	// Feedback may be nil.
	Feedback(played Played, result trial.Result) *trial.Feedback
}

// Inspector judges something beyond the regulation's checks of the record.
type Inspector interface {
	// Prepare runs before each trial's stimulus.
	Prepare(ctx context.Context, ecu Probe) error
	// Inspect runs once the record has passed. The first check that fails gives the trial its reason.
	Inspect(ctx context.Context, ecu Probe, played Played) ([]trial.Check, error)
}

// Probe is the ECU as an inspector reaches it, on the bus's clock.
type Probe interface {
	Now() time.Duration
	Wait(ctx context.Context, until time.Duration) error
	Read(ctx context.Context, did uint16) ([]byte, error)
}

// Played is a trial whose stimulus was sent whole and in time.
type Played struct {
	Request trial.Request
	Plan    *stimulus.Plan
	// Events are the frames on the bus since the trial began. Latency is the median delay of our own.
	Events  []can.Event
	Latency time.Duration
	Record  []byte
}

type probe struct{ rig *Rig }

func (p probe) Now() time.Duration { return p.rig.tap.Now() }
func (p probe) Wait(ctx context.Context, until time.Duration) error {
	return p.rig.tap.wait(ctx, until)
}
func (p probe) Read(ctx context.Context, did uint16) ([]byte, error) { return p.rig.read(ctx, did) }

func (r *Rig) inspect(ctx context.Context, played Played, result *trial.Result) error {
	played.Events, played.Record = r.tap.events, result.Evidence.Record
	for _, inspector := range r.Inspectors {
		if result.Verdict != trial.Pass {
			break
		}
		checks, err := inspector.Inspect(ctx, probe{r}, played)
		if err != nil {
			return err
		}
		result.Evidence.Checks = append(result.Evidence.Checks, checks...)
		if i := slices.IndexFunc(checks, func(check trial.Check) bool { return !check.Passed }); i >= 0 {
			result.Verdict, result.Reason, result.Detail = trial.Fail, checks[i].Reason, checks[i].Detail
		}
	}
	result.Feedback = r.Scenario.Feedback(played, *result)
	return nil
}
