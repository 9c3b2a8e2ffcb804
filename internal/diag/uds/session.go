package uds

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"
)

const (
	// p2StarUnit is the unit of P2* in a session reply; that of P2 is a millisecond.
	p2StarUnit = 10 * time.Millisecond
	// timedSessionReply is the length of a session reply that has both times.
	timedSessionReply = 6
)

// session is what the ECU is believed to be in.
type session struct {
	// kind and level are 0 until a session was entered or a level unlocked.
	kind, level int
	p2, p2Star  time.Duration
	lastRequest time.Duration
}

// note follows the session through a request that succeeded, whoever asked for it.
func (c *Client) note(request, reply []byte) {
	if !hasSubFunction(request) {
		return
	}
	switch subFunction := int(request[1] &^ SuppressPositive); request[0] {
	case ServiceSessionControl:
		c.session = session{kind: subFunction, lastRequest: c.session.lastRequest}
		if len(reply) >= timedSessionReply {
			c.session.p2 = time.Duration(binary.BigEndian.Uint16(reply[2:])) * time.Millisecond
			c.session.p2Star = time.Duration(binary.BigEndian.Uint16(reply[4:])) * p2StarUnit
		}
	case ServiceECUReset:
		c.session = session{}
	case ServiceSecurityAccess:
		if subFunction%2 == 0 {
			c.session.level = subFunction - 1
		}
	}
}

// Open enters the configured session and unlocks the configured level, unless that is done already.
func (c *Client) Open(ctx context.Context) error {
	if err := c.openSession(ctx); err != nil {
		return err
	}
	if level := c.settings.Security.Level; level != 0 && level != c.session.level {
		return c.unlock(ctx, level)
	}
	return nil
}

func (c *Client) openSession(ctx context.Context) error {
	c.expireSession()
	if kind := c.settings.Session; kind != 0 && kind != c.session.kind {
		return c.enter(ctx, kind)
	}
	return nil
}

func (c *Client) expireSession() {
	if c.link.bus.Now()-c.session.lastRequest >= c.settings.S3 {
		c.session.kind, c.session.level = 0, 0
	}
}

func (c *Client) enter(ctx context.Context, kind int) error {
	c.session.kind, c.session.level = 0, 0
	if _, err := c.Request(ctx, []byte{ServiceSessionControl, byte(kind)}); err != nil {
		return fmt.Errorf("entering session 0x%02X: %w", kind, err)
	}
	return nil
}

// requestInSession opens the session for a request, and again if the reply suggests that it was lost.
func (c *Client) requestInSession(ctx context.Context, request []byte) ([]byte, error) {
	return c.inSession(ctx, repeatable(request), func() ([]byte, error) { return c.Request(ctx, request) })
}

// afterSteps reads in the state that the steps leave behind. Entering the session again may undo them,
// so they are then repeated too.
func (c *Client) afterSteps(ctx context.Context, steps []Step, read func() ([]byte, error)) ([]byte, error) {
	return c.inSession(ctx, true, func() ([]byte, error) {
		run := sequence{Client: c}
		err := run.all(ctx, steps)
		if err == nil && !run.ownSession {
			err = c.Open(ctx)
		}
		if err != nil {
			return nil, err
		}
		return read()
	})
}

func (c *Client) inSession(ctx context.Context, mayRepeat bool, ask func() ([]byte, error)) ([]byte, error) {
	for reopened := false; ; reopened = true {
		if err := c.Open(ctx); err != nil {
			return nil, err
		}
		reply, err := ask()
		if err == nil || reopened || c.settings.Session == 0 && c.settings.Security.Level == 0 {
			return reply, err
		}
		// "Out of range" is how an identifier of another session is refused. Taken at its word, it
		// would pass for an empty record slot.
		refused := IsNegative(err, NRCServiceNotSupportedInSession, NRCSubFunctionNotSupportedInSession,
			NRCSecurityAccessDenied, NRCRequestOutOfRange, NRCConditionsNotCorrect)
		silent := errors.Is(err, ErrSilent)
		if refused || silent {
			c.session.kind, c.session.level = 0, 0
		}
		// Most of those refusals are not sent for a functional request.
		if again := refused || silent && c.settings.Functional && mayRepeat; !again {
			return nil, err
		}
	}
}

// KeepAlive sends tester present if a session needs it now. It never waits and never reads the bus.
func (c *Client) KeepAlive(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c.expireSession()
	now, interval := c.link.bus.Now(), c.settings.TesterPresent
	needed := c.session.kind > SessionDefault || c.session.level != 0
	// An ECU that answers a keep-alive in spite of the suppress bit would seem to answer the fence.
	if !needed || c.backlog.owed || interval == 0 || now-c.session.lastRequest < interval {
		return nil
	}
	if err := c.link.post([]byte{ServiceTesterPresent, SuppressPositive}); err != nil {
		return fmt.Errorf("sending tester present: %w", err)
	}
	c.session.lastRequest = now
	c.backlog.quietUntil = max(c.backlog.quietUntil, now+max(c.settings.P2, c.session.p2))
	return nil
}

// Forget drops what is known of the ECU's state, as is right after a power cycle. It also excuses a
// receive queue that overflowed meanwhile.
func (c *Client) Forget() {
	c.session = session{}
	// The fence stays, in case the power did not really go off.
	c.backlog.pending, c.backlog.quietUntil = false, 0
	c.link.receiver.Abort()
	c.link.unattended = true
}
