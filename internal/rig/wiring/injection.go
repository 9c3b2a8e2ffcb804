package wiring

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
	"edrbench/internal/input"
	"edrbench/internal/trial"
)

// Acceleration is the streamed acceleration of one axis.
type Acceleration struct {
	Message *Message
	Signal  *dbc.Signal
	// perG is the signal's value for 1 g forward or to the right.
	perG float64
}

// Raw encodes an acceleration in g.
func (a *Acceleration) Raw(g float64) (uint64, error) { return a.Signal.Raw(g * a.perG) }

// G is the acceleration that a raw value stands for.
func (a *Acceleration) G(raw uint64) float64 { return a.Signal.Physical(raw) / a.perG }

// Read is the acceleration in a frame, in g.
func (a *Acceleration) Read(frame *can.Frame) float64 { return a.G(a.Signal.Get(frame)) }

func (s Sources) acceleration(settings AccelerationSettings) (axes trial.Axes[*Acceleration], _ error) {
	names := []string{settings.Signal}
	if settings.LateralSignal != "" {
		names = append(names, settings.LateralSignal)
	}
	message, err := s.message(settings.MessageSettings, time.Millisecond, names...)
	if err != nil {
		return axes, err
	}
	for axis, name := range names {
		a := &Acceleration{Message: message}
		a.Signal, _ = message.Signal(name)
		if a.perG, err = perG(a.Signal, settings.Unit); err != nil {
			return axes, fmt.Errorf("unit: %w", err)
		}
		if (trial.Axes[bool]{settings.Invert, settings.InvertLateral})[axis] {
			a.perG = -a.perG
		}
		rest, err := a.Raw(0)
		if err != nil {
			return axes, err
		}
		message.hold(a.Signal, rest)
		axes[axis] = a
	}
	return axes, nil
}

// Request is the message that asks another rig to play a trial. Level, DeltaV and Duration may be nil.
type Request struct {
	Message                             *Message
	Start, End, Level, DeltaV, Duration *dbc.Signal
	// Delay is the time from the frame to the start of the crash pulse.
	Delay time.Duration
}

func (s Sources) request(settings ParameterSettings) (*Request, error) {
	if settings.Start == "" || settings.End == "" {
		return nil, errors.New("t_start and t_end must each name a signal")
	}
	if err := input.InRange("delay", settings.Delay, time.Millisecond, 2*trial.MaxSpan*time.Millisecond); err != nil {
		return nil, err
	}
	names := []string{settings.Start, settings.End, settings.TrivialLevel, settings.CrashDeltaV, settings.CrashDuration}
	given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
	message, err := s.message(settings.MessageSettings, 0, given...)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(message.Drives, func(d *Drive) bool { return d.Period > 0 || d.Element != nil }) {
		return nil, errors.New("signals: this message is sent once a trial, so its other signals can only have a value")
	}
	if len(message.pages) > 1 {
		return nil, errors.New("signals: this message is sent once a trial, so all its signals must be on one multiplexer page")
	}
	units := []string{"ms", "ms", "g", "km/h", "ms"}
	r := &Request{Message: message, Delay: settings.Delay}
	for i, signal := range []**dbc.Signal{&r.Start, &r.End, &r.Level, &r.DeltaV, &r.Duration} {
		if names[i] != "" {
			*signal, _ = message.Signal(names[i])
			if *signal, err = (*signal).In(units[i]); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}
