package boxes

import (
	"cmp"
	"slices"
)

// sharpen cuts the zones of mixed verdicts off each rule that is nearly exact without them. Where verdicts are steady,
// the failures in those zones have another cause, and a pass inside needs a condition that no box can state.
func (m *Model) sharpen(tests []Test) {
	const failuresPerPass = 10
	for _, r := range m.Rules {
		core, cut := r.core(tests)
		if len(core.Members) > len(cut) && len(core.Members) >= failuresPerPass*(core.Passes+core.Blurred) {
			*r, m.Loose = *core, append(m.Loose, cut...)
		}
		r.Passes, r.Blurred, r.Edges = r.Passes+r.Blurred, 0, make([][2]Edge, len(r.Box))
	}
	slices.Sort(m.Loose)
}

// core returns a rule without its mixed zones, and the failures in those.
func (r *Rule) core(tests []Test) (core *Rule, cut []int) {
	core = &Rule{Reason: r.Reason, Box: slices.Clone(r.Box), Members: r.Members, Support: r.Support}
	for side := range 2 * len(core.Box) {
		c, mixed := &core.Box[side/2], core.mixedZone(tests, side/2, side%2)
		var kept, inZone []int
		for _, i := range core.Members {
			if c.side(&tests[i].At) == side%2 && c.Depth(&tests[i].At) <= mixed {
				inZone = append(inZone, i)
			} else {
				kept = append(kept, i)
			}
		}
		if len(kept) >= leastFailures {
			core.Members, cut = kept, append(cut, inZone...)
			core.tighten(tests)
		}
	}
	core.survey(tests)
	return core, cut
}

// mixedZone is the depth up to which passes are common at one side of a condition, or -1.
func (r *Rule) mixedZone(tests []Test, condition, side int) float64 {
	const leastPasses, failuresPerPass = 3, 3
	c := &r.Box[condition]
	var near []*Test
	for i := range tests {
		test := &tests[i]
		if r.Box.Holds(&test.At) && c.side(&test.At) == side && c.Depth(&test.At) <= c.fringe() {
			near = append(near, test)
		}
	}
	slices.SortStableFunc(near, func(a, b *Test) int { return cmp.Compare(c.Depth(&a.At), c.Depth(&b.At)) })
	depth, best, passes, failures := -1.0, 0, 0, 0
	for i, test := range near {
		if r.explains(test) {
			failures++
		} else if !test.Failed {
			passes++
		}
		last := i+1 == len(near) || c.Depth(&near[i+1].At) > c.Depth(&test.At)
		if gain := failuresPerPass*passes - failures; last && passes >= leastPasses && gain > best {
			depth, best = c.Depth(&test.At), gain
		}
	}
	return depth
}
