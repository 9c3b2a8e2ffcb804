package search

import (
	"slices"

	"edrbench/internal/trial"
)

// History is the part of a strategy that remembers the cycles it was told.
type History struct {
	*trial.Archive
	// Closed is the highest number of a cycle that was told.
	Closed int
	// proposed counts the tests of those cycles.
	proposed int
}

// NewHistory returns an empty history. It ignores the points for which contains is false.
func NewHistory(contains func(trial.Point) bool) *History {
	return &History{Archive: trial.NewArchive(contains)}
}

// Record adds a cycle to the archive and returns what it changed. A test without an outcome is undecided.
func (h *History) Record(cycle Cycle) []trial.Change {
	known := len(h.Changes())
	for _, outcome := range cycle.Outcomes {
		h.Add(outcome)
	}
	for _, test := range cycle.Batch.Tests {
		h.Add(trial.Outcome{Point: test.Point})
	}
	h.Closed, h.proposed = max(h.Closed, cycle.Number), h.proposed+len(cycle.Batch.Tests)
	return h.Changes()[known:]
}

// Draft collects the tests of one batch.
type Draft struct {
	// Points holds the pending points, followed by the tests chosen so far.
	Points []trial.Point

	history       *History
	taken         map[trial.Point]bool
	pending, size int
}

// NewDraft starts a batch of up to size tests.
func (h *History) NewDraft(size int, pending []trial.Point) *Draft {
	d := &Draft{Points: slices.Clone(pending), history: h, taken: map[trial.Point]bool{}, pending: len(pending), size: size}
	for _, p := range pending {
		d.taken[p] = true
	}
	return d
}

// Chosen lists the tests of the batch. The caller may reorder them.
func (d *Draft) Chosen() []trial.Point { return d.Points[d.pending:] }

// Missing is the number of tests that are still wanted.
func (d *Draft) Missing() int { return max(0, d.size-len(d.Chosen())) }

// Slot is the place that the next test would have if every cycle had BatchSize tests. A strategy that
// gives each slot a purpose keeps its mix of tests, however many it is asked for at a time.
func (d *Draft) Slot() int { return (d.history.proposed + len(d.Points)) % BatchSize }

// Open reports whether a point is neither tried, pending nor chosen.
func (d *Draft) Open(p trial.Point) bool {
	return !d.taken[p] && d.history.State(p) == trial.Untried
}

// Add chooses a point if it is open and a test is still wanted, and reports whether it did.
func (d *Draft) Add(p trial.Point) bool {
	if d.Missing() == 0 || !d.Open(p) {
		return false
	}
	d.Points, d.taken[p] = append(d.Points, p), true
	return true
}

// Draw chooses the first open point that next returns. It reports false if the batch is full or no
// point seems to be left.
func (d *Draft) Draw(next func() trial.Point) bool {
	// If one point is left, this many uniform draws miss it with a probability below e^-30.
	attempts := 1000 + 30*(len(d.history.Changes())+len(d.Points))
	for ; attempts > 0 && d.Missing() > 0; attempts-- {
		if d.Add(next()) {
			return true
		}
	}
	return false
}

// Fill draws all missing tests and returns the batch.
func (d *Draft) Fill(next func() trial.Point) Batch {
	for more := true; more; {
		more = d.Draw(next)
	}
	return d.Batch()
}

// Batch returns the chosen tests.
func (d *Draft) Batch() Batch {
	var batch Batch
	for _, p := range d.Chosen() {
		batch.Tests = append(batch.Tests, Proposal{Point: p})
	}
	return batch
}
