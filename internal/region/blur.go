package region

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/region/shape"
)

// A race moves an edge from test to test. Its blur is the width of an even jitter that moves it as much.
// These are the blurs that are told apart, in milliseconds, and the relative prior belief in each.
var blurs = [...]struct{ width, belief float64 }{
	{0, 0.6}, {4, 0.02}, {8, 0.035}, {13, 0.04}, {20, 0.04}, {30, 0.012}, {45, 0.0025}, {80, 0.0005},
}

const (
	// The chance of a failure rises over rampWidth times the blur, in rampSteps steps.
	rampWidth, rampSteps = 1.7, 12
	// edgeZone is how far from an edge a verdict says something about its blur, in milliseconds.
	edgeZone = 150
)

// verdict is one run of a test.
type verdict struct {
	at     shape.Vec
	failed bool
}

// mark is a verdict by its distance outside one side of a shape.
type mark struct {
	outside float64
	failed  bool
}

// ramp has a number for the passes and the failures at each step from outside an edge to inside.
type ramp [rampSteps + 1][2]float64

// newRamp holds the logarithm of each verdict's chance.
func newRamp(flake, stray float64) (r ramp) {
	for i := range r {
		// A normal distribution with the jitter's variance stands for it, and for a sum of two jitters too.
		inside := (1 + math.Erf((float64(i)/rampSteps-0.5)*rampWidth*math.Sqrt(6))) / 2
		if i == 0 || i == rampSteps {
			inside = math.Round(inside)
		}
		fails := stray + (1-stray)*(1-flake)*inside
		r[i] = [2]float64{math.Log1p(-fails), math.Log(fails)}
	}
	return r
}

// countSteps sorts the marks into the steps of a side that is moved out by shift.
func countSteps(marks []mark, shift, blur float64) (counts ramp) {
	perMs := rampSteps / (rampWidth*blur + 1e-6)
	for _, m := range marks {
		step := min(max((shift-m.outside)*perMs+(rampSteps+1)/2.0, 0), rampSteps)
		counts[int(step)][bit(m.failed)]++
	}
	return counts
}

func (r *ramp) logLikelihood(counts *ramp) (sum float64) {
	for i := range r {
		sum += r[i][0]*counts[i][0] + r[i][1]*counts[i][1]
	}
	return sum
}

// perMs is about how much a level changes over one millisecond.
func perMs(l *shape.Level) float64 {
	if l.Kind == shape.Line || l.Kind == shape.Periodic {
		return l.Across.Length()
	}
	return 1
}

// side is the verdicts that are nearest to one side of a shape.
type side struct {
	marks []mark
	// floor is how far the side can move out (so it is negative) and still hold the other sides' failures.
	floor float64
	// width is the distance to the opposite side.
	width float64
}

// sidesOf gives each verdict to the nearest side of a shape. One that is beyond two sides says nothing of either.
func sidesOf(s shape.Shape, verdicts []verdict) []side {
	sides, outside := slices.Repeat([]side{{floor: math.Inf(-1)}}, 2*len(s)), make([]float64, 2*len(s))
	for k := range sides {
		slab := &s[k/2]
		sides[k].width = (slab.Hi - slab.Lo) / perMs(&slab.Level)
	}
	for _, v := range verdicts {
		nearest, beyond := 0, 0
		for i := range s {
			value, unit := s[i].Of(v.at), perMs(&s[i].Level)
			outside[2*i], outside[2*i+1] = (s[i].Lo-value)/unit, (value-s[i].Hi)/unit
		}
		for k := range outside {
			beyond += int(bit(outside[k] > 0))
			if outside[k] > outside[nearest] {
				nearest = k
			}
		}
		for k := range sides {
			if k == nearest && beyond < 2 {
				sides[k].marks = append(sides[k].marks, mark{outside[k], v.failed})
			} else if v.failed && beyond == 0 {
				sides[k].floor = max(sides[k].floor, outside[k])
			}
		}
	}
	return sides
}

// nearEdge returns a bounded choice of the verdicts near the edge of r's best shape, and counts those deeper inside.
func (u *update) nearEdge(r *Region) (near []verdict, deep ramp) {
	const nearest, others = 100, 100
	type found struct {
		verdict
		distance float64
	}
	var all []found
	note := func(at shape.Vec, failed bool) {
		if !r.Reach.Near(at, edgeZone) {
			return
		}
		u.work += 30
		if depth := r.Best.Depth(at); depth > edgeZone {
			deep[rampSteps][bit(failed)]++
		} else if depth > -edgeZone {
			all = append(all, found{verdict{at, failed}, math.Abs(depth)})
		}
	}
	for _, e := range u.plane.entries[:u.seen] {
		if e.label == passed {
			note(e.at, false)
		}
	}
	for _, at := range r.Failures {
		note(at, true)
	}
	for _, v := range u.plane.rerunsOf(r.Failures) {
		note(v.at, v.failed)
	}
	for _, failure := range u.loose {
		if failure.stray && failure.label.joins(r.label) {
			note(failure.at, true)
		}
	}
	u.work += 6*u.seen + 150*len(all)
	slices.SortFunc(all, func(a, b found) int { return cmp.Compare(a.distance, b.distance) })
	split := min(len(all), nearest)
	for _, f := range slices.Concat(all[:split], shape.Thin(all[split:], others)) {
		near = append(near, f.verdict)
	}
	return near, deep
}

