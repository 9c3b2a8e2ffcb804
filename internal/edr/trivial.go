package edr

import (
	"math"

	"edrbench/internal/trial"
)

// Waveform is the shape of a trivial event.
type Waveform string

// A rectangle pushes one way. An alternating wave changes its sign, and a rotating one turns through
// both axes; neither of the two changes the speed.
const (
	Rectangle   Waveform = "rectangle"
	Alternating Waveform = "alternating"
	Rotating    Waveform = "rotating"
)

const (
	// wakingTime is the time in ms within which a trivial event must have woken the ECU.
	wakingTime = 30
	// steepest is the highest level in g. A short event that needs more is played longer.
	steepest = 30
)

// Trivial says how to play a trivial event for a learnt ECU.
type Trivial struct {
	Waveform Waveform `json:"waveform"`
	// Period is in ms. It is stretched so that an event holds whole periods, and a shorter event is a rectangle.
	Period int `json:"period_ms,omitempty"`
	// Boost multiplies the least level that the detector calls for.
	Boost float64 `json:"boost"`
}

// Shape is an event of level 1. It starts and ends along X, in the positive direction.
func (t Trivial) Shape(duration int) trial.Axes[[]float64] {
	shape := trial.Axes[[]float64]{make([]float64, duration)}
	turns := 0.0
	if t.Waveform != Rectangle {
		turns = math.Round(float64(duration) / float64(t.Period))
	}
	if t.Waveform == Rotating && turns > 0 {
		shape[trial.Y] = make([]float64, duration)
	}
	for i := range duration {
		sin, cos := math.Sincos(2 * math.Pi * turns * (float64(i) + 0.5) / float64(duration))
		if shape[trial.Y] != nil {
			shape[trial.X][i], shape[trial.Y][i] = cos, sin
		} else {
			shape[trial.X][i] = math.Copysign(1, cos)
		}
	}
	return shape
}

// Sustains reports whether an event that is played from time 0 surely wakes the ECU soon, and keeps it awake to its end.
func (d Detector) Sustains(event trial.Axes[[]float64], duration int) bool {
	// A filter spreads a short event over the time around it.
	spread := int(math.Ceil(2 * d.Lag.High))
	var padded trial.Axes[[]float64]
	for axis, g := range event {
		if g != nil {
			padded[axis] = make([]float64, len(g)+2*spread)
			copy(padded[axis][spread:], g)
		}
	}
	activity := d.Follow(-spread, padded, 0)
	// The filter's first swing may wake the ECU only briefly. A stronger event must not count as worse for that.
	for t := -spread; t <= min(duration, wakingTime)+spread; t++ {
		if !activity.SurelyAwake(t) {
			continue
		}
		for t < duration-spread && activity.SurelyAwake(t) {
			t++
		}
		if t >= duration-spread {
			return true
		}
	}
	return false
}

// LeastLevel is the least level in g at which an event sustains the ECU. It reports false if no playable one does.
func (d Detector) LeastLevel(t Trivial, duration int) (float64, bool) {
	// A longer event only repeats its periods.
	shape := t.Shape(duration)
	duration = min(duration, max(3*t.Period, 2*wakingTime))
	sustains := func(level float64) bool {
		var event trial.Axes[[]float64]
		for axis, g := range shape {
			for _, value := range g[:min(len(g), duration)] {
				event[axis] = append(event[axis], level*value)
			}
		}
		return d.Sustains(event, duration)
	}
	low, high := 0.25, float64(steepest)
	if !sustains(high) {
		return 0, false
	}
	for high > 1.01*low {
		if middle := math.Sqrt(low * high); sustains(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high, true
}
