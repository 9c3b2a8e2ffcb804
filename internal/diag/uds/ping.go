package uds

import (
	"context"
	"errors"
)

// presence is what is known about the ECU's answers to tester present.
type presence struct{ pinged, answered bool }

// ignored reports whether silence after tester present says nothing about this ECU.
func (p presence) ignored() bool { return p.pinged && !p.answered }

// Ping returns nil if the ECU is there. Any reply shows that, also a refusal. An ECU that has never
// answered tester present is then asked for its session, and for KnownDID.
func (c *Client) Ping(ctx context.Context) error {
	c.presence.pinged = true
	requests := [][]byte{{ServiceTesterPresent, 0}, {ServiceSessionControl, byte(max(c.settings.Session, SessionDefault))}}
	if c.KnownDID != 0 {
		requests = append(requests, readRequest(c.KnownDID))
	}
	var err error
	for _, request := range requests {
		if _, err = c.Request(ctx, request); err == nil || IsRefusal(err) {
			return nil
		}
		if !errors.Is(err, ErrSilent) || c.presence.answered {
			break
		}
	}
	return err
}

// Heard reports whether the ECU has ever sent this Client a frame.
func (c *Client) Heard() bool { return c.link.everHeard }
