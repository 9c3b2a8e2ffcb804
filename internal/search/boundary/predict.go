package boundary

import (
	"math"

	"edrbench/internal/search/shape"
	"edrbench/internal/trial"
)

// Predict estimates the probability that each point is in a failure region. Around failures that
// no region accounts for, the nearest tests vote.
func (s *Strategy) Predict(points []trial.Point) []float64 {
	m := s.current()
	fits := fitsOf(m)
	unexplained := map[trial.Point]bool{}
	for p, stray := range m.Loose {
		if !stray {
			unexplained[p] = true
		}
	}
	chances := make([]float64, len(points))
	var near []shape.Vec
	for i, p := range points {
		if failed, _ := s.archive.Verdict(p); failed {
			chances[i] = 1
			continue
		}
		chances[i] = chanceIn(fits, shape.At(p))
		if len(unexplained) > 0 {
			near = s.explorer.tested.around(near[:0], shape.At(p), 2)
			chances[i] = max(chances[i], vote(shape.At(p), near, unexplained))
		}
	}
	return chances
}

// vote is the share of the tests that are in the set, weighted steeply by nearness.
func vote(v shape.Vec, tests []shape.Vec, set map[trial.Point]bool) float64 {
	in, all := 0.0, math.SmallestNonzeroFloat64
	for _, test := range tests {
		squared := test.Sub(v).Dot(test.Sub(v)) + 1e-3
		weight := 1 / (squared * squared)
		if all += weight; set[test.Point()] {
			in += weight
		}
	}
	return in / all
}
