package ea

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/trial"
)

// exploit fills slots by lowest f from the offspring and the boundary candidates.
func (p *plan) exploit(slots int, offspring []trial.Point) {
	c := p.newContest(offspring, false)
	for range slots {
		lowest := math.Inf(1)
		for _, entrant := range c.pool {
			lowest = min(lowest, c.cost(entrant))
		}
		p.offerMidpoints(lowest, c.enter)
		c.choose()
	}
}

// explore fills slots with the points that have most room, less the penalty gamma·V2.
func (p *plan) explore(slots int, points []trial.Point) {
	c := p.newContest(points, true)
	for range slots {
		c.choose()
	}
}

// contest picks tests greedily from a pool. Each is rated against the archive and the planned tests.
type contest struct {
	*plan
	exploring bool
	planned   []trial.Vector
	pool      []*candidate
	entered   map[trial.Point]bool
}

// candidate is an open point with its distances to the archive and the planned tests.
type candidate struct {
	at     trial.Vector
	v1, v2 float64
	// clearance is in the metric of w, and room in that of w_explore.
	clearance, room float64
	// Finding the room is slow in many dimensions. Until measured is set, room is only an upper bound.
	measured bool
}

func (p *plan) newContest(points []trial.Point, exploring bool) *contest {
	c := &contest{plan: p, exploring: exploring, entered: make(map[trial.Point]bool, len(points))}
	for _, point := range p.Points {
		c.planned, c.entered[point] = append(c.planned, p.domain.Vector(point)), true
	}
	for _, point := range points {
		c.enter(point)
	}
	return c
}

// enter adds an untried point to the pool and returns its cost. That is infinite if it was entered or planned before.
func (c *contest) enter(p trial.Point) float64 {
	if c.entered[p] {
		return math.Inf(1)
	}
	entrant := &candidate{at: c.domain.Vector(p), v2: c.v2(p.End), room: math.Inf(1)}
	if !c.exploring {
		entrant.v1, entrant.clearance = c.v1(entrant.at), c.clearance(entrant.at)
	}
	for i := range c.planned {
		c.keepAway(entrant, &c.planned[i])
	}
	c.pool, c.entered[p] = append(c.pool, entrant), true
	return c.cost(entrant)
}

// keepAway lowers a candidate's distances to those from a planned test.
func (c *contest) keepAway(entrant *candidate, planned *trial.Vector) {
	entrant.clearance = min(entrant.clearance, c.metric.Distance(entrant.at[:], planned[:]))
	entrant.room = min(entrant.room, c.spread.Distance(entrant.at[:], planned[:]))
}

// cost is what the contest minimises. Measuring a candidate's room can only raise it.
func (c *contest) cost(entrant *candidate) float64 {
	if c.exploring {
		return c.total(0, entrant.v2, 0) - entrant.room/c.window()
	}
	return c.total(entrant.v1, entrant.v2, c.v3(entrant.clearance))
}

// choose moves the candidate of lowest cost, if there is one, into the batch. A tie goes to the one
// with more room, and then to the lower coordinates.
func (c *contest) choose() {
	var best *candidate
	lowest := math.Inf(1)
	for _, entrant := range c.pool {
		if c.cost(entrant) > lowest {
			continue
		}
		c.measure(entrant, lowest)
		cost := c.cost(entrant)
		if cost < lowest || cost == lowest && cmp.Or(cmp.Compare(best.room, entrant.room), slices.Compare(entrant.at[:], best.at[:])) < 0 {
			best, lowest = entrant, cost
		}
	}
	if best == nil {
		return
	}
	c.Add(c.domain.At(best.at))
	c.planned, c.pool = append(c.planned, best.at), slices.DeleteFunc(c.pool, func(entrant *candidate) bool { return entrant == best })
	for _, entrant := range c.pool {
		c.keepAway(entrant, &best.at)
	}
}

// measure finds a candidate's room. It stops early once the candidate is sure to cost more than lowest.
func (c *contest) measure(entrant *candidate, lowest float64) {
	const roundingMs = 0.01
	needed := 0.0
	if c.exploring {
		needed = (c.total(0, entrant.v2, 0)-lowest)*c.window() - roundingMs
	}
	if !entrant.measured {
		entrant.room = c.tried.Distance(entrant.at[:], c.spread, needed, entrant.room)
		entrant.measured = entrant.room >= needed
	}
}
