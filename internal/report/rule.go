package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"edrbench/internal/finding"
	"edrbench/internal/region/boxes"
	"edrbench/internal/trial"
)

// Rule says in one sentence where a finding's tests fail.
func Rule(f finding.Finding) string {
	switch {
	case f.Unreproduced:
		return unreproducedRule(f)
	case f.Steady && f.PassesInside > 0 && f.Shape != finding.ShapeIrregular:
		return fmt.Sprintf("%s, but for %s that a further condition must explain", regionRule(f), english.Plural(f.PassesInside, "pass", "passes"))
	case f.Blur > finding.SharpMs:
		return fmt.Sprintf("%s; the edge is blurred over %g ms", regionRule(f), f.Blur)
	}
	return regionRule(f)
}

func unreproducedRule(f finding.Finding) string {
	switch {
	case f.Failures > 1 && planar(f):
		return fmt.Sprintf("failed once at each of %d scattered tuples within %s, and never came back", f.Failures, extent(f))
	case f.Failures > 1:
		return fmt.Sprintf("failed once at each of %d scattered points, and never came back", f.Failures)
	case planar(f):
		return fmt.Sprintf("failed once at t_start %d ms and t_end %d ms, and never came back", f.Example.Start, f.Example.End)
	}
	return "failed once at one point, and never came back"
}

func regionRule(f finding.Finding) string {
	switch f.Shape {
	case finding.ShapeEverywhere, finding.ShapeBand, finding.ShapeBox:
		return verb(f) + conditions(f)
	case finding.ShapeStripes:
		c := f.Conditions[0]
		return fmt.Sprintf("%s when %s is from about %g to %g ms, and again every %g ms", verb(f), axisName(c.Axis), c.Lo, c.Hi, f.Period)
	case finding.ShapePoint:
		if !planar(f) {
			return "fails at one point; one failure does not show which parameters matter"
		}
		return fmt.Sprintf("fails at t_start %d ms and t_end %d ms; one failure does not show how far that extends", f.Example.Start, f.Example.End)
	case finding.ShapeScattered:
		if !planar(f) {
			return fmt.Sprintf("fails at %d points that no rule was found for; they do not show which parameters matter", f.Failures)
		}
		return fmt.Sprintf("fails at %d scattered tuples that no rule was found for, within %s", f.Failures, extent(f))
	default:
		return fmt.Sprintf("%s in %s, within %s", verb(f), form(f), extent(f))
	}
}

// planar reports whether a finding's scenario has only t_start and t_end.
func planar(f finding.Finding) bool { return f.Example.Params == trial.Params{} }

// verb says how sure the rule is, and how often its tests fail.
func verb(f finding.Finding) string {
	verb := "fails"
	if f.Tentative {
		verb = "may fail"
	}
	// One pass, or under 5 % of them, does not make a defect intermittent.
	passes := f.PassesInside + f.Reproduction.Runs - f.Reproduction.Failures
	if passes > 1 && !f.Steady && f.FailureRate > 0 && f.FailureRate < 0.95 {
		verb += " in " + shareWords(f.FailureRate) + " of the tests"
	}
	return verb
}

// shareWords is coarse, because a few dozen verdicts do not show a rate more exactly.
func shareWords(share float64) string {
	switch {
	case share < 0.17:
		return "about a tenth"
	case share < 0.37:
		return "about a quarter"
	case share < 0.64:
		return "about half"
	case share < 0.83:
		return "about three quarters"
	}
	return "about nine tenths"
}

// besidesBand names what does not matter to a band on each axis of the plane.
var besidesBand = map[string]string{
	"t_start": "whatever t_end", "t_end": "whatever t_start", "duration": "wherever the event lies", "sum": "whatever the duration",
}

func conditions(f finding.Finding) string {
	var words []string
	for _, c := range f.Conditions {
		words = append(words, axisName(c.Axis)+" is "+condition(f, c))
	}
	switch {
	case len(words) == 0 && planar(f):
		return " whatever t_start and t_end"
	case len(words) == 0:
		return " whatever the parameters"
	case len(words) == 1 && planar(f):
		return " when " + words[0] + ", " + besidesBand[f.Conditions[0].Name]
	case len(words) == 1:
		return " when " + words[0] + ", whatever the other parameters"
	}
	return " when " + english.WordSeries(words, "and")
}

