// Package boundary is the search that outlines failure regions. It weighs two kinds of test against
// each other: those likeliest to hit a region that has not been seen, and those on which the shapes
// that fit a known region disagree most.
package boundary

import (
	"edrbench/internal/region"
	"edrbench/internal/search"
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

// New returns the strategy for a valid domain. It refines times down to resolutionMs, or 1 ms if that
// is less. It fits shapes in two dimensions, and boxes in more.
func New(domain trial.Domain, seed uint64, resolutionMs int) search.Strategy {
	shared := base{domain: domain, seed: seed, resolution: float64(max(resolutionMs, 1)), history: search.NewHistory(domain.Contains)}
	if len(domain.Parameters) > 0 {
		return newBoxSearch(shared)
	}
	return &planar{
		base: shared, space: domain.Space, plane: region.NewPlane(domain.Space, shared.history.Archive),
		explorer: newExplorer(domain.Space), regions: &region.Map{}, credit: openingCredit,
	}
}

// base is what both forms of the search have.
type base struct {
	domain     trial.Domain
	seed       uint64
	resolution float64
	history    *search.History
}

// planar is the search in two dimensions.
type planar struct {
	base
	space    trial.Space
	cycles   uint64
	plane    *region.Plane
	explorer *explorer
	regions  *region.Map
	credit   int

	// cache holds only values that would be the same if they were worked out again.
	cache struct {
		current *region.Map
		surveys []*survey
	}
}

// Tell closes a cycle.
func (s *planar) Tell(cycle search.Cycle) {
	s.cycles++
	for failure, counts := range cycle.Reruns {
		s.plane.NoteReruns(failure, counts)
	}
	for _, change := range s.history.Record(cycle) {
		if change.Before < trial.Passed && change.After >= trial.Passed {
			s.explorer.add(change)
		}
	}
	s.cache.current = nil
	s.credit += creditPerTrial * len(cycle.Outcomes)
	if s.credit > 0 {
		// A cycle far larger than a batch is an archive being loaded, and may take longer.
		budget := max(s.budget(), min(s.credit/2, 20*creditPerTrial*len(cycle.Outcomes)))
		var work int
		s.regions, work = s.regions.Update(s.plane, s.seed, budget)
		s.credit, s.cache.current = s.credit-work, s.regions
	}
}

// budget is the work that one update may take. In a long campaign its last fit overruns it by far, so it is less.
func (s *planar) budget() int {
	if s.history.Decided() > region.LongCampaign {
		return updateBudget / 2
	}
	return updateBudget
}

// current is the map of everything told so far.
func (s *planar) current() *region.Map {
	if s.cache.current == nil {
		s.cache.current, _ = s.regions.Update(s.plane, s.seed, s.budget())
	}
	return s.cache.current
}
