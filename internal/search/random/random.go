// Package random is the baseline strategy: every untested point is equally likely.
package random

import (
	"cmp"

	"edrbench/internal/search"
	"edrbench/internal/search/predict"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// Strategy draws points uniformly and ignores their verdicts.
type Strategy struct {
	predict.Predictor
	history *search.History
	domain  trial.Domain
	seed    uint64
}

// New returns the strategy for a valid domain.
func New(domain trial.Domain, seed uint64) *Strategy {
	history := search.NewHistory(domain.Contains)
	return &Strategy{Predictor: predict.New(domain, history.Archive, seed), history: history, domain: domain, seed: seed}
}

// Ask draws untried points.
func (s *Strategy) Ask(n int, pending []trial.Point) search.Batch {
	generator := sample.Generator(s.seed, s.history.Closed+1)
	return s.history.NewDraft(cmp.Or(n, search.BatchSize), pending).Fill(func() trial.Point { return s.domain.Random(generator) })
}

// Tell closes a cycle.
func (s *Strategy) Tell(cycle search.Cycle) { s.history.Record(cycle) }
