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
	// verdicts holds every pass and failure so far, also those of the open cycle.
	verdicts *trial.Archive
}

func newSession(run Search) (*session, error) {
	strategy, err := run.New()
	if err != nil {
		return nil, err
	}
	s := &session{newStrategy: run.New, strategy: strategy, verdicts: trial.NewArchive(run.Space.Contains)}
	s.tell(run.Known)
	return s, nil
}

// ask returns the tests that wait for a result, and starts a new cycle only if there are none.
func (s *session) ask() []trial.Point {
	if len(s.waiting) == 0 {
		s.closeCycle()
		s.open = search.Cycle{Number: max(1, s.open.Number), Batch: s.strategy.Ask(0, nil)}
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
		if outcome.Verdict.Decisive() && s.verdicts.Add(outcome) {
			s.open.Outcomes = append(s.open.Outcomes, outcome)
		}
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
	// A cycle can be told only once, so the unfinished one is told to a copy of the strategy.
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
		return !outcome.Failed() && s.verdicts.State(outcome.Point) == trial.Failed
	})
	return cycle
}
