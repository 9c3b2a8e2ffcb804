package region

import (
	"math"
	"slices"

	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// view is the few verdicts that decide a family's shapes, however long the archive is.
type view struct {
	failures []shape.Vec
	// blockers are passes and then, from index foreign on, failures with another reason.
	blockers []shape.Vec
	foreign  int
	// Each of the first sampled blockers stands for weight passes.
	sampled int
	weight  float64
	// enclosed counts the passes that no shape can avoid, which are not among the blockers.
	enclosed int
}

// evidence is what a fit looks at.
type evidence struct {
	span   float64
	centre shape.Vec
	// failures counts the failing points, and failedRuns also their reruns that failed.
	failures, failedRuns int
	// fringe is how far inside a shape its blurred edge reaches.
	fringe float64
	// depth is how many passes in a row are kept in each direction.
	depth  int
	hull   shape.Polygon
	extent shape.Extent
	// spread is that of the hull's corners.
	spread shape.Spread
	// convex serves the families that hold the whole hull, concave the others.
	convex, concave view
}

// gather picks the evidence about a region. The guide is the last best shape, or nil, and the
// witnesses are passes to include.
func (u *update) gather(r *Region, guide shape.Shape, witnesses []shape.Vec, blur float64) *evidence {
	// The first tests are spread over the whole space, and rule out large shapes.
	const background, sampledInside, sampledFailures, manyInside = 600, 48, 64, 1000
	// Verdicts are mixed from the outermost failure to about fringeWidth blurs inside it.
	const fringeWidth = 1.3
	e := &evidence{span: u.plane.span, failures: len(r.Failures), hull: shape.Hull(r.Failures)}
	e.failedRuns, e.fringe, e.depth = e.failures, fringeWidth*blur, steadyDepth
	if blur > 0 || u.flake > noticeable {
		e.depth = noisyDepth
	}
	e.centre = shape.ExtentOf(u.plane.bounds).Middle()
	e.extent = shape.ExtentOf(e.hull)
	e.spread = shape.SpreadOf(e.hull)
	reach := 4 * e.span / math.Sqrt(float64(u.seen))
	masked := u.maskedBy(r, e.hull)
	passes, foreign, holes := newPicker(e, guide), newPicker(e, nil), newPicker(e, guide)
	var inside []shape.Vec
	looked := 0
	for i, other := range u.plane.entries[:u.seen] {
		picker := passes
		if other.label != passed {
			if other.label == overridden || other.label.joins(r.label) {
				continue
			}
			if !slices.Contains(masked, other.label) {
				picker = foreign
			}
		}
		switch {
		case i >= background && !e.extent.Near(other.at, reach):
			picker.offerDistant(other.at, reach/32)
			continue
		case picker == passes && e.extent.Near(other.at, 0) && e.hull.Encloses(other.at):
			inside = append(inside, other.at)
		default:
			picker.offer(other.at)
		}
		looked++
	}
	u.work += 18*u.seen + 120*looked + 60*len(r.Failures)

	outside, others := passes.picked(), foreign.picked()
	for _, v := range witnesses {
		if u.plane.archive.State(v.Point()) != trial.Failed && !e.hull.Encloses(v) && !slices.Contains(outside, v) {
			outside = append(outside, v)
		}
	}
	for _, rerun := range u.plane.rerunsOf(r.Failures) {
		if rerun.failed {
			e.failedRuns++
		} else {
			inside = append(inside, rerun.at)
		}
	}
	// Whether a pass near the hull's edge is in the fringe depends on the shape.
	var rim []shape.Vec
	if blur > 0 {
		rim = slices.DeleteFunc(slices.Clone(inside), func(v shape.Vec) bool { return e.hull.EnclosesBy(v, e.fringe) })
		u.work += 100 * len(inside)
	}
	some := shape.Thin(rim, sampledInside)
	e.convex = view{
		failures: e.hull, blockers: slices.Concat(some, outside, others), foreign: len(some) + len(outside),
		sampled: len(some), weight: float64(len(rim)) / float64(max(len(some), 1)), enclosed: len(inside) - len(rim),
	}
	sample := shape.Thin(inside, sampledInside)
	e.concave = view{
		failures: slices.Concat(shape.Thin(r.Failures, sampledFailures), holes.outermost(r.Failures, sampledFailures, 1)),
		blockers: slices.Concat(sample, holes.outermost(shape.Thin(inside, manyInside), sampledInside, -1), outside, others),
		sampled:  len(sample),
		weight:   float64(len(inside)) / float64(max(len(sample), 1)),
	}
	e.concave.foreign = len(e.concave.blockers) - len(others)
	return e
}

// overlooked returns some passes that lie in the shapes and are not among the evidence.
func (u *update) overlooked(e *evidence, shapes []shape.Shape) []shape.Vec {
	const perShape = 12
	var found []shape.Vec
	for _, s := range shapes {
		var inside []shape.Vec
		reach := e.extent
		reachOver(&reach, s, s.Outline(u.plane.bounds))
		for _, other := range u.plane.entries[:u.seen] {
			if other.label == passed && reach.Near(other.at, 0) && s.Contains(other.at) && !e.hull.Encloses(other.at) {
				inside = append(inside, other.at)
			}
		}
		u.work += 14*u.seen + 60*len(inside)
		for _, v := range shape.Thin(inside, 4*perShape) {
			if len(found) < perShape*len(shapes) && !slices.Contains(e.convex.blockers, v) && !slices.Contains(found, v) {
				found = append(found, v)
			}
		}
	}
	return found
}

// maskedBy lists the reasons that r is seen to hide: r lies within such a region and shows none of
// its failures. Those failures then prove r's absence, as a pass does.
func (u *update) maskedBy(r *Region, hull shape.Polygon) []label {
	const looked = 64
	var masked []label
	for _, other := range u.regions {
		if other.Fit != nil && !other.label.joins(r.label) &&
			slices.ContainsFunc(shape.Thin(r.Failures, looked), other.hull.Encloses) &&
			!slices.ContainsFunc(shape.Thin(other.Failures, looked), hull.Encloses) {
			masked = append(masked, other.label)
		}
	}
	return masked
}
