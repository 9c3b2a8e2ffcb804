package stimulus

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"edrbench/internal/can/dbc"
	"edrbench/internal/edr"
	"edrbench/internal/input/suggest"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/trial"
)

// override is a script's override or silence, tied to its message. A silence has no signal.
type override struct {
	trial.Span
	message *wiring.Message
	signal  *dbc.Signal
	raw     uint64
}

// resolve finds the signals and messages that a script names.
func (s *Stimulus) resolve(script trial.Script) ([]override, error) {
	var overrides []override
	for _, o := range script.Overrides {
		tap, err := s.Wiring.Settable(o.Signal)
		if err != nil {
			return nil, err
		}
		raw, err := tap.Raw(o.Value)
		if err != nil {
			return nil, err
		}
		overrides = append(overrides, override{o.Span, tap.Sent, tap.Signal, raw})
	}
	for _, silence := range script.Silences {
		restbus := s.Wiring.Cyclic
		if s.Wiring.Acceleration != nil {
			restbus = restbus[1:]
		}
		var names []string
		for _, message := range restbus {
			names = append(names, message.Name)
		}
		i := slices.Index(names, silence.Message)
		if i < 0 {
			return nil, suggest.Unknown("restbus message", silence.Message, names)
		}
		overrides = append(overrides, override{Span: silence.Span, message: restbus[i]})
	}
	return overrides, nil
}

// samplesOf is a pulse's acceleration for each millisecond.
func (s *Stimulus) samplesOf(pulse trial.Pulse) Pulse {
	switch {
	case pulse.G != nil:
		return pulse.G
	case pulse.DeltaV != 0:
		return s.Pulse.Scaled(pulse.DeltaV)
	}
	return s.Pulse
}

func (s *Stimulus) pulseSpans(script trial.Script) []trial.Span {
	var spans []trial.Span
	for _, pulse := range script.Pulses {
		spans = append(spans, trial.Span{Start: pulse.At, End: pulse.At + len(s.samplesOf(pulse))})
	}
	return spans
}

// precursors are the spans with an acceleration besides the pulses.
func precursors(script trial.Script) []trial.Span {
	spans := slices.Clone(script.Events)
	for _, bump := range script.Bumps {
		spans = append(spans, bump.Span)
	}
	return spans
}

// extent is the smallest span that holds the origin and all the others.
func extent(spans []trial.Span) trial.Span {
	var whole trial.Span
	for _, span := range spans {
		if span != trial.Always() {
			whole = trial.Span{Start: min(whole.Start, span.Start), End: max(whole.End, span.End)}
		}
	}
	return whole
}

// compose adds up a script's accelerations over a span. An axis at rest has no samples.
func (s *Stimulus) compose(script trial.Script, span trial.Span) (samples trial.Axes[[]float64], _ error) {
	x := make([]float64, span.End-span.Start)
	samples[trial.X] = x
	if model := s.rules.Model; model != nil && model.Trivial.Waveform == edr.Rotating {
		samples[trial.Y] = make([]float64, len(x))
	}
	s.addEvents(samples, span.Start, script)
	for _, bump := range script.Bumps {
		floats.AddConst(bump.G, x[bump.Start-span.Start:bump.End-span.Start])
	}
	for _, pulse := range script.Pulses {
		switch {
		case pulse.Axis != trial.X && pulse.Axis != trial.Y:
			return samples, fmt.Errorf("there is no axis %d", pulse.Axis)
		case pulse.Axis == trial.Y && !s.Wiring.Lateral():
			return samples, errors.New("a lateral pulse needs injection.acceleration.lateral_signal or, in the mode command, injection.rig.lateral")
		case samples[pulse.Axis] == nil:
			samples[pulse.Axis] = make([]float64, len(x))
		}
		g := s.samplesOf(pulse)
		floats.Add(samples[pulse.Axis][pulse.At-span.Start:][:len(g)], g)
	}
	return samples, nil
}
