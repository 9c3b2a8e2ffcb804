// Package boundary is the search that outlines failure regions.
package boundary

import (
	"math"
	"math/rand/v2"
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/search/shape"
	"edrbench/internal/trial"
)

const batchSize = 4

// Strategy implements search.Strategy.
type Strategy struct {
	space    trial.Space
	seed     uint64
	cycles   uint64
	used     map[trial.Point]bool
	explorer *explorer
}

// New returns a strategy that has been told nothing.
func New(space trial.Space, seed uint64, resolutionMs int) *Strategy {
	return &Strategy{space: space, seed: seed, used: map[trial.Point]bool{}, explorer: newExplorer(space)}
}

// Ask proposes up to four tests.
func (s *Strategy) Ask() search.Batch {
	rng := rand.New(rand.NewPCG(s.seed, s.cycles))
	var batch search.Batch
	var planned []trial.Point
	worth := func(p trial.Point) float64 {
		if _, used := s.used[p]; used || !s.space.Contains(p) || slices.Contains(planned, p) {
			return 0
		}
		return s.explorer.chance(p, planned)
	}
	for range batchSize {
		if list := s.explorer.shortlist(rng, worth); len(list) > 0 {
			best := slices.MinFunc(list, bestFirst).point
			planned, batch.Tests = append(planned, best), append(batch.Tests, search.Proposal{Point: best})
		}
	}
	return batch
}

// Tell closes a cycle.
func (s *Strategy) Tell(cycle search.Cycle) {
	s.cycles++
	for _, test := range cycle.Batch.Tests {
		s.used[test.Point] = false
	}
	for _, outcome := range cycle.Outcomes {
		if s.space.Contains(outcome.Point) {
			s.used[outcome.Point] = outcome.Failed()
			s.explorer.add(outcome)
		}
	}
}

// Predict gives each point the verdict of the nearest test.
func (s *Strategy) Predict(points []trial.Point) []float64 {
	chances := make([]float64, len(points))
	for i, p := range points {
		nearest := math.Inf(1)
		for _, v := range s.explorer.tested.around(nil, shape.At(p), 2) {
			if distance := v.Sub(shape.At(p)).Length(); distance < nearest {
				nearest, chances[i] = distance, 0
				if s.used[v.Point()] {
					chances[i] = 1
				}
			}
		}
	}
	return chances
}
