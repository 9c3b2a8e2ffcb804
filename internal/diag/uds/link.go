package uds

import (
	"context"
	"errors"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/isotp"
)

// link runs the client's end of ISO-TP on a bus that also carries the stimulus.
type link struct {
	addresses
	bus        can.Bus
	config     isotp.Config
	toEveryone bool
	sender     *isotp.Sender
	receiver   *isotp.Receiver

	// seen is the time up to which all traffic has been looked at. Timers run on it and not on the
	// clock, so a host that fell behind does not blame the ECU.
	seen time.Duration
	// heard is when the ECU last sent a frame.
	heard     time.Duration
	everHeard bool
	// unattended says that nobody read the bus for a while, so an overflow is no news. The kernel
	// reports one only with a later frame, which the echo of our next one is sure to be.
	unattended bool
	// restarting says that the ECU may be off the bus, so that nothing acknowledges.
	restarting bool
	// caughtUp is when the bus will be over the last such stall.
	caughtUp time.Duration

	event can.Event
	frame can.Frame
}

func newLink(bus can.Bus, s Settings) *link {
	l := &link{addresses: s.addresses(), bus: bus, config: s.transport(), toEveryone: s.Functional}
	l.config.Echo = true
	l.sender = isotp.NewSender(l.config, l.response)
	l.receiver = isotp.NewReceiver(l.config, l.response, l.request)
	return l
}

// start begins a request, which poll then sends.
func (l *link) start(request []byte) error {
	to := l.request
	if l.toEveryone && l.config.FitsSingleFrame(l.functional, len(request)) {
		to = l.functional
	}
	return l.sender.Start(l.bus.Now(), to, request)
}

// post sends a request of one frame without reading the bus.
func (l *link) post(request []byte) error {
	defer l.sender.Abort()
	if err := l.start(request); err != nil {
		return err
	}
	return l.transmit(l.sender.Step(l.bus.Now(), &l.frame))
}

// now is the time, as a deadline that poll reaches only after it has emptied the queue.
func (l *link) now() time.Duration {
	now := l.bus.Now()
	l.seen = min(l.seen, now-1)
	return now
}

// poll returns after each frame or timer of the transport, with the message that it completed if any,
// or with can.ErrTimeout at the deadline.
func (l *link) poll(ctx context.Context, deadline time.Duration) ([]byte, error) {
	sendDue, receiveDue := l.sender.Due(), l.receiver.Due()
	for ctx.Err() == nil {
		switch {
		case receiveDue <= l.seen:
			return nil, l.transmit(l.receiver.Step(l.bus.Now(), &l.frame))
		case sendDue <= l.seen:
			return nil, l.transmit(l.sender.Step(l.bus.Now(), &l.frame))
		case deadline <= l.seen:
			return nil, can.ErrTimeout
		}
		until := min(sendDue, receiveDue, deadline, l.bus.Now()+can.CancelLatency)
		if err := l.bus.Receive(until, &l.event); errors.Is(err, can.ErrTimeout) {
			l.seen = until
			continue
		} else if err != nil {
			if l.excused(err) || l.harmless(err) {
				continue
			}
			return nil, err
		}
		at, frame := l.event.At, &l.event.Frame
		// More frames may bear the same time.
		l.seen = at - 1
		if l.event.Echo {
			if l.sender.Confirm(at, frame) {
				l.unattended = false
				return nil, nil
			}
		} else if l.response.Payload(frame) != nil {
			l.heard, l.everHeard = at, true
			return l.take(at, frame)
		}
	}
	return nil, ctx.Err()
}

func (l *link) take(at time.Duration, frame *can.Frame) ([]byte, error) {
	if err := l.sender.Receive(at, frame); err != nil {
		return nil, err
	}
	message, err := l.receiver.Receive(at, frame)
	if errors.Is(err, isotp.ErrLength) {
		// The caller stops polling, so the overflow notice has to go out now.
		err = errors.Join(err, l.transmit(l.receiver.Step(l.bus.Now(), &l.frame)))
	}
	return message, err
}

func (l *link) transmit(filled bool, err error) error {
	if filled {
		if err = l.bus.Send(&l.frame); l.harmless(err) {
			return nil
		}
	}
	if err == nil {
		return nil
	}
	if timeout, ok := errors.AsType[*isotp.TimeoutError](err); ok && timeout.Timer == isotp.TimerAs {
		return &can.Fault{Kind: can.FaultNoAck, Detail: timeout.Error()}
	}
	return err
}

// excused notes a fault that comes of the ECU's restart.
func (l *link) excused(err error) bool {
	if !l.restarting || !can.Unacknowledged(err) {
		return false
	}
	l.caughtUp = l.bus.Now() + catchUpTime
	return true
}

func (l *link) harmless(err error) bool {
	if err == nil {
		return true
	}
	fault, ok := errors.AsType[*can.Fault](err)
	return ok && (fault.Kind == can.FaultNotice || fault.Kind == can.FaultOverflow && l.unattended)
}
