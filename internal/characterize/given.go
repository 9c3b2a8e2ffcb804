package characterize

import (
	"time"

	"edrbench/internal/edr"
)

// sensorAccuracy is how far the level at which an ECU wakes may lie from the one in its firmware.
const sensorAccuracy = 0.1

// Given holds what the bench file says of the ECU. A zero field is not given.
type Given struct {
	edr.Algorithm
	Waveform   edr.Waveform
	HalfPeriod time.Duration
}

// apply puts the given values in the place of the learnt ones, unless the two contradict each other.
func (g Given) apply(d *edr.Detector) error {
	contradiction := func(key, given, learnt string) error {
		return refusal("the bench file sets ecu.%s to %s, but the ECU's records show %s. Correct the key, or leave it out", key, given, learnt)
	}
	switch {
	case g.Kind != "" && g.Kind != d.Kind:
		return contradiction("algorithm", string(g.Kind), string(d.Kind)+", starting above "+d.LevelText())
	case d.Kind == edr.Continuous && g.TimeZero != "" && g.TimeZero != d.TimeZero:
		return contradiction("time_zero", string(g.TimeZero), string(d.TimeZero))
	case d.Kind == edr.Continuous:
		// The level and the reset time are keys of a wake-up algorithm.
		return nil
	}
	if level := edr.Around(g.WakeLevel, sensorAccuracy); g.WakeLevel != 0 {
		if !level.Overlaps(d.Level) {
			return contradiction("wake_level", edr.WithUnit(g.WakeLevel, "g"), d.LevelText())
		}
		d.Level = level
	}
	if g.ResetTime != 0 {
		const clockError = 0.02
		given := float64(edr.Millis(g.ResetTime))
		hold := edr.Range{Low: max(given*(1-clockError)-zeroTolerance, 1), High: given*(1+clockError) + zeroTolerance}
		if !hold.Overlaps(d.Hold) {
			return contradiction("reset_time", g.ResetTime.String(), d.Hold.Text("ms"))
		}
		d.Hold = hold
	}
	return nil
}