// shifts divides the range in which a side may lie into cells, over each of which the likelihood changes little.
func (s *side) shifts(blur, reach float64) []float64 {
	// A band that is far thinner than its blur fails less often than either side's ramp says, so it counts as flaky instead.
	const thinnest = 0.6
	least := max(-reach, s.floor-blur/2, (thinnest*blur-s.width)/2)
	knots := []float64{least, reach}
	for _, m := range s.marks {
		for _, knot := range [...]float64{m.outside - 0.5*blur, m.outside, m.outside + 0.5*blur} {
			if knot > least && knot < reach {
				knots = append(knots, knot)
			}
		}
	}
	slices.Sort(knots)
	kept := knots[:1]
	for _, knot := range knots[1:] {
		if knot-kept[len(kept)-1] > blur/8 {
			kept = append(kept, knot)
		}
	}
	return kept
}

// weighNoise returns the likelihood of each blur and flake level, wherever the sides of the shape lie.
func (u *update) weighNoise(s shape.Shape, near []verdict, deep *ramp) *noiseTable {
	var table noiseTable
	sides := sidesOf(s, near)
	for b, blur := range blurs {
		for k := range u.ramps {
			table[b][k] = u.ramps[k].logLikelihood(deep)
		}
		for _, side := range sides {
			marks := side.marks
			if len(marks) == 0 {
				continue
			}
			totals := slices.Repeat([]float64{math.Inf(-1)}, len(u.ramps))
			knots := side.shifts(blur.width, edgeZone)
			for i, knot := range knots[1:] {
				counts, logWidth := countSteps(marks, (knots[i]+knot)/2, blur.width), math.Log(knot-knots[i])
				for k := range totals {
					totals[k] = logAdd(totals[k], logWidth+u.ramps[k].logLikelihood(&counts))
				}
			}
			for k, total := range totals {
				table[b][k] += total
			}
			u.work += len(knots)*(250+4*len(marks)) + 100*len(marks)
		}
	}
	return &table
}

// measureBlur completes r's new fit with its blur and its halfway shapes.
func (u *update) measureBlur(r *Region) {
	r.Halfway = r.Fit
	if r.Fitted < 2 || r.Form == Speck {
		r.noise, r.measured = nil, 0
		return
	}
	// In a large region, measuring takes long and a few more verdicts change nothing.
	const large, sparse = 300, 8
	var near []verdict
	if r.Fitted < large || r.Blur > 0 || r.Fitted > 2*r.measured {
		var deep ramp
		near, deep = u.nearEdge(r)
		r.noise, r.measured = u.weighNoise(r.Best, near, &deep), r.Fitted
	}
	belief := u.expectedNoise(r)
	belief.add(r.noise)
	belief.normalise()
	assumed := r.Blur
	r.Blur, r.Chance = belief.blur(), 1-new(belief.flakiness()).mean()
	if r.Fitted >= large && assumed == 0 {
		return
	}

	halfway, moved := *r.Fit, false
	halfway.Shapes, halfway.Outlines, halfway.Halfway = slices.Clone(r.Shapes), slices.Clone(r.Outlines), &halfway
	for i, s := range r.Shapes {
		if r.Fitted >= large && i%sparse > 0 {
			halfway.Shapes[i], halfway.Outlines[i] = halfway.Shapes[i-1], halfway.Outlines[i-1]
			continue
		}
		// The shapes are sorted by family, so the stride spreads each blur over all families.
		const stride = 27
		blur, level := belief.quantile((float64(i*stride%Draws) + 0.5) / Draws)
		reach := 1.5 * max(blur, assumed)
		if u.flakiness[level].rate > noticeable {
			reach = edgeZone
		}
		if reach > 0 {
			s, moved = u.redrawSides(s, near, &u.ramps[level], blur, reach), true
			halfway.Shapes[i], halfway.Outlines[i] = s, s.Outline(u.plane.bounds)
			reachOver(&halfway.Reach, s, halfway.Outlines[i])
		}
	}
	if moved {
		r.Halfway = &halfway
	}
}

// redrawSides moves each side of a shape, by up to reach, to a likely middle of its blur.
func (u *update) redrawSides(s shape.Shape, near []verdict, chances *ramp, blur, reach float64) shape.Shape {
	moved := slices.Clone(s)
	for k, side := range sidesOf(s, near) {
		marks := side.marks
		if len(marks) == 0 {
			continue
		}
		knots, shift, total := side.shifts(blur, reach), 0.0, math.Inf(-1)
		for i, knot := range knots[1:] {
			counts := countSteps(marks, (knots[i]+knot)/2, blur)
			mass := math.Log(knot-knots[i]) + chances.logLikelihood(&counts)
			total = logAdd(total, mass)
			if u.rng.Float64() < math.Exp(mass-total) {
				shift = knots[i] + u.rng.Float64()*(knot-knots[i])
			}
		}
		if slab := &moved[k/2]; k%2 == 0 {
			slab.Lo = min(slab.Lo-shift*perMs(&slab.Level), slab.Hi)
		} else {
			slab.Hi = max(slab.Hi+shift*perMs(&slab.Level), slab.Lo)
		}
		u.work += len(knots)*(100+4*len(marks)) + 100*len(marks) + 500
	}
	return moved
}
