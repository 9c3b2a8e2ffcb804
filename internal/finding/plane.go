package finding

import (
	"math"
	"slices"

	"edrbench/internal/region"
	"edrbench/internal/region/boxes"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// A shape in which a smaller share of the tests fail than leastRate may have been fitted to stray failures.
const leastRate = 0.25

// planeArea is the area of a finding in a scenario that has only t_start and t_end.
type planeArea struct {
	space  trial.Space
	pieces []shape.Shape
}

func (a planeArea) holds(at *trial.Vector) bool {
	return slices.ContainsFunc(a.pieces, func(s shape.Shape) bool { return s.Contains(times(at)) })
}

// depth is the distance in milliseconds to the edge of the area or of the search space, plus one.
func (a planeArea) depth(at *trial.Vector) float64 {
	p, depth := times(at).Point(), 0.0
	for _, piece := range a.pieces {
		depth = max(depth, piece.Depth(times(at)))
	}
	return 1 + min(depth, float64(min(p.Start-a.space.Low(), a.space.High()-p.End, p.Duration()-a.space.MinDuration)))
}

// plane fits round and slanted shapes as well as boxes, which is possible in two dimensions.
type plane struct {
	*verdicts
	passes []shape.Vec
	// failures gives each failure's index in tests.
	failures map[trial.Point]int
}

func newPlane(v *verdicts) *plane {
	p := &plane{verdicts: v, failures: map[trial.Point]int{}}
	for i := range v.tests {
		if at := times(&v.tests[i].At); v.tests[i].Failed {
			p.failures[at.Point()] = i
		} else {
			p.passes = append(p.passes, at)
		}
	}
	return p
}

// mapOf fits the regions within a fixed amount of work.
func mapOf(plane *region.Plane) *region.Map {
	const budget, reviews = 180_000_000, 6
	m, spent := new(region.Map).Update(plane, 0, budget*2/3)
	for seed := uint64(1); seed <= reviews && spent < budget; seed++ {
		var work int
		m, work = m.Review(plane, seed, budget-spent)
		spent += work
	}
	return m
}

func (p *plane) fit() []*draft {
	const fewTrials = 30
	verdicts := region.NewPlane(p.domain.Space, p.archive)
	for point, i := range p.failures {
		if rerun := p.reruns[i]; rerun.Runs > 0 {
			verdicts.NoteReruns(point, trial.Reproduction{Reruns: rerun.Runs, Reproduced: rerun.Failures})
		}
	}
	m := mapOf(verdicts)
	var loose []int
	drafts, regions := p.roughBands(m.Regions())
	for _, group := range connected(regions, p.regionsTouch) {
		switch r := group[0]; {
		// Without a pass any shape fits, and a few failures do not show that everything fails.
		case len(p.passes) == 0 && len(p.failures) < fewTrials, len(group) == 1 && (len(r.Failures) == 1 || r.Form == region.Speck):
			loose = append(loose, p.membersOf(group...)...)
		case len(group) == 1 && r.Form <= region.CutBox:
			drafts = append(drafts, p.box(r).withNoise(group))
		case r.Form == region.Stripes:
			drafts = append(drafts, p.stripes(r).withNoise(group))
		default:
			if d := p.otherShape(group).withNoise(group); d.FailureRate >= leastRate {
				drafts = append(drafts, d)
			} else {
				loose = append(loose, d.members...)
			}
		}
	}
	for point := range m.Loose {
		loose = append(loose, p.failures[point])
	}
	loose = slices.DeleteFunc(loose, func(failure int) bool { return p.adopt(drafts, failure) })
	for _, group := range p.groupLoose(loose) {
		drafts = append(drafts, p.isolated(group)...)
	}
	return drafts
}

// withNoise gives a draft the failure rate and the blur of its regions. Its bounds are the outermost failures, and
// a blurred edge may fail now and then beyond the passes next to them.
func (d *draft) withNoise(group []*region.Region) *draft {
	var failures, tests float64
	for _, r := range group {
		failures, tests = failures+float64(len(r.Failures)), tests+float64(len(r.Failures))/r.Rate
		// A region may expect a blur from the others' alone. A finding states only one that its own verdicts show.
		if d.PassesInside > 0 {
			d.Blur = max(d.Blur, r.Blur)
		}
	}
	d.FailureRate = failures / tests
	// A region measures its blur at right angles to the edge. Sums and differences of the times change faster than that.
	if len(d.Conditions) == 1 && d.Conditions[0].Sign != 0 {
		d.Blur = math.Round(d.Blur * math.Sqrt2)
	}
	for _, c := range d.Conditions {
		margin, tail := d.Uncertainty[c.Name], math.Round(d.Blur/2)
		lo, hi := c.Range()
		d.Uncertainty[c.Name] = [2]float64{max(margin[0], min(tail, lo-c.Min)), max(margin[1], min(tail, c.Max-hi))}
	}
	return d
}

// regionsTouch reports whether two regions are pieces of one irregular region. Bands, stripes, and
// boxes that touch only boxes, each have a rule of their own and stay apart.
func (p *plane) regionsTouch(a, b *region.Region) bool {
	least, most := min(a.Form, b.Form), max(a.Form, b.Form)
	return a.Reason == b.Reason && least > region.Band && most > region.Box && most != region.Stripes &&
		(slices.ContainsFunc(p.outline(a.Best), b.Best.Contains) || slices.ContainsFunc(p.outline(b.Best), a.Best.Contains))
}

func (p *plane) membersOf(group ...*region.Region) (members []int) {
	for _, r := range group {
		for _, at := range r.Failures {
			members = append(members, p.failures[at.Point()])
		}
	}
	return members
}

// adopt adds a failure to the first draft of its reason whose area holds it, if there is one.
func (p *plane) adopt(drafts []*draft, failure int) bool {
	test := &p.tests[failure]
	i := slices.IndexFunc(drafts, func(d *draft) bool { return d.Reason == test.Reason && d.holds(&test.At) })
	if i < 0 {
		return false
	}
	d := drafts[i]
	d.members = append(d.members, failure)
	for _, c := range d.Conditions {
		failed, value := d.Failed[c.Name], c.Of(&test.At)
		d.Failed[c.Name] = [2]float64{min(failed[0], value), max(failed[1], value)}
	}
	return true
}

func (p *plane) shapeDraft(form Shape, members []int, pieces ...shape.Shape) *draft {
	return p.newDraft(form, members, planeArea{p.domain.Space, pieces})
}

// around is the narrowest box on some axes that holds the failures.
func (p *plane) around(members []int, axes ...shape.Axis) (box boxes.Box) {
	for _, axis := range axes {
		box = append(box, boxes.Hull(&p.axes[axis], p.tests, members))
	}
	return box
}

// enclose gives a draft the box around its failures as its bounds.
func (p *plane) enclose(d *draft, fitted ...shape.Vec) *draft {
	box := p.around(d.members, shape.Start, shape.End)
	d.bound(box, p.alternatives(d.members, d.PassesInside, box), fitted...)
	return d
}

// shapes names the forms that are not bounded on the axes alone.
var shapes = map[region.Form]Shape{
	region.Ellipse: ShapeEllipse, region.CutEllipse: ShapeEllipse, region.Ring: ShapeRing, region.SlantedBand: ShapeSlantedBand,
	region.TiltedBox: ShapeTiltedBox, region.Triangle: ShapeTriangle, region.CurvedBand: ShapeCurvedBand,
}

// otherShape describes a region that is not a box, by its form and the box around its failures.
func (p *plane) otherShape(group []*region.Region) *draft {
	var (
		pieces          []shape.Shape
		outline, fitted shape.Polygon
	)
	for _, r := range group {
		pieces, outline = append(pieces, r.Best), append(outline, p.outline(r.Best)...)
		fitted = append(fitted, slices.Concat(r.Outlines...)...)
	}
	form := shapes[group[0].Form]
	if len(group) > 1 {
		form, outline = ShapeIrregular, shape.Hull(outline)
	}
	d := p.shapeDraft(form, p.membersOf(group...), pieces...)
	d.Fit, d.Outline = pieces[0], corners(outline)
	d.Tentative = slices.ContainsFunc(group, func(r *region.Region) bool { return !p.fitsAgree(r.Best, r) })
	return p.enclose(d, fitted...)
}

// stripes describes a band that repeats, by the stripe that is nearest the crash.
func (p *plane) stripes(r *region.Region) *draft {
	d, slab := p.shapeDraft(ShapeStripes, p.membersOf(r), r.Best), r.Best[0]
	d.Period, d.Outline, d.Tentative = math.Round(slab.Period*10)/10, corners(p.outline(r.Best)), !p.fitsAgree(r.Best, r)
	lo, hi, nearest := math.Inf(1), math.Inf(-1), r.Failures[0]
	for _, at := range r.Failures {
		lo, hi = min(lo, slab.Of(at)), max(hi, slab.Of(at))
		if math.Abs(slab.Across.Dot(at)) < math.Abs(slab.Across.Dot(nearest)) {
			nearest = at
		}
	}
	below, above := slab.Period, slab.Period
	for _, pass := range p.passes {
		if value := slab.Of(pass); value < lo {
			below = min(below, lo-value)
		} else if value > hi {
			above = min(above, value-hi)
		}
	}
	c, shift := p.around(d.members, r.Axes[0])[0], slab.Across.Dot(nearest)-slab.Of(nearest)
	d.Failed[c.Name], d.Uncertainty[c.Name] = [2]float64{c.Lo, c.Hi}, [2]float64{math.Ceil(below), math.Ceil(above)}
	c.Lo, c.Hi = max(c.Rounded(lo+shift), c.Min), min(c.Rounded(hi+shift), c.Max)
	d.Bounds[c.Name], d.Conditions = [2]float64{c.Lo, c.Hi}, boxes.Box{c}
	return d
}

// isolated describes failures that belong to no region: a few one by one, and more as one finding.
func (p *plane) isolated(group looseGroup) (drafts []*draft) {
	const mostListed = 8
	failures := group.members
	if len(failures) > mostListed {
		drafts = append(drafts, p.shapeDraft(ShapeScattered, failures, p.shadow(p.around(failures, shape.Start, shape.End))))
	} else {
		for _, failure := range failures {
			drafts = append(drafts, p.shapeDraft(ShapePoint, []int{failure}))
		}
	}
	for _, d := range drafts {
		d.Tentative, d.Unreproduced, d.Outline = true, group.unreproduced, p.outlineAround(d.members)
		p.enclose(d)
	}
	return drafts
}
