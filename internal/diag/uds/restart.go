package uds

import (
	"context"
	"errors"
	"fmt"
	"time"

	"edrbench/internal/can"
)

// catchUpTime lets the frames leave that piled up while nothing acknowledged, and the controller leave error-passive.
const catchUpTime = 250 * time.Millisecond

// Reset resets the ECU and returns when it answers again.
func (c *Client) Reset(ctx context.Context) error {
	err := c.restart(ctx, func() error {
		request := []byte{ServiceECUReset, byte(c.settings.ResetType)}
		_, err := c.Request(ctx, request)
		if IsRefusal(err) && !IsNegative(err, NRCBusyRepeatRequest) &&
			(c.settings.Session != 0 || c.settings.Security.Level != 0) {
			_, err = c.requestInSession(ctx, request)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("resetting the ECU: %w", err)
	}
	return nil
}

// restart asks for a reset and waits for its end. Some ECUs leave the bus before they reply.
func (c *Client) restart(ctx context.Context, ask func() error) error {
	defer c.expectRestart()()
	err := ask()
	c.session = session{}
	if err != nil {
		return err
	}
	c.backlog = backlog{}
	return c.awaitAnswer(ctx, c.settings.ResetTime, c.settings.Timeout)
}

// AwaitBoot returns when an ECU that was switched on answers, or else with the last error once the time is over.
func (c *Client) AwaitBoot(ctx context.Context, bootTime time.Duration) error {
	defer c.expectRestart()()
	pause := min(bootTime, can.CancelLatency)
	return c.awaitAnswer(ctx, pause, bootTime-pause)
}

// expectRestart excuses the faults of a bus on which nothing acknowledges, until its result is called.
func (c *Client) expectRestart() (end func()) {
	c.link.restarting = true
	return func() { c.link.restarting = false }
}

func (c *Client) awaitAnswer(ctx context.Context, pause, timeout time.Duration) error {
	for limit := c.link.bus.Now() + pause + timeout; ; {
		if err := c.listen(ctx, pause); err != nil {
			return err
		}
		err := c.Ping(ctx)
		switch now := c.link.bus.Now(); {
		case err == nil && now < c.link.caughtUp:
			return c.listen(ctx, c.link.caughtUp-now)
		case now >= limit:
			return err
		case errors.Is(err, ErrSilent):
			pause = 0
		case c.link.excused(err):
			pause = can.CancelLatency
		default:
			return err
		}
	}
}
