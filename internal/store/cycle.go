package store

import (
	"fmt"
	"iter"
	"slices"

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
	// Carried lists the tests of earlier cycles that were still out when this one began, as they are in a fleet.
	// An outcome belongs to the cycle in which it came.
	Carried []Test
	// Outcomes is in the order of entry. It holds passes that a later cycle overrode, and tests that
	// were left out with an undecided verdict.
	Outcomes []Outcome
}

// Test is a proposed point. Job is the number of points that the campaign proposed before it.
type Test struct {
	Point trial.Point `json:"point"`
	Job   int         `json:"job"`
	Cycle int         `json:"cycle"`
}

// Told is the cycle as the search hears of it. Its batch has the tests that were closed in it.
func (c Cycle) Told() search.Cycle {
	told := search.Cycle{Number: c.Number, Batch: search.Batch{Memo: c.Batch.Memo}, Reruns: map[trial.Point]trial.Reproduction{}}
	for _, test := range c.Carried {
		told.Batch.Tests = append(told.Batch.Tests, search.Proposal{Point: test.Point})
	}
	closed := c.closed()
	told.Batch.Tests = slices.DeleteFunc(append(told.Batch.Tests, c.Batch.Tests...), func(test search.Proposal) bool { return !closed[test.Point] })
	for _, outcome := range c.inOrderProposed() {
		if outcome.Verdict.Decisive() {
			told.Outcomes = append(told.Outcomes, outcome.Outcome)
		}
		if outcome.Reruns > 0 {
			told.Reruns[outcome.Point] = outcome.Reproduction
		}
	}
	return told
}

// inOrderProposed lists the outcomes so that the search does not depend on which rig was fastest. Failures that were
// entered by hand keep their places.
func (c Cycle) inOrderProposed() []Outcome {
	byHand := func(o Outcome) bool { return o.Source != trial.SourceRig }
	all, played := slices.Clone(c.Outcomes), slices.DeleteFunc(slices.Clone(c.Outcomes), byHand)
	jobs := map[trial.Point]int{}
	for _, test := range c.tests() {
		jobs[test.Point] = test.Job
	}
	slices.SortStableFunc(played, func(a, b Outcome) int { return jobs[a.Point] - jobs[b.Point] })
	for i := range all {
		if !byHand(all[i]) {
			all[i], played = played[0], played[1:]
		}
	}
	return all
}

func (c Cycle) closed() map[trial.Point]bool {
	closed := make(map[trial.Point]bool, len(c.Outcomes))
	for _, outcome := range c.Outcomes {
		closed[outcome.Point] = true
	}
	return closed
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

func (c Cycle) tests() []Test {
	tests := slices.Clone(c.Carried)
	for i, test := range c.Batch.Tests {
		tests = append(tests, Test{Point: test.Point, Job: c.Position + i, Cycle: c.Number})
	}
	return tests
}

// OpenTests lists the tests that have no outcome yet, in the order proposed.
func (c Cycle) OpenTests() []Test {
	tests := c.tests()
	if len(tests) == 0 {
		return nil
	}
	closed := c.closed()
	return slices.DeleteFunc(tests, func(test Test) bool { return closed[test.Point] })
}

// Job is the id of one of the cycle's tests.
func (c Cycle) Job(point trial.Point) int {
	if i := slices.IndexFunc(c.Carried, func(test Test) bool { return test.Point == point }); i >= 0 {
		return c.Carried[i].Job
	}
	return c.Position + slices.IndexFunc(c.Batch.Tests, func(test search.Proposal) bool { return test.Point == point })
}

// Open lists the points of OpenTests.
func (c Cycle) Open() (open []trial.Point) {
	for _, test := range c.OpenTests() {
		open = append(open, test.Point)
	}
	return open
}

// storedTest is the stored form of a search.Proposal or, if it has a Cycle, of a carried Test.
type storedTest struct {
	Point trial.Point   `json:"point"`
	Score *search.Score `json:"score,omitempty"`
	Job   int           `json:"job,omitempty"`
	Cycle int           `json:"cycle,omitempty"`
}

// AddCycle stores a test set as soon as it is proposed, and makes it the campaign's current cycle or round.
func (s *Store) AddCycle(campaign int64, cycle Cycle) error {
	tests := make([]storedTest, len(cycle.Batch.Tests))
	for i, test := range cycle.Batch.Tests {
		tests[i] = storedTest{Point: test.Point, Score: test.Score}
	}
	for _, test := range cycle.Carried {
		tests = append(tests, storedTest{Point: test.Point, Job: test.Job, Cycle: test.Cycle})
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
			if test.Cycle == 0 {
				r.Batch.Tests = append(r.Batch.Tests, search.Proposal{Point: test.Point, Score: test.Score})
			} else {
				r.Carried = append(r.Carried, Test{Point: test.Point, Job: test.Job, Cycle: test.Cycle})
			}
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
	// Verdict is the one that the test had at the end of the cycle that closed it. It is empty for a test not yet run.
	Verdict trial.Verdict `json:"verdict"`
}

// Log returns every test that a campaign proposed, with the score that it had then.
func (s *Store) Log(c Campaign) ([]LogEntry, error) {
	log, places := []LogEntry{}, map[trial.Point]int{}
	for cycle, err := range s.Cycles(c.ID, 1, c.Cycle) {
		if err != nil {
			return nil, err
		}
		for _, test := range cycle.Carried {
			outcome, _ := cycle.Outcome(test.Point)
			log[places[test.Point]].Verdict = outcome.Verdict
		}
		for _, test := range cycle.Batch.Tests {
			outcome, _ := cycle.Outcome(test.Point)
			places[test.Point] = len(log)
			log = append(log, LogEntry{Cycle: cycle.Number, Point: test.Point, Score: test.Score, Verdict: outcome.Verdict})
		}
	}
	return log, nil
}
