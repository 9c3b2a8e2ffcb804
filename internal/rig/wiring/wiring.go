package wiring

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
	"edrbench/internal/can/e2e"
	"edrbench/internal/edr"
	"edrbench/internal/input"
	"edrbench/internal/input/suggest"
	"edrbench/internal/trial"
)

// Limits of the restbus.
const (
	MaxMessages  = 500
	LongestCycle = 10 * time.Second
	// MaxSignals bounds the signals that are set in one message.
	MaxSignals = 512
)

// Wiring is everything that the bench sends, but for diagnostics. One of Acceleration, Request and Outside is set.
type Wiring struct {
	// Cyclic holds the restbus, after the acceleration's message if that is streamed.
	Cyclic       []*Message
	Acceleration *Acceleration
	// Axes holds Acceleration and, if the bench has one, the lateral signal of the same message.
	Axes    trial.Axes[*Acceleration]
	Request *Request
	Outside *Outside

	database *dbc.Database
}

// Message is a checked message of the DBC.
type Message struct {
	*dbc.Message
	// Template has every signal that does not change, of the first page if there are several.
	Template   can.Frame
	Cycle      time.Duration
	Protection *e2e.Scheme
	Drives     []*Drive

	// pages take turns. paged is set if the multiplexers do not keep one value.
	pages []dbc.Page
	paged bool
	// pageCounter is the counter, if that is a multiplexer too.
	pageCounter *dbc.Signal
}

// Sources are the files that the names refer to.
type Sources struct {
	Database *dbc.Database
	Layout   *edr.Layout
	Profile  *edr.Profile
}

// New resolves the settings. Its errors name the key of the bench file.
func New(sources Sources, injection InjectionSettings, restbus []CyclicSettings) (*Wiring, error) {
	w := Wiring{database: sources.Database}
	var err error
	switch injection.Mode {
	case Stream:
		if w.Axes, err = sources.acceleration(injection.Acceleration); err != nil {
			return nil, fmt.Errorf("injection.acceleration: %w", err)
		}
		w.Acceleration = w.Axes[trial.X]
		w.Cyclic = append(w.Cyclic, w.Acceleration.Message)
	case Parameters:
		if w.Request, err = sources.request(injection.Parameters); err != nil {
			return nil, fmt.Errorf("injection.parameters: %w", err)
		}
	case Command:
		if w.Outside, err = sources.outside(injection); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("injection.mode: %w", suggest.Unknown("mode", injection.Mode, []Mode{Stream, Parameters, Command}))
	}
	if len(restbus) > MaxMessages {
		return nil, fmt.Errorf("restbus: more than the limit of %d messages", MaxMessages)
	}
	for i, settings := range restbus {
		message, err := sources.message(settings.MessageSettings, settings.Cycle)
		if err == nil && message.Cycle == 0 {
			err = fmt.Errorf("the DBC gives %s no cycle time; set cycle", message.Name)
		}
		if err == nil {
			err = input.InRange("cycle", message.Cycle, time.Millisecond, LongestCycle)
		}
		if err == nil && slices.Contains(w.IDs(), message.ID) {
			err = fmt.Errorf("the bench already sends id %v; list all signals of %s in one place", message.ID, message.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("restbus[%d]: %w", i, err)
		}
		w.Cyclic = append(w.Cyclic, message)
	}
	return &w, w.checkElements()
}

// message resolves a message whose reserved signals the caller fills in.
func (s Sources) message(settings MessageSettings, cycle time.Duration, reserved ...string) (*Message, error) {
	definition, err := s.Database.Message(settings.Message)
	if err != nil {
		return nil, fmt.Errorf("message: %w", err)
	}
	m := &Message{Message: definition, Cycle: cmp.Or(cycle, definition.CycleTime)}
	if m.Protection, err = e2e.New(definition, settings.Settings); err != nil {
		return nil, err
	}
	if len(settings.Signals) > MaxSignals {
		return nil, fmt.Errorf("signals: more than the limit of %d", MaxSignals)
	}
	always := m.Protection.Signals()
	for _, name := range reserved {
		signal, err := definition.Signal(name)
		if err != nil {
			return nil, err
		}
		always = append(always, signal)
	}
	used := slices.Clone(always)
	for i, signal := range settings.Signals {
		drive, err := s.drive(m, signal)
		if err != nil {
			return nil, fmt.Errorf("signals[%d]: %w", i, err)
		}
		m.Drives, used = append(m.Drives, drive), append(used, drive.Signal)
	}
	for i, signal := range used {
		if slices.Contains(used[:i], signal) {
			return nil, fmt.Errorf("the signal %s is given two jobs", signal.Name)
		}
	}
	err = m.layOut(always)
	m.Template.FD = m.Template.FD || settings.FD || settings.BitRateSwitch
	m.Template.BitRateSwitch = m.Template.BitRateSwitch || settings.BitRateSwitch
	return m, err
}

func (w *Wiring) checkElements() error {
	var fields []*edr.Field
	varies := false
	for _, drive := range w.Elements() {
		if slices.Contains(fields, drive.Element.Field) {
			return fmt.Errorf("restbus: two signals name the element %s", drive.Element.Field.Name)
		}
		fields, varies = append(fields, drive.Element.Field), varies || drive.Period > 0
	}
	if !varies {
		return errors.New("restbus: give at least one signal an element and a sweep or states, " +
			"or an old record could pass for a new one")
	}
	return nil
}

// Lateral reports whether the bench can play a lateral acceleration.
func (w *Wiring) Lateral() bool {
	return w.Axes[trial.Y] != nil || w.Outside != nil && w.Outside.Lateral
}

// Messages lists every message that the bench sends.
func (w *Wiring) Messages() []*Message {
	if w.Request == nil {
		return w.Cyclic
	}
	return append(slices.Clone(w.Cyclic), w.Request.Message)
}

// IDs lists the ids of Messages.
func (w *Wiring) IDs() []can.ID {
	var ids []can.ID
	for _, message := range w.Messages() {
		ids = append(ids, message.ID)
	}
	return ids
}

// Elements lists the cyclic signals that the record must hold.
func (w *Wiring) Elements() []*Drive {
	var drives []*Drive
	for _, message := range w.Cyclic {
		for _, drive := range message.Drives {
			if drive.Element != nil {
				drives = append(drives, drive)
			}
		}
	}
	return drives
}
