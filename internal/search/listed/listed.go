// Package listed is the strategy that plays a regression suite in its order.
package listed

import (
	"edrbench/internal/search"
	"edrbench/internal/search/cube"
	"edrbench/internal/trial"
)

const batchSize = 4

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
	*cube.Archive
	suite          Suite
	tried          map[trial.Point]bool
	next, failures int
}

// New returns the strategy at the start of a suite.
func New(domain cube.Domain, suite Suite) *Strategy {
	return &Strategy{Archive: cube.NewArchive(domain.Unit), suite: suite, tried: map[trial.Point]bool{}}
}

// Ask proposes no more tests than could fail before the suite must stop.
func (s *Strategy) Ask() search.Batch {
	size, rest := batchSize, s.suite.Tests[s.next:]
	if s.suite.StopAfter > 0 {
		size = min(size, s.suite.StopAfter-s.failures)
	}
	var batch search.Batch
	for ; len(rest) > 0 && len(batch.Tests) < size; rest = rest[1:] {
		if !s.tried[rest[0].Point] {
			batch.Tests = append(batch.Tests, search.Proposal{Point: rest[0].Point})
		}
	}
	return batch
}

// Tell closes a cycle.
func (s *Strategy) Tell(cycle search.Cycle) {
	s.Record(cycle)
	for _, test := range cycle.Batch.Tests {
		s.tried[test.Point] = true
	}
	for _, outcome := range cycle.Outcomes {
		if s.tried[outcome.Point] = true; outcome.Failed() && outcome.Source == trial.SourceRig {
			s.failures++
		}
	}
	for s.next < len(s.suite.Tests) && s.tried[s.suite.Tests[s.next].Point] {
		s.next++
	}
}
