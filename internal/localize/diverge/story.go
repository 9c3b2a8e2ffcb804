package diverge

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// event is something that a variable does in a frame.
type event int

const (
	// departing begins a departure. tripping is one by a write that the passing runs do not make.
	departing event = iota
	tripping
	// staying is a departure that began two frames before or earlier, and goes on.
	staying
	// aging is one that began a while before.
	aging
	// healing ends a departure by a write.
	healing
	racing
	eventCount
)

// activity is what some variables do.
type activity [eventCount]timeline

// module is what the variables of one module do.
type module struct{ departures, races entries }

// story is what all variables together say about the failing run.
type story struct {
	activity
	modules map[string]module
	// common are the moments that are tried for every variable, and first is the one that the departures point to.
	common []moment
	first  moment
	// builtUp is 1 if a count reaches a new height at the first moment.
	builtUp float64
	known   map[int]moment
}

// moment is a frame in which the fault may have struck, with what happens about then. The weights are logarithms, since
// the first difference of a frame says more than the tenth.
type moment struct {
	t int
	// effects begin in the frame or the next, justBefore in the one before, and earlier before that. standing and old still last.
	effects, justBefore, earlier, standing, old float64
	races, healing, trips                       float64
	// unexplained is 1 if nothing has departed by then or soon after, and falls to 0.
	unexplained float64
}

// clearDeparture is the least weight in one frame that noise seldom gives.
const clearDeparture = 0.5

func (c *comparison) newActivity() *activity {
	var a activity
	for e := range a {
		a[e] = make(timeline, c.length)
	}
	return &a
}

// moduleOf is the first part of a name, which C code shares among the variables of a module.
// Bytes without a name go by their place.
func moduleOf(p *profile) string {
	if end := strings.IndexAny(p.holder.name, ".[_+"); end > 0 {
		return p.holder.name[:end]
	}
	return p.holder.name
}

// storyOf needs the members of a family next to each other.
func (c *comparison) storyOf(profiles []*profile) *story {
	s := &story{activity: *c.newActivity(), modules: map[string]module{}, known: map[int]moment{}}
	own := c.newActivity()
	for rest := profiles; len(rest) > 0; {
		members := rest[:rest[0].relatives]
		rest = rest[len(members):]
		if !slices.ContainsFunc(members, func(p *profile) bool { return len(p.departures) > 0 || p.loses(0, c.length) }) {
			continue
		}
		for _, line := range own {
			clear(line)
		}
		for _, p := range members {
			own.note(p)
		}
		name := moduleOf(members[0])
		s.modules[name] = module{s.modules[name].departures.with(own[departing]), s.modules[name].races.with(own[racing])}
		s.add(own)
	}
	s.common = slices.Concat(s.best(departing), s.best(racing), s.best(healing), []moment{s.moment(c.last)})
	s.first = s.common[0]
	s.builtUp = bit(slices.ContainsFunc(profiles, func(p *profile) bool { return !p.restless && p.buildsUpTo(s.first.t) }))
	slices.SortFunc(s.common, func(a, b moment) int { return a.t - b.t })
	s.common = slices.Compact(s.common)
	return s
}

func (p *profile) loses(from, to int) bool {
	return p.has(raced, from, to) || p.has(racedToZero, from, to)
}

// note counts an array once in each frame, however many of its elements depart.
func (a *activity) note(p *profile) {
	// What restless variables and buffers do is more often an accident.
	const doubtful, fair = 0.3, 0.6
	trust := 1.0
	if p.erratic && p.array != "" || p.inBuffer() {
		trust = doubtful
	} else if p.restless {
		trust = fair
	}
	raise := func(e event, t int, weight float64) { a[e][t] = max(a[e][t], weight) }
	for _, d := range p.departures {
		weight := trust * d.weight * d.weight
		raise(departing, d.start, weight)
		if d.evidence == NewValue && !p.has(writtenInPassing, d.start-soon, d.start+soon) {
			raise(tripping, d.start, weight)
		}
		for t := d.start + 2; t < d.end; t++ {
			raise(staying, t, weight)
			raise(aging, t, weight*bit(t-d.start > aWhile))
		}
		if p.has(written, d.end, d.end) {
			raise(healing, d.end, weight)
		}
	}
	for t := range a[racing] {
		if trust == 1 && p.loses(t, t) {
			raise(racing, t, 1)
		}
	}
}

func (a *activity) add(other *activity) {
	for e := range a {
		floats.Add(a[e], other[e])
	}
}

// best lists the frames with an event that best explain the departures: many follow at once, and few come before.
func (s *story) best(e event) []moment {
	const most = 6
	var moments []moment
	for t, weight := range s.activity[e] {
		if weight > 0 {
			moments = append(moments, s.moment(t))
		}
	}
	slices.SortFunc(moments, func(a, b moment) int {
		return cmp.Or(cmp.Compare(b.effects-2*b.earlier, a.effects-2*a.earlier), a.t-b.t)
	})
	return moments[:min(len(moments), most)]
}

func (s *story) moment(t int) moment {
	if m, known := s.known[t]; known {
		return m
	}
	departures, explained := s.activity[departing], 0.0
	for other, weight := range departures {
		// The later a departure comes, the more likely it is only a consequence.
		nearness := soon / float64(max(other-t, soon))
		explained += weight * nearness * nearness
	}
	s.known[t] = moment{
		t: t, effects: math.Log1p(departures[t] + departures.sum(t, t+1)),
		justBefore: math.Log1p(2 * departures.sum(t-1, t-1)), earlier: math.Log1p(2 * departures.sum(0, t-2)),
		standing: math.Log1p(2 * s.activity[staying][t]), races: math.Log1p(s.activity[racing][t]),
		healing: s.activity[healing][t] / max(1, s.activity[healing][t]+s.activity[staying].sum(t+1, t+1)-1), trips: min(1, s.activity[tripping][t]),
		old: math.Log1p(2 * s.activity[aging][t]), unexplained: math.Exp(-explained),
	}
	return s.known[t]
}

// momentsFor adds the variable's own moments to the common ones. A buffer's many elements get only their own.
func (s *story) momentsFor(p *profile) []moment {
	moments, own := slices.Clip(s.common), []int{p.buildUp.start, p.brokenCopy}
	if p.inBuffer() {
		moments = nil
	}
	for _, d := range slices.Concat(p.departures, p.unlikeAlone) {
		own = append(own, d.start)
	}
	for _, t := range own {
		if t > 0 && !slices.ContainsFunc(moments, func(m moment) bool { return m.t == t }) {
			moments = append(moments, s.moment(t))
		}
	}
	return moments
}
