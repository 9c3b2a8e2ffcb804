package virtual

import (
	"slices"
	"time"

	"edrbench/internal/can"
)

// QueueLimit is how many unread frames a port holds before it overflows.
const QueueLimit = 4096

// Port is one connection to a Network. It implements can.Bus.
type Port struct {
	network *Network
	filters []can.Filter
	queue   []can.Event
	head    int
	faults  []*can.Fault
	dropped bool
	closed  bool

	source can.Source
	next   can.Frame
	due    time.Duration
}

// Now is the network's virtual time.
func (p *Port) Now() time.Duration { return p.network.now }

// Send delivers the frame to every port and node at the current time.
func (p *Port) Send(frame *can.Frame) error {
	if p.closed {
		return can.ErrClosed
	}
	if err := frame.Validate(); err != nil {
		return err
	}
	p.network.deliver(frame, sender{port: p})
	return nil
}

// Receive advances virtual time until a frame arrives or the deadline comes.
func (p *Port) Receive(deadline time.Duration, event *can.Event) error {
	if p.closed {
		return can.ErrClosed
	}
	for len(p.faults) == 0 && p.head == len(p.queue) {
		p.queue, p.head, p.dropped = p.queue[:0], 0, false
		if !p.network.step(deadline) {
			p.network.now = max(p.network.now, deadline)
			return can.ErrTimeout
		}
	}
	if len(p.faults) > 0 {
		fault := p.faults[0]
		p.faults = p.faults[1:]
		return fault
	}
	*event = p.queue[p.head]
	p.head++
	if p.head >= QueueLimit {
		p.queue, p.head = slices.Delete(p.queue, 0, p.head), 0
	}
	return nil
}

// Play sends the source's frames as virtual time passes.
func (p *Port) Play(source can.Source) {
	p.source, p.due = source, can.Never
	if source != nil && !p.closed {
		p.due = source.Next(&p.next)
	}
}

// Inject makes the next Receive report a fault.
func (p *Port) Inject(fault *can.Fault) { p.faults = append(p.faults, fault) }

// Close disconnects the port.
func (p *Port) Close() error {
	p.closed = true
	p.network.ports = slices.DeleteFunc(p.network.ports, func(other *Port) bool { return other == p })
	return nil
}

func (p *Port) enqueue(frame *can.Frame, echo, played bool) {
	if !p.accepts(frame.ID) {
		return
	}
	if len(p.queue)-p.head >= QueueLimit {
		if !p.dropped {
			p.dropped = true
			p.Inject(&can.Fault{Kind: can.FaultOverflow})
		}
		return
	}
	// Filling the event in place spares a copy of the frame.
	p.queue = append(p.queue, can.Event{})
	event := &p.queue[len(p.queue)-1]
	event.Frame, event.At, event.Echo, event.Played = *frame, p.network.now, echo, played
	if played {
		event.Due = p.due
	}
}

func (p *Port) accepts(id can.ID) bool {
	return len(p.filters) == 0 || slices.ContainsFunc(p.filters, func(f can.Filter) bool { return f.Accepts(id) })
}
