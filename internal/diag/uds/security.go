package uds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/hook"
)

// seedPause is the time between requests for a seed while the ECU's delay runs.
const seedPause = time.Second

func (c *Client) unlock(ctx context.Context, level int) error {
	if err := c.seedAndKey(ctx, byte(level)); err != nil {
		return fmt.Errorf("unlocking security level 0x%02X: %w", level, err)
	}
	c.session.level = level
	return nil
}

func (c *Client) seedAndKey(ctx context.Context, level byte) error {
	if c.keyRefusal != nil {
		return c.keyRefusal
	}
	seed, err := c.seed(ctx, level)
	if err != nil {
		return err
	}
	if slices.Max(seed) == 0 {
		// That is how an ECU says that it is unlocked already.
		return nil
	}
	key, err := c.key(ctx, level, seed)
	if err != nil {
		return err
	}
	_, err = c.Request(ctx, append([]byte{ServiceSecurityAccess, level + 1}, key...))
	_, refused := errors.AsType[*NegativeError](err)
	unexamined := IsNegative(err, NRCBusyRepeatRequest, NRCRequestSequenceError, NRCTimeDelayNotExpired,
		NRCServiceNotSupportedInSession, NRCSubFunctionNotSupportedInSession)
	if refused && !unexamined {
		c.keyRefusal = fmt.Errorf("%w: %w", ErrKeyRefused, err)
		return c.keyRefusal
	}
	return err
}

func (c *Client) seed(ctx context.Context, level byte) ([]byte, error) {
	for limit := c.link.bus.Now() + c.settings.Security.Delay; ; {
		reply, err := c.Request(ctx, []byte{ServiceSecurityAccess, level})
		switch {
		case IsNegative(err, NRCTimeDelayNotExpired) && c.link.bus.Now() < limit:
			if err := c.wait(ctx, seedPause); err != nil {
				return nil, err
			}
		case err != nil:
			return nil, err
		case len(reply) <= 2:
			return nil, fmt.Errorf("the reply %s holds no seed", excerpt(reply))
		default:
			return reply[2:], nil
		}
	}
}

func (c *Client) key(ctx context.Context, level byte, seed []byte) ([]byte, error) {
	security := c.settings.Security
	output, err := c.runCommand(ctx, security.KeyCommand, security.KeyTimeout,
		fmt.Sprintf("%02X", level), fmt.Sprintf("%X", seed))
	if err != nil {
		return nil, fmt.Errorf("security.key_command: %w", err)
	}
	key, err := ParseHex(string(output))
	if err != nil || len(key) == 0 {
		// The output may be a secret, so it stays out of the logs.
		return nil, fmt.Errorf("security.key_command must print the key in hex and nothing else; it printed %d bytes of other text", len(output))
	}
	return key, nil
}

// runCommand runs a user's program, then clears away the frames that piled up meanwhile.
func (c *Client) runCommand(ctx context.Context, command []string, timeout time.Duration, args ...string) ([]byte, error) {
	output, err := hook.Run(ctx, command, timeout, args...)
	c.link.unattended = true
	if err != nil {
		return nil, err
	}
	return output, c.listen(ctx, 0)
}
