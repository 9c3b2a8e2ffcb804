// Package listed is the strategy that plays a regression suite in its order.
package listed

import (
	"cmp"

	"edrbench/internal/search"
	"edrbench/internal/search/predict"
	"edrbench/internal/trial"
)

// Test is a point with what the last firmware made of it.
type Test struct {
	Point trial.Point `json:"point"`
	// Expected is pass, fail, a failure's reason, or empty. Known is set if that was tested, and not just predicted.
	Expected string `json:"expected,omitempty"`
	Known    bool   `json:"known,omitempty"`
}

// Suite is a list of distinct tests. It ends early after StopAfter failures, unless that is 0.
type Suite struct {
	Tests     []Test `json:"tests"`
	StopAfter int    `json:"stop_after"`
}

// Strategy proposes a suite's tests.
type Strategy struct {
	predict.Predictor
	history *search.History
	// untried is the suite from its first untried test on.
	untried             []Test
	stopAfter, failures int
}

// New returns the strategy at the start of a suite, with an empty history and a predictor that follows it.
func New(suite Suite, history *search.History, predictor predict.Predictor) *Strategy {
	return &Strategy{Predictor: predictor, history: history, untried: suite.Tests, stopAfter: suite.StopAfter}
}

// Ask proposes no more tests than could fail, together with the pending ones, before the suite must stop.
func (s *Strategy) Ask(n int, pending []trial.Point) search.Batch {
	size := cmp.Or(n, search.BatchSize)
	if s.stopAfter > 0 {
		size = min(size, s.stopAfter-s.failures-len(pending))
	}
	draft := s.history.NewDraft(size, pending)
	for i := 0; i < len(s.untried) && draft.Missing() > 0; i++ {
		draft.Add(s.untried[i].Point)
	}
	return draft.Batch()
}

// Tell closes a cycle.
func (s *Strategy) Tell(cycle search.Cycle) {
	s.history.Record(cycle)
	for _, outcome := range cycle.Outcomes {
		if outcome.Failed() && outcome.Source == trial.SourceRig {
			s.failures++
		}
	}
	for len(s.untried) > 0 && s.history.State(s.untried[0].Point) != trial.Untried {
		s.untried = s.untried[1:]
	}
}
