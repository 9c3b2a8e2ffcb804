package wiring

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
	"edrbench/internal/edr"
	"edrbench/internal/input"
	"edrbench/internal/input/unit"
)

// Drive is a signal that the bench sets: a triangle wave, or a round of one or more states.
type Drive struct {
	Signal *dbc.Signal
	// Period is zero for a constant.
	Period time.Duration
	// Element is nil if the record does not hold the signal.
	Element *edr.Element

	low, high float64
	states    []uint64
	recorded  []float64
	// factor turns the signal's unit into that of the element's field.
	factor float64
	unit   string
}

// Put writes the value at a position in the period, from 0 to below 1.
func (d *Drive) Put(frame *can.Frame, position float64) {
	if len(d.states) > 0 {
		d.Signal.Put(frame, d.states[int(position*float64(len(d.states)))])
		return
	}
	// Both ends of the sweep were encoded when it was set up, so what lies between cannot fail.
	_ = d.Signal.Encode(frame, d.low+(d.high-d.low)*(1-math.Abs(2*position-1)))
}

// Recorded is the value that the record must show for a frame.
func (d *Drive) Recorded(frame *can.Frame) float64 {
	if i := slices.Index(d.states, d.Signal.Get(frame)); i >= 0 && d.recorded != nil {
		return d.recorded[i]
	}
	return d.Signal.Decode(frame) * d.factor
}

// Differs reports whether the record of a sweep cannot pass for one that is younger by age, although
// the time of each sample is open by tolerance.
func (d *Drive) Differs(age, tolerance time.Duration) bool {
	if len(d.states) > 0 {
		return false
	}
	shift := min(age%d.Period, d.Period-age%d.Period) - tolerance - d.Element.Cycle
	change := math.Abs((d.high-d.low)*d.factor) * 2 * float64(shift) / float64(d.Period)
	// Each of the two records may be off by the accuracy.
	return change > 2*(d.Element.Absolute+d.Element.Relative*max(math.Abs(d.low), math.Abs(d.high))*math.Abs(d.factor))
}

// positions are those of each state, or of the two ends of a sweep.
func (d *Drive) positions() []float64 {
	if len(d.states) == 0 {
		return []float64{0, 0.5}
	}
	positions := make([]float64, len(d.states))
	for i := range positions {
		positions[i] = (float64(i) + 0.5) / float64(len(d.states))
	}
	return positions
}

func (s Sources) drive(message *Message, settings SignalSettings) (*Drive, error) {
	signal, err := message.Signal(settings.Name)
	if err != nil {
		return nil, err
	}
	d := &Drive{Signal: signal, Period: settings.Period, recorded: settings.Recorded}
	if err = d.shape(settings); err == nil && settings.Element != "" {
		err = s.mapElement(d, message, settings)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", signal.Name, err)
	}
	return d, nil
}

func (d *Drive) shape(settings SignalSettings) error {
	constant, sweep, states := settings.Value != "", len(settings.Sweep) > 0, settings.States
	switch {
	case constant && (sweep || states != nil), sweep && states != nil, !constant && !sweep && len(states) == 0:
		return errors.New("give exactly one of value, sweep and states")
	case constant && d.Period != 0:
		return errors.New("a value has no period")
	case constant:
		states = append(states, settings.Value)
	default:
		if err := input.InRange("period", d.Period, 100*time.Millisecond, time.Hour); err != nil {
			return err
		}
	}
	for _, state := range states {
		raw, err := d.Signal.ParseRaw(string(state))
		if err != nil {
			return err
		}
		d.states = append(d.states, raw)
	}
	switch {
	case d.recorded != nil && len(d.recorded) != len(states):
		return fmt.Errorf("recorded must list one value for each of the %d states", len(states))
	case !sweep && !constant && slices.Min(d.states) == slices.Max(d.states):
		return errors.New("states must differ; for a constant give value")
	case !sweep:
		return nil
	case len(settings.Sweep) != 2 || settings.Sweep[0] == settings.Sweep[1]:
		return errors.New("sweep is two different values, such as [20, 140]; in a list a decimal comma splits a number")
	}
	d.low, d.high = settings.Sweep[0], settings.Sweep[1]
	_, lowErr := d.Signal.Raw(d.low)
	_, highErr := d.Signal.Raw(d.high)
	return cmp.Or(lowErr, highErr)
}

func (s Sources) mapElement(d *Drive, message *Message, settings SignalSettings) error {
	field, err := s.Layout.PreCrashField(settings.Element, s.Profile.PreCrash)
	if err != nil {
		return fmt.Errorf("element: %w", err)
	}
	regulated := s.Profile.UnitOf(field.Name)
	d.unit = cmp.Or(field.Unit, regulated)
	if d.factor, err = d.fieldFactor(settings); err != nil {
		return err
	}
	// A state must be recorded as it is. A quantity may be one step off, besides its accuracy.
	d.Element = &edr.Element{Field: field, Absolute: field.Resolution() / 2, Cycle: message.Cycle}
	elements := s.Profile.PreCrash.Elements
	i := slices.IndexFunc(elements, func(a edr.Accuracy) bool { return strings.EqualFold(a.Name, field.Name) })
	switch {
	case settings.Accuracy != nil && *settings.Accuracy < 0:
		return errors.New("accuracy must not be negative")
	case settings.Accuracy != nil:
		d.Element.Absolute = field.Resolution() + *settings.Accuracy
	case i >= 0:
		// The profile's accuracy is in its own unit. The factor is 0 where a unit is not known.
		toField, _ := unit.Factor(regulated, d.unit)
		d.Element.Absolute, d.Element.Relative = field.Resolution()+elements[i].Absolute*cmp.Or(toField, 1), elements[i].Relative
	case len(d.states) == 0:
		d.Element.Absolute = field.Resolution()
	}
	for _, position := range d.positions() {
		frame := message.NewFrame(d.Signal)
		d.Put(&frame, position)
		if _, fits := field.Encode(d.Recorded(&frame)); !fits {
			return fmt.Errorf("the record field %s cannot hold the value %g; narrow the range, or set factor or recorded",
				field.Name, d.Recorded(&frame))
		}
	}
	return nil
}
