package rig

import (
	"context"
	"fmt"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/stimulus"
	"edrbench/internal/trial"
)

// Watcher takes part in one trial, with the use of the diagnostic bus.
type Watcher interface {
	// Prepare runs just before the stimulus. It says what to play, and when the crash is to start.
	Prepare(ctx context.Context, bus can.Bus) (script stimulus.Script, origin time.Duration, err error)
	// Follow runs between the stimulus and the readback, whatever the verdict will be. It gets the frames since Prepare.
	Follow(ctx context.Context, bus can.Bus, events []can.Event) error
}

// Align waits for the next multiple of grid on the bus's clock at which the ECU is at rest, and returns it.
func (r *Rig) Align(ctx context.Context, grid time.Duration) (time.Duration, error) {
	if err := r.ready(ctx); err != nil {
		return 0, err
	}
	at := (max(r.tap.Now(), r.quietUntil)/grid + 1) * grid
	return at, r.note(r.tap.wait(ctx, at))
}

// planWatched lays out the watcher's trial.
func (r *Rig) planWatched(ctx context.Context, request trial.Request, watcher Watcher) (*stimulus.Plan, error) {
	script, origin, err := watcher.Prepare(ctx, r.tap)
	if err != nil {
		return nil, err
	}
	// As a grid, the origin is its own first multiple.
	plan, err := r.Stimulus.Plan(script, request.Variation+r.Salt, r.tap.Now(), origin)
	switch {
	case err != nil:
		return nil, &unfairError{trial.ReasonStimulusLevel, fmt.Sprintf("the point %v cannot be sent: %v", request.Point, err)}
	case plan.Origin != origin:
		return nil, &unfairError{trial.ReasonLateFrames, "too little time was left for the lead-in"}
	}
	return plan, nil
}
