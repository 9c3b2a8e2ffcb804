package finding

import (
	"fmt"
	"math"
	"slices"

	"edrbench/internal/region"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// enclosed describes a region that is no box by its form and the box around its failures.
func (v *verdicts) enclosed(group []*region.Region) *draft {
	d := &draft{}
	var outlines shape.Polygon
	for _, r := range group {
		d.members, d.pieces = append(d.members, r.Failures...), append(d.pieces, r.Best)
		outlines = append(outlines, r.Best.Outline(v.bounds)...)
	}
	d.Reason, d.PassesInside = group[0].Reason, v.passesInside(d)
	d.Tentative = slices.ContainsFunc(group, func(r *region.Region) bool { return !v.borneOut(r.Best, r) })
	var form string
	if d.Shape, form = formOf(group[0]); len(group) > 1 {
		d.Shape, form, outlines = ShapeIrregular, "an irregular region", shape.Hull(outlines)
	}
	d.Outline = corners(outlines)
	v.enclose(d, group...)
	d.Rule = fmt.Sprintf("%s in %s, within %s", d.verb(), form, d.within())
	return d
}

// striped describes a band that repeats, by the stripe that is nearest the crash.
func (v *verdicts) striped(r *region.Region) *draft {
	d := &draft{members: slices.Clone(r.Failures), pieces: []shape.Shape{r.Best}}
	axis, slab := r.Axes[0], r.Best[0]
	d.Finding = Finding{Reason: r.Reason, Shape: ShapeStripes, Period: math.Round(slab.Period*10) / 10, Outline: corners(r.Best.Outline(v.bounds))}
	d.PassesInside, d.Tentative = v.passesInside(d), !v.borneOut(r.Best, r)
	lo, hi, nearest := math.Inf(1), math.Inf(-1), r.Failures[0]
	for _, at := range r.Failures {
		if lo, hi = min(lo, slab.Of(at)), max(hi, slab.Of(at)); math.Abs(slab.Across.Dot(at)) < math.Abs(slab.Across.Dot(nearest)) {
			nearest = at
		}
	}
	below, above := math.Inf(1), math.Inf(1)
	for _, pass := range v.passes {
		if value := slab.Of(pass); value < lo {
			below = min(below, lo-value)
		} else if value > hi {
			above = min(above, value-hi)
		}
	}
	shift := slab.Across.Dot(nearest) - slab.Of(nearest)
	first, last := axis.Range(v.space)
	bounds := [2]int{max(int(math.Round(lo+shift)), first), min(int(math.Round(hi+shift)), last)}
	d.Bounds = map[string][2]float64{axis.String(): whole(bounds[0], bounds[1])}
	failed := shape.ExtentOf(r.Failures)
	d.Failed = map[string][2]float64{axis.String(): {failed.Lo[axis], failed.Hi[axis]}}
	d.Uncertainty = map[string][2]float64{axis.String(): {math.Ceil(min(below, slab.Period)), math.Ceil(min(above, slab.Period))}}
	d.Rule = fmt.Sprintf("%s when %s is from about %d to %d ms, and again every %g ms", d.verb(), axisName(axis.String()), bounds[0], bounds[1], d.Period)
	return d
}

func formOf(r *region.Region) (Shape, string) {
	switch r.Form {
	case region.Ellipse:
		return ShapeEllipse, "about an ellipse" + centredOn(r.Best[0].Origin)
	case region.CutEllipse:
		return ShapeEllipse, "about part of an ellipse" + centredOn(r.Best[0].Origin)
	case region.Ring:
		return ShapeRing, "about a ring" + centredOn(r.Best[0].Origin)
	case region.SlantedBand:
		return ShapeSlantedBand, "a slanted band where " + slanted(r.Best[0])
	case region.TiltedBox:
		return ShapeTiltedBox, "about a tilted box"
	case region.Triangle:
		return ShapeTriangle, "about a triangle"
	default:
		return ShapeCurvedBand, "a curved band"
	}
}

func centredOn(centre shape.Vec) string {
	return fmt.Sprintf(" centred on t_start %d, t_end %d", centre.Point().Start, centre.Point().End)
}

// slanted words a band with the larger coefficient scaled to 1.
func slanted(slab shape.Slab) string {
	names, major, minor := [2]string{"t_end", "t_start"}, slab.Across.Y, slab.Across.X
	if math.Abs(minor) > math.Abs(major) {
		names, major, minor = [2]string{"t_start", "t_end"}, minor, major
	}
	sign := "+"
	if minor/major < 0 {
		sign = "-"
	}
	lo, hi := slab.Lo/major, slab.Hi/major
	return fmt.Sprintf("%s %s %.3f * %s is from about %.0f to %.0f ms", names[0], sign, math.Abs(minor/major), names[1], min(lo, hi), max(lo, hi))
}

// enclose gives a draft the box around its failures as its bounds.
func (v *verdicts) enclose(d *draft, fitted ...*region.Region) {
	box := v.around(shape.ExtentOf(d.members), shape.Start, shape.End)
	v.bound(d, box, v.alternatives(d, box), fitted...)
}

func (d *draft) within() string {
	start, end := d.Bounds[shape.Start.String()], d.Bounds[shape.End.String()]
	return fmt.Sprintf("t_start %g to %g ms and t_end %g to %g ms", start[0], start[1], end[0], end[1])
}

// isolated describes failures that belong to no region: a few one by one, and more as one finding.
func (v *verdicts) isolated(reason trial.Reason, failures []shape.Vec) []*draft {
	const listed = 8
	if len(failures) > listed {
		d := &draft{members: failures}
		d.Finding = Finding{Reason: reason, Shape: ShapeScattered, Tentative: true, Outline: corners(shape.Hull(failures))}
		d.pieces = []shape.Shape{shapeOf(v.around(shape.ExtentOf(failures), shape.Start, shape.End))}
		d.PassesInside = v.passesInside(d)
		v.enclose(d)
		d.Rule = fmt.Sprintf("fails at %d scattered tuples that no rule was found for, within %s", len(failures), d.within())
		return []*draft{d}
	}
	var drafts []*draft
	for _, at := range failures {
		p, d := at.Point(), &draft{members: []shape.Vec{at}}
		d.Finding = Finding{Reason: reason, Shape: ShapePoint, Tentative: true, Outline: corners(d.members)}
		v.enclose(d)
		d.Rule = fmt.Sprintf("fails at t_start %d ms and t_end %d ms; one failure does not show how far that extends", p.Start, p.End)
		drafts = append(drafts, d)
	}
	return drafts
}
