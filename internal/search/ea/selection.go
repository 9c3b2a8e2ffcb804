package ea

import (
	"math"
	"slices"

	"edrbench/internal/search/spatial"
	"edrbench/internal/trial"
)

// testSet builds one cycle's tests greedily, each against the archive and those chosen before it.
type testSet struct {
	fitness *fitness
	// spread is the metric of w_explore.
	spread spatial.Metric
	chosen []trial.Point
}

// candidate is an untried tuple with its distances to the archive and the chosen tests.
type candidate struct {
	point  trial.Point
	v1, v2 float64
	// clearance is in the metric of w, and room in that of w_explore.
	clearance, room float64
	// cost is what the selection minimises.
	cost float64
}

func (c *candidate) beats(other *candidate) bool {
	switch {
	case c.cost != other.cost:
		return c.cost < other.cost
	case c.room != other.room:
		return c.room > other.room
	}
	return spatial.Before(c.point, other.point)
}

// contest is a pool of candidates and the best of them.
type contest struct {
	set     *testSet
	cost    func(*candidate) float64
	entered map[trial.Point]bool
	pool    []candidate
	best    int
}

func (t *testSet) newContest(points []trial.Point, cost func(*candidate) float64) *contest {
	c := &contest{set: t, cost: cost, entered: make(map[trial.Point]bool, len(points))}
	for _, p := range points {
		c.enter(p)
	}
	return c
}

// enter adds an untried tuple, once, and returns the lowest cost in the pool.
func (c *contest) enter(p trial.Point) float64 {
	if !c.entered[p] {
		c.entered[p] = true
		f := c.set.fitness
		c.pool = append(c.pool, candidate{
			point: p, v1: f.v1(p), v2: f.v2(p),
			clearance: f.clearance(p), room: f.archive.Tried.Nearest(p, c.set.spread).Distance,
		})
		c.rate(len(c.pool)-1, c.set.chosen)
	}
	return c.lowestCost()
}

// rate scores a candidate anew, with more tests chosen.
func (c *contest) rate(i int, chosen []trial.Point) {
	entrant := &c.pool[i]
	for _, p := range chosen {
		entrant.clearance = min(entrant.clearance, c.set.fitness.metric.Distance(entrant.point, p))
		entrant.room = min(entrant.room, c.set.spread.Distance(entrant.point, p))
	}
	entrant.cost = c.cost(entrant)
	if entrant.beats(&c.pool[c.best]) {
		c.best = i
	}
}

func (c *contest) lowestCost() float64 {
	if len(c.pool) == 0 {
		return math.Inf(1)
	}
	return c.pool[c.best].cost
}

// choose moves the best candidate, if there is one, into the test set.
func (c *contest) choose() {
	if len(c.pool) == 0 {
		return
	}
	c.set.chosen = append(c.set.chosen, c.pool[c.best].point)
	c.pool, c.best = slices.Delete(c.pool, c.best, c.best+1), 0
	for i := range c.pool {
		c.rate(i, c.set.chosen[len(c.set.chosen)-1:])
	}
}

// exploit fills slots by lowest f from the offspring and the boundary candidates.
func (t *testSet) exploit(slots int, offspring []trial.Point, boundary *frontier) {
	f := t.fitness
	contest := t.newContest(offspring, func(c *candidate) float64 { return f.total(c.v1, c.v2, f.v3(c.clearance)) })
	for range slots {
		boundary.offer(contest.lowestCost(), contest.enter)
		contest.choose()
	}
}

// explore fills slots with the furthest tuples of the pool, less the penalty gamma·V2.
func (t *testSet) explore(slots int, pool []trial.Point) {
	f := t.fitness
	contest := t.newContest(pool, func(c *candidate) float64 { return f.total(0, c.v2, 0) - f.relative(c.room) })
	for range slots {
		contest.choose()
	}
}
