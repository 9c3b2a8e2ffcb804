package boxes

import (
	"cmp"
	"slices"
)

// NearlyExact reports whether a rule has so few passes among its failures that its sides can be trusted.
func NearlyExact(failures, passes int) bool {
	const failuresPerPass = 10
	return failures >= failuresPerPass*passes
}

// sharpen moves a rule's sides in past their zones of mixed verdicts, if it is nearly exact without those. Where verdicts
// are steady, such a zone and a pass inside both need a condition that no box can state. The rule keeps its members.
func (r *Rule) sharpen(tests []Test) {
	core, passes := Rule{Reason: r.Reason, Box: slices.Clone(r.Box)}, r.Passes+r.Blurred
	// A pass in a corner lies in two zones. So the worst zone goes first, and at the end each side is placed again.
	sides, gains := make([]int, 2*len(r.Box)), make([]int, 2*len(r.Box))
	for side := range sides {
		sides[side], gains[side] = side, core.mixedZone(tests, side).gain
	}
	slices.SortStableFunc(sides, func(a, b int) int { return gains[b] - gains[a] })
	for _, side := range slices.Repeat(sides, 2) {
		core.placeSide(r, tests, side)
	}
	inside := slices.DeleteFunc(slices.Clone(r.Members), func(i int) bool { return !core.Box.Holds(&tests[i].At) })
	core.survey(tests)
	r.Passes = passes
	if left := core.Passes + core.Blurred; 2*len(inside) > len(r.Members) && NearlyExact(len(inside), left) {
		r.Box, r.Passes = core.Box, left
	}
	r.Blurred, r.Edges = passes-r.Passes, make([][2]Edge, len(r.Box))
}

// placeSide takes one side of the whole rule, and moves it to the first member behind its mixed zone.
func (r *Rule) placeSide(whole *Rule, tests []Test, side int) {
	c := &r.Box[side/2]
	moveTo := func(other Condition) {
		if side%2 == 0 {
			c.Lo = other.Lo
		} else {
			c.Hi = other.Hi
		}
	}
	moveTo(whole.Box[side/2])
	if z := r.mixedZone(tests, side); z.gain > 0 {
		if behind := slices.DeleteFunc(slices.Clone(whole.Members), func(i int) bool {
			return z.holds(&tests[i]) || !r.Box.Holds(&tests[i].At)
		}); len(behind) >= leastFailures {
			moveTo(Hull(c.Axis, tests, behind))
		}
	}
}

// zone is the part of a box up to a depth from one side. gain is what the rule wins without it.
type zone struct {
	*Condition
	side, gain int
	depth      float64
}

func (z zone) holds(test *Test) bool {
	return z.Condition.side(&test.At) == z.side && z.Depth(&test.At) <= z.depth
}

// mixedZone is the part of one side's fringe in which passes are common.
func (r *Rule) mixedZone(tests []Test, side int) zone {
	const leastPasses, failuresPerPass = 3, 3
	c := &r.Box[side/2]
	z := zone{Condition: c, side: side % 2, depth: c.fringe()}
	var near []*Test
	for i := range tests {
		if r.Box.Holds(&tests[i].At) && z.holds(&tests[i]) {
			near = append(near, &tests[i])
		}
	}
	slices.SortStableFunc(near, func(a, b *Test) int { return cmp.Compare(c.Depth(&a.At), c.Depth(&b.At)) })
	passes, failures := 0, 0
	for i, test := range near {
		if r.explains(test) {
			failures++
		} else if !test.Failed {
			passes++
		}
		last := i+1 == len(near) || c.Depth(&near[i+1].At) > c.Depth(&test.At)
		if gain := failuresPerPass*passes - failures; last && passes >= leastPasses && gain > z.gain {
			z.depth, z.gain = c.Depth(&test.At), gain
		}
	}
	return z
}
