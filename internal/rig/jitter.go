package rig

import (
	"context"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/stimulus"
	"edrbench/internal/trial"
)

// Jitter plays the restbus alone for a while, and measures how well its frames keep their times.
func (r *Rig) Jitter(ctx context.Context, duration time.Duration) (trial.Spread, error) {
	if err := r.ready(ctx); err != nil {
		return trial.Spread{}, err
	}
	tap := r.tap
	tap.events, tap.recording = tap.events[:0], true
	err := r.note(tap.wait(ctx, tap.Now()+duration))
	tap.recording = false
	_, spread, echoed := stimulus.SendError(tap.events, func(e *can.Event) bool { return e.Played })
	if err == nil && !echoed {
		err = &can.Fault{Kind: can.FaultNoAck, Detail: "no frame that was sent came back from the bus"}
	}
	return spread, err
}
