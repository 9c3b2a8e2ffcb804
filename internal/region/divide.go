package region

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/region/shape"
)

// divide proposes two parts of r's failures, the larger first. The smaller is empty if no division was found.
func (u *update) divide(r *Region) (large, small []shape.Vec) {
	const looked = 64
	e := u.gather(r, nil, nil, 0)
	some := shape.Thin(r.Failures, looked)
	passes := e.concave.blockers[:e.concave.foreign]
	var first func(shape.Vec) bool
	switch choice := u.rng.Float64(); {
	case choice < 0.55:
		first = u.largestPart(some, passes, 2*u.flake)
	case choice < 0.75 && e.concave.sampled > 0:
		// A pass amid the failures marks a bend or a notch.
		notch := passes[u.rng.IntN(e.concave.sampled)]
		normal := shape.Heading(e.spread.Angle + 0.5*u.rng.NormFloat64())
		first = func(v shape.Vec) bool { return normal.Dot(v.Sub(notch)) > 0 }
	}
	if first == nil {
		first = splitAtWidestGap(some)
	}
	large, small = partition(r.Failures, first)
	u.work += 20*len(some)*len(passes) + 100*len(r.Failures)
	if len(large) < len(small) {
		return small, large
	}
	return large, small
}

// shatter breaks a region that holds many passes into steadier parts and strays, if that has more evidence. Dividing
// it in two would not do, since one of the two would hold most of the passes still.
func (u *update) shatter(r *Region) bool {
	const looked, mostParts, smallest = 64, 4, 3
	e := u.gather(r, nil, nil, 0)
	passes, tolerance := e.concave.blockers[:e.concave.foreign], 2*u.flakiness.mean()*u.rng.Float64()
	var parts []*Region
	left, total := slices.Clone(r.Failures), 0.0
	for len(left) >= smallest && len(parts) < mostParts && !u.exhausted() {
		some := shape.Thin(left, looked)
		u.work += 20*len(some)*len(passes) + 100*len(left)
		part, rest := left, []shape.Vec(nil)
		if holds := u.largestPart(some, passes, tolerance); holds != nil {
			part, rest = partition(left, holds)
		}
		if len(part) < smallest || len(part) == len(r.Failures) {
			break
		}
		piece := u.regionOf(r.label, part)
		piece.Fit = u.weigh(piece, nil, r.logEvidence-total)
		parts, left, total = append(parts, piece), rest, total+piece.logEvidence
		if total < r.logEvidence {
			return false
		}
	}
	if len(parts) == 0 || len(u.regions)+len(parts) > maxRegions {
		return false
	}
	// Each stray makes the next one likelier.
	for i, at := range left {
		runs := 1 + u.plane.reruns[at].Reproduced
		total += float64(runs) * math.Log(max(u.strayChance, u.chanceOf(float64(u.strays+i+1))))
	}
	if total < r.logEvidence+0.5 {
		return false
	}
	u.remove(r)
	for _, at := range left {
		u.loose = append(u.loose, looseFailure{entry: entry{at, r.label}})
	}
	for _, part := range parts {
		part.unreviewed = true
		u.install(part, part.Fit)
	}
	return true
}

func partition(points []shape.Vec, first func(shape.Vec) bool) (in, out []shape.Vec) {
	for _, v := range points {
		if first(v) {
			in = append(in, v)
		} else {
			out = append(out, v)
		}
	}
	return in, out
}

// largestPart grows bands and boxes from random failures until passes stop them, and returns the one
// that holds most. It returns nil if one holds them all.
func (u *update) largestPart(failures, passes []shape.Vec, tolerance float64) func(shape.Vec) bool {
	var best []limit
	most := math.Inf(-1)
	for _, f := range u.families {
		if f.form != Band && f.form != Box || f.weight < 0.02 {
			continue
		}
		for range 2 {
			limits, held := u.grow(f.axes, failures, passes, tolerance)
			if held == len(failures) {
				return nil
			}
			if score := float64(held) * (1 + 0.3*u.rng.Float64()) / math.Sqrt(float64(len(limits))); score > most {
				best, most = limits, score
			}
		}
	}
	return func(v shape.Vec) bool { return within(best, v) }
}

// limit bounds one axis.
type limit struct {
	normal shape.Vec
	lo, hi float64
}

func within(limits []limit, v shape.Vec) bool {
	for _, l := range limits {
		if value := l.normal.Dot(v); value < l.lo || value > l.hi {
			return false
		}
	}
	return true
}

// grow widens the limits from a random failure to the others, nearest first. It skips a failure that
// would bring in more passes than the tolerance for each failure.
func (u *update) grow(axes []shape.Axis, failures, passes []shape.Vec, tolerance float64) (limits []limit, held int) {
	seed := failures[u.rng.IntN(len(failures))]
	for _, axis := range axes {
		limits = append(limits, limit{axis.Normal(), axis.Normal().Dot(seed), axis.Normal().Dot(seed)})
	}
	distance := func(v shape.Vec) (sum float64) {
		for _, l := range limits {
			sum += math.Abs(l.normal.Dot(v.Sub(seed)))
		}
		return sum
	}
	order := slices.Clone(failures)
	slices.SortFunc(order, func(a, b shape.Vec) int { return cmp.Compare(distance(a), distance(b)) })
	wider := make([]limit, len(limits))
	for _, v := range order {
		if !within(limits, v) {
			for i, l := range limits {
				wider[i] = limit{l.normal, min(l.lo, l.normal.Dot(v)), max(l.hi, l.normal.Dot(v))}
			}
			inside := 0
			for _, pass := range passes {
				inside += int(bit(within(wider, pass)))
			}
			if float64(inside) > tolerance*float64(held+4) {
				continue
			}
			copy(limits, wider)
		}
		held++
	}
	return limits, held
}

// splitAtWidestGap cuts the longest edge of the points' minimum spanning tree.
func splitAtWidestGap(points []shape.Vec) func(shape.Vec) bool {
	// Prim's algorithm takes in one side whole before it crosses the longest edge.
	order := slices.Clone(points)
	distances := slices.Repeat([]float64{math.Inf(1)}, len(order))
	cut, widest := 0, -1.0
	for n := 1; n < len(order); n++ {
		next := n
		for i := n; i < len(order); i++ {
			distances[i] = min(distances[i], order[i].Sub(order[n-1]).Length())
			if distances[i] < distances[next] {
				next = i
			}
		}
		if distances[next] > widest {
			cut, widest = n, distances[next]
		}
		order[n], order[next], distances[next] = order[next], order[n], distances[n]
	}
	return func(v shape.Vec) bool {
		nearest, least := 0, math.Inf(1)
		for i, other := range order {
			if d := other.Sub(v); d.Dot(d) < least {
				nearest, least = i, d.Dot(d)
			}
		}
		return nearest < cut
	}
}
