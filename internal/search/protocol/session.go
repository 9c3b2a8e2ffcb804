package protocol

import (
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// session turns results that arrive in any order and grouping into the whole cycles that a strategy expects.
type session struct {
	newStrategy func() (search.Strategy, error)
	strategy    search.Strategy
	closed      []search.Cycle
	// open is the cycle that collects results, and waiting holds those of its tests that have none yet.
	open    search.Cycle
	waiting []trial.Point
	// verdicts holds every pass and failure so far.
	verdicts map[trial.Point]trial.Verdict
}

func newSession(newStrategy func() (search.Strategy, error), known []trial.Outcome) (*session, error) {
	strategy, err := newStrategy()
	if err != nil {
		return nil, err
	}
	s := &session{newStrategy: newStrategy, strategy: strategy, verdicts: map[trial.Point]trial.Verdict{}}
	s.tell(known)
	return s, nil
}

// ask returns the tests that wait for a result, and starts a new cycle only if there are none.
func (s *session) ask() []trial.Point {
	if len(s.waiting) == 0 {
		s.closeCycle()
		s.open = search.Cycle{Number: max(1, s.open.Number), Batch: s.strategy.Ask()}
		for _, test := range s.open.Batch.Tests {
			s.waiting = append(s.waiting, test.Point)
		}
	}
	return append([]trial.Point{}, s.waiting...)
}

func (s *session) tell(outcomes []trial.Outcome) {
	for _, outcome := range outcomes {
		if i := slices.Index(s.waiting, outcome.Point); i >= 0 {
			s.waiting = slices.Delete(s.waiting, i, i+1)
		}
		earlier := s.verdicts[outcome.Point]
		if !outcome.Verdict.Decisive() || earlier == outcome.Verdict || earlier == trial.Fail {
			continue
		}
		s.verdicts[outcome.Point] = outcome.Verdict
		s.open.Outcomes = append(s.open.Outcomes, outcome)
	}
}

// predict uses every result so far, also those of a cycle that is still waiting for others.
func (s *session) predict(points []trial.Point) ([]float64, error) {
	if len(s.waiting) == 0 {
		s.closeCycle()
	}
	if len(s.open.Outcomes) == 0 {
		return s.strategy.Predict(points), nil
	}
	// A cycle can be told only once, so a stand-in hears the unfinished one.
	standIn, err := s.newStrategy()
	if err != nil {
		return nil, err
	}
	for _, cycle := range s.closed {
		standIn.Tell(cycle)
	}
	standIn.Tell(s.openCycle())
	return standIn.Predict(points), nil
}

func (s *session) closeCycle() {
	if len(s.open.Batch.Tests) == 0 && len(s.open.Outcomes) == 0 {
		return
	}
	cycle := s.openCycle()
	s.strategy.Tell(cycle)
	s.closed = append(s.closed, cycle)
	s.open = search.Cycle{Number: cycle.Number + 1}
}

// openCycle leaves out the passes that a later result turned into failures.
func (s *session) openCycle() search.Cycle {
	cycle := s.open
	cycle.Outcomes = slices.DeleteFunc(slices.Clone(cycle.Outcomes), func(outcome trial.Outcome) bool {
		return outcome.Verdict != s.verdicts[outcome.Point]
	})
	return cycle
}
