package region

import (
	"math"
	"math/rand/v2"

	"edrbench/internal/region/shape"
)

// sample is one shape of a family.
type sample struct {
	params params
	lo, hi [maxSlabs]float64
	// passes counts those inside it, but not in its fringe.
	passes float64
	// logMass is prior times likelihood, over the density with which the bounds were drawn.
	logMass float64
	// proposed sums the density of the params under every proposal so far, and logWeight is the mass over that.
	proposed, logWeight float64
}

// sampler draws the bounds of shapes. It starts from the tightest bounds around the failures and
// moves each side out by a random part of the room that the passes leave it. That room is the
// side's share of the evidence, so a side that is pinned down costs much and a free one little.
type sampler struct {
	*evidence
	rng        *rand.Rand
	flakiness  *flakiness
	likelihood map[int]float64
	// fringePass is the chance that a test in a blurred edge passes.
	fringePass float64
	work       int

	levels levels
	values [maxSlabs][]float64
	// outside has, for each blocker, a bit for every side that keeps it out.
	outside []uint8
}

func newSampler(e *evidence, flakiness *flakiness, rng *rand.Rand) *sampler {
	s := &sampler{evidence: e, rng: rng, flakiness: flakiness, likelihood: map[int]float64{}, fringePass: (1 + flakiness.mean()) / 2}
	size := max(len(e.concave.blockers), len(e.concave.failures), len(e.hull))
	for i := range s.values {
		s.values[i] = make([]float64, size)
	}
	s.outside = make([]uint8, size)
	return s
}

func (s *sampler) logLikelihood(passes float64) float64 {
	key := int(passes + 0.5)
	value, known := s.likelihood[key]
	if !known {
		value = s.flakiness.logLikelihood(float64(s.failedRuns), float64(key))
		s.likelihood[key] = value
	}
	return value
}

func (s *sampler) view(f *family) *view {
	if f.concave {
		return &s.concave
	}
	return &s.convex
}

// draw completes a sample from its params, and reports whether they make a shape.
func (s *sampler) draw(f *family, into *sample) bool {
	density := f.weight * f.place(s.evidence, &into.params, &s.levels)
	if !(density > 0) {
		return false
	}
	v := s.view(f)
	outside := s.tighten(f, v, into)
	into.passes, _ = s.passesInside(f, into, outside)
	flake := math.Exp(s.logLikelihood(into.passes+1) - s.logLikelihood(into.passes))
	if s.fringe > 0 {
		flake = max(flake, s.fringePass*s.fringePass)
	}
	var scales [maxSlabs]float64
	for i, role := range f.roles {
		scales[i] = into.hi[i] - into.lo[i] + f.typical*s.span/2
		if role == annulus {
			scales[i] /= 3
		}
	}
	// Cuts come last, as they are drawn relative to the rest. The others take turns at being first.
	sides := 2 * len(f.roles)
	free := sides
	for free > 0 && f.roles[free/2-1] == cut {
		free -= 2
	}
	first := s.rng.IntN(max(free, 1))
	for turn := range sides {
		side := turn
		if turn < free {
			side = (first + turn) % free
		}
		slab, role := side/2, f.roles[side/2]
		if side%2 == 0 && (role == radius || role == face) {
			into.lo[slab] = math.Inf(-1)
			continue
		}
		if turn == free {
			// The prior of a cut is its proposal, on the scale of the shape that it cuts.
			size := 2 * into.hi[0]
			if f.roles[0] == width {
				size = into.hi[0] - into.lo[0] + into.hi[1] - into.lo[1]
			}
			scales = [maxSlabs]float64{size, size, size, size}
		}
		mass, spacing := s.widen(into, outside, side, scales[slab], flake)
		density *= mass
		if role != cut {
			density *= spacing
		}
	}
	var inFringe float64
	into.passes, inFringe = s.passesInside(f, into, outside)
	density *= f.boundsDensity(s.span, &s.levels, &into.lo, &into.hi)
	into.logMass = math.Log(density) + s.logLikelihood(into.passes) + inFringe*math.Log(s.fringePass)
	s.work += 500 + len(f.roles)*(14*len(outside)+4*len(v.failures))
	return density > 0
}

