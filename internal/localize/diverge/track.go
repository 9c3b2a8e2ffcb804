package diverge

import (
	"math"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/memory"
)

// margin multiplies the differences among the passing runs, because a few runs do not show the largest possible one.
const margin = 2

// track is one variable's values in the compared runs, frame by frame on the common time axis.
type track struct {
	*memory.Variable
	failing, neighbour []uint64
	witnesses          [][]uint64
	// spread is how far a witness's value is from any that the neighbour has about then, and fresh the
	// most that this comes to, set down in the frame in which the two values came about.
	spread, fresh []float64
	// varies marks the frames in which a witness differs from the neighbour at all.
	varies []bool
	// differsWhenIdle is set if the runs differ before any input, and idleGap is by how much.
	differsWhenIdle bool
	idleGap         float64
}

// values reads a variable over the compared frames. A witness that is shorter borrows from the neighbour.
func (c *comparison) values(v *memory.Variable, run *capture.Run) []uint64 {
	values := make([]uint64, c.length)
	for t := range values {
		from, frame := run, c.frameOf(run, t)
		if frame < 0 || frame >= c.layout.Frames(run) {
			from, frame = c.neighbour, c.frameOf(c.neighbour, t)
		}
		values[t] = v.Bits(c.layout.Frame(from, frame))
	}
	return values
}

func (c *comparison) track(v *memory.Variable) *track {
	k := &track{
		Variable: v, failing: c.values(v, c.failing), neighbour: c.values(v, c.neighbour),
		spread: make([]float64, c.length), fresh: make([]float64, c.length), varies: make([]bool, c.length),
	}
	k.compareIdle(k.failing, c.idle)
	for _, w := range c.witnesses {
		values := c.values(v, w.Run)
		k.witnesses = append(k.witnesses, values)
		k.compareIdle(values, min(c.idle, max(1, memory.FirstInput(w.Run)-c.frameOf(w.Run, 0))))
		scale := 1.0
		if w.distance > 0 {
			scale = max(1, c.shift.distance/w.distance)
		}
		lastChange := 0
		for t, value := range values {
			if written(values, t) || written(k.neighbour, t) {
				lastChange = t
			}
			if value == k.neighbour[t] {
				continue
			}
			k.varies[t] = true
			// A value that the neighbour has a little sooner or later has only moved in time, unless it stays apart.
			gap := scale * k.gap(value, around(k.neighbour, t, w.frames))
			k.spread[t] = max(k.spread[t], gap)
			if lastChange > 0 {
				k.fresh[lastChange] = max(k.fresh[lastChange], gap)
			}
		}
	}
	return k
}

func (k *track) compareIdle(values []uint64, idle int) {
	for t, value := range values[:idle] {
		if value != k.neighbour[t] {
			k.differsWhenIdle, k.idleGap = true, max(k.idleGap, math.Abs(k.Minus(value, k.neighbour[t])))
		}
	}
}

// gap is the distance from value to the nearest of others.
func (k *track) gap(value uint64, others []uint64) float64 {
	gap := math.Inf(1)
	for _, other := range others {
		gap = min(gap, math.Abs(k.Minus(value, other)))
	}
	return gap
}

// passingGap is the distance from the failing run's value to the nearest in a passing run within slack frames.
func (k *track) passingGap(t, slack int) float64 {
	gap := k.gap(k.failing[t], around(k.neighbour, t, slack))
	for _, values := range k.witnesses {
		gap = min(gap, k.gap(k.failing[t], around(values, t, slack)))
	}
	return gap
}

func around[T any](values []T, t, reach int) []T {
	return values[max(0, t-reach):min(len(values), t+reach+1)]
}

func written(values []uint64, t int) bool { return t > 0 && values[t] != values[t-1] }

// lastWrite is the frame, up to t, in which the value of frame t came.
func lastWrite(values []uint64, t int) int {
	for t > 0 && !written(values, t) {
		t--
	}
	return t
}
