package dbc

import (
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
)

// Message is the layout of the frames of one id.
type Message struct {
	Name string
	ID   can.ID
	// Length is in bytes, before any padding to an FD frame's length.
	Length            int
	FD, BitRateSwitch bool
	// J1939 marks a parameter group, whose unused bits are 1.
	J1939 bool
	// CycleTime is zero if the file gives none.
	CycleTime time.Duration
	Signals   []*Signal
	origin
	// outermostFirst holds the placed signals, each after its multiplexer.
	outermostFirst []*Signal
}

func (m *Message) identity() (string, *origin) { return m.Name, &m.origin }

// Signal finds the one signal that has this name.
func (m *Message) Signal(name string) (*Signal, error) {
	s, err := find("signal", name, m.Signals)
	if err != nil {
		return nil, fmt.Errorf("message %s: %w", m.Name, err)
	}
	return s, nil
}

// Check reports why the message cannot be sent with all the used signals in one frame.
func (m *Message) Check(used ...*Signal) error {
	if m.defect != "" {
		return fmt.Errorf("message %s (%s) cannot be used: %s", m.Name, m.where(), m.defect)
	}
	for i, s := range used {
		switch {
		case !slices.Contains(m.Signals, s):
			return fmt.Errorf("signal %s is not part of message %s", s.Name, m.Name)
		case s.defect != "":
			return fmt.Errorf("signal %s of message %s (%s) cannot be used: %s", s.Name, m.Name, s.where(), s.defect)
		case slices.Contains(used[:i], s):
			return fmt.Errorf("signal %s of message %s is used twice", s.Name, m.Name)
		}
	}
	choices, err := choose(used, nil)
	if err != nil {
		return fmt.Errorf("message %s (%s): %w", m.Name, m.where(), err)
	}
	written := slices.Clone(used)
	for _, c := range choices {
		if !slices.Contains(written, c.multiplexer) {
			written = append(written, c.multiplexer)
		}
	}
	for i, s := range written {
		for _, other := range written[:i] {
			if s.footprint().overlaps(other.footprint()) {
				return fmt.Errorf("signals %s and %s of message %s overlap (%s and line %d)", other.Name, s.Name, m.Name, other.where(), s.line)
			}
		}
	}
	return nil
}

// NewFrame returns a frame of start values whose multiplexers select the used signals, which must have passed Check.
func (m *Message) NewFrame(used ...*Signal) can.Frame {
	choices, _ := choose(used, nil) // Check has reported any conflict.
	return m.Frame(newPage(choices, used))
}

// Frame returns a frame with the page's values, and with start values in the other signals that it selects.
func (m *Message) Frame(page Page) can.Frame {
	frame := can.Frame{ID: m.ID, FD: m.FD, BitRateSwitch: m.BitRateSwitch, Len: uint8(can.PaddedLen(m.Length))}
	if m.J1939 {
		for i := range min(frame.Len, can.MaxFDLen) {
			frame.Data[i] = 0xFF
		}
	}
	// Where signals overlap, the first to be written keeps its bits.
	var taken footprint
	write := func(s *Signal, raw uint64) {
		if !m.Carries(&frame, s) {
			return
		}
		if own := s.footprint(); !own.overlaps(taken) {
			s.Put(&frame, raw)
			taken = taken.union(own)
		}
	}
	for _, value := range page {
		write(value.Signal, value.Raw)
	}
	for _, s := range m.outermostFirst {
		write(s, s.StartValue)
	}
	return frame
}

// Carries reports whether the frame is of this message, is long enough for the signal, and selects it.
func (m *Message) Carries(frame *can.Frame, s *Signal) bool {
	if frame.ID != m.ID || !s.placed {
		return false
	}
	for ; s.lastByte() < int(frame.Len); s = s.Multiplexer {
		if s.Multiplexer == nil {
			return true
		}
		if !contains(s.MultiplexValues, s.Multiplexer.Get(frame)) {
			break
		}
	}
	return false
}
