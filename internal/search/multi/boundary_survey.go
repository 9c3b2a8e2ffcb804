package multi

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"edrbench/internal/search/cube"
	"edrbench/internal/search/multi/rules"
)

// leastWorth is what a test of a known region must be worth. One that halves a committee is worth
// 0.5 at each of the scales.
const leastWorth = 0.17

// scales are margins, as shares of a box's width, by which a vote must be clear. A dispute about
// much of a region counts at each of them, and one about its last millisecond at the first alone.
var scales = [...]float64{0, 0.005, 0.04}

// survey is the choice of tests for one region.
type survey struct {
	*Boundary
	generator *rand.Rand
	rule      *rules.Rule
	tests     []rules.Test
	committee rules.Committee
	// hull is how far the region's failures reach on each plain axis.
	hull rules.Box
	// margins holds, for each axis, the distance within which a bound is settled.
	margins map[*rules.Axis]float64
	probes  []probe
	// parties are the sets of the committee's members that agree on the tests taken so far.
	parties []uint64
	// cornered is set once a test of a far corner is taken.
	cornered bool
}

// probe is a possible test, with the members that clearly hold it and clearly do not.
type probe struct {
	at      cube.Vector
	in, out [len(scales)]uint64
	// reach is how far a corner of the rule lies beyond every failure, as a share of the axis.
	reach float64
	worth float64
}

func (s *Boundary) newSurvey(model *rules.Model, r *rules.Rule, generator *rand.Rand) *survey {
	const disputes, corners = 200, 12
	v := &survey{
		Boundary: s, generator: generator, rule: r, tests: model.Tests(),
		committee: model.Committee(r, generator), parties: []uint64{^uint64(0)},
	}
	for a := range s.axes.Plain() {
		v.hull = append(v.hull, rules.Hull(&s.axes[a], v.tests, r.Members))
	}
	v.settleMargins()
	for i := range disputes + corners {
		var p probe
		if i < disputes {
			p.at = v.disputed()
		} else if p.at = v.corner(); len(r.Members) > 1 && r.Box.Holds(&p.at) {
			p.reach = v.reach(&p.at)
		}
		// A failure in another region would say nothing about this one.
		taken := slices.ContainsFunc(model.Rules, func(other *rules.Rule) bool { return other != r && other.Box.Holds(&p.at) })
		if !taken && !s.ledger.tried(p.at) {
			v.vote(&p)
			v.probes = append(v.probes, p)
		}
	}
	return v
}

// settleMargins lets bisection end at the rig's resolution for times, at 1/500 of any other axis,
// and at the width of a blurred edge.
func (v *survey) settleMargins() {
	const finest, share = 500, 0.3
	v.margins = map[*rules.Axis]float64{}
	for a := range v.axes {
		axis, resolution := &v.axes[a], v.resolution
		if !axis.Timed() {
			resolution = max(axis.Step, axis.Span()/finest)
		}
		v.margins[axis] = share * resolution
	}
	for i, c := range v.rule.Box {
		v.margins[c.Axis] = max(v.margins[c.Axis], v.rule.Edges[i][0].Blur/2, v.rule.Edges[i][1].Blur/2)
	}
}

func (v *survey) vote(p *probe) {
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
func (v *survey) best(chosen []cube.Vector) probe {
	const leastReach = 0.02
	var best probe
	for _, p := range v.probes {
		for s := range scales {
			for _, party := range v.parties {
				p.worth += float64(min(bits.OnesCount64(p.in[s]&party), bits.OnesCount64(p.out[s]&party))) / float64(len(v.committee))
			}
		}
		if p.reach > leastReach && !v.cornered {
			p.worth = max(p.worth, 2*leastWorth+p.reach)
		}
		if p.worth > best.worth && !slices.Contains(chosen, p.at) {
			best = p
		}
	}
	return best
}

func (v *survey) take(p probe) {
	var parties []uint64
	for _, party := range v.parties {
		parties = append(parties, party&^p.out[0], party&p.out[0])
	}
	v.parties, v.cornered = parties, v.cornered || p.reach > 0
}

func (v *survey) reach(at *cube.Vector) float64 {
	reach := 0.0
	for i := range v.hull {
		reach = max(reach, min(0.5, -v.hull[i].Depth(at)/v.hull[i].Span()))
	}
	return reach
}

// disputed varies a failure within one member's box, and mostly puts it on a side of another's.
func (v *survey) disputed() cube.Vector {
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
	return v.ledger.domain.Snap(at)
}

func (v *survey) corner() cube.Vector { return v.ledger.domain.Snap(v.vary(v.rule.Box, 1, 0.9)) }

// vary takes a failure of the region and draws a share of its axes anew within a box. A share of
// those, extreme, goes near an end.
func (v *survey) vary(box rules.Box, share, extreme float64) cube.Vector {
	const inset = 0.005
	g := v.generator
	failure := v.tests[v.rule.Members[g.IntN(len(v.rule.Members))]].At
	at := failure
	for _, a := range g.Perm(v.ledger.domain.Dimensions()) {
		if g.Float64() >= share {
			continue
		}
		axis := &v.axes[a]
		lo, hi, place := axis.Min, axis.Max, g.Float64()
		if i := slices.IndexFunc(box, func(c rules.Condition) bool { return c.Axis == axis }); i >= 0 {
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

// move gives a point a value on an axis. On a sum it moves either part, and the other where that
// one runs out of room.
func (v *survey) move(at *cube.Vector, axis *rules.Axis, value float64) {
	if axis.Sign == 0 {
		duration := at[1] - at[0]
		if at[axis.First] = value; at[1] <= at[0] && axis.First == 0 {
			at[1] = at[0] + duration
		} else if at[1] <= at[0] {
			at[0] = at[1] - duration
		}
		return
	}
	parts, signs := [2]int{axis.First, axis.Second}, [2]float64{1, axis.Sign}
	first := v.generator.IntN(2)
	for _, k := range [...]int{first, 1 - first} {
		part := &v.axes[parts[k]]
		at[parts[k]] = min(max(at[parts[k]]+signs[k]*(value-axis.Of(at)), part.Min), part.Max)
	}
}
