// Package random is the baseline strategy: every untested tuple is equally likely.
package random

import (
	"edrbench/internal/search"
	"edrbench/internal/search/archive"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

const batchSize = 4

// Strategy draws tuples uniformly and ignores their verdicts.
type Strategy struct {
	space   trial.Space
	seed    uint64
	archive *archive.Archive
	closed  int
}

// New returns the strategy for a valid space.
func New(space trial.Space, seed uint64) *Strategy {
	return &Strategy{space: space, seed: seed, archive: archive.New(space)}
}

// Ask draws four untried tuples, or as many as are left.
func (s *Strategy) Ask() search.Batch {
	generator := sample.Generator(s.seed, s.closed+1)
	draw := func() trial.Point { return sample.Place(s.space, generator.Float64(), generator.Float64()) }
	var batch search.Batch
	for _, p := range s.archive.Untried(batchSize, draw) {
		batch.Tests = append(batch.Tests, search.Proposal{Point: p})
	}
	return batch
}

// Tell closes a cycle.
func (s *Strategy) Tell(cycle search.Cycle) {
	s.archive.Record(cycle)
	s.closed = max(s.closed, cycle.Number)
}

// Predict gives each point the verdict of the nearest tested tuple.
func (s *Strategy) Predict(points []trial.Point) []float64 { return s.archive.Predict(points) }