// tighten sets the bounds around the failures, and returns the sides that keep each blocker out.
func (s *sampler) tighten(f *family, v *view, into *sample) []uint8 {
	outside := s.outside[:len(v.blockers)]
	clear(outside)
	for slab, role := range f.roles {
		values := s.values[slab]
		s.levels[slab].Fill(values, v.failures)
		lo, hi := values[0], values[0]
		for _, value := range values[1:len(v.failures)] {
			if value < lo {
				lo = value
			} else if value > hi {
				hi = value
			}
		}
		into.lo[slab], into.hi[slab] = lo, hi
		if role == radius || role == face {
			lo = math.Inf(-1)
		}
		s.levels[slab].Fill(values, v.blockers)
		for i, value := range values[:len(outside)] {
			outside[i] |= (bit(value < lo) | bit(value > hi)<<1) << (2 * slab)
		}
	}
	// A failure with another reason amid this region's shows that the other defect hides this one.
	for _, sides := range outside[v.foreign:] {
		if sides == 0 {
			return outside[:v.foreign]
		}
	}
	return outside
}

func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}

// passesInside counts the passes in a sample's core, and those in its fringe.
func (s *sampler) passesInside(f *family, drawn *sample, outside []uint8) (core, fringe float64) {
	v := s.view(f)
	core = float64(v.enclosed)
	for i, sides := range outside {
		if sides != 0 {
			continue
		}
		weight := 1.0
		if i < v.sampled {
			weight = v.weight
		}
		if s.fringe > 0 && s.inFringe(f, drawn, i) {
			fringe += weight
		} else {
			core += weight
		}
	}
	return core, fringe
}

func (s *sampler) inFringe(f *family, drawn *sample, blocker int) bool {
	for slab, role := range f.roles {
		value, width := s.values[slab][blocker], s.fringe*perMs(&s.levels[slab])
		if value > drawn.hi[slab]-width || role != radius && role != face && value < drawn.lo[slab]+width {
			return true
		}
	}
	return false
}

// widen moves one side out by t, drawn with a density of scale/(scale+t)² times flake for each pass
// that it takes in. The two results multiply to the inverse of the density of the draw: the second
// is that of the first factor alone.
func (s *sampler) widen(into *sample, outside []uint8, side int, scale, flake float64) (mass, spacing float64) {
	bound, sign := &into.hi[side/2], 1.0
	if side%2 == 0 {
		bound, sign = &into.lo[side/2], -1
	}
	values, only := s.values[side/2][:len(outside)], uint8(1)<<side
	blocking := nearest{limit: s.depth}
	for i, sides := range outside {
		if sides == only {
			blocking.offer(sign*(values[i]-*bound), shape.Vec{})
		}
	}
	// Each stretch between two blockers is an interval of t/(scale+t), in which the draw is even.
	var ends, odds [noisyDepth + 1]float64
	odds[0] = 1
	for i := range s.depth {
		ends[i+1], odds[i+1] = 1, odds[i]*flake
		if i < blocking.count {
			ends[i+1] = blocking.keys[i] / (scale + blocking.keys[i])
		}
		mass += odds[i] * (ends[i+1] - ends[i])
	}
	stretch, left := 0, s.rng.Float64()*mass
	for ; stretch < s.depth-1 && left >= odds[stretch]*(ends[stretch+1]-ends[stretch]); stretch++ {
		left -= odds[stretch] * (ends[stretch+1] - ends[stretch])
	}
	share := min(ends[stretch]+left/odds[stretch], 1-1e-9)
	t := scale * share / (1 - share)
	*bound += sign * t
	for i, value := range values {
		outside[i] &^= bit(sign*(value-*bound) <= 0) << side
	}
	return mass / odds[stretch], (scale + t) * (scale + t) / scale
}

// shapeOf builds a sample's shape.
func (s *sampler) shapeOf(f *family, drawn *sample) shape.Shape {
	f.place(s.evidence, &drawn.params, &s.levels)
	built := make(shape.Shape, len(f.roles))
	for i := range built {
		built[i] = shape.Slab{Level: s.levels[i], Lo: drawn.lo[i], Hi: drawn.hi[i]}
	}
	return built
}
