package finding

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"edrbench/internal/region"
	"edrbench/internal/region/boxes"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// boxed describes a region that is bounded on the axes alone.
func (v *verdicts) boxed(r *region.Region) *draft {
	rule := v.simplestRule(r)
	d := &draft{members: slices.Clone(r.Failures), pieces: []shape.Shape{shapeOf(rule)}}
	d.Reason, d.PassesInside = r.Reason, v.passesInside(d)
	others := v.alternatives(d, rule)
	d.Tentative = true
	if narrowed, firm := others.Confirm(rule); firm && d.PassesInside <= len(d.members) && v.borneOut(shapeOf(narrowed), r) {
		rule, d.pieces[0], d.Tentative = narrowed, shapeOf(narrowed), false
		d.PassesInside = v.passesInside(d)
	}
	d.Outline = corners(d.pieces[0].Outline(v.bounds))
	v.bound(d, rule, others, r)
	var conditions []string
	for _, c := range rule {
		conditions = append(conditions, condition(c, d.Uncertainty[c.Name]))
	}
	d.Shape, d.Rule = ShapeBox, d.verb()+" when "+strings.Join(conditions, " and ")
	switch len(rule) {
	case 0:
		d.Shape, d.Rule = ShapeEverywhere, d.verb()+" whatever t_start and t_end"
	case 1:
		d.Shape = ShapeBand
		d.Rule += [...]string{", whatever t_end", ", whatever t_start", ", wherever the event lies", ", whatever the duration"}[timeAxis(rule[0].Name)]
	}
	return d
}

// simplestRule is the box around a region's failures, with only the sides that some verdict calls for.
func (v *verdicts) simplestRule(r *region.Region) boxes.Box {
	extent := shape.ExtentOf(r.Failures)
	rule, likely := v.around(extent, r.Axes...), slices.Clone(r.Best)
	for i, c := range rule {
		likely[i].Lo, likely[i].Hi = min(likely[i].Lo, c.Lo), max(likely[i].Hi, c.Hi)
	}
	outside := v.outside(r, shapeOf(rule))
	// The later axes are the less natural, and go first.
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

// around is the box that an extent has on some axes.
func (v *verdicts) around(extent shape.Extent, axes ...shape.Axis) boxes.Box {
	var box boxes.Box
	for _, axis := range axes {
		box = append(box, boxes.Condition{Axis: &v.axes[axis], Lo: extent.Lo[axis], Hi: extent.Hi[axis]})
	}
	return box
}

func shapeOf(box boxes.Box) shape.Shape {
	var s shape.Shape
	for _, c := range box {
		s = append(s, shape.Slab{Level: shape.Level{Across: timeAxis(c.Name).Normal()}, Lo: c.Lo, Hi: c.Hi})
	}
	return s
}

// verb words how sure and how steady the failure is.
func (d *draft) verb() string {
	verb := "fails"
	if d.Tentative {
		verb = "may fail"
	}
	// A stray pass at the very edge does not make a defect intermittent.
	if total := len(d.members) + d.PassesInside; d.PassesInside > 1 && 20*d.PassesInside > total {
		return fmt.Sprintf("%s in %d%% of tests", verb, (100*len(d.members)+total/2)/total)
	}
	return verb
}

// outside lists the tests that show where r is not: the passes, and the failures of each other
// reason, unless that one hides r and so turns up inside it.
func (v *verdicts) outside(r *region.Region, tight shape.Shape) []shape.Vec {
	ignored := map[trial.Reason]bool{r.Reason: true, trial.ReasonReported: true}
	for _, failure := range v.failures {
		if failure.Reason != r.Reason && tight.Contains(shape.At(failure.Point)) {
			ignored[failure.Reason] = true
		}
	}
	outside := slices.Clip(v.passes)
	for _, failure := range v.failures {
		if failure.Reason != r.Reason && !ignored[failure.Reason] {
			outside = append(outside, shape.At(failure.Point))
		}
	}
	return outside
}

// condition words one axis's bounds. A bound is "about" if it is uncertain by more than a rig's usual timing error.
func condition(c boxes.Condition, uncertainty [2]float64) string {
	const sharp = 5
	about := ""
	if max(uncertainty[0], uncertainty[1]) > sharp {
		about = "about "
	}
	name := axisName(c.Name)
	switch {
	case !c.HasLo():
		return fmt.Sprintf("%s is at most %s%d ms", name, about, int(c.Hi))
	case !c.HasHi():
		return fmt.Sprintf("%s is at least %s%d ms", name, about, int(c.Lo))
	case c.Lo == c.Hi:
		return fmt.Sprintf("%s is %s%d ms", name, about, int(c.Lo))
	}
	return fmt.Sprintf("%s is from %s%d to %d ms", name, about, int(c.Lo), int(c.Hi))
}

func axisName(key string) string {
	if key == shape.Sum.String() {
		return "t_start + t_end"
	}
	return key
}
