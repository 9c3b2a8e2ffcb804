package sim

import (
	"math"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// frontEnd is what lies between the acceleration and the algorithm: range, gain, low-pass filter and offset removal.
type frontEnd struct {
	limit, gain float64
	// plain is set if only the range changes the signal.
	plain bool
	// The filter's output is its latest inputs weighed by forward, less its latest outputs weighed by back.
	forward []float64
	back    [2]float64
	// offsetRate is the share of the signal that goes into the offset each millisecond.
	offsetRate   float64
	freezeOffset bool
	axes         trial.Axes[axisState]
}

// axisState has the newest values first.
type axisState struct {
	inputs  []float64
	outputs [2]float64
	offset  float64
}

func newFrontEnd(b Behaviour) frontEnd {
	const rate = 1000
	f := frontEnd{
		limit: b.SensorRange, gain: b.Gain, plain: b.Gain == 1 && b.Filter == NoFilter && b.OffsetTime == 0,
		forward: []float64{1}, freezeOffset: b.FreezeOffset,
	}
	if b.OffsetTime > 0 {
		f.offsetRate = 1 / float64(edr.Millis(b.OffsetTime))
	}
	switch b.Filter {
	case FirstOrder:
		decay := math.Exp(-2 * math.Pi * b.FilterHz / rate)
		f.forward[0], f.back[0] = 1-decay, -decay
	case SecondOrder:
		// A Butterworth filter by the bilinear transform.
		k := math.Tan(math.Pi * b.FilterHz / rate)
		scale := 1 + math.Sqrt2*k + k*k
		f.forward = []float64{k * k / scale, 2 * k * k / scale, k * k / scale}
		f.back = [2]float64{2 * (k*k - 1) / scale, (1 - math.Sqrt2*k + k*k) / scale}
	case MovingAverage:
		// An average of n samples passes half the power at 0.443/n of the sampling rate.
		f.forward = make([]float64, max(int(math.Round(0.443*rate/b.FilterHz)), 2))
		for i := range f.forward {
			f.forward[i] = 1 / float64(len(f.forward))
		}
	}
	f.reset()
	return f
}

func (f *frontEnd) reset() {
	for axis := range f.axes {
		f.axes[axis] = axisState{inputs: make([]float64, len(f.forward))}
	}
}

// condition turns a millisecond's acceleration into what the algorithm sees, and tells which axes were at their limit.
func (f *frontEnd) condition(r reading, inEvent bool) (_ reading, clipped trial.Axes[bool]) {
	if r.peak >= f.limit {
		clipped = trial.Axes[bool]{math.Abs(r.mean) >= f.limit, math.Abs(r.lateral) >= f.limit}
		r = reading{mean: min(max(r.mean, -f.limit), f.limit), lateral: min(max(r.lateral, -f.limit), f.limit), peak: f.limit}
	}
	if f.plain {
		return r, clipped
	}
	x, y := f.pass(&f.axes[trial.X], r.mean, inEvent), f.pass(&f.axes[trial.Y], r.lateral, inEvent)
	return reading{mean: x, lateral: y, peak: max(math.Abs(x), math.Abs(y))}, clipped
}

func (f *frontEnd) pass(s *axisState, g float64, inEvent bool) float64 {
	copy(s.inputs[1:], s.inputs)
	s.inputs[0] = f.gain * g
	out := -f.back[0]*s.outputs[0] - f.back[1]*s.outputs[1]
	for i, weight := range f.forward {
		out += weight * s.inputs[i]
	}
	out = significant(out)
	s.outputs = [2]float64{out, s.outputs[0]}
	out -= s.offset
	if !inEvent || !f.freezeOffset {
		s.offset = significant(s.offset + f.offsetRate*out)
	}
	return out
}

// significant lets a value that decays reach zero. Arithmetic on the tiniest numbers is very slow.
func significant(g float64) float64 {
	if math.Abs(g) < 1e-12 {
		return 0
	}
	return g
}
