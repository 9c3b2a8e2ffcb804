package boundary

import (
	"math/bits"
	"slices"

	"edrbench/internal/region/boxes"
	"edrbench/internal/trial"
)

// leastWorth is what a test of a known region must be worth. One that halves a committee is worth
// 0.5 at each of the scales.
const leastWorth = 0.17

// scales are margins, as shares of a box's width. A box votes at a scale only if the point is at least
// that far from its sides. So a test counts more if the boxes disagree widely about it.
var scales = [...]float64{0, 0.005, 0.04}

// boxSurvey is the choice of tests for one region.
type boxSurvey struct {
	*boxPlan
	rule      *boxes.Rule
	tests     []boxes.Test
	committee boxes.Committee
	// hull is how far the region's failures reach on each plain axis.
	hull boxes.Box
	// margins holds, for each axis, the precision at which the search for a bound stops.
	margins map[*boxes.Axis]float64
	probes  []boxProbe
	// parties are the sets of the committee's members that agree on the tests taken so far.
	parties []uint64
	// hasCorner is set once a test of a far corner is taken.
	hasCorner bool
}

// boxProbe is a possible test, with the members that clearly hold it and clearly do not.
type boxProbe struct {
	point   trial.Point
	at      trial.Vector
	in, out [len(scales)]uint64
	// reach is how far a corner of the rule lies beyond every failure, as a share of the axis.
	reach float64
	worth float64
}

func (p *boxPlan) newSurvey(r *boxes.Rule) *boxSurvey {
	const disputes, corners = 200, 12
	v := &boxSurvey{
		boxPlan: p, rule: r, tests: p.model.Tests(),
		committee: p.model.Committee(r, p.generator), parties: []uint64{^uint64(0)},
	}
	for a := range v.Axes.Plain() {
		v.hull = append(v.hull, boxes.Hull(&v.Axes[a], v.tests, r.Members))
	}
	v.setMargins()
	for i := range disputes + corners {
		var probe boxProbe
		if i < disputes {
			probe.at = v.disputed()
		} else {
			probe.at = v.corner()
			probe.reach = v.reach(&probe.at)
		}
		probe.point = v.domain.At(probe.at)
		// A failure in another region would say nothing about this one.
		taken := slices.ContainsFunc(v.model.Rules, func(other *boxes.Rule) bool { return other != r && other.Box.Holds(&probe.at) })
		if !taken && v.Open(probe.point) {
			v.vote(&probe)
			v.probes = append(v.probes, probe)
		}
	}
	return v
}

// setMargins lets bisection end at the rig's resolution for times, at 1/500 of any other axis,
// and at the width of a blurred edge.
func (v *boxSurvey) setMargins() {
	const finest, share = 500, 0.3
	v.margins = map[*boxes.Axis]float64{}
	for a := range v.Axes {
		axis, resolution := &v.Axes[a], v.resolution
		if !axis.Timed() {
			resolution = max(axis.Step, axis.Span()/finest)
		}
		v.margins[axis] = share * resolution
	}
	for i, c := range v.rule.Box {
		v.margins[c.Axis] = max(v.margins[c.Axis], v.rule.Edges[i][0].Blur/2, v.rule.Edges[i][1].Blur/2)
	}
}

func (v *boxSurvey) vote(p *boxProbe) {
	for member, box := range v.committee {
		var unclear, out [len(scales)]bool
		for i := range box {
			lo, hi := box[i].Range()
			depth, least := box[i].Depth(&p.at), v.margins[box[i].Axis]
			for s, scale := range scales {
				margin := max(least, scale*(hi-lo))
				unclear[s], out[s] = unclear[s] || depth < margin, out[s] || depth < -margin
			}
		}
		for s := range scales {
			if out[s] {
				p.out[s] |= 1 << member
			} else if !unclear[s] {
				p.in[s] |= 1 << member
			}
		}
	}
}

