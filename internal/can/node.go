package can

import (
	"context"
	"errors"
	"time"
)

// Node is a device as a state machine over timestamped frames, so that the same code runs in virtual
// time and on an interface.
type Node interface {
	// Receive hands over another node's frame, which is only valid during the call.
	Receive(at time.Duration, frame *Frame)
	// Due is when the node next wants Step called, or Never.
	Due() time.Duration
	// Step does the work that is due, and reports whether it filled in a frame to send.
	Step(now time.Duration, frame *Frame) bool
}

// Powered is a Node whose supply can be switched.
type Powered interface {
	Power(at time.Duration, on bool)
}

// CancelLatency is the longest that code should wait in Receive before it looks at its context.
const CancelLatency = 100 * time.Millisecond

// Host runs a node on a bus until the context ends or the link goes down. Like a real device, the
// node rides out every other fault.
func Host(ctx context.Context, bus Bus, node Node) error {
	var (
		event Event
		frame Frame
	)
	for ctx.Err() == nil {
		// Queued frames come first, so a host that fell behind still sees things in their order.
		err := bus.Receive(min(node.Due(), bus.Now()+CancelLatency), &event)
		switch {
		case err == nil && !event.Echo:
			node.Receive(event.At, &event.Frame)
		case errors.Is(err, ErrTimeout):
			err = nil
			if now := bus.Now(); node.Due() <= now && node.Step(now, &frame) {
				err = bus.Send(&frame)
			}
		}
		if fault, ok := errors.AsType[*Fault](err); err != nil && (!ok || fault.Kind == FaultLinkDown) {
			return err
		}
	}
	return nil
}
