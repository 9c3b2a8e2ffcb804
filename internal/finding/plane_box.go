package finding

import (
	"math"
	"math/rand/v2"
	"slices"

	"edrbench/internal/region"
	"edrbench/internal/region/boxes"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// box describes a planar region that is bounded on the axes alone.
func (p *plane) box(r *region.Region) *draft {
	members := p.membersOf(r)
	rule := p.simplestRule(r, p.around(members, r.Axes...))
	d := p.shapeDraft(boxShape(rule), members, p.shadow(rule))
	passes := d.PassesInside
	if r.Blur > 0 {
		// The passes at a blurred edge do not make the whole region flaky.
		passes = int(math.Round(r.Passes))
	}
	others := p.alternatives(members, passes, rule)
	d.Tentative = true
	if narrowed, firm := others.Confirm(rule); firm && r.Rate >= leastRate && p.fitsAgree(p.shadow(narrowed), r) {
		rule, d = narrowed, p.shapeDraft(boxShape(narrowed), members, p.shadow(narrowed))
	}
	d.Outline = corners(p.outline(p.shadow(rule)))
	d.bound(rule, others, slices.Concat(r.Outlines...)...)
	return d
}

// simplestRule opens each side of the box around a region's failures that no test outside it needs.
func (p *plane) simplestRule(r *region.Region, rule boxes.Box) boxes.Box {
	likely := slices.Clone(r.Best)
	for i, c := range rule {
		likely[i].Lo, likely[i].Hi = min(likely[i].Lo, c.Lo), max(likely[i].Hi, c.Hi)
	}
	outside := p.outside(r.Reason, rule)
	// Firmware is less likely to depend on the later axes, so they are opened first.
	for i := range slices.Backward(rule) {
		slab, others := &likely[i], slices.Delete(slices.Clone(likely), i, i+1)
		if !slices.ContainsFunc(outside, func(at shape.Vec) bool { return slab.Of(at) < slab.Lo && others.Contains(at) }) {
			rule[i].Lo, slab.Lo = math.Inf(-1), math.Inf(-1)
		}
		if !slices.ContainsFunc(outside, func(at shape.Vec) bool { return slab.Of(at) > slab.Hi && others.Contains(at) }) {
			rule[i].Hi, slab.Hi = math.Inf(1), math.Inf(1)
		}
	}
	return slices.DeleteFunc(rule, func(c boxes.Condition) bool { return !c.HasLo() && !c.HasHi() })
}

// outside lists the tests that show where a region is not: passes, and failures for other reasons.
// A reason that also occurs inside the box may hide the region, so its failures show nothing.
func (p *plane) outside(reason trial.Reason, box boxes.Box) (outside []shape.Vec) {
	ignored := map[trial.Reason]bool{reason: true, trial.ReasonReported: true}
	for _, i := range p.failures {
		if box.Holds(&p.tests[i].At) {
			ignored[p.tests[i].Reason] = true
		}
	}
	for i := range p.tests {
		if test := &p.tests[i]; !test.Failed || !ignored[test.Reason] {
			outside = append(outside, times(&test.At))
		}
	}
	return outside
}

// fitsAgree reports whether nearly all the shapes that were fitted to a region hold nearly all of a claim.
func (p *plane) fitsAgree(claim shape.Shape, r *region.Region) bool {
	const leastFailures, tries, enough, heldShare, agreeingShare = 5, 200_000, 1000, 0.985, 0.95
	outline := p.outline(claim)
	if len(r.Failures) < leastFailures || len(outline) == 0 {
		return false
	}
	box, generator := shape.ExtentOf(outline), rand.New(rand.NewPCG(1, 1))
	within := func(axis shape.Axis) float64 { return box.Lo[axis] + generator.Float64()*(box.Hi[axis]-box.Lo[axis]) }
	var probes []shape.Vec
	for try := 0; try < tries && len(probes) < enough; try++ {
		if at := (shape.Vec{X: within(shape.Start), Y: within(shape.End)}).Point(); p.domain.Space.Contains(at) && claim.Contains(shape.At(at)) {
			probes = append(probes, shape.At(at))
		}
	}
	agreeing := 0.0
	for _, s := range r.Shapes {
		held := 0.0
		for _, at := range probes {
			if s.Contains(at) {
				held++
			}
		}
		if held >= heldShare*float64(len(probes)) {
			agreeing++
		}
	}
	return agreeing >= agreeingShare*float64(len(r.Shapes))
}
