// Package boundary is the search that outlines failure regions. It weighs two kinds of test against
// each other: those likeliest to hit a region that has not been seen, and those on which the shapes
// that fit a known region disagree most.
package boundary

import (
	"edrbench/internal/search"
	"edrbench/internal/search/region"
	"edrbench/internal/trial"
)

// Work is counted in the steps of region.Map.Update, which take roughly a nanosecond.
//
// Resuming a campaign tells every cycle again, so Tell updates the map only while it has credit.
// When it has none, Ask and Predict work on an updated copy, which they do not keep.
const (
	openingCredit  = 800_000_000
	creditPerTrial = 5_000
	updateBudget   = 10_000_000
)

// Strategy implements search.Strategy.
type Strategy struct {
	space      trial.Space
	seed       uint64
	resolution float64

	cycles    uint64
	archive   *region.Archive
	undecided map[trial.Point]bool
	explorer  *explorer
	regions   *region.Map
	credit    int

	// cache holds only values that would be the same if they were worked out again.
	cache struct {
		current *region.Map
		surveys []*survey
	}
}

// New returns a strategy for a valid space. It refines edges down to resolutionMs, or 1 ms if that is less.
func New(space trial.Space, seed uint64, resolutionMs int) *Strategy {
	return &Strategy{
		space:      space,
		seed:       seed,
		resolution: float64(max(resolutionMs, 1)),
		archive:    region.NewArchive(space),
		undecided:  map[trial.Point]bool{},
		explorer:   newExplorer(space),
		regions:    &region.Map{},
		credit:     openingCredit,
	}
}

// Tell closes a cycle.
func (s *Strategy) Tell(cycle search.Cycle) {
	s.cycles++
	for _, outcome := range cycle.Outcomes {
		if s.archive.Add(outcome) {
			s.explorer.add(outcome)
		}
	}
	for _, test := range cycle.Batch.Tests {
		if _, known := s.archive.Verdict(test.Point); !known {
			s.undecided[test.Point] = true
		}
	}
	s.cache.current = nil
	if s.credit += creditPerTrial * len(cycle.Outcomes); s.credit > 0 {
		// A cycle far larger than a batch is an archive being loaded, and may take longer.
		budget := max(updateBudget, min(s.credit/2, 20*creditPerTrial*len(cycle.Outcomes)))
		var work int
		s.regions, work = s.regions.Update(s.archive, s.seed, budget)
		s.credit, s.cache.current = s.credit-work, s.regions
	}
}

// current is the map of everything told so far.
func (s *Strategy) current() *region.Map {
	if s.cache.current == nil {
		s.cache.current, _ = s.regions.Update(s.archive, s.seed, updateBudget)
	}
	return s.cache.current
}
