package explain

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"edrbench/internal/search/region"
	"edrbench/internal/search/shape"
	"edrbench/internal/trial"
)

const (
	// fewFailures is the most that leave a region's form a guess.
	fewFailures = 4
	fewTrials   = 30
)

// tentative reports whether the failures are too few, or fill too little of the outline, to bear it out.
func tentative(failures []shape.Vec, outline shape.Polygon) bool {
	if len(failures) <= fewFailures || len(outline) == 0 {
		return true
	}
	seen, claimed := shape.ExtentOf(failures), shape.ExtentOf(outline)
	for _, axis := range [...]shape.Axis{shape.Start, shape.End} {
		if 4*(seen.Hi[axis]-seen.Lo[axis]+1) < claimed.Hi[axis]-claimed.Lo[axis] {
			return true
		}
	}
	return false
}

// boxed describes a region that is bounded on the axes alone.
func (v *verdicts) boxed(r *region.Region) *draft {
	extent := shape.ExtentOf(r.Failures)
	tight, likely := slices.Clone(r.Best), slices.Clone(r.Best)
	for i, axis := range r.Axes {
		tight[i].Lo, tight[i].Hi = extent.Lo[axis], extent.Hi[axis]
		likely[i].Lo, likely[i].Hi = min(likely[i].Lo, tight[i].Lo), max(likely[i].Hi, tight[i].Hi)
	}
	outside := v.outside(r, tight)
	// A side stays only if some verdict calls for it. The later axes are the less natural, and go first.
	for i := range slices.Backward(tight) {
		if len(beyond(outside, likely, i, -1)) == 0 {
			tight[i].Lo, likely[i].Lo = math.Inf(-1), math.Inf(-1)
		}
		if len(beyond(outside, likely, i, 1)) == 0 {
			tight[i].Hi, likely[i].Hi = math.Inf(1), math.Inf(1)
		}
	}
	outline := tight.Outline(v.bounds)
	d := &draft{members: slices.Clone(r.Failures), pieces: []shape.Shape{tight}}
	d.Finding = Finding{
		Reason: r.Reason, Tentative: tentative(r.Failures, outline), Outline: corners(outline),
		Bounds: map[string][2]float64{}, Uncertainty: map[string][2]float64{},
	}
	d.PassesInside = v.passesInside(d)
	d.Tentative = d.Tentative || d.PassesInside > len(d.members)
	var conditions []string
	var named []shape.Axis
	for i, axis := range r.Axes {
		if math.IsInf(tight[i].Lo, -1) && math.IsInf(tight[i].Hi, 1) {
			continue
		}
		lo, hi := axis.Range(v.space)
		d.Bounds[axis.String()] = whole(int(max(tight[i].Lo, float64(lo))), int(min(tight[i].Hi, float64(hi))))
		d.Uncertainty[axis.String()] = whole(
			slack(outside, tight, likely, i, -1, d.PassesInside > 0),
			slack(outside, tight, likely, i, 1, d.PassesInside > 0),
		)
		conditions, named = append(conditions, condition(axis, tight[i], d.Uncertainty[axis.String()])), append(named, axis)
	}
	d.Shape, d.Rule = ShapeBox, d.verb()+" when "+strings.Join(conditions, " and ")
	switch len(named) {
	case 0:
		d.Shape, d.Rule = ShapeEverywhere, d.verb()+" whatever t_start and t_end"
	case 1:
		d.Shape = ShapeBand
		d.Rule += [...]string{", whatever t_end", ", whatever t_start", ", wherever the event lies", ", whatever the duration"}[named[0]]
	}
	return d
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

// beyond returns the two values nearest to the low (sign -1) or high (sign 1) side of slab i, among
// the points that only this side keeps out of the shape.
func beyond(points []shape.Vec, s shape.Shape, i int, sign float64) []float64 {
	others, bound := slices.Delete(slices.Clone(s), i, i+1), side(s[i], sign)
	nearest, second := math.Inf(1), math.Inf(1)
	for _, at := range points {
		if value := sign * s[i].Across.Dot(at); value > sign*bound && value < second && others.Contains(at) {
			nearest, second = min(nearest, value), max(nearest, value)
		}
	}
	return slices.DeleteFunc([]float64{sign * nearest, sign * second}, func(value float64) bool { return math.IsInf(value, 0) })
}

func side(slab shape.Slab, sign float64) float64 {
	if sign < 0 {
		return slab.Lo
	}
	return slab.Hi
}

// slack counts the untested values between a side and the first pass beyond it, or the second if
// the first may be flaky.
func slack(outside []shape.Vec, tight, likely shape.Shape, i int, sign float64, flaky bool) int {
	values := beyond(outside, tight, i, sign)
	if len(values) == 0 {
		values = beyond(outside, likely, i, sign)
	}
	if len(values) == 0 {
		return 0
	}
	if flaky {
		values = values[len(values)-1:]
	}
	return int(math.Abs(values[0]-side(tight[i], sign))) - 1
}

// condition words one axis's bounds. A bound is "about" if it is uncertain by more than a rig's usual timing error.
func condition(axis shape.Axis, slab shape.Slab, uncertainty [2]float64) string {
	const sharp = 5
	about := ""
	if max(uncertainty[0], uncertainty[1]) > sharp {
		about = "about "
	}
	name := axisName(axis.String())
	switch {
	case math.IsInf(slab.Lo, -1):
		return fmt.Sprintf("%s is at most %s%d ms", name, about, int(slab.Hi))
	case math.IsInf(slab.Hi, 1):
		return fmt.Sprintf("%s is at least %s%d ms", name, about, int(slab.Lo))
	case slab.Lo == slab.Hi:
		return fmt.Sprintf("%s is %s%d ms", name, about, int(slab.Lo))
	}
	return fmt.Sprintf("%s is from %s%d to %d ms", name, about, int(slab.Lo), int(slab.Hi))
}

// whole is a pair of whole milliseconds, as a finding holds it.
func whole(lo, hi int) [2]float64 { return [2]float64{float64(lo), float64(hi)} }

func axisName(key string) string {
	if key == shape.Sum.String() {
		return "t_start + t_end"
	}
	return key
}
