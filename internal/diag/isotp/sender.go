package isotp

import (
	"fmt"
	"time"

	"edrbench/internal/can"
)

// Sender cuts one message at a time into frames, at the pace that the peer's flow control sets.
type Sender struct {
	config   Config
	to, from Address
	message  []byte
	sent     int
	sequence byte

	// since is when the running timer or gap began.
	since     time.Duration
	gap       time.Duration
	blockLeft int
	waits     int
	needFlow  bool
	needEcho  bool
	last      can.Frame
}

// NewSender returns an idle Sender that takes flow control from the given address.
func NewSender(config Config, from Address) *Sender { return &Sender{config: config, from: from} }

// Start begins a message in place of any other. The Sender keeps a copy.
func (s *Sender) Start(now time.Duration, to Address, message []byte) error {
	if len(message) == 0 || len(message) > MaxLength {
		return fmt.Errorf("%w: %d bytes, where 1 to %d can be sent", ErrLength, len(message), MaxLength)
	}
	s.Abort()
	s.to, s.since, s.message = to, now, append(s.message, message...)
	return nil
}

// Abort drops the message in progress.
func (s *Sender) Abort() { *s = Sender{config: s.config, from: s.from, message: s.message[:0]} }

// Unsent reports whether Step has yet to hand out some of the message.
func (s *Sender) Unsent() bool { return s.sent < len(s.message) }

// Busy reports whether some of the message is not yet known to have been on the bus.
func (s *Sender) Busy() bool { return s.Unsent() || s.needEcho }

// Due is when Step should next be called, or can.Never.
func (s *Sender) Due() time.Duration {
	switch {
	case s.needEcho:
		return s.since + s.config.NAs
	case s.needFlow:
		return s.since + patience*s.config.NBs
	case s.Unsent():
		return s.since + s.gap
	}
	return can.Never
}

// Step reports whether it filled in a frame to send. An error ends the message.
func (s *Sender) Step(now time.Duration, frame *can.Frame) (bool, error) {
	switch {
	case now < s.Due():
		return false, nil
	case s.needEcho:
		return false, s.fail(&TimeoutError{Timer: TimerAs, Limit: s.config.NAs, Gap: now - s.since})
	case s.needFlow:
		return false, s.fail(&TimeoutError{Timer: TimerBs, Limit: s.config.NBs, Gap: now - s.since})
	case s.sent == 0:
		s.sent = s.open(frame)
		s.needFlow = s.Unsent()
	default:
		s.sequence = (s.sequence + 1) & lowNibble
		s.sent += s.config.fill(frame, s.to, s.message[s.sent:], consecutiveFrame|s.sequence)
		s.blockLeft--
		s.needFlow = s.blockLeft == 0 && s.Unsent()
	}
	s.since, s.needEcho, s.last = now, s.config.Echo, *frame
	return true, nil
}

func (s *Sender) open(frame *can.Frame) int {
	switch n := len(s.message); {
	case n <= singleCapacity(can.MaxClassicLen, s.to.offset()):
		return s.config.fill(frame, s.to, s.message, singleFrame|byte(n))
	case s.config.FitsSingleFrame(s.to, n):
		return s.config.fill(frame, s.to, s.message, singleFrame, byte(n))
	case n <= maxShortLength:
		return s.config.fill(frame, s.to, s.message, firstFrame|byte(n>>8), byte(n))
	default:
		return s.config.fill(frame, s.to, s.message, firstFrame, 0, byte(n>>24), byte(n>>16), byte(n>>8), byte(n))
	}
}

// Confirm takes the echo of a frame of ours, and reports whether the Sender was waiting for it.
func (s *Sender) Confirm(at time.Duration, frame *can.Frame) bool {
	if !s.needEcho || frame.ID != s.last.ID || frame.Data != s.last.Data {
		return false
	}
	s.needEcho, s.since = false, at
	return true
}

// Receive takes a frame from the bus and acts on it if it is the awaited flow control. An error ends
// the message.
func (s *Sender) Receive(at time.Duration, frame *can.Frame) error {
	if !s.needFlow {
		return nil
	}
	payload := s.from.Payload(frame)
	if len(payload) < 3 || payload[0]&typeMask != flowControl {
		return nil
	}
	if gap := at - s.since; gap > s.config.NBs && !s.needEcho {
		return s.fail(&TimeoutError{Timer: TimerBs, Limit: s.config.NBs, Gap: gap, Late: true})
	}
	// Some drivers report the answer before the echo, and the answer proves as much.
	s.needEcho, s.since = false, at
	switch status := payload[0] & lowNibble; status {
	case flowContinue:
		s.needFlow, s.waits = false, 0
		s.blockLeft, s.gap = int(payload[1]), decodeSTmin(payload[2])+s.config.Gap
	case flowWait:
		s.waits++
		if s.waits > s.config.MaxWaits {
			return s.fail(fmt.Errorf("%w: told to wait more than %d times in a row", ErrRefused, s.config.MaxWaits))
		}
	case flowOverflow:
		return s.fail(fmt.Errorf("%w: %d bytes overflow the receiver's buffer", ErrRefused, len(s.message)))
	default:
		return s.fail(fmt.Errorf("%w: unknown flow status %d", ErrRefused, status))
	}
	return nil
}

func (s *Sender) fail(err error) error {
	s.Abort()
	return err
}