// condition words the bounds on one axis. They are "about" if they are uncertain or blurred by more than
// a rig's usual timing error, or by a like share of another axis.
func condition(f finding.Finding, c boxes.Condition) string {
	uncertainty, edges := f.Uncertainty[c.Name], f.Edges[c.Name]
	sharp, about := finding.SharpMs, ""
	if !c.Timed() {
		sharp = c.Span() / 250
	}
	if max(uncertainty[0], uncertainty[1], edges[0].Blur, edges[1].Blur) > sharp || c.Timed() && f.Blur > sharp {
		about = "about "
	}
	var words string
	switch {
	case c.Nominal:
		return values(c)
	case !c.HasLo():
		words = "at most " + about + amount(c.Hi, c.Timed())
	case !c.HasHi():
		words = "at least " + about + amount(c.Lo, c.Timed())
	case c.Lo == c.Hi:
		words = about + amount(c.Lo, c.Timed())
	default:
		words = "from " + about + values(c)
	}
	if edges[0].Blur > sharp {
		words += " (not always below " + exact(c.Rounded(c.Lo+edges[0].Blur)) + ")"
	}
	if edges[1].Blur > sharp {
		words += " (not always above " + exact(c.Rounded(c.Hi-edges[1].Blur)) + ")"
	}
	return words
}

// values words a closed range, or the categories of a nominal axis.
func values(c boxes.Condition) string {
	if c.Nominal {
		return english.WordSeries(each(c.Categories(), strconv.Itoa), "or")
	}
	return exact(c.Lo) + " to " + amount(c.Hi, c.Timed())
}

func extent(f finding.Finding) string {
	return english.WordSeries(each(f.Conditions, func(c boxes.Condition) string { return axisName(c.Axis) + " " + values(c) }), "and")
}

func form(f finding.Finding) string {
	switch f.Shape {
	case finding.ShapeEllipse, finding.ShapeRing:
		name, centre := "an ellipse", f.Fit[0].Origin.Point()
		if f.Shape == finding.ShapeRing {
			name = "a ring"
		} else if len(f.Fit) > 1 {
			name = "part of an ellipse"
		}
		return fmt.Sprintf("about %s centred on t_start %d, t_end %d", name, centre.Start, centre.End)
	case finding.ShapeSlantedBand:
		// The larger coefficient is scaled to 1.
		slab := f.Fit[0]
		names, major, minor := [2]string{"t_end", "t_start"}, slab.Across.Y, slab.Across.X
		if math.Abs(minor) > math.Abs(major) {
			names, major, minor = [2]string{"t_start", "t_end"}, minor, major
		}
		factor, lo, hi := fmt.Sprintf("%+.3f", minor/major), slab.Lo/major, slab.Hi/major
		return fmt.Sprintf("a slanted band where %s %c %s * %s is from about %.0f to %.0f ms", names[0], factor[0], factor[1:], names[1], min(lo, hi), max(lo, hi))
	case finding.ShapeTiltedBox:
		return "about a tilted box"
	case finding.ShapeTriangle:
		return "about a triangle"
	case finding.ShapeCurvedBand:
		return "a curved band"
	default:
		return "an irregular region"
	}
}

// uncertainty says how far past its bounds a finding's region may reach.
func uncertainty(f finding.Finding) string {
	var parts []string
	for _, c := range f.Conditions {
		var ways []string
		margin := f.Uncertainty[c.Name]
		for i, way := range [...]string{" lower", " higher"} {
			if margin[i] > 0 {
				ways = append(ways, amount(margin[i], c.Timed())+way)
			}
		}
		if len(ways) > 0 && c.Nominal {
			parts = append(parts, c.Name+" has "+english.Plural(int(margin[1]), "untested value", ""))
		} else if len(ways) > 0 {
			parts = append(parts, axisName(c.Axis)+" may reach "+strings.Join(ways, " and "))
		}
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, "; ")
	case planar(f):
		return "none: each bound is known to the millisecond"
	}
	return "none: each bound is known to its last digit"
}

func axisName(axis *boxes.Axis) string {
	if axis.Name == "sum" && axis.Timed() {
		return "t_start + t_end"
	}
	return axis.Name
}

// amount gives a time its unit. A scenario does not state the units of its further parameters.
func amount(value float64, isTime bool) string {
	if isTime {
		return exact(value) + " ms"
	}
	return exact(value)
}

func exact(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// each words every item of a list.
func each[T any](items []T, word func(T) string) []string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = word(item)
	}
	return words
}
