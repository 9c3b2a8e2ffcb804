package boxes

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// grower draws alternatives by sequential importance sampling. It starts from the box around the
// failures, and moves the sides out by a random part of the room that the passes leave them.
// An alternative that had more room to be drawn from is more likely.
type grower struct {
	failed Box
	pairs  []pair
	flaky  float64
	// outside counts for each pass the sides that keep it out of failed, and left those that still do.
	outside, left []int
	generator     *rand.Rand
}

// pair is the low and the high side of an axis. On a nominal axis, each category that has not failed
// is a pair of its own, with the value 1 for the tests that have it and 0 for the others.
type pair struct {
	condition   int
	category    uint64
	width, span float64
	// odds are those of the region being bounded here, before any verdict is known.
	odds  float64
	sides [2]side
}

type side struct {
	// edge is the distance to the end of the axis, and moved how far the side has grown.
	edge, moved float64
	// passes are those beyond the side, nearest first. It has grown past the first taken of them.
	passes []gap
	taken  int
}

// gap is how far a pass lies from the failures.
type gap struct {
	pass     int
	distance float64
}

func newGrower(failed Box, plain int, tests []Test, flaky float64) *grower {
	// A defect depends on few parameters, and seldom on a sum.
	const eachParameter, allSums, anyCategory = 0.3, 0.1, 3
	g := &grower{failed: failed, flaky: flaky, generator: rand.New(rand.NewPCG(1, 1))}
	for i, c := range failed {
		odds := eachParameter
		if i >= plain {
			odds = allSums / float64(len(failed)-plain)
		}
		if !c.Nominal {
			sides := [2]side{{edge: c.Lo - c.Min}, {edge: c.Max - c.Hi}}
			g.pairs = append(g.pairs, pair{condition: i, width: c.Hi - c.Lo, span: c.Span(), odds: odds, sides: sides})
		}
		for rest := c.Barred; rest != 0; rest &= rest - 1 {
			g.pairs = append(g.pairs, pair{condition: i, category: rest & -rest, span: 1, odds: anyCategory / (c.Span() + 1), sides: [2]side{1: {edge: 1}}})
		}
	}
	for pass, distances := range g.nearestPasses(tests) {
		g.outside = append(g.outside, 0)
		for i, distance := range distances {
			if s := &g.pairs[i/2].sides[i%2]; distance > 0 {
				s.passes = append(s.passes, gap{pass, distance})
				g.outside[pass]++
			}
		}
	}
	for i := range 2 * len(g.pairs) {
		slices.SortFunc(g.pairs[i/2].sides[i%2].passes, func(a, b gap) int { return cmp.Compare(a.distance, b.distance) })
	}
	return g
}

// distances appends how far a test lies beyond each side. It also returns their sum, in shares of the axes.
func (g *grower) distances(into []float64, test *Test) (_ []float64, sum float64) {
	for i := range g.pairs {
		p := &g.pairs[i]
		c := &g.failed[p.condition]
		var below, above float64
		switch value := c.Of(&test.At); {
		case value < c.Lo:
			below = c.Lo - value
		case value > c.Hi:
			above = value - c.Hi
		case c.Nominal && c.Bit(value) == p.category:
			above = 1
		}
		into, sum = append(into, below, above), sum+(below+above)/p.span
	}
	return into, sum
}

// nearestPasses returns the distances of the passes that can stop a side. A pass that lies behind
// others cannot. Leaving a pass out never makes the uncertainty smaller.
func (g *grower) nearestPasses(tests []Test) (kept [][]float64) {
	const most, leastRow, unlikely = 1000, 8, 1e-8
	// A row of passes stops a side of a flaky region once it is unlikely that all of them passed by chance.
	flakyRow := max(leastRow, int(math.Log(unlikely)/math.Log(g.flaky)))
	var order []gap
	var distances []float64
	for i := range tests {
		var sum float64
		distances, sum = g.distances(distances[:0], &tests[i])
		if !tests[i].Failed && sum > 0 {
			order = append(order, gap{i, sum})
		}
	}
	slices.SortFunc(order, func(a, b gap) int { return cmp.Compare(a.distance, b.distance) })
	for _, next := range order {
		distances, _ = g.distances(distances[:0], &tests[next.pass])
		needed := 1
		if g.flaky > 0 {
			needed = flakyRow
		}
		for i := 0; i < len(kept) && needed > 0; i++ {
			if slices.EqualFunc(kept[i], distances, func(other, own float64) bool { return other <= own }) {
				needed--
			}
		}
		if needed > 0 && len(kept) < most {
			kept = append(kept, slices.Clone(distances))
		}
	}
	return kept
}

