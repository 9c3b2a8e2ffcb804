// Package boxed explains the verdicts of a scenario with further parameters, by boxes.
package boxed

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/finding"
	"edrbench/internal/region/boxes"
	"edrbench/internal/region/coverage"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// verdicts is the archive in the forms that findings are read from.
type verdicts struct {
	domain trial.Domain
	axes   boxes.Axes
	tests  []boxes.Test
	reruns map[trial.Vector]finding.Reproduction
}

// draft is a finding with the failures that it stands for.
type draft struct {
	finding.Finding
	members []int
	box     boxes.Box
}

// Explain groups the failures of any strategy's archive into findings whose rules name only the
// parameters that the verdicts call for. The same arguments always give the same report.
func Explain(domain trial.Domain, outcomes []trial.Outcome, reruns map[trial.Point]finding.Reproduction) finding.Report {
	v := &verdicts{domain: domain, axes: boxes.NewAxes(domain), reruns: map[trial.Vector]finding.Reproduction{}}
	for outcome := range trial.NewArchive(domain.Contains, outcomes...).Outcomes {
		v.tests = append(v.tests, boxes.Test{At: domain.Vector(outcome.Point), Failed: outcome.Failed(), Reason: outcome.Reason})
	}
	for point, rerun := range reruns {
		if domain.Contains(point) {
			v.reruns[domain.Vector(point)] = rerun
		}
	}
	found, loose := boxes.Describe(v.axes, v.tests)
	drafts := v.isolated(loose)
	for _, group := range touching(found) {
		if len(group) == 1 {
			drafts = append(drafts, v.boxed(group[0]))
		} else {
			drafts = append(drafts, v.irregular(group))
		}
	}
	slices.SortFunc(drafts, func(a, b *draft) int { return cmp.Compare(slices.Min(a.members), slices.Min(b.members)) })
	report := finding.Report{Findings: []finding.Finding{}, Coverage: v.coverage(drafts)}
	for i, d := range drafts {
		d.ID, d.Failures, d.Example = i+1, len(d.members), domain.At(v.example(d))
		for _, member := range d.members {
			rerun := v.reruns[v.tests[member].At]
			d.Reproduction.Runs += rerun.Runs
			d.Reproduction.Failures += rerun.Failures
		}
		report.Findings = append(report.Findings, d.Finding)
	}
	report.SetReplayFlags("")
	return report
}

// touching groups the boxes that are pieces of one region: of one reason, side by side, and bounded
// on mostly the same axes. Boxes on other axes each have a cause of their own and stay apart.
func touching(found []*boxes.Rule) [][]*boxes.Rule {
	joined := func(a, b *boxes.Rule) bool {
		const near = 0.05
		shared := 0
		for _, c := range a.Box {
			if i := slices.IndexFunc(b.Box, func(other boxes.Condition) bool { return other.Axis == c.Axis }); i >= 0 {
				if other := b.Box[i]; max(c.Lo-other.Hi, other.Lo-c.Hi) > near*c.Span() || c.Barred != other.Barred {
					return false
				}
				shared++
			}
		}
		return a.Reason == b.Reason && shared >= 2 && shared >= min(len(a.Box), len(b.Box))
	}
	var groups [][]*boxes.Rule
	for _, r := range found {
		var group []*boxes.Rule
		groups = slices.DeleteFunc(groups, func(other []*boxes.Rule) bool {
			touches := slices.ContainsFunc(other, func(piece *boxes.Rule) bool { return joined(r, piece) })
			if touches {
				group = append(group, other...)
			}
			return touches
		})
		groups = append(groups, append(group, r))
	}
	return groups
}

