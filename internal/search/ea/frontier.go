package ea

import (
	"math"
	"slices"

	"edrbench/internal/region/spatial"
	"edrbench/internal/trial"
)

const (
	// The search for a nearest pass is slow in more than two dimensions. There, only the latest
	// recentFailures get a midpoint.
	recentFailures = 64
	// After more than manyPasses new passes, a search of all passes is quicker than a look at each new one.
	manyPasses = 256
)

// frontier caches the boundary candidates: for each failure, the midpoint to its nearest pass. A long
// run has too many to find and score in every cycle. The cache only saves work, and changes no proposal.
type frontier struct {
	gaps []gap
	// read counts the archive's changes that the gaps have taken in.
	read int
}

// gap lies between a failure and its nearest pass.
type gap struct {
	failure []float64
	pass    spatial.Neighbour
	// floor is a score that the midpoint can never beat, or infinity if there is no untried midpoint.
	floor float64
}

// updateFrontier pairs each failure with its nearest pass.
func (s *Strategy) updateFrontier() {
	f := &s.frontier
	var passes [][]float64
	overridden := false
	for _, change := range s.history.Changes()[f.read:] {
		overridden = overridden || change.Before == trial.Passed
		switch change.After {
		case trial.Passed:
			passes = append(passes, s.passed.Locate(change.Point))
		case trial.Failed:
			f.gaps = append(f.gaps, gap{failure: s.passed.Locate(change.Point)})
		}
		f.read++
	}
	if s.domain.Dimensions() > 2 {
		f.gaps = f.gaps[max(0, len(f.gaps)-recentFailures):]
	}
	for i := range f.gaps {
		g := &f.gaps[i]
		if g.pass.At == nil || overridden || len(passes) > manyPasses {
			s.pair(g, s.passed.Nearest(g.failure, s.metric))
			continue
		}
		for _, at := range passes {
			if pass := (spatial.Neighbour{At: at, Distance: s.metric.Distance(g.failure, at)}); pass.Beats(g.pass) {
				s.pair(g, pass)
			}
		}
	}
}

func (s *Strategy) pair(g *gap, pass spatial.Neighbour) {
	g.pass, g.floor = spatial.Neighbour{At: slices.Clone(pass.At), Distance: pass.Distance}, 0
	if pass.At == nil || pass.Distance <= s.settings.ResolutionMs {
		g.floor = math.Inf(1)
	}
}

// offerMidpoints calls enter with every untried midpoint that might score limit or less. The score
// that enter returns lowers the limit for the rest.
func (s *Strategy) offerMidpoints(limit float64, enter func(trial.Point) float64) {
	s.updateFrontier()
	limit = min(limit, math.MaxFloat64)
	for i := range s.frontier.gaps {
		g := &s.frontier.gaps[i]
		if g.floor > limit {
			continue
		}
		// The score without V1 never falls, since points are only ever added to the archive.
		at := s.midpoint(g)
		clearance := s.clearance(at)
		g.floor = s.total(0, s.v2(int(at[1])), s.v3(clearance))
		if clearance == 0 {
			g.floor = math.Inf(1)
		}
		if g.floor <= limit {
			limit = min(limit, enter(s.domain.At(at)))
		}
	}
}

// midpoint keeps the failure's categories.
func (s *Strategy) midpoint(g *gap) trial.Vector {
	var at trial.Vector
	for i, axis := range s.metric {
		at[i] = g.failure[i]
		if !axis.Nominal {
			at[i] = (g.failure[i] + g.pass.At[i]) / 2
		}
	}
	return s.domain.Snap(at)
}
