package finding

import (
	"math"
	"math/bits"
	"slices"

	"edrbench/internal/region/boxes"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// boxShape names a box by the number of axes that it bounds.
func boxShape(box boxes.Box) Shape {
	return [...]Shape{ShapeEverywhere, ShapeBand, ShapeBox}[min(len(box), 2)]
}

// alternatives are the other boxes that fit the failures of a region that also has some passes.
func (v *verdicts) alternatives(members []int, passes int, rule boxes.Box) *boxes.Alternatives {
	return boxes.NewAlternatives(v.axes, v.tests, members, rule, float64(passes)/float64(passes+len(members)))
}

// bound gives a draft the bounds of a rule. The uncertainty covers the other boxes that fit, and the
// corners of any planar shapes that fit.
func (d *draft) bound(rule boxes.Box, others *boxes.Alternatives, fitted ...shape.Vec) {
	d.Conditions = rule
	for _, c := range rule {
		failed, reach := others.Failed[others.Failed.Index(c.Axis)], others.Reach(c.Axis)
		if c.Nominal {
			if d.Categories == nil {
				d.Categories = map[string][]int{}
			}
			failing := failed.Categories()
			d.Categories[c.Name], d.Bounds[c.Name] = failing, [2]float64{float64(failing[0]), float64(failing[len(failing)-1])}
			d.Failed[c.Name], d.Uncertainty[c.Name] = d.Bounds[c.Name], [2]float64{0, float64(bits.OnesCount64(c.Barred &^ reach.Barred))}
			continue
		}
		for _, corner := range fitted {
			value := c.Of(&trial.Vector{corner.X, corner.Y})
			reach.Lo, reach.Hi = min(reach.Lo, value), max(reach.Hi, value)
		}
		wholeSteps := func(distance float64) float64 {
			const rounding = 1e-6
			return c.Rounded(math.Floor(max(distance, 0)/c.Step+rounding) * c.Step)
		}
		lo, hi := c.Range()
		least, most := reach.Range()
		d.Bounds[c.Name], d.Failed[c.Name] = [2]float64{lo, hi}, [2]float64{failed.Lo, failed.Hi}
		d.Uncertainty[c.Name] = [2]float64{wholeSteps(lo - least), wholeSteps(most - hi)}
	}
}

// shadow is a box as seen in the plane of t_start and t_end.
func (v *verdicts) shadow(box boxes.Box) shape.Shape {
	var shadow shape.Shape
	for _, c := range box {
		if !c.Timed() {
			continue
		}
		if c.Second >= 2 {
			// The axis adds a further parameter to a time, so the range of that parameter widens the shadow.
			least, most := v.axes[c.Second].Min, v.axes[c.Second].Max
			if i := box.Index(&v.axes[c.Second]); i >= 0 {
				least, most = box[i].Range()
			}
			c.Lo, c.Hi = c.Lo-max(c.Sign*least, c.Sign*most), c.Hi-min(c.Sign*least, c.Sign*most)
		}
		across := shape.Vec{X: c.Of(&trial.Vector{1, 0}), Y: c.Of(&trial.Vector{0, 1})}
		shadow = append(shadow, shape.Slab{Level: shape.Level{Across: across}, Lo: c.Lo, Hi: c.Hi})
	}
	return shadow
}

// outline is the polygon around the part of a shape that is in the search space.
func (v *verdicts) outline(s shape.Shape) shape.Polygon {
	return s.Outline(shape.Triangle(v.domain.Space))
}

// Encloses reports whether a point is within the finding's bounds plus their uncertainty.
// A finding that has no bounds, such as one failing drive, encloses the points near its example.
func (f Finding) Encloses(domain trial.Domain, p trial.Point) bool {
	if len(f.Bounds) == 0 {
		return f.Shape == ShapeEverywhere || f.Shape != ShapeCrashAlone && domain.Near(f.Example, p)
	}
	at := domain.Vector(p)
	for _, axis := range axesOf(domain) {
		bounds, named := f.Bounds[axis.Name]
		if !named {
			continue
		}
		value, low, high := axis.Of(&at), bounds[0]-f.Uncertainty[axis.Name][0], bounds[1]+f.Uncertainty[axis.Name][1]
		if f.Period > 0 {
			value -= f.Period * math.Floor((value-low)/f.Period)
		}
		if value < low || value > high || axis.Nominal && !slices.Contains(f.Categories[axis.Name], int(value)) {
			return false
		}
	}
	return true
}