// newDraft gives the failures a box as their bounds. Without alternatives, the box must be empty.
func (v *verdicts) newDraft(reason trial.Reason, form finding.Shape, members []int, box boxes.Box, others *boxes.Alternatives) *draft {
	d := &draft{members: members, box: box}
	d.Finding = finding.Finding{
		Reason: reason, Shape: form, Outline: v.outline(box, members),
		Bounds: map[string][2]float64{}, Uncertainty: map[string][2]float64{},
	}
	for _, c := range box {
		d.Bound(c, boxes.Hull(c.Axis, v.tests, members), others.Reach(c.Axis))
	}
	for i := range v.tests {
		if !v.tests[i].Failed && box.Holds(&v.tests[i].At) {
			d.PassesInside++
		}
	}
	return d
}

// boxed describes one rule. It is tentative while other axes could well fit the same verdicts.
func (v *verdicts) boxed(r *boxes.Rule) *draft {
	const leastSupport = 10
	others := boxes.NewAlternatives(v.axes, v.tests, r.Members, r.Box, float64(r.Passes+r.Blurred)/float64(r.Passes+r.Blurred+len(r.Members)))
	box, firm := r.Box, r.Support >= leastSupport
	if firm {
		box, firm = others.Confirm(box)
	}
	form := [...]finding.Shape{finding.ShapeEverywhere, finding.ShapeBand, finding.ShapeBox}[min(len(box), 2)]
	d := v.newDraft(r.Reason, form, r.Members, box, others)
	d.Tentative = !firm
	var conditions []string
	for _, c := range box {
		var edges [2]boxes.Edge
		if i := r.Box.Index(c.Axis); i >= 0 {
			edges = r.Edges[i]
		}
		conditions = append(conditions, wordCondition(&c, d.Uncertainty[c.Name], edges))
	}
	d.Rule = wordRule(d.Tentative, len(r.Members), r.Passes, conditions)
	return d
}

// irregular describes a region of several boxes by the one around them, on the axes that most of them bound.
func (v *verdicts) irregular(group []*boxes.Rule) *draft {
	var members []int
	named, passes := map[*boxes.Axis]int{}, 0
	for _, r := range group {
		members, passes = append(members, r.Members...), passes+r.Passes+r.Blurred
		for _, c := range r.Box {
			named[c.Axis] += len(r.Members)
		}
	}
	box := v.hull(members, func(axis *boxes.Axis) bool { return 2*named[axis] >= len(members) })
	others := boxes.NewAlternatives(v.axes, v.tests, members, box, float64(passes)/float64(passes+len(members)))
	d := v.newDraft(group[0].Reason, finding.ShapeIrregular, members, box, others)
	d.PassesInside, d.Rule = passes, "fails in an irregular region, within "+wordExtent(box)
	return d
}

// isolated gives the failures that have no rule one finding for each reason. It has no bounds,
// since the verdicts single out no parameter.
func (v *verdicts) isolated(loose []int) []*draft {
	var drafts []*draft
	for len(loose) > 0 {
		reason := v.tests[loose[0]].Reason
		members := slices.DeleteFunc(slices.Clone(loose), func(i int) bool { return v.tests[i].Reason != reason })
		loose = slices.DeleteFunc(loose, func(i int) bool { return v.tests[i].Reason == reason })
		d := v.newDraft(reason, finding.ShapeScattered, members, nil, nil)
		d.Tentative, d.PassesInside, d.Rule = true, 0, wordScattered(len(members))
		d.Outline = v.hullOfTimes(members)
		if len(members) == 1 {
			d.Shape = finding.ShapePoint
		}
		drafts = append(drafts, d)
	}
	return drafts
}

func (v *verdicts) hull(members []int, named func(*boxes.Axis) bool) boxes.Box {
	var box boxes.Box
	for a := range v.axes {
		if named(&v.axes[a]) {
			box = append(box, boxes.Hull(&v.axes[a], v.tests, members))
		}
	}
	return box
}

