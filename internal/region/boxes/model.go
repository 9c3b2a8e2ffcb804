package boxes

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/trial"
)

// Model is the rules that fit some tests.
type Model struct {
	Rules []*Rule
	// Loose lists the failures that belong to no rule.
	Loose []int
	*table
	earlier []*Rule
}

// Rule is a region of failures. Its box reaches as far as the outermost of them.
type Rule struct {
	Reason trial.Reason
	Box    Box
	// Edges has the low and the high side of each condition.
	Edges [][2]Edge
	// Members lists the failures, by their place among the tests.
	Members []int
	// Passes counts those in the box, less any that a blurred edge accounts for. Those are in Blurred.
	Passes, Blurred int
	// Support is how much longer, in nats, the verdicts take to state without the rule.
	Support float64
}

// Edge is what is known of one side of a rule.
type Edge struct {
	// Blur is how far inwards from it verdicts are mixed.
	Blur float64
}

// Rate is the share of the rule's tests that fail.
func (r *Rule) Rate() float64 { return float64(len(r.Members)) / float64(len(r.Members)+r.Passes) }

// fit works within about budget steps, of a few nanoseconds each. The earlier rules are those of fewer tests.
func fit(axes Axes, tests []Test, earlier []*Rule, budget int) *Model {
	m := &Model{table: &table{axes: axes, tests: tests}, earlier: earlier}
	var reasons []trial.Reason
	for _, test := range tests {
		if test.Failed && !slices.Contains(reasons, test.Reason) {
			reasons = append(reasons, test.Reason)
		}
	}
	if len(reasons) == 0 {
		return m
	}
	// A failure that a person entered may belong to any rule, so those come last.
	if i := slices.Index(reasons, trial.ReasonReported); i >= 0 {
		reasons = append(slices.Delete(reasons, i, i+1), trial.ReasonReported)
	}
	m.table = newTable(axes, tests)
	d := newDraft(m.table)
	for i, reason := range reasons {
		m.cover(d, reason, nil, (budget-d.work)/(len(reasons)-i))
	}
	m.measure(tests)
	rivals := m.rivals()
	for _, reason := range reasons {
		if len(rivals[reason]) > 0 {
			m.Rules = slices.DeleteFunc(m.Rules, func(r *Rule) bool { return r.Reason == reason })
			m.cover(d, reason, rivals[reason], budget/2/len(rivals))
		}
	}
	if len(rivals) > 0 {
		m.measure(tests)
	}
	return m
}

// cover adds the rules of one reason. A failure for another reason may hide it, and so says nothing
// unless that reason is a rival.
func (m *Model) cover(d *draft, reason trial.Reason, rivals []trial.Reason, budget int) {
	c := cover{draft: d, roles: make([]label, len(m.tests)), budget: d.work + budget}
	for i := range m.tests {
		switch test := &m.tests[i]; {
		case !test.Failed || slices.Contains(rivals, test.Reason):
			c.roles[i] = unwanted
		case test.Reason == reason && m.owner(test) == nil:
			c.roles[i] = wanted
		}
	}
	var earlier []Box
	for _, r := range m.earlier {
		if r.Reason == reason {
			earlier = append(earlier, slices.Clone(r.Box))
		}
	}
	boxes := c.run(earlier)
	for i, box := range boxes {
		support := c.length(slices.Delete(slices.Clone(boxes), i, i+1)) - c.length(boxes)
		m.Rules = append(m.Rules, &Rule{Reason: reason, Box: box.Box, Support: support})
	}
}

// rivals lists, for each reason, the other reasons that mix with it: each has failures inside the other's rule. Then
// neither hides the other, so some parameter may tell them apart.
func (m *Model) rivals() map[trial.Reason][]trial.Reason {
	enters := func(guest, host *Rule) bool {
		count := 0
		for _, i := range guest.Members {
			if host.Box.within(&m.tests[i].At, -1) {
				count++
			}
		}
		return count > 1
	}
	rivals := map[trial.Reason][]trial.Reason{}
	for _, a := range m.Rules {
		for _, b := range m.Rules {
			if a.Reason != b.Reason && enters(a, b) && enters(b, a) {
				rivals[a.Reason] = append(rivals[a.Reason], b.Reason)
			}
		}
	}
	return rivals
}

// owner is the first rule that holds a failure, or nil.
func (m *Model) owner(test *Test) *Rule {
	for _, r := range m.Rules {
		if r.explains(test) && r.Box.Holds(&test.At) {
			return r
		}
	}
	return nil
}

func (r *Rule) explains(test *Test) bool {
	return test.Failed && (test.Reason == r.Reason || test.Reason == trial.ReasonReported)
}

// stretch moves each side out over the failures in its fringe that no rule holds.
func (m *Model) stretch(r *Rule, tests []Test) {
	fringes := make([][]*Test, 2*len(r.Box))
	for i := range tests {
		test := &tests[i]
		if k := r.Box.onlyMiss(&test.At); k >= 0 && r.Box.within(&test.At, 1) && (!test.Failed || r.explains(test) && m.owner(test) == nil) {
			side := 2*k + r.Box[k].side(&test.At)
			fringes[side] = append(fringes[side], test)
		}
	}
	for side, fringe := range fringes {
		r.Box[side/2].stretchOver(fringe)
	}
}