// best is the probe that splits the parties most evenly, or a corner that is far from every failure.
func (v *boxSurvey) best() boxProbe {
	const leastReach = 0.02
	var best boxProbe
	for _, p := range v.probes {
		for s := range scales {
			for _, party := range v.parties {
				p.worth += float64(min(bits.OnesCount64(p.in[s]&party), bits.OnesCount64(p.out[s]&party))) / float64(len(v.committee))
			}
		}
		if p.reach > leastReach && !v.hasCorner {
			p.worth = max(p.worth, 2*leastWorth+p.reach)
		}
		if p.worth > best.worth && v.Open(p.point) {
			best = p
		}
	}
	return best
}

func (v *boxSurvey) take(p boxProbe) {
	var parties []uint64
	for _, party := range v.parties {
		parties = append(parties, party&^p.out[0], party&p.out[0])
	}
	v.parties = slices.DeleteFunc(parties, func(party uint64) bool { return party == 0 })
	v.hasCorner = v.hasCorner || p.reach > 0
}

func (v *boxSurvey) reach(at *trial.Vector) float64 {
	if len(v.rule.Members) < 2 || !v.rule.Box.Holds(at) {
		return 0
	}
	reach := 0.0
	for i := range v.hull {
		reach = max(reach, min(0.5, -v.hull[i].Depth(at)/v.hull[i].Span()))
	}
	return reach
}

// disputed draws a point on which the committee may disagree. It varies a failure within one member's
// box, and in three cases of four moves it onto a side of another member's box.
func (v *boxSurvey) disputed() trial.Vector {
	g := v.generator
	at := v.vary(v.committee[g.IntN(len(v.committee))], [...]float64{0.15, 0.4, 1}[g.IntN(3)], 0.2)
	if box := v.committee[g.IntN(len(v.committee))]; len(box) > 0 && g.IntN(4) > 0 {
		switch c := &box[g.IntN(len(box))]; {
		case c.Nominal:
			at[c.First] = c.Min + float64(g.IntN(int(c.Span())+1))
		case c.HasLo() && (!c.HasHi() || g.IntN(2) == 0):
			v.move(&at, c.Axis, c.Lo)
		default:
			v.move(&at, c.Axis, c.Hi)
		}
	}
	return v.domain.Snap(at)
}

func (v *boxSurvey) corner() trial.Vector { return v.domain.Snap(v.vary(v.rule.Box, 1, 0.9)) }

// vary takes a failure of the region and draws each axis anew, within a box, with the probability share.
// A new value lies next to an end of the box with the probability extreme.
func (v *boxSurvey) vary(box boxes.Box, share, extreme float64) trial.Vector {
	const inset = 0.005
	g := v.generator
	failure := v.tests[v.rule.Members[g.IntN(len(v.rule.Members))]].At
	at := failure
	for _, a := range g.Perm(v.domain.Dimensions()) {
		if g.Float64() >= share {
			continue
		}
		axis := &v.Axes[a]
		lo, hi, place := axis.Min, axis.Max, g.Float64()
		if i := box.Index(axis); i >= 0 {
			lo, hi = box[i].Range()
		}
		if axis.Nominal {
			at[a] = lo + float64(g.IntN(int(hi-lo)+1))
			continue
		}
		if g.Float64() < extreme {
			place = [...]float64{inset, 1 - inset}[g.IntN(2)]
		}
		v.move(&at, axis, lo+float64(place*(hi-lo)))
	}
	for i := range box {
		if c := &box[i]; c.Depth(&at) < 0 {
			v.move(&at, c.Axis, c.Of(&failure))
		}
	}
	return at
}

// move gives a point a value on an axis. For a sum or difference it moves one of the two parts, and
// then the other if the first reaches the end of its range.
func (v *boxSurvey) move(at *trial.Vector, axis *boxes.Axis, value float64) {
	if axis.Sign == 0 {
		duration := at[1] - at[0]
		at[axis.First] = value
		if at[1] <= at[0] && axis.First == 0 {
			at[1] = at[0] + duration
		} else if at[1] <= at[0] {
			at[0] = at[1] - duration
		}
		return
	}
	parts, signs := [2]int{axis.First, axis.Second}, [2]float64{1, axis.Sign}
	first := v.generator.IntN(2)
	for _, k := range [...]int{first, 1 - first} {
		part := &v.Axes[parts[k]]
		at[parts[k]] = min(max(at[parts[k]]+signs[k]*(value-axis.Of(at)), part.Min), part.Max)
	}
}
