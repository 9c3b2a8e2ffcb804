package finding

import (
	"math"
	"slices"

	"edrbench/internal/region/boxes"
	"edrbench/internal/trial"
)

// boxArea is the area of a finding in a scenario with further parameters.
type boxArea boxes.Box

func (b boxArea) holds(at *trial.Vector) bool { return boxes.Box(b).Holds(at) }

// depth is measured in shares of the box's sides, because their units differ.
func (b boxArea) depth(at *trial.Vector) float64 {
	depth := 1.0
	for _, c := range b {
		lo, hi := c.Range()
		depth = min(depth, c.Depth(at)/(hi-lo+c.Step))
	}
	return depth + 0.1
}

// fitBoxes finds rules that name only the parameters that the verdicts depend on.
func (v *verdicts) fitBoxes() (drafts []*draft) {
	steady := v.steady()
	rules, loose := boxes.Describe(v.axes, v.tests)
	for _, group := range connected(rules, rulesTouch) {
		d := v.regionDraft(group, steady)
		if d.Steady = steady; steady {
			d.Tentative, d.Blur, d.Edges = d.Tentative || !boxes.NearlyExact(len(d.members), d.PassesInside), 0, nil
		}
		drafts = append(drafts, d)
	}
	// Failures without a rule get no bounds, since the verdicts do not show which parameters matter.
	for _, group := range v.groupLoose(loose) {
		members := group.members
		d := v.newDraft(ShapeScattered, members, boxArea{})
		d.Tentative, d.Unreproduced, d.PassesInside, d.Outline = true, group.unreproduced, 0, v.outlineAround(members)
		if len(members) == 1 {
			d.Shape = ShapePoint
		}
		drafts = append(drafts, d)
	}
	return drafts
}

// regionDraft describes the region that a group of rules covers.
func (v *verdicts) regionDraft(group []*boxes.Rule, steady bool) *draft {
	whole := boxes.Join(group)
	if steady && (len(group) > 1 || whole.Passes+whole.Blurred > boxes.StrayPasses) {
		if core := boxes.Core(v.axes, v.tests, group); core != nil {
			return v.coreBox(core, whole)
		}
	}
	if len(group) == 1 {
		return v.oneBox(group[0])
	}
	return v.severalBoxes(group, whole)
}

// coreBox describes a region that is no box by its core. The uncertainty covers the failures beside that.
func (v *verdicts) coreBox(core, whole *boxes.Rule) *draft {
	d := v.oneBox(core)
	d.Tentative = d.Tentative || !core.Box.Walled(v.tests)
	d.members, d.FailuresBeside = whole.Members, len(whole.Members)-len(core.Members)
	d.bound(d.Conditions, v.alternatives(whole.Members, whole.Passes+whole.Blurred, d.Conditions))
	return d
}

// steady reports whether many failures were run again, and each came back.
func (v *verdicts) steady() bool {
	const many = 20
	var all Reproduction
	for _, rerun := range v.reruns {
		all.Runs, all.Failures = all.Runs+rerun.Runs, all.Failures+rerun.Failures
	}
	return all.Runs >= many && all.Failures == all.Runs
}

// rulesTouch reports whether two boxes are pieces of one region: they have one reason, lie side by
// side, and one bounds all the axes that the other does. Boxes on different axes have different causes.
func rulesTouch(a, b *boxes.Rule) bool {
	const near = 0.05
	if standsAlone(a, b) || standsAlone(b, a) {
		return false
	}
	shared := 0
	for _, c := range a.Box {
		if i := b.Box.Index(c.Axis); i >= 0 {
			if other := b.Box[i]; max(c.Lo-other.Hi, other.Lo-c.Hi) > near*c.Span() || c.Barred != other.Barred {
				return false
			}
			shared++
		}
	}
	return a.Reason == b.Reason && (shared >= 2 && shared >= min(len(a.Box), len(b.Box)) || shared >= 1 && isPatch(a) && isPatch(b))
}

// isPatch reports whether a rule needs a sum among many conditions and still holds many passes. Such a rule only
// follows a piece of a region that is no box.
func isPatch(r *boxes.Rule) bool {
	const manyConditions, failuresPerPass = 3, 12
	hasSum := slices.ContainsFunc(r.Box, func(c boxes.Condition) bool { return c.Sign != 0 && max(c.First, c.Second) > 1 })
	return hasSum && len(r.Box) >= manyConditions && failuresPerPass*(r.Passes+r.Blurred) > len(r.Members)
}

// standsAlone reports whether an exact rule would be spoilt by joining a much smaller one that needs further axes.
func standsAlone(r, other *boxes.Rule) bool {
	const many = 50
	return r.Passes+r.Blurred == 0 && len(r.Box) < len(other.Box) && len(r.Members) > max(many, 3*len(other.Members))
}

func (v *verdicts) boxDraft(form Shape, members []int, box boxes.Box, others *boxes.Alternatives) *draft {
	d := v.newDraft(form, members, boxArea(box))
	d.bound(box, others)
	if d.Outline = corners(v.outline(v.shadow(box))); len(d.Outline) == 0 {
		d.Outline = v.outlineAround(members)
	}
	return d
}

// oneBox describes one rule. It is tentative while boxes on other axes fit the same verdicts well.
func (v *verdicts) oneBox(r *boxes.Rule) *draft {
	const leastSupport = 10
	others := v.alternatives(r.Members, r.Passes+r.Blurred, r.Box)
	box, firm := r.Box, r.Support >= leastSupport
	if firm {
		box, firm = others.Confirm(box)
	}
	d := v.boxDraft(boxShape(box), r.Members, box, others)
	d.Tentative, d.FailureRate, d.Edges = !firm, r.Rate(), map[string][2]boxes.Edge{}
	for i, c := range r.Box {
		d.Edges[c.Name] = r.Edges[i]
		if c.Timed() {
			d.Blur = max(d.Blur, math.Round(r.Edges[i][0].Blur), math.Round(r.Edges[i][1].Blur))
		}
	}
	return d
}

// severalBoxes describes a region by the box around its failures, on the axes that most of its pieces bound.
func (v *verdicts) severalBoxes(group []*boxes.Rule, whole *boxes.Rule) *draft {
	members, passes, named := whole.Members, whole.Passes+whole.Blurred, map[*boxes.Axis]int{}
	for _, r := range group {
		for _, c := range r.Box {
			named[c.Axis] += len(r.Members)
		}
	}
	var box boxes.Box
	for a := range v.axes {
		if 2*named[&v.axes[a]] >= len(members) {
			box = append(box, boxes.Hull(&v.axes[a], v.tests, members))
		}
	}
	d := v.boxDraft(ShapeIrregular, members, box, v.alternatives(members, passes, box))
	d.PassesInside, d.FailureRate = passes, whole.Rate()
	return d
}
