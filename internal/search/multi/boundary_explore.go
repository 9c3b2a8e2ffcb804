package multi

import (
	"math"
	"math/rand/v2"
	"slices"

	"edrbench/internal/search/cube"
	"edrbench/internal/search/multi/rules"
)

// explorer spreads tests over the domain, and over each single axis, where a thin band would hide.
type explorer struct {
	domain cube.Domain
	axes   rules.Axes
	seen   []values
	even   *metric
	tried  tree
}

func newExplorer(domain cube.Domain, axes rules.Axes) *explorer {
	return &explorer{domain: domain, axes: axes, seen: make([]values, len(axes)), even: newMetric(domain, 0.5)}
}

func (e *explorer) add(at cube.Vector) {
	// An axis with this many values has no gap left that is worth aiming at.
	const plenty = 8192
	for a := range e.axes {
		if len(e.seen[a]) < plenty {
			e.seen[a].add(e.axes[a].Of(&at))
		}
	}
	e.tried.add(at, e.even)
}

// fill completes a batch. Three in four of its tests keep out of the known regions; the others may find a hole.
func (e *explorer) fill(l *ledger, chosen []cube.Vector, known []*rules.Rule, generator *rand.Rand) []cube.Vector {
	const candidates = 6
	for range batchSize - len(chosen) {
		var best cube.Vector
		furthest, avoid := 0.0, generator.IntN(4) > 0
		for range candidates {
			at := e.inGaps(chosen, generator)
			q := query{metric: e.even, at: at, distance: math.Inf(1), enough: furthest}
			for i := range chosen {
				q.distance = min(q.distance, e.even.distance(&at, &chosen[i]))
			}
			if avoid && slices.ContainsFunc(known, func(r *rules.Rule) bool { return r.Box.Holds(&at) }) {
				continue
			}
			if q.search(&e.tried); q.distance > furthest {
				best, furthest = at, q.distance
			}
		}
		if furthest > 0 {
			chosen = append(chosen, best)
		}
	}
	return l.fill(chosen, batchSize, func() cube.Vector { return e.anywhere(generator) })
}

func (e *explorer) anywhere(generator *rand.Rand) cube.Vector {
	return e.domain.Spread(func(int) float64 { return generator.Float64() })
}

// inGaps combines, from several draws, the values that lie in the widest gaps of their axes. The
// times are taken together, since three axes depend on them.
func (e *explorer) inGaps(chosen []cube.Vector, generator *rand.Rand) cube.Vector {
	const draws = 24
	var best, widest cube.Vector
	for draw := range draws {
		at := e.anywhere(generator)
		var gaps cube.Vector
		for a := range e.axes {
			axis := &e.axes[a]
			gap := e.seen[a].distance(axis.Of(&at))
			for i := range chosen {
				gap = min(gap, math.Abs(axis.Of(&at)-axis.Of(&chosen[i])))
			}
			if axis.Timed() {
				gaps[0] += gap
			} else {
				gaps[a] = gap
			}
		}
		gaps[1] = gaps[0]
		for i := range gaps {
			if draw == 0 || gaps[i] > widest[i] {
				best[i], widest[i] = at[i], gaps[i]
			}
		}
	}
	return best
}
