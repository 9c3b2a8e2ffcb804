package e2e

import (
	"errors"

	"edrbench/internal/can"
)

// What a Checker finds wrong with a frame.
var (
	ErrChecksum = errors.New("wrong checksum")
	ErrCounter  = errors.New("wrong counter")
)

// Checker follows the frames of one message as their receiver does.
type Checker struct {
	scheme *Scheme
	// expected is the next counter value less the first one, and is known once synchronised.
	expected     uint64
	synchronised bool
}

// NewChecker returns a checker that takes any valid counter value in its first frame.
func (s *Scheme) NewChecker() *Checker { return &Checker{scheme: s} }

// Check returns ErrChecksum or ErrCounter for a bad frame. One that is lost or damaged costs one error.
func (c *Checker) Check(frame *can.Frame) error {
	s := c.scheme
	short := int(frame.Len) < s.length
	wasSynchronised := c.synchronised
	c.synchronised = false
	if s.checksum != nil && (short || s.checksum.Get(frame) != s.compute(frame)) ||
		s.mode == ModeNibble && frame.Data[s.nibbleAt]>>4 != s.dataID[1] {
		return ErrChecksum
	}
	if s.counter == nil {
		return nil
	}
	// A value below the first wraps around to one that is too high.
	position := s.counter.Get(frame) - s.counterFirst
	if short || position >= s.counterValues {
		return ErrCounter
	}
	jumped := wasSynchronised && position != c.expected
	c.expected, c.synchronised = (position+1)%s.counterValues, true
	if jumped {
		return ErrCounter
	}
	return nil
}
