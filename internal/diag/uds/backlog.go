package uds

import (
	"context"
	"errors"
	"fmt"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/isotp"
)

var errOccupied = fmt.Errorf("%w: it is still busy with an earlier request", ErrSilent)

// backlog is what the ECU may still send for requests that were given up. UDS does not number its
// requests, so such a reply would pass for the answer to the next one.
type backlog struct {
	// owed says that a reply may still come, for a request that was given up at since.
	owed  bool
	since time.Duration
	// service is that request's, or severalServices.
	service int
	// pending says that the ECU's last word was "response pending".
	pending bool
	// quietUntil is the earliest time for the next request.
	quietUntil time.Duration
}

// severalServices matches no reply, so that only a fence clears the backlog.
const severalServices = 0x100

func (b *backlog) add(service byte, now time.Duration) {
	if b.owed {
		b.service = severalServices
	} else {
		b.service = int(service)
	}
	b.owed, b.since = true, now
}

func (c *Client) abandon(service byte, pending bool, cause error) {
	now, b := c.link.bus.Now(), &c.backlog
	if droppedTransfer(cause) {
		c.outwaitTransfer()
	} else if service != ServiceTesterPresent {
		b.quietUntil = max(b.quietUntil, now+c.settings.LateReply)
	}
	// A late reply to tester present misleads nobody, and is how a silent ECU is probed.
	if service != ServiceTesterPresent {
		b.add(service, now)
		b.pending = b.pending || pending
	}
}

func droppedTransfer(err error) bool {
	return errors.Is(err, isotp.ErrBroken) || errors.Is(err, isotp.ErrLength)
}

// outwaitTransfer leaves the ECU time to give up a transfer that we dropped, as it may be deaf until then.
func (c *Client) outwaitTransfer() {
	c.backlog.quietUntil = max(c.backlog.quietUntil, c.link.heard+c.settings.NBs+c.settings.Margin)
}

// settle returns when no earlier reply is queued, under way or still to come.
func (c *Client) settle(ctx context.Context, service byte) error {
	b := &c.backlog
	if err := c.listen(ctx, 0); err != nil {
		return err
	}
	if service == ServiceECUReset && b.owed && b.service != ServiceECUReset {
		// A reset is the way out for an ECU that is stuck on a request.
		return nil
	}
	if err := c.awaitQuiet(ctx); err != nil || !b.owed {
		return err
	}
	// An ECU works in order: once it has answered this fence, it is done with what came before.
	_, err := c.exchange(ctx, []byte{ServiceTesterPresent, 0})
	switch {
	case b.pending, IsNegative(err, NRCBusyRepeatRequest):
		return errOccupied
	case err == nil, IsRefusal(err):
	case errors.Is(err, ErrSilent) && (c.presence.ignored() || c.link.bus.Now()-b.since > c.settings.Timeout):
		// An ECU that ignores tester present must not be shut out.
	default:
		return fmt.Errorf("checking that an earlier request is over: %w", err)
	}
	*b = backlog{}
	return nil
}

func (c *Client) awaitQuiet(ctx context.Context) error {
	b, start := &c.backlog, c.link.now()
	if b.pending {
		// Others may have read the bus since, and dropped the ECU's latest promise.
		b.quietUntil = max(b.quietUntil, start+c.p2Star())
	}
	limit := max(start, b.quietUntil) + c.settings.Timeout
	for {
		deadline := limit
		if !c.link.receiver.Busy() {
			deadline = min(deadline, max(start, b.quietUntil))
		}
		switch err := c.overhear(ctx, deadline); {
		case err == nil:
		case !errors.Is(err, can.ErrTimeout):
			return err
		case deadline == limit:
			return errOccupied
		default:
			b.pending = false
			return nil
		}
	}
}

// listen lets time pass with no request in flight.
func (c *Client) listen(ctx context.Context, duration time.Duration) error {
	deadline := c.link.now() + duration
	for {
		if err := c.overhear(ctx, deadline); errors.Is(err, can.ErrTimeout) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// overhear drops the next thing that the ECU sends unasked.
func (c *Client) overhear(ctx context.Context, deadline time.Duration) error {
	heard := c.link.heard
	message, err := c.link.poll(ctx, deadline)
	switch {
	case droppedTransfer(err):
		c.outwaitTransfer()
	case err != nil:
		return err
	case message != nil:
		c.noteUnasked(message)
	case c.link.heard != heard && !c.link.receiver.Busy():
		c.outwaitTransfer()
	}
	return nil
}

// noteUnasked updates the backlog from a message that answers no request in flight.
func (c *Client) noteUnasked(message []byte) {
	b, service := &c.backlog, int(message[0])-PositiveOffset
	if message[0] == NegativeResponse && len(message) > 1 {
		service = int(message[1])
	}
	switch {
	case isPending(message):
		if !b.owed || b.service != service {
			b.add(message[1], c.link.heard)
		}
		b.pending, b.quietUntil = true, c.link.heard+c.p2Star()
	case b.owed && b.service == service:
		// The wait is over, but the fence stays: this may have been the reply to a still older request.
		b.pending, b.quietUntil = false, 0
	}
}
