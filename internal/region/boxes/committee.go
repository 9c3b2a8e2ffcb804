package boxes

import (
	"math"
	"math/rand/v2"
	"slices"

	"edrbench/internal/trial"
)

// Committee is up to 64 boxes that a region might be, each as often as it is likely.
type Committee []Box

// Share is the part of the committee that holds a point.
func (c Committee) Share(v *trial.Vector) float64 {
	votes := 0
	for _, box := range c {
		if box.Holds(v) {
			votes++
		}
	}
	return float64(votes) / float64(len(c))
}

// Committee draws boxes for a rule or a lead by Gibbs sampling. Each chain starts from the box that
// bounds every axis and frees them in its own order, so the chains blame different axes for as long
// as the verdicts allow it.
func (m *Model) Committee(r *Rule, generator *rand.Rand) Committee {
	const chains, warmUp, kept, sumsVisited, sure = 8, 2, 4, 6, 5
	d := newDraft(m.table)
	for i, test := range m.tests {
		if !test.Failed {
			d.labels[i] = unwanted
		}
	}
	for _, i := range slices.Concat(r.Members, m.Loose) {
		if m.tests[i].Reason == r.Reason || len(r.Members) == 1 || slices.Contains(r.Members, i) {
			d.labels[i] = wanted
		}
	}
	w := weights{gain: sure, loss: min(sure, -math.Log(1-r.Rate()))}
	if len(r.Members) == 1 {
		// Other loose failures need not be of this region.
		w.gain = steadiness[1].gain
	}
	var start Box
	for a := range m.axes {
		if a < m.plain || r.Box.Index(&m.axes[a]) >= 0 {
			start = append(start, Hull(&m.axes[a], m.tests, r.Members))
		}
	}
	var committee Committee
	for range chains {
		d.load(start)
		for sweep := range warmUp + kept {
			anchor := r.Members[generator.IntN(len(r.Members))]
			if d.misses[anchor] != 0 {
				d.load(start)
			}
			for _, a := range generator.Perm(len(m.axes)) {
				if a < m.plain || d.conditions[a].binds() || generator.IntN(len(m.axes)) < sumsVisited {
					d.resample(a, m.axes[a].Of(&m.tests[anchor].At), w, generator)
				}
			}
			if sweep >= warmUp {
				committee = append(committee, d.box())
			}
		}
	}
	return committee
}

// resample draws the condition on one axis, given the others and a value that it must admit.
func (d *draft) resample(a int, anchor float64, w weights, generator *rand.Rand) {
	axis, groups := &d.axes[a], d.groups(a)
	// The prior odds of one bounded side, against none.
	odds := math.Log(0.15) + dimensionPrice - d.axisPrice(a)
	if axis.Nominal {
		d.set(a, drawCategories(axis, groups, anchor, w, odds, generator))
		return
	}
	at := slices.IndexFunc(groups, func(g group) bool { return g.value == anchor })
	slices.Reverse(groups[:at])
	lo, loOdds := drawSide(groups[:at], anchor, axis.Min, axis.Span(), w, generator)
	hi, hiOdds := drawSide(groups[at+1:], anchor, axis.Max, axis.Span(), w, generator)
	c := unbounded(axis)
	sides := choose([]float64{0, odds + loOdds, odds + hiOdds, odds + math.Ln2 + loOdds + hiOdds}, generator)
	if sides&1 != 0 {
		c.Lo = lo
	}
	if sides&2 != 0 {
		c.Hi = hi
	}
	d.set(a, c)
}

// drawSide places a side between the anchor and the end of the axis; groups run outwards. It also
// returns the log-likelihood of there being a side, against an open one.
func drawSide(groups []group, anchor, end, span float64, w weights, generator *rand.Rand) (side, odds float64) {
	const negligible = 20
	open, highest := 0.0, 0.0
	for _, g := range groups {
		open += w.of(g)
		highest = max(highest, open)
	}
	side, from, worth, total := end, anchor, 0.0, 0.0
	for i := 0; i <= len(groups); i++ {
		next := group{value: end}
		if i < len(groups) {
			next = groups[i]
		}
		if worth > highest-negligible {
			mass := math.Exp(worth-highest) * math.Abs(next.value-from) / span
			total += mass
			if generator.Float64()*total < mass {
				side = from + float64(generator.Float64()*(next.value-from))
			}
		}
		from, worth = next.value, worth+w.of(next)
	}
	return side, math.Log(total) + highest - open
}

// drawCategories weighs no condition against ones that keep few, half or most of the categories.
func drawCategories(axis *Axis, groups []group, anchor float64, w weights, odds float64, generator *rand.Rand) Condition {
	const clamp = 30
	count := axis.Span() + 1
	worth := make([]float64, int(count))
	for _, g := range groups {
		worth[int(g.value-axis.Min)] = max(-clamp, min(clamp, w.of(g)))
	}
	own := int(anchor - axis.Min)
	shares, choices := []float64{1, 1 / count, 0.5, 1 - 1/count}, []float64{0, odds, odds, odds}
	for i, share := range shares {
		for category := range worth {
			if category != own {
				choices[i] += math.Log(share*math.Exp(worth[category]) + (1 - share))
			}
		}
	}
	c, share := unbounded(axis), shares[choose(choices, generator)]
	for category := range worth {
		if in := share * math.Exp(worth[category]); category != own && generator.Float64()*(in+(1-share)) > in {
			c.Barred |= 1 << category
		}
	}
	return c
}

// choose draws an index by its log-weight.
func choose(logs []float64, generator *rand.Rand) int {
	chosen, highest := 0, math.Inf(-1)
	for i, log := range logs {
		if key := log - math.Log(generator.ExpFloat64()); key > highest {
			chosen, highest = i, key
		}
	}
	return chosen
}
