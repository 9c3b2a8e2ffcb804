package boundary

import (
	"math"
	"slices"

	"edrbench/internal/region/boxes"
	"edrbench/internal/trial"
)

// explore plans a test far from all others, and reports whether any point was left. Three in four of
// these tests keep out of the known regions. The others may find a hole in one.
func (p *boxPlan) explore() bool {
	const candidates = 6
	var planned []trial.Vector
	for _, point := range p.Points {
		planned = append(planned, p.domain.Vector(point))
	}
	var best trial.Vector
	furthest, avoid := 0.0, p.generator.IntN(4) > 0
	for range candidates {
		at, distance := p.inGaps(planned), math.Inf(1)
		if avoid && slices.ContainsFunc(p.model.Rules, func(r *boxes.Rule) bool { return r.Box.Holds(&at) }) {
			continue
		}
		for i := range planned {
			distance = min(distance, p.tried.Metric.Distance(at[:], planned[i][:]))
		}
		distance = p.tried.Distance(at[:], p.tried.Metric, furthest, distance)
		if distance > furthest {
			best, furthest = at, distance
		}
	}
	return furthest > 0 && p.Add(p.domain.At(best)) || p.Draw(func() trial.Point { return p.domain.Random(p.generator) })
}

// inGaps combines, from several draws, the values that lie in the widest gaps of their axes, where a
// thin band could hide. The two times are taken together, since three axes depend on them.
func (p *boxPlan) inGaps(planned []trial.Vector) trial.Vector {
	const draws = 24
	var best, widest trial.Vector
	for draw := range draws {
		at := p.domain.Place(func(int) float64 { return p.generator.Float64() })
		var gaps trial.Vector
		for a, seen := range p.seen {
			axis := &p.Axes[a]
			gap := seen.Distance(axis.Of(&at))
			for i := range planned {
				gap = min(gap, math.Abs(axis.Of(&at)-axis.Of(&planned[i])))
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
