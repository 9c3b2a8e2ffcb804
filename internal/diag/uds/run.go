package uds

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
)

const (
	defaultStepTimeout = 30 * time.Second
	routinePollPause   = 100 * time.Millisecond
	// routineHeader is the length of the service, sub-function and id that start a routine's messages.
	routineHeader = 4
)

// Run does the steps in order and stops at the first that fails. Their requests go out in the
// configured session, unless the steps have chosen a session or security level themselves.
func (c *Client) Run(ctx context.Context, steps []Step) error {
	return (&sequence{Client: c}).all(ctx, steps)
}

func (s *sequence) all(ctx context.Context, steps []Step) error {
	if err := s.settings.ValidateSteps(steps); err != nil {
		return err
	}
	for i, step := range steps {
		if err := s.do(ctx, step); err != nil {
			actions := step.actions()
			name := actions[slices.IndexFunc(actions, func(a action) bool { return a.given })].key
			return fmt.Errorf("step %d (%s): %w", i+1, name, err)
		}
	}
	return nil
}

// sequence is one run of a list of steps.
type sequence struct {
	*Client
	// ownSession says that the steps manage the session, which Open would undo.
	ownSession bool
}

func (s *sequence) do(ctx context.Context, step Step) error {
	var err error
	switch {
	case step.Session != 0:
		s.ownSession = true
		err = s.enter(ctx, step.Session)
	case step.Unlock != 0:
		if !s.ownSession {
			err = s.openSession(ctx)
		}
		if s.ownSession = true; err == nil {
			err = s.unlock(ctx, step.Unlock)
		}
	case step.Reset:
		s.ownSession = false
		err = s.Reset(ctx)
	case step.Routine != nil:
		err = s.routine(ctx, step.Routine)
	case step.Write != nil:
		header := []byte{ServiceWriteData, byte(step.Write.DID >> 8), byte(step.Write.DID)}
		_, err = s.send(ctx, append(header, checkedHex(step.Write.Data)...))
	case step.ClearDTCs:
		_, err = s.send(ctx, []byte{ServiceClearDTCs, 0xFF, 0xFF, 0xFF})
	case step.Request != "":
		err = s.raw(ctx, checkedHex(step.Request), checkedHex(step.Expect))
	case step.Wait != 0:
		err = s.wait(ctx, step.Wait)
	default:
		_, err = s.runCommand(ctx, step.Command, cmp.Or(step.Timeout, defaultStepTimeout))
	}
	return err
}

func (s *sequence) send(ctx context.Context, request []byte) ([]byte, error) {
	if s.ownSession {
		return s.Request(ctx, request)
	}
	return s.requestInSession(ctx, request)
}

func (s *sequence) raw(ctx context.Context, request, expected []byte) error {
	s.ownSession = s.ownSession || request[0] == ServiceSessionControl
	reply, err := s.send(ctx, request)
	s.ownSession = s.ownSession || request[0] == ServiceSecurityAccess
	if negative, refused := errors.AsType[*NegativeError](err); refused && len(expected) > 0 &&
		bytes.HasPrefix(Negative(negative.Service, negative.Code), expected) {
		return nil
	}
	if err == nil && !bytes.HasPrefix(reply, expected) {
		return fmt.Errorf("the reply was [%s], and [%s] was expected", excerpt(reply), excerpt(expected))
	}
	return err
}

func (s *sequence) routine(ctx context.Context, r *Routine) error {
	header := func(subFunction byte) []byte {
		return []byte{ServiceRoutineControl, subFunction, byte(r.ID >> 8), byte(r.ID)}
	}
	if _, err := s.send(ctx, append(header(RoutineStart), checkedHex(r.Arguments)...)); err != nil || r.Until == "" {
		return err
	}
	timeout := cmp.Or(r.Timeout, defaultStepTimeout)
	for limit := s.link.bus.Now() + timeout; ; {
		// Entering the session again could stop the routine.
		reply, err := s.Request(ctx, header(RoutineResults))
		if err != nil {
			return err
		}
		status := reply[routineHeader:]
		shows := func(text string) bool { return bytes.HasPrefix(status, checkedHex(text)) }
		switch {
		case shows(r.Until):
			return nil
		case slices.ContainsFunc(r.Failed, shows):
			return fmt.Errorf("routine 0x%04X failed with status [%s]", r.ID, excerpt(status))
		case s.link.bus.Now() >= limit:
			return fmt.Errorf("routine 0x%04X still had status [%s] after %v", r.ID, excerpt(status), timeout)
		}
		if err := s.wait(ctx, routinePollPause); err != nil {
			return err
		}
	}
}

// wait lets time pass and keeps the session alive.
func (c *Client) wait(ctx context.Context, duration time.Duration) error {
	for end := c.link.bus.Now() + duration; c.link.bus.Now() < end; {
		if err := c.KeepAlive(ctx); err != nil {
			return err
		}
		if err := c.listen(ctx, min(end-c.link.bus.Now(), can.CancelLatency)); err != nil {
			return err
		}
	}
	return nil
}
