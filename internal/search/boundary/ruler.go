package boundary

import (
	"math/bits"
	"math/rand/v2"

	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// ruler marks the values of one axis at which a test has passed.
type ruler struct {
	axis   shape.Axis
	lo, hi int
	marks  []uint64
}

func newRuler(axis shape.Axis, space trial.Space) ruler {
	lo, hi := axis.Range(space)
	return ruler{axis: axis, lo: lo, hi: hi, marks: make([]uint64, (hi-lo)/64+1)}
}

func (r *ruler) mark(p trial.Point) {
	i := r.axis.Of(p) - r.lo
	r.marks[i/64] |= 1 << (i % 64)
}

// gap returns the nearest marks at or around a value. Just outside the axis counts as marked.
func (r *ruler) gap(value int) (below, above int) {
	i := value - r.lo
	below, above = r.lo-1, r.hi+1
	for w, mask := i/64, ^uint64(0)>>(63-i%64); w >= 0; w, mask = w-1, ^uint64(0) {
		if word := r.marks[w] & mask; word != 0 {
			below = r.lo + w*64 + bits.Len64(word) - 1
			break
		}
	}
	for w, mask := i/64, ^uint64(0)<<(i%64); w < len(r.marks); w, mask = w+1, ^uint64(0) {
		if word := r.marks[w] & mask; word != 0 {
			above = r.lo + w*64 + bits.TrailingZeros64(word)
			break
		}
	}
	return below, above
}

// share maps a value to 0..1, mostly by the share of the space below it. The linear part keeps
// the corners of the space, where a wide band has little area, from being neglected.
func (r *ruler) share(value int) float64 {
	const linear = 0.06
	t := float64(value-r.lo+1) / float64(r.hi-r.lo+2)
	area := t * (2 - t)
	switch {
	case r.axis == shape.End:
		area = t * t
	case r.axis == shape.Sum && t < 0.5:
		area = 2 * t * t
	case r.axis == shape.Sum:
		area = 1 - 2*(1-t)*(1-t)
	}
	return linear*t + (1-linear)*area
}

// chance is the probability that a band on this axis holds p, and neither a mark nor a planned test.
func (r *ruler) chance(p trial.Point, planned []trial.Point) float64 {
	value := r.axis.Of(p)
	below, above := r.gap(value)
	for _, other := range planned {
		if v := r.axis.Of(other); v <= value {
			below = max(below, v)
		} else {
			above = min(above, v)
		}
	}
	here := r.share(value)
	return hitChance(here-r.share(below), r.share(above)-here)
}

// wideGap returns a value near the middle of the widest of a few gaps drawn by their width.
func (r *ruler) wideGap(rng *rand.Rand) float64 {
	const draws = 6
	widest, middle := -1.0, 0.0
	for range draws {
		below, above := r.gap(r.lo + rng.IntN(r.hi-r.lo+1))
		if width := r.share(above) - r.share(below); width > widest {
			widest, middle = width, float64(below)+float64(above-below)*(0.35+0.3*rng.Float64())
		}
	}
	return middle
}