// outline is the shadow of a box on the plane of t_start and t_end.
func (v *verdicts) outline(box boxes.Box, members []int) [][2]int {
	var shadow shape.Shape
	for _, c := range box {
		if !c.Timed() {
			continue
		}
		var across [2]float64
		across[c.First] = 1
		lo, hi := c.Lo, c.Hi
		if c.Second < len(across) {
			across[c.Second] += c.Sign
		} else {
			other := boxes.Condition{Axis: &v.axes[c.Second], Lo: math.Inf(-1), Hi: math.Inf(1)}
			if i := slices.IndexFunc(box, func(c boxes.Condition) bool { return c.Axis == other.Axis }); i >= 0 {
				other = box[i]
			}
			least, most := other.Range()
			lo, hi = lo-max(c.Sign*least, c.Sign*most), hi-min(c.Sign*least, c.Sign*most)
		}
		shadow = append(shadow, shape.Slab{Level: shape.Level{Across: shape.Vec{X: across[0], Y: across[1]}}, Lo: lo, Hi: hi})
	}
	if outline := corners(shadow.Outline(shape.Triangle(v.domain.Space))); len(outline) > 0 {
		return outline
	}
	return v.hullOfTimes(members)
}

func (v *verdicts) hullOfTimes(members []int) [][2]int {
	var times []shape.Vec
	for _, i := range members {
		times = append(times, shape.Vec{X: v.tests[i].At[0], Y: v.tests[i].At[1]})
	}
	if len(times) > 1 {
		return corners(shape.Hull(times))
	}
	return corners(times)
}

func corners(outline shape.Polygon) [][2]int {
	whole := [][2]int{}
	for _, corner := range outline {
		whole = append(whole, [2]int{corner.Point().Start, corner.Point().End})
	}
	return slices.Compact(whole)
}

// example is the failure that lies deepest in the region, unless reruns spoke against it.
func (v *verdicts) example(d *draft) trial.Vector {
	var best trial.Vector
	highest := math.Inf(-1)
	for _, member := range d.members {
		at, depth := v.tests[member].At, 1.0
		for _, c := range d.box {
			lo, hi := c.Range()
			depth = min(depth, c.Depth(&at)/(hi-lo+c.Step))
		}
		depth += 0.1
		if rerun := v.reruns[at]; rerun.Runs > 0 {
			depth *= float64(rerun.Failures) / float64(rerun.Runs)
		}
		if depth > highest {
			best, highest = at, depth
		}
	}
	return best
}

func (v *verdicts) coverage(drafts []*draft) finding.Coverage {
	times := make([]trial.Point, len(v.tests))
	for i, test := range v.tests {
		times[i] = trial.Point{Start: int(test.At[0]), End: int(test.At[1])}
	}
	c := finding.Coverage{Trials: len(times), LargestGap: coverage.LargestGap(v.domain.Space, times), WidestBand: map[string]finding.Band{}}
	for a := range v.axes.Plain() {
		c.WidestBand[v.axes[a].Name] = v.widestBand(&v.axes[a], drafts)
	}
	return c
}

// widestBand is the longest run of untested values. A band that has been found is not hiding.
func (v *verdicts) widestBand(axis *boxes.Axis, drafts []*draft) finding.Band {
	tested := []float64{axis.Min - axis.Step, axis.Max + axis.Step}
	for i := range v.tests {
		tested = append(tested, axis.Of(&v.tests[i].At))
	}
	slices.Sort(tested)
	var widest finding.Band
	for i, after := range tested[1:] {
		from, to := axis.Rounded(tested[i]+axis.Step), axis.Rounded(after-axis.Step)
		found := func(d *draft) bool {
			return d.Shape == finding.ShapeBand && !d.Tentative && !axis.Nominal && d.box[0].Axis == axis && d.box[0].Lo <= from && to <= d.box[0].Hi
		}
		if width := axis.Rounded(after - tested[i] - axis.Step); width > widest.Width && !slices.ContainsFunc(drafts, found) {
			widest = finding.Band{Width: width, From: from, To: to}
		}
	}
	return widest
}
