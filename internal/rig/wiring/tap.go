package wiring

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"edrbench/internal/can/dbc"
	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// Tap is one signal, named as Message.Signal.
type Tap struct {
	Message *dbc.Message
	Signal  *dbc.Signal
	// Sent is the cyclic message that carries the signal, or nil for one that the ECU sends.
	Sent *Message
}

func (w *Wiring) tap(name string) (*Tap, error) {
	messageName, signalName, ok := strings.Cut(name, ".")
	if !ok {
		return nil, fmt.Errorf("%q is not of the form Message.Signal", name)
	}
	message, err := w.database.Message(messageName)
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
func (w *Wiring) Received(name string) (*Tap, error) {
	tap, err := w.tap(name)
	if err == nil && slices.Contains(w.IDs(), tap.Message.ID) {
		err = fmt.Errorf("%s must come from the ECU, and the bench sends that message itself", name)
	}
	return tap, err
}

// Settable finds a signal of the restbus that a scenario may override.
func (w *Wiring) Settable(ref trial.SignalRef) (*Tap, error) {
	name := ref.Name
	tap, err := w.tap(name)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(w.Cyclic, func(m *Message) bool { return m.Message == tap.Message })
	if i < 0 {
		return nil, fmt.Errorf("add the message %s to restbus, so that %s is sent", tap.Message.Name, name)
	}
	tap.Sent = w.Cyclic[i]
	isTapped := func(a *Acceleration) bool { return a != nil && a.Signal == tap.Signal }
	if tap.Signal.IsMultiplexer || tap.Sent.checkSelected(tap.Signal, inEveryFrame) != nil ||
		slices.Contains(tap.Sent.Protection.Signals(), tap.Signal) || slices.ContainsFunc(w.Axes[:], isTapped) {
		return nil, fmt.Errorf("%s is a multiplexer, a counter, a checksum or the acceleration, or is not in every frame", name)
	}
	if ref.Unit != "" {
		tap.Signal, err = tap.Signal.In(ref.Unit)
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

// Info describes the signal.
func (t *Tap) Info() trial.SignalInfo {
	info := trial.SignalInfo{Names: map[float64]string{}}
	if t.Sent != nil {
		info.Rest, info.Cycle = t.Signal.Decode(&t.Sent.Template), edr.Millis(t.Sent.Cycle)
	}
	for _, name := range t.Signal.Names {
		if raw, err := strconv.ParseUint(name.Number(), 10, 64); err == nil {
			info.Names[t.Signal.Physical(raw)] = name.Name
		}
	}
	return info
}
