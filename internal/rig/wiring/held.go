package wiring

import (
	"math"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// Holdable lists the signals with an element that a script can hold at values of its choice.
func (w *Wiring) Holdable(profile *edr.Profile) []edr.Holdable {
	var all []edr.Holdable
	for _, message := range w.Cyclic {
		for _, drive := range message.Drives {
			ref := trial.SignalRef{Name: message.Name + "." + drive.Signal.Name}
			if tap, err := w.Settable(ref); err == nil && drive.Element != nil {
				held := edr.Holdable{Element: drive.Element.Field.Name, Signal: ref, IsState: len(drive.states) > 0}
				for _, raw := range drive.states {
					held.Values = append(held.Values, drive.Signal.Physical(raw))
				}
				if !held.IsState {
					held.Values = drive.valuesAcross(profile, tap)
				}
				all = append(all, held)
			}
		}
	}
	return all
}

// valuesAcross spreads values over the regulation's range, or else the sweep's, as far as they can be sent.
func (d *Drive) valuesAcross(profile *edr.Profile, tap *Tap) []float64 {
	const count = 32
	field := d.Element.Field
	span, regulated := profile.RangeOf(field)
	if !regulated {
		span = edr.Exactly(d.low * d.factor).Join(edr.Exactly(d.high * d.factor))
	}
	var values []float64
	for i := range count {
		// A quarter of a step above a value of the field, it does not matter how the ECU rounds.
		steps := math.Floor((span.Low+(span.High-span.Low)*(float64(i)+0.5)/count-field.Offset)/field.Resolution()) + 0.25
		value := (steps*field.Resolution() + field.Offset) / d.factor
		if _, err := tap.Raw(value); err == nil {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return []float64{d.low, d.high}
	}
	return values
}
