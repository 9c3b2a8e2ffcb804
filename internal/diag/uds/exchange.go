package uds

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"edrbench/internal/can"
)

// exchange is one request in flight.
type exchange struct {
	client  *Client
	request []byte
	// startBy is when the reply must have begun, and limit when it must have ended.
	startBy, limit time.Duration
	// pending says that the ECU has promised a reply, and that the promise still holds.
	pending bool
	// ignored is the start of the last message that was no reply to this request.
	ignored string
}

func (x *exchange) run(ctx context.Context) ([]byte, error) {
	link := x.client.link
	for link.sender.Unsent() {
		// What the ECU began before it had the whole request is no reply to it.
		link.receiver.Abort()
		if _, err := link.poll(ctx, x.limit); errors.Is(err, can.ErrTimeout) {
			return nil, fmt.Errorf("%w: sending %s took more than %v", ErrSilent, requestHeader(x.request), x.client.settings.Timeout)
		} else if err != nil {
			return nil, err
		}
	}
	for {
		if x.startBy == can.Never && !link.sender.Busy() {
			x.startBy = link.bus.Now() + x.client.p2()
		}
		deadline := x.limit
		if !link.receiver.Busy() {
			deadline = min(deadline, x.startBy)
		}
		message, err := link.poll(ctx, deadline)
		switch {
		case errors.Is(err, can.ErrTimeout):
			return nil, x.expire(deadline)
		case err != nil:
			x.pending = x.pending && !droppedTransfer(err)
			return nil, err
		case message == nil:
		case x.accepts(message):
			return bytes.Clone(message), nil
		default:
			if err := x.consider(message); err != nil {
				return nil, err
			}
		}
	}
}

func (x *exchange) accepts(message []byte) bool {
	service := x.request[0]
	if message[0] != service+PositiveOffset || message[0] == NegativeResponse {
		return false
	}
	lenient := service == ServiceSecurityAccess && x.client.settings.Security.AllowBadEcho
	return lenient && len(message) > 1 || echoes(x.request, message)
}

// consider handles a message that is not the positive reply.
func (x *exchange) consider(message []byte) error {
	heard := x.client.link.heard
	code, negative := negativeCode(x.request[0], message)
	switch {
	case !negative:
		x.ignored = excerpt(message)
		x.client.noteUnasked(message)
		if x.startBy != can.Never {
			// The ECU could not begin our reply while it was sending this one.
			x.startBy = max(x.startBy, heard+x.client.p2())
		}
	case code == NRCResponsePending:
		x.pending, x.startBy = true, heard+x.client.p2Star()
	default:
		return &NegativeError{Service: x.request[0], Code: code}
	}
	return nil
}

// expire says why the deadline passed, or returns nil if silence is what the request asked for.
func (x *exchange) expire(deadline time.Duration) error {
	c := x.client
	var cause string
	switch {
	case deadline == x.limit && x.pending:
		cause = fmt.Sprintf("the reply was still pending after the timeout of %v", c.settings.Timeout)
	case deadline == x.limit:
		cause = fmt.Sprintf("no whole reply within the timeout of %v", c.settings.Timeout)
	case x.pending:
		x.pending = false
		cause = fmt.Sprintf("nothing within %v of \"response pending\"", c.p2Star())
	case suppressed(x.request):
		return nil
	default:
		cause = fmt.Sprintf("no reply on id %v within %v", c.link.response.ID, c.p2())
	}
	if x.ignored != "" {
		cause += fmt.Sprintf("; %s came, which does not match the request", x.ignored)
	}
	return fmt.Errorf("%w %s: %s", ErrSilent, requestHeader(x.request), cause)
}
