package store

import (
	"fmt"
	"iter"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// cyclePage is how many cycles are read at a time.
const cyclePage = 1000

// Cycle is a test set with what has become of it so far.
type Cycle struct {
	Number int
	// Position is how many tests the earlier cycles and rounds proposed.
	Position int
	Batch    search.Batch
	// Outcomes is in the order of entry. It holds passes that a later cycle overrode, and tests that
	// were left out with an undecided verdict.
	Outcomes []Outcome
}

// Told is the cycle as the search hears of it.
func (c Cycle) Told() search.Cycle {
	told := search.Cycle{Number: c.Number, Batch: c.Batch, Reruns: map[trial.Point]trial.Reproduction{}}
	for _, outcome := range c.Outcomes {
		if outcome.Verdict.Decisive() {
			told.Outcomes = append(told.Outcomes, outcome.Outcome)
		}
		if outcome.Reruns > 0 {
			told.Reruns[outcome.Point] = outcome.Reproduction
		}
	}
	return told
}

// Outcome returns the cycle's latest outcome for a point.
func (c Cycle) Outcome(point trial.Point) (Outcome, bool) {
	for i := len(c.Outcomes) - 1; i >= 0; i-- {
		if c.Outcomes[i].Point == point {
			return c.Outcomes[i], true
		}
	}
	return Outcome{}, false
}

// Open lists the tests that have no outcome yet, in the order proposed.
func (c Cycle) Open() []trial.Point {
	if len(c.Batch.Tests) == 0 {
		return nil
	}
	closed := make(map[trial.Point]bool, len(c.Outcomes))
	for _, outcome := range c.Outcomes {
		closed[outcome.Point] = true
	}
	var open []trial.Point
	for _, test := range c.Batch.Tests {
		if !closed[test.Point] {
			open = append(open, test.Point)
		}
	}
	return open
}

// storedTest is the stored form of search.Proposal.
type storedTest struct {
	Point trial.Point   `json:"point"`
	Score *search.Score `json:"score,omitempty"`
}

// AddCycle stores a test set as soon as it is proposed, and makes it the campaign's current cycle or round.
func (s *Store) AddCycle(campaign int64, cycle Cycle) error {
	tests := make([]storedTest, len(cycle.Batch.Tests))
	for i, test := range cycle.Batch.Tests {
		tests[i] = storedTest(test)
	}
	return s.writer.transact(func(t *tx) error {
		t.exec(`INSERT INTO cycles VALUES (?, ?, ?, ?, ?)`,
			campaign, cycle.Number, cycle.Position, asJSON(&tests), cycle.Batch.Memo)
		t.exec(`UPDATE campaigns SET cycle = max(cycle, ?) WHERE id = ?`, cycle.Number, campaign)
		return nil
	})
}

// Cycle returns one cycle, or ErrNotFound.
func (s *Store) Cycle(campaign int64, number int) (Cycle, error) {
	return oneCycle(s.readers, campaign, number)
}

func oneCycle(from querier, campaign int64, number int) (Cycle, error) {
	cycles, err := readCycles(from, campaign, number, number)
	if err == nil && len(cycles) == 0 {
		err = ErrNotFound
	}
	if err != nil {
		return Cycle{}, fmt.Errorf("cycle %d of campaign %d: %w", number, campaign, err)
	}
	return cycles[0], nil
}

// Cycles streams the cycles from one number to another, both included. An error ends the stream.
func (s *Store) Cycles(campaign int64, from, to int) iter.Seq2[Cycle, error] {
	return func(yield func(Cycle, error) bool) {
		for next := from; next <= to; next += cyclePage {
			page, err := readCycles(s.readers, campaign, next, min(to, next+cyclePage-1))
			if err != nil {
				yield(Cycle{}, err)
			}
			if len(page) == 0 {
				return
			}
			for _, cycle := range page {
				if !yield(cycle, nil) {
					return
				}
			}
		}
	}
}

func readCycles(from querier, campaign int64, low, high int) ([]Cycle, error) {
	type row struct {
		Cycle
		tests []storedTest
	}
	rows, err := collect(from, func(r *row) []any { return []any{&r.Number, &r.Position, asJSON(&r.tests), &r.Batch.Memo} },
		`SELECT number, position, tests, memo FROM cycles WHERE campaign = ? AND number BETWEEN ? AND ? ORDER BY number`,
		campaign, low, high)
	if err != nil {
		return nil, err
	}
	outcomes, err := collect(from, outcomeColumns,
		selectOutcomes+`AND cycle BETWEEN ? AND ? ORDER BY cycle, sequence`, campaign, low, high)
	if err != nil {
		return nil, err
	}
	cycles := make([]Cycle, len(rows))
	for i, r := range rows {
		for _, test := range r.tests {
			r.Batch.Tests = append(r.Batch.Tests, search.Proposal(test))
		}
		for ; len(outcomes) > 0 && outcomes[0].Cycle == r.Number; outcomes = outcomes[1:] {
			r.Outcomes = append(r.Outcomes, outcomes[0])
		}
		cycles[i] = r.Cycle
	}
	return cycles, nil
}

// LogEntry is one proposed test in the per-cycle log.
type LogEntry struct {
	Cycle int         `json:"cycle"`
	Point trial.Point `json:"point"`
	// Score is nil if the strategy does not score its tests.
	Score *search.Score `json:"score,omitempty"`
	// Verdict is the one that the test had when its cycle ended. It is empty for a test not yet run.
	Verdict trial.Verdict `json:"verdict"`
}

// Log returns every test that a campaign proposed, with the score that it had then.
func (s *Store) Log(c Campaign) ([]LogEntry, error) {
	log := []LogEntry{}
	for cycle, err := range s.Cycles(c.ID, 1, c.Cycle) {
		if err != nil {
			return nil, err
		}
		for _, test := range cycle.Batch.Tests {
			outcome, _ := cycle.Outcome(test.Point)
			log = append(log, LogEntry{Cycle: cycle.Number, Point: test.Point, Score: test.Score, Verdict: outcome.Verdict})
		}
	}
	return log, nil
}
