package bustest

import (
	"time"

	"edrbench/internal/can"
)

// Responder is a can.Node that repeats each frame after a delay, on the next higher id.
type Responder struct {
	Delay   time.Duration
	pending []can.Event
}

// Receive implements can.Node.
func (r *Responder) Receive(at time.Duration, frame *can.Frame) {
	r.pending = append(r.pending, can.Event{Frame: *frame, Due: at + r.Delay})
}

// Due implements can.Node.
func (r *Responder) Due() time.Duration {
	if len(r.pending) == 0 {
		return can.Never
	}
	return r.pending[0].Due
}

// Step implements can.Node.
func (r *Responder) Step(_ time.Duration, frame *can.Frame) bool {
	*frame, r.pending = r.pending[0].Frame, r.pending[1:]
	frame.ID.Value++
	return true
}
