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
	// Tell brings the frontier up to date once it lacks leastBacklog changes and one in backlogShare of all. So a resume,
	// which tells every cycle and asks for none, leaves little work to the first proposal.
	leastBacklog, backlogShare = 1000, 16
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

// backlogged reports whether the frontier is far behind an archive with so many changes.
func (f *frontier) backlogged(changes int) bool {
	return changes-f.read >= max(leastBacklog, changes/backlogShare)
}

// updateFrontier pairs each failure with its nearest pass.
func (s *Strategy) updateFrontier() {
	f := &s.frontier
	fresh, overridden := spatial.NewSet(s.metric), false
	for _, change := range s.history.Changes()[f.read:] {
		overridden = overridden || change.Before == trial.Passed
		if change.After == trial.Failed {
			f.gaps = append(f.gaps, gap{failure: s.passed.Locate(change.Point)})
		} else if change.After == trial.Passed && s.history.State(change.Point) == trial.Passed {
			fresh.Add(s.passed.Locate(change.Point))
		}
		f.read++
	}
	if s.domain.Dimensions() > 2 {
		f.gaps = f.gaps[max(0, len(f.gaps)-recentFailures):]
	}
	for i := range f.gaps {
		g := &f.gaps[i]
		if g.pass.At == nil || overridden && s.wasOverridden(g.pass.At) {
			s.pair(g, s.passed.Nearest(g.failure, s.metric))
		} else if pass := fresh.Nearer(g.failure, s.metric, g.pass); pass.Beats(g.pass) {
			s.pair(g, pass)
		}
	}
}

func (s *Strategy) wasOverridden(pass []float64) bool {
	var at trial.Vector
	copy(at[:], pass)
	return s.history.State(s.domain.At(at)) != trial.Passed
}

func (s *Strategy) pair(g *gap, pass spatial.Neighbour) {
	g.pass, g.floor = spatial.Neighbour{At: slices.Clone(pass.At), Distance: pass.Distance}, math.Inf(1)
	if pass.At != nil && pass.Distance > s.settings.ResolutionMs {
		s.raiseFloor(g)
	}
}

// raiseFloor scores a gap's midpoint without V1. That score never falls, since points are only ever added to the archive.
func (s *Strategy) raiseFloor(g *gap) (midpoint trial.Vector) {
	midpoint = s.midpoint(g)
	clearance := s.clearance(midpoint)
	g.floor = s.total(0, s.v2(int(midpoint[1])), s.v3(clearance))
	if clearance == 0 {
		g.floor = math.Inf(1)
	}
	return midpoint
}

// offerMidpoints calls enter with every untried midpoint that might score limit or less. The score
// that enter returns lowers the limit for the rest.
func (s *Strategy) offerMidpoints(limit float64, enter func(trial.Point) float64) {
	s.updateFrontier()
	limit = min(limit, math.MaxFloat64)
	for i := range s.frontier.gaps {
		if g := &s.frontier.gaps[i]; g.floor <= limit {
			if at := s.raiseFloor(g); g.floor <= limit {
				limit = min(limit, enter(s.domain.At(at)))
			}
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