// alternatives draws for longer while a few draws have nearly all the weight.
func (g *grower) alternatives(rule Box) (boxes []alternative) {
	const leastDraws, mostDraws, wantedEffective, negligible = 1000, 20_000, 200, 1e-5
	var sum, squares, logFirst float64
	for n := 0; n < leastDraws || n < mostDraws && sum*sum < wantedEffective*squares; n++ {
		g.reset()
		order := g.generator.Perm(len(g.pairs))
		if n%2 == 0 {
			// With the rule's axes last, the draw is the rule or a box like it.
			inRule := func(p int) int { return min(rule.Index(g.failed[g.pairs[p].condition].Axis), 0) }
			slices.SortStableFunc(order, func(a, b int) int { return inRule(a) - inRule(b) })
		}
		logWeight := 0.0
		for _, p := range order {
			logWeight += math.Log(g.draw(&g.pairs[p]))
		}
		if n == 0 {
			logFirst = logWeight
		}
		if weight := math.Exp(logWeight - logFirst); weight > negligible*sum {
			drawn := g.box()
			g.widen()
			boxes = append(boxes, alternative{box: drawn, widest: extent(g.box()), weight: weight})
			sum, squares = sum+weight, squares+weight*weight
		}
	}
	for i := range boxes {
		boxes[i].weight /= sum
	}
	return boxes
}

// widen moves every side up to a pass.
func (g *grower) widen() {
	for _, n := range g.generator.Perm(2 * len(g.pairs)) {
		p := &g.pairs[n/2]
		// Half a step short of a pass holds every value up to it, whatever the rounding.
		g.move(&p.sides[n%2], g.room(&p.sides[n%2])-g.failed[p.condition].Step/2)
	}
}

// reset goes back to the box around the failures, and takes some of the passes for flaky.
func (g *grower) reset() {
	g.left = append(g.left[:0], g.outside...)
	for i := range g.left {
		if g.flaky > 0 && g.generator.Float64() < g.flaky {
			g.left[i] = 0
		}
	}
	for i := range 2 * len(g.pairs) {
		s := &g.pairs[i/2].sides[i%2]
		s.moved, s.taken = 0, 0
	}
}

// draw bounds neither, one or both sides of a pair. It returns the prior weight of all that it could have drawn.
func (g *grower) draw(p *pair) float64 {
	const typicalWidth = 0.1
	var open, bounded, moves [2]float64
	for i := range p.sides {
		room := g.room(&p.sides[i])
		if math.IsInf(room, 1) {
			open[i], room = 1, p.sides[i].edge
		}
		bounded[i], moves[i] = room/p.span, room*g.generator.Float64()
	}
	// One bound may lie anywhere on the axis. A second one tends to be near the first.
	width := typicalWidth + (p.width+moves[0]+moves[1])/p.span
	choices := [...]float64{
		open[0] * open[1],
		p.odds / 4 * bounded[0] * open[1],
		p.odds / 4 * open[0] * bounded[1],
		p.odds / 2 * bounded[0] * bounded[1] * typicalWidth / (width * width),
	}
	chosen, total := 0, 0.0
	for choice, weight := range choices {
		total += weight
		if g.generator.Float64()*total < weight {
			chosen = choice
		}
	}
	for i := range p.sides {
		if chosen&(1<<i) == 0 {
			moves[i] = math.Inf(1)
		}
		g.move(&p.sides[i], moves[i])
	}
	return total
}

// room is the distance of the nearest pass that only this side keeps out, or infinite.
func (g *grower) room(s *side) float64 {
	for _, next := range s.passes[s.taken:] {
		if g.left[next.pass] == 1 {
			return next.distance
		}
	}
	return math.Inf(1)
}

func (g *grower) move(s *side, to float64) {
	for s.moved = to; s.taken < len(s.passes) && s.passes[s.taken].distance <= to; s.taken++ {
		g.left[s.passes[s.taken].pass]--
	}
}

func (g *grower) box() Box {
	box := slices.Clone(g.failed)
	for i := range g.pairs {
		p := &g.pairs[i]
		if c := &box[p.condition]; !c.Nominal {
			c.Lo, c.Hi = c.Lo-p.sides[0].moved, c.Hi+p.sides[1].moved
		} else if p.sides[1].moved >= 1 {
			c.Barred &^= p.category
		}
	}
	return box
}
