package wiring

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
)

// Tap is one signal, named as Message.Signal.
type Tap struct {
	Message *dbc.Message
	Signal  *dbc.Signal
	// Sent is the cyclic message that carries the signal, or nil for one that the ECU sends.
	Sent *Message
}

func (s Sources) tap(name string) (*Tap, error) {
	messageName, signalName, ok := strings.Cut(name, ".")
	if !ok {
		return nil, fmt.Errorf("%q is not of the form Message.Signal", name)
	}
	message, err := s.Database.Message(messageName)
	if err != nil {
		return nil, err
	}
	signal, err := message.Signal(signalName)
	if err != nil {
		return nil, err
	}
	return &Tap{Message: message, Signal: signal}, message.Check(signal)
}

// Received finds a signal that the ECU sends.
func (s Sources) Received(w *Wiring, name string) (*Tap, error) {
	tap, err := s.tap(name)
	if err == nil && slices.Contains(w.IDs(), tap.Message.ID) {
		err = fmt.Errorf("%s must come from the ECU, and the bench sends that message itself", name)
	}
	return tap, err
}

// Settable finds a signal of the restbus that a scenario may override.
func (s Sources) Settable(w *Wiring, name string) (*Tap, error) {
	tap, err := s.tap(name)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(w.Cyclic, func(m *Message) bool { return m.Message == tap.Message })
	if i < 0 {
		return nil, fmt.Errorf("add the message %s to restbus, so that %s is sent", tap.Message.Name, name)
	}
	tap.Sent = w.Cyclic[i]
	if tap.Signal.IsMultiplexer || tap.Sent.checkSelected(tap.Signal, inEveryFrame) != nil ||
		slices.Contains(tap.Sent.Protection.Signals(), tap.Signal) || w.Acceleration != nil && tap.Signal == w.Acceleration.Signal {
		return nil, fmt.Errorf("%s is a multiplexer, a counter, a checksum or the acceleration, or is not in every frame", name)
	}
	return tap, nil
}

// SettableIn is Settable for a signal whose values are given in a unit, whatever known unit the DBC has.
func (s Sources) SettableIn(w *Wiring, name, unit string) (*Tap, error) {
	tap, err := s.Settable(w, name)
	if err == nil {
		tap.Signal, err = tap.Signal.In(unit)
	}
	return tap, err
}

// Raw encodes a value of a signal that is sent. If the record shows the signal, it must hold the value too.
func (t *Tap) Raw(value float64) (uint64, error) {
	raw, err := t.Signal.Raw(value)
	for _, drive := range t.Sent.Drives {
		if err == nil && drive.Signal.Name == t.Signal.Name && drive.Element != nil {
			frame := t.Sent.Template
			t.Signal.Put(&frame, raw)
			if _, fits := drive.Element.Field.Encode(drive.Recorded(&frame)); !fits {
				err = fmt.Errorf("the record field %s cannot hold %s = %g", drive.Element.Field.Name, t.Signal.Name, value)
			}
		}
	}
	return raw, err
}

// Name is the signal's value in a frame by its name in the DBC, or else as a number.
func (t *Tap) Name(frame *can.Frame) string {
	number := strconv.FormatUint(t.Signal.Get(frame), 10)
	if i := slices.IndexFunc(t.Signal.Names, func(name dbc.ValueName) bool { return name.Number() == number }); i >= 0 {
		return t.Signal.Names[i].Name
	}
	return number
}
