package finding

import (
	"math/rand/v2"

	"edrbench/internal/region"
	"edrbench/internal/region/boxes"
	"edrbench/internal/region/shape"
)

// fewFailures is the most that leave a region's form a guess.
const fewFailures = 4

// alternatives are the boxes that fit a draft's failures.
func (v *verdicts) alternatives(d *draft, rule boxes.Box) *boxes.Alternatives {
	members := make([]int, len(d.members))
	for i, at := range d.members {
		members[i] = v.order[at.Point()]
	}
	return boxes.NewAlternatives(v.axes, v.tests, members, rule, float64(d.PassesInside)/float64(d.PassesInside+len(members)))
}

// bound gives a draft its rule's bounds. The uncertainty covers the other boxes that fit, and the
// round and slanted shapes that were fitted to its regions.
func (v *verdicts) bound(d *draft, rule boxes.Box, others *boxes.Alternatives, fitted ...*region.Region) {
	d.Bounds, d.Uncertainty = map[string][2]float64{}, map[string][2]float64{}
	for _, c := range rule {
		axis, reach := timeAxis(c.Name), others.Reach(c.Axis)
		for _, r := range fitted {
			for _, outline := range r.Outlines {
				for _, corner := range outline {
					value := axis.Normal().Dot(corner)
					reach.Lo, reach.Hi = min(reach.Lo, value), max(reach.Hi, value)
				}
			}
		}
		d.Bound(c, others.Failed[axis], reach)
	}
}

// borneOut reports whether nearly all the shapes that were fitted to a region hold nearly all of a claim.
func (v *verdicts) borneOut(claim shape.Shape, r *region.Region) bool {
	const tries, enough, heldShare, agreeingShare = 200_000, 1000, 0.985, 0.95
	outline := claim.Outline(v.bounds)
	if len(r.Failures) <= fewFailures || len(outline) == 0 {
		return false
	}
	box, generator := shape.ExtentOf(outline), rand.New(rand.NewPCG(1, 1))
	within := func(axis shape.Axis) float64 { return box.Lo[axis] + generator.Float64()*(box.Hi[axis]-box.Lo[axis]) }
	var probes []shape.Vec
	for try := 0; try < tries && len(probes) < enough; try++ {
		if p := (shape.Vec{X: within(shape.Start), Y: within(shape.End)}).Point(); v.space.Contains(p) && claim.Contains(shape.At(p)) {
			probes = append(probes, shape.At(p))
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
