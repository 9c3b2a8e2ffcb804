package rig

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/canlog"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/trial"
)

// Trace keeps the frames of the last Procedure, to be written as a candump log. It is nil if that played nothing.
func (r *Rig) Trace() func(io.Writer) error {
	if r.traced == nil {
		return nil
	}
	events, epoch := slices.Clone(r.traced.events), time.Now().Add(-r.traced.Now())
	channel := cmp.Or(r.Bench.Interface, canlog.SimulatedChannel)
	return func(w io.Writer) error {
		slices.SortStableFunc(events, func(a, b can.Event) int { return cmp.Compare(a.At, b.At) })
		canlog.BlankKeys(events, r.KeyIDs)
		return canlog.WriteLog(w, channel, epoch, events)
	}
}

// Recorded returns the frames of the latest trial, or of Jitter. They are valid until the next.
func (r *Rig) Recorded() []can.Event {
	if r.tap == nil {
		return nil
	}
	return r.tap.events
}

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
