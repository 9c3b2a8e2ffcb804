package rig

import (
	"context"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/trial"
)

// Watcher takes part in one trial, with the use of the diagnostic bus.
type Watcher interface {
	// Prepare runs just before the stimulus. It says when the script's origin is to be.
	Prepare(ctx context.Context, bus can.Bus) (origin time.Duration, err error)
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

// layOutWatched puts a script at the watcher's origin.
func (p *performance) layOutWatched(ctx context.Context, script trial.Script) (*stimulus.Plan, error) {
	origin, err := p.watcher.Prepare(ctx, p.tap)
	if err != nil {
		return nil, err
	}
	// As a grid, the origin is its own first multiple.
	plan, err := p.layOut(script, origin)
	if err == nil && plan.Origin != origin {
		return nil, &trial.Fault{Reason: trial.ReasonLateFrames, Detail: "too little time was left for the lead-in"}
	}
	return plan, err
}
