package ea

import (
	"math"

	"edrbench/internal/search/archive"
	"edrbench/internal/search/spatial"
	"edrbench/internal/trial"
)

// frontier keeps the boundary candidates: for each failure, the midpoint to its nearest pass.
//
// A long run has tens of thousands of them, too many to find and score in every cycle. So a pass
// updates only the failures that it is nearest to, and each midpoint carries a floor under its score.
type frontier struct {
	fitness    *fitness
	resolution float64
	// discs holds each failure with the distance to its nearest pass, numbered as in gaps.
	discs *spatial.Discs
	gaps  []gap
	// floors holds, for each gap, a score that its midpoint can never beat, or infinity if it
	// has no midpoint to offer. Floors only save work; no proposal depends on how tight they are.
	floors []float64
}

// gap lies between a failure and its nearest pass.
type gap struct {
	failure trial.Point
	pass    spatial.Neighbour
}

func newFrontier(f *fitness, resolution float64) *frontier {
	return &frontier{fitness: f, resolution: resolution, discs: spatial.NewDiscs(f.space, f.metric)}
}

// learn follows a change that the archive has recorded.
func (f *frontier) learn(news archive.News) {
	passed, metric := f.fitness.archive.Passed, f.fitness.metric
	for _, p := range news.Overridden {
		f.discs.Resize(p, func(i int) float64 {
			if f.gaps[i].pass.Point == p {
				f.pair(i, passed.Nearest(f.gaps[i].failure, metric))
			}
			return f.gaps[i].pass.Distance
		})
	}
	for _, p := range news.Passes {
		f.discs.Resize(p, func(i int) float64 {
			if pass := (spatial.Neighbour{Point: p, Distance: metric.Distance(p, f.gaps[i].failure)}); pass.Beats(f.gaps[i].pass) {
				f.pair(i, pass)
			}
			return f.gaps[i].pass.Distance
		})
	}
	for _, p := range news.Failures {
		i := len(f.gaps)
		f.gaps, f.floors = append(f.gaps, gap{failure: p}), append(f.floors, 0)
		f.pair(i, passed.Nearest(p, metric))
		f.discs.Add(i, p, f.gaps[i].pass.Distance)
	}
}

func (f *frontier) pair(i int, pass spatial.Neighbour) {
	f.gaps[i].pass = pass
	if pass.Found() && pass.Distance > f.resolution {
		f.tighten(i)
	} else {
		f.floors[i] = math.Inf(1)
	}
}

// tighten raises a floor to the midpoint's present score without V1. That part never falls, since
// tuples are only ever added to the archive.
func (f *frontier) tighten(i int) {
	p := f.midpoint(i)
	clearance := f.fitness.clearance(p)
	if clearance == 0 {
		f.floors[i] = math.Inf(1)
		return
	}
	f.floors[i] = f.fitness.total(0, f.fitness.v2(p), f.fitness.v3(clearance))
}

// midpoint rounds halves to the even millisecond, which can leave the event one short of d_min.
func (f *frontier) midpoint(i int) trial.Point {
	half := func(sum int) int { return int(math.RoundToEven(float64(sum) / 2)) }
	failure, pass := f.gaps[i].failure, f.gaps[i].pass.Point
	return repair(f.fitness.space, trial.Point{Start: half(failure.Start + pass.Start), End: half(failure.End + pass.End)})
}

// offer calls enter with every untried midpoint that might score limit or less. enter returns the
// limit for the rest.
func (f *frontier) offer(limit float64, enter func(trial.Point) float64) {
	limit = min(limit, math.MaxFloat64)
	for i, floor := range f.floors {
		if floor > limit {
			continue
		}
		if f.tighten(i); f.floors[i] <= limit {
			limit = min(limit, enter(f.midpoint(i)))
		}
	}
}
