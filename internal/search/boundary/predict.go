package boundary

import (
	"math"
	"slices"

	"edrbench/internal/region"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// Predict estimates the probability that each point is in a failure region. The regions' shapes
// vote, except near verdicts that contradict them: there the nearest tests do.
func (s *planar) Predict(points []trial.Point) []float64 {
	m := s.current()
	fits := fitsOf(m)
	failures, passes := s.contradictions(m, fits)
	chances := make([]float64, len(points))
	var near []shape.Vec
	for i, p := range points {
		if s.history.State(p) == trial.Failed {
			chances[i] = 1
			continue
		}
		v := shape.At(p)
		chances[i] = chanceIn(fits, v)
		if chances[i] < 0.5 && len(failures) > 0 {
			near = s.explorer.tested.around(near[:0], v, 2)
			chances[i] = max(chances[i], vote(v, near, failures, false))
		} else if chances[i] >= 0.5 && len(passes) > 0 {
			near = s.explorer.tested.around(near[:0], v, 2)
			chances[i] = min(chances[i], 1-vote(v, near, passes, true))
		}
	}
	return chances
}

// contradictions returns the failures outside every region and the passes inside one, unless noise explains them.
func (s *planar) contradictions(m *region.Map, fits []*region.Fit) (failures, passes map[shape.Vec]bool) {
	failures, passes = map[shape.Vec]bool{}, map[shape.Vec]bool{}
	for outcome := range s.history.Outcomes {
		v := shape.At(outcome.Point)
		switch i := slices.IndexFunc(fits, func(fit *region.Fit) bool { return fit.Likely(v) }); {
		case outcome.Failed() && i < 0:
			failures[v] = true
		case !outcome.Failed() && i >= 0 && fits[i].Chance > steady && fits[i].Best.Depth(v) > 2*fits[i].Blur:
			passes[v] = true
		}
	}
	for p, stray := range m.Loose {
		if stray {
			delete(failures, shape.At(p))
		}
	}
	for _, r := range m.Regions() {
		if r.Form == region.Speck {
			for _, v := range r.Failures {
				delete(failures, v)
			}
		}
	}
	return failures, passes
}

// vote is the share of the tests that are in the set, weighted steeply by nearness. If they may be
// flaky, the nearest one in the set is not counted.
func vote(v shape.Vec, tests []shape.Vec, set map[shape.Vec]bool, flaky bool) float64 {
	var in, out, nearest float64
	for _, test := range tests {
		squared := test.Sub(v).Dot(test.Sub(v)) + 0.1
		if weight := 1 / (squared * squared); set[test] {
			in, nearest = in+weight, max(nearest, weight)
		} else {
			out += weight
		}
	}
	if flaky {
		in -= nearest
	}
	return in / max(in+out, math.SmallestNonzeroFloat64)
}