// stretchOver moves a side out over the failures of a blurred edge, which follow each other closely. A failure behind
// a row of passes has another cause, and must not spoil a sharp bound.
func (c *Condition) stretchOver(fringe []*Test) {
	const established, sharpRow, blurredRow = 3, 3, 12
	slices.SortStableFunc(fringe, func(a, b *Test) int { return cmp.Compare(c.Depth(&b.At), c.Depth(&a.At)) })
	failures, row := 0, 0
	for _, test := range fringe {
		if test.Failed {
			c.Lo, c.Hi = min(c.Lo, c.Of(&test.At)), max(c.Hi, c.Of(&test.At))
			failures, row = failures+1, 0
			continue
		}
		row++
		if row > blurredRow || row > sharpRow && failures < established {
			return
		}
	}
}

// adoptFringe gives a rule the loose failures in its fringe, unless many failures and few passes have fixed its sides.
func (m *Model) adoptFringe(r *Rule, tests []Test) {
	r.survey(tests)
	if len(r.Members) >= manyFailures && NearlyExact(len(r.Members), r.Passes+r.Blurred) {
		return
	}
	m.Loose = slices.DeleteFunc(m.Loose, func(i int) bool {
		near := r.explains(&tests[i]) && r.Box.within(&tests[i].At, 1)
		if near {
			r.Members = append(r.Members, i)
		}
		return near
	})
}

// measure shares the failures out among the rules, and finds their edges.
func (m *Model) measure(tests []Test) {
	m.Loose = nil
	for _, r := range m.Rules {
		r.Members = nil
		m.stretch(r, tests)
	}
	for i := range tests {
		if !tests[i].Failed {
			continue
		}
		if r := m.owner(&tests[i]); r != nil {
			r.Members = append(r.Members, i)
		} else {
			m.Loose = append(m.Loose, i)
		}
	}
	for _, r := range m.Rules {
		m.adoptFringe(r, tests)
	}
	m.Rules = slices.DeleteFunc(m.Rules, func(r *Rule) bool { return len(r.Members) == 0 })
	for _, r := range m.Rules {
		r.tighten(tests)
		r.survey(tests)
	}
}

// tighten moves each side to the outermost member.
func (r *Rule) tighten(tests []Test) {
	for i := range r.Box {
		c := &r.Box[i]
		hull := Hull(c.Axis, tests, r.Members)
		if c.HasLo() {
			c.Lo = hull.Lo
		}
		if c.HasHi() {
			c.Hi = hull.Hi
		}
		c.Barred = hull.Barred
	}
}

// Hull is the narrowest condition on an axis that admits some of the tests.
func Hull(axis *Axis, tests []Test, some []int) Condition {
	c := Condition{Axis: axis, Lo: math.Inf(1), Hi: math.Inf(-1)}
	if axis.Nominal {
		c = unbounded(axis)
		c.Barred = axis.Bit(axis.Max)<<1 - 1
	}
	for _, i := range some {
		if value := axis.Of(&tests[i].At); axis.Nominal {
			c.Barred &^= axis.Bit(value)
		} else {
			c.Lo, c.Hi = min(c.Lo, value), max(c.Hi, value)
		}
	}
	return c
}

// side is 0 if a point is nearer to the low side, and 1 if to the high one.
func (c *Condition) side(v *trial.Vector) int {
	if value := c.Of(v); value-c.Lo < c.Hi-value {
		return 0
	}
	return 1
}

func (r *Rule) survey(tests []Test) {
	r.Passes, r.Blurred, r.Edges = 0, 0, make([][2]Edge, len(r.Box))
	for i := range tests {
		if at := &tests[i].At; !tests[i].Failed && r.Box.Holds(at) {
			r.passInside(at)
		}
	}
	// Where the inside is flaky too, passes near an edge say nothing about it.
	if r.Passes > 1 {
		r.Passes, r.Blurred = r.Passes+r.Blurred, 0
		for i := range r.Edges {
			r.Edges[i][0].Blur, r.Edges[i][1].Blur = 0, 0
		}
	}
}

// passInside blames a pass on the side that it is nearest to, if it lies in that side's fringe.
// A side that is blurred as far already comes first.
func (r *Rule) passInside(at *trial.Vector) {
	blamed, least := -1, 1.0
	for k := range r.Box {
		c := &r.Box[k]
		if share := (c.Depth(at) + c.Step - r.Edges[k][c.side(at)].Blur) / (c.fringe() + c.Step); c.Depth(at) <= c.fringe() && share <= least {
			blamed, least = k, share
		}
	}
	if blamed < 0 {
		r.Passes++
		return
	}
	c := &r.Box[blamed]
	edge := &r.Edges[blamed][c.side(at)]
	edge.Blur, r.Blurred = max(edge.Blur, c.Depth(at)+c.Step), r.Blurred+1
}
