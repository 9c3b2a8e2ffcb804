// Package listed is the strategy that plays a regression suite in its order.
package listed

import (
	"cmp"

	"edrbench/internal/search"
	"edrbench/internal/search/predict"
	"edrbench/internal/trial"
)

// Strategy proposes a suite's tests.
type Strategy struct {
	predict.Predictor
	history *search.History
	// untried is the suite from its first untried test on.
	untried             []search.SuiteTest
	stopAfter, failures int
}

// New returns the strategy at the start of a suite, with an empty history and a predictor that follows it.
func New(suite search.Suite, history *search.History, predictor predict.Predictor) *Strategy {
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
