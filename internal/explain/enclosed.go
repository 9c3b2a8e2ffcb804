package explain

import (
	"fmt"
	"math"
	"slices"

	"edrbench/internal/search/region"
	"edrbench/internal/search/shape"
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
	d.Reason, d.Tentative, d.PassesInside = group[0].Reason, tentative(d.members, outlines), v.passesInside(d)
	var form string
	if d.Shape, form = formOf(group[0]); len(group) > 1 {
		d.Shape, form, outlines = ShapeIrregular, "an irregular region", shape.Hull(outlines)
	}
	d.Outline = corners(outlines)

	// The region may reach as far as nine in ten of its shapes do.
	extent := shape.ExtentOf(d.members)
	reach := extent
	for _, r := range group {
		for _, axis := range [...]shape.Axis{shape.Start, shape.End} {
			los, his := []float64{extent.Lo[axis]}, []float64{extent.Hi[axis]}
			for _, outline := range r.Outlines {
				if len(outline) > 0 {
					e := shape.ExtentOf(outline)
					los, his = append(los, e.Lo[axis]), append(his, e.Hi[axis])
				}
			}
			slices.Sort(los)
			slices.Sort(his)
			reach.Lo[axis], reach.Hi[axis] = min(reach.Lo[axis], los[len(los)/10]), max(reach.Hi[axis], his[len(his)-1-len(his)/10])
		}
	}
	d.enclose(extent, reach)
	d.Rule = fmt.Sprintf("%s in %s, within %s", d.verb(), form, d.within())
	return d
}

// striped describes a band that repeats, by the stripe that is nearest the crash.
func (v *verdicts) striped(r *region.Region) *draft {
	d := &draft{members: slices.Clone(r.Failures), pieces: []shape.Shape{r.Best}}
	axis, slab := r.Axes[0], r.Best[0]
	d.Finding = Finding{Reason: r.Reason, Shape: ShapeStripes, Period: math.Round(slab.Period*10) / 10, Outline: corners(r.Best.Outline(v.bounds))}
	d.PassesInside = v.passesInside(d)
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

// enclose sets the bounds to the failures' extent, and the uncertainty to how much further the reach goes.
func (d *draft) enclose(extent, reach shape.Extent) {
	d.Bounds, d.Uncertainty = map[string][2]float64{}, map[string][2]float64{}
	for _, axis := range [...]shape.Axis{shape.Start, shape.End} {
		d.Bounds[axis.String()] = whole(int(extent.Lo[axis]), int(extent.Hi[axis]))
		d.Uncertainty[axis.String()] = whole(int(extent.Lo[axis]-reach.Lo[axis]), int(reach.Hi[axis]-extent.Hi[axis]))
	}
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
		extent := shape.ExtentOf(failures)
		d.enclose(extent, extent)
		d.Rule = fmt.Sprintf("fails at %d scattered tuples that no rule was found for, within %s", len(failures), d.within())
		box := shape.Shape{}
		for _, axis := range [...]shape.Axis{shape.Start, shape.End} {
			box = append(box, shape.Slab{Level: shape.Level{Across: axis.Normal()}, Lo: extent.Lo[axis], Hi: extent.Hi[axis]})
		}
		d.pieces = []shape.Shape{box}
		d.PassesInside = v.passesInside(d)
		return []*draft{d}
	}
	var drafts []*draft
	for _, at := range failures {
		p, d := at.Point(), &draft{members: []shape.Vec{at}}
		d.Finding = Finding{Reason: reason, Shape: ShapePoint, Tentative: true, Outline: corners(d.members)}
		d.enclose(shape.ExtentOf(d.members), v.room(at))
		d.Rule = fmt.Sprintf("fails at t_start %d ms and t_end %d ms; one failure does not show how far that extends", p.Start, p.End)
		drafts = append(drafts, d)
	}
	return drafts
}

// room reaches from a failure, in each of the four directions, to the first pass within 45 degrees of it.
func (v *verdicts) room(at shape.Vec) shape.Extent {
	room := shape.ExtentOf(v.bounds)
	for _, pass := range v.passes {
		axis, step := shape.Start, pass.X-at.X
		if math.Abs(pass.Y-at.Y) > math.Abs(step) {
			axis, step = shape.End, pass.Y-at.Y
		}
		if value := shape.Values(pass)[axis]; step < 0 {
			room.Lo[axis] = max(room.Lo[axis], value+1)
		} else {
			room.Hi[axis] = min(room.Hi[axis], value-1)
		}
	}
	return room
}
