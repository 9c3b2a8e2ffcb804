package boundary

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// These are the prior probabilities that an unseen region is a band on one of the axes, or a patch.
const (
	bandShare    = 0.175
	sumBandShare = 0.025
	patchShare   = 1 - 3*bandShare - sumBandShare
	// typicalSize is the scale of its share of the space.
	typicalSize = 0.008
)

// hitChance is the probability that a region on a line of length 1 holds a test, but not the
// tests that lie before and after it at these distances.
func hitChance(before, after float64) float64 {
	return cappedSize(before) + cappedSize(after) - cappedSize(before+after)
}

// cappedSize is the mean of min(size, limit) over the sizes of regions. The term for small ones
// keeps a long campaign looking.
func cappedSize(limit float64) float64 {
	const small, smallShare = typicalSize / 10, 0.1
	relative := limit / typicalSize
	return (1-smallShare)*limit/math.Sqrt(1+relative*relative) + smallShare*limit/(1+limit/small)
}

// explorer knows where a region could still hide.
type explorer struct {
	space  trial.Space
	area   float64
	rulers [shape.Axes]ruler
	tested *grid
}

func newExplorer(space trial.Space) *explorer {
	e := &explorer{space: space, area: shape.Triangle(space).Area(), tested: newGrid(space)}
	for axis := range shape.Axes {
		e.rulers[axis] = newRuler(axis, space)
	}
	return e
}

// add takes in a point's first verdict. Only a pass shows that no band holds the point.
func (e *explorer) add(change trial.Change) {
	e.tested.add(shape.At(change.Point))
	if change.After == trial.Passed {
		for axis := range e.rulers {
			e.rulers[axis].mark(change.Point)
		}
	}
}

// bandChance is the probability that a band which no test has hit or will hit holds p.
func (e *explorer) bandChance(p trial.Point, planned []trial.Point) float64 {
	chance := sumBandShare * e.rulers[shape.Sum].chance(p, planned)
	for axis := range shape.Sum {
		chance += bandShare * e.rulers[axis].chance(p, planned)
	}
	return chance
}

// patchChance is the same for a patch, which may be round, wide or tall.
func (e *explorer) patchChance(p trial.Point, planned []trial.Point) float64 {
	const rings, stretch = 2, 2.5
	var buffer [64]shape.Vec
	v := shape.At(p)
	near := e.tested.around(buffer[:0], v, rings)
	for _, other := range planned {
		near = append(near, shape.At(other))
	}
	// Part of a patch at the rim would lie outside the space, so the rim counts as a distant test.
	rim := min(float64(p.Start-e.space.Low()), float64(e.space.High()-p.End), float64(p.Duration()-e.space.MinDuration)/math.Sqrt2)
	reach := min(rings*e.tested.pitch(), 2*rim+0.4*e.tested.pitch())
	round, wide, tall := reach*reach, reach*reach, reach*reach
	for _, other := range near {
		x, y := (other.X-v.X)*(other.X-v.X), (other.Y-v.Y)*(other.Y-v.Y)
		round, wide, tall = min(round, x+y), min(wide, x/stretch+y*stretch), min(tall, x*stretch+y/stretch)
	}
	chance := 0.0
	for _, squared := range [...]float64{round, wide, tall} {
		clearance := 1.3 * squared / e.area
		chance += hitChance(clearance, clearance)
	}
	return patchShare * chance / 3
}

// chance is the probability that a test at p finds a given unseen region.
func (e *explorer) chance(p trial.Point, planned []trial.Point) float64 {
	return e.bandChance(p, planned) + e.patchChance(p, planned)
}

// scored is a possible test and its worth.
type scored struct {
	point trial.Point
	worth float64
}

func bestFirst(a, b scored) int { return cmp.Compare(b.worth, a.worth) }

// shortlist draws points where wide gaps of two axes cross, improves the best of them by small
// steps, and returns those. Worth is zero for a point that may not be proposed.
func (e *explorer) shortlist(rng *rand.Rand, worth func(trial.Point) float64) []scored {
	const gaps, draws, kept, steps = 16, 200, 5, 40
	var wide [shape.Sum][gaps]float64
	for axis := range wide {
		for i := range gaps {
			wide[axis][i] = e.rulers[axis].wideGap(rng)
		}
	}
	list := make([]scored, 0, draws)
	for i := range draws {
		a, b := shape.Axis(i%3), shape.Axis((i+1)%3)
		p := shape.Meet(a, wide[a][rng.IntN(gaps)], b, wide[b][rng.IntN(gaps)]).Point()
		if i%4 == 0 {
			p = e.anywhere(rng)
		}
		if w := worth(p); w > 0 {
			list = append(list, scored{p, w})
		}
	}
	slices.SortStableFunc(list, bestFirst)
	list = list[:min(kept, len(list))]
	for i := range list {
		for range steps {
			// A step along a line of one axis keeps that axis's place in its gap.
			along := shape.Axis(rng.IntN(3)).Normal().Left()
			p := shape.At(list[i].point).Add(along.Scale(0.3 * e.tested.pitch() * rng.NormFloat64())).Point()
			if w := worth(p); w > list[i].worth {
				list[i] = scored{p, w}
			}
		}
	}
	return list
}

// anywhere draws a point of the space evenly.
func (e *explorer) anywhere(rng *rand.Rand) trial.Point {
	starts := e.space.High() - e.space.MinDuration - e.space.Low() + 1
	a, b := rng.IntN(starts), rng.IntN(starts)
	return trial.Point{Start: e.space.Low() + min(a, b), End: e.space.Low() + max(a, b) + e.space.MinDuration}
}
