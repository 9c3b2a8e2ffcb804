package uds

import (
	"context"
	"errors"
	"fmt"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/isotp"
)

// Client talks to one ECU, one request at a time. It reads the bus only during its calls, and drops
// the frames that are not its own.
type Client struct {
	// KnownDID is an identifier that the ECU is expected to answer, or 0. Ping falls back on it.
	KnownDID uint16

	settings Settings
	link     *link
	session  session
	backlog  backlog
	pace     pace
	presence presence
	// uploading says that the ECU may still be in an upload.
	uploading bool
	// keyRefusal is kept for the life of the Client.
	keyRefusal error
}

// NewClient returns a Client that has sent nothing yet.
func NewClient(bus can.Bus, s Settings) (*Client, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return &Client{settings: s, link: newLink(bus, s)}, nil
}

// Reconnect moves the Client to a new connection on the same clock. Unlike a new Client, it still knows
// of replies that are owed and of a key that was refused.
func (c *Client) Reconnect(bus can.Bus) { c.link.bus = bus }

// Read runs the steps, and then returns the data of one identifier. It opens the session if need be, and
// once more if the ECU turns out to have left it.
func (c *Client) Read(ctx context.Context, did uint16, first ...Step) ([]byte, error) {
	request := readRequest(did)
	reply, err := c.afterSteps(ctx, first, func() ([]byte, error) { return c.Request(ctx, request) })
	if err != nil {
		return nil, fmt.Errorf("reading DID 0x%04X: %w", did, err)
	}
	return reply[len(request):], nil
}

// Request sends a request as it is and returns the whole positive reply, or nil if that was suppressed.
// It repeats one that the ECU was too busy for, and a read whose reply broke off.
func (c *Client) Request(ctx context.Context, request []byte) ([]byte, error) {
	if len(request) == 0 || len(request) > isotp.MaxLength {
		return nil, fmt.Errorf("%w: a request has 1 to %d bytes, not %d", isotp.ErrLength, isotp.MaxLength, len(request))
	}
	for busy, rereads := 0, 0; ; {
		if err := c.settle(ctx, request[0]); err != nil {
			return nil, err
		}
		c.link.receiver.Flow = c.pace.flow(c.settings.flow())
		reply, err := c.exchange(ctx, request)
		switch {
		case err == nil:
			c.pace.succeeded()
			c.note(request, reply)
			return reply, nil
		case IsNegative(err, NRCBusyRepeatRequest) && busy < c.settings.BusyRetries:
			busy++
			if err := c.listen(ctx, c.settings.BusyPause); err != nil {
				return nil, err
			}
		case errors.Is(err, isotp.ErrBroken) && repeatable(request) && rereads < c.settings.Rereads:
			rereads++
			c.pace.failed()
		default:
			return nil, err
		}
	}
}

// exchange sends a request once and waits for its reply. If that does not come, it enters the backlog.
func (c *Client) exchange(ctx context.Context, request []byte) ([]byte, error) {
	defer c.link.sender.Abort()
	if err := c.link.start(request); err != nil {
		return nil, err
	}
	c.session.lastRequest = c.link.bus.Now()
	x := exchange{client: c, request: request, limit: c.link.bus.Now() + c.settings.Timeout, startBy: can.Never}
	reply, err := x.run(ctx)
	if err != nil && !IsRefusal(err) {
		c.abandon(request[0], x.pending, err)
		return nil, err
	}
	c.session.lastRequest = c.link.bus.Now()
	c.presence.answered = c.presence.answered || request[0] == ServiceTesterPresent && !suppressed(request)
	return reply, err
}

func (c *Client) p2() time.Duration { return max(c.settings.P2, c.session.p2) + c.settings.Margin }

func (c *Client) p2Star() time.Duration {
	return max(c.settings.P2Star, c.session.p2Star) + c.settings.Margin
}
