package can

import (
	"errors"
	"math"
	"time"
)

// Never is a time that does not come.
const Never = time.Duration(math.MaxInt64)

// ErrTimeout means that the deadline came with nothing to receive.
var ErrTimeout = errors.New("no frame before the deadline")

// ErrClosed means that the bus was closed.
var ErrClosed = errors.New("the bus is closed")

// Bus is one connection to a CAN bus, and the clock that its times are on. The clock is monotonic,
// and all connections of one back end share it. One goroutine uses a Bus at a time.
type Bus interface {
	Now() time.Duration
	// Send queues one frame at once.
	Send(frame *Frame) error
	// Receive fills in the next frame, our own included. It returns ErrTimeout once the deadline
	// has come and nothing is queued, and a *Fault, once, for each thing that went wrong on the bus.
	Receive(deadline time.Duration, event *Event) error
	// Play sends the source's frames at their times in the background, in place of the source
	// before it. Nil stops playing.
	Play(source Source)
	// Close stops playing and releases the connection. It is idempotent.
	Close() error
}

// Event is a frame as it passed on the bus.
type Event struct {
	Frame Frame
	// At is when the frame was on the bus: on SocketCAN, the adapter's timestamp or else the kernel's.
	At time.Duration
	// Echo marks a frame that this connection sent.
	Echo bool
	// Played marks the echo of a frame that came from the Source, which wanted it sent at Due.
	Played bool
	Due    time.Duration
}

// Source yields frames in the order of their times. The bus asks for one frame ahead, and may do so
// from another goroutine.
type Source interface {
	// Next fills in the next frame and returns when it is due, or Never at the end.
	Next(frame *Frame) time.Duration
}

// Filter accepts the frames of one format whose id equals ID in the bits of Mask.
type Filter struct {
	ID   ID
	Mask uint32
}

// Exactly is the filter for one id.
func Exactly(id ID) Filter { return Filter{ID: id, Mask: MaxExtendedID} }

// Accepts reports whether the filter lets id through.
func (f Filter) Accepts(id ID) bool {
	return id.Extended == f.ID.Extended && id.Value&f.Mask == f.ID.Value&f.Mask
}
