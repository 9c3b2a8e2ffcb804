package boundary

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/search/region"
	"edrbench/internal/search/shape"
	"edrbench/internal/trial"
)

const batchSize = 4

var (
	// discoveryWorth is the worth of the chance to find a region, in units of one region's area in doubt.
	discoveryWorth = 1.0
	coreWorth      = 1.0
	// From polishAfter trials on, each batch has a test for an edge while any is in doubt.
	polishAfter = 300
)

// plan is a batch in the making.
type plan struct {
	*Strategy
	rng    *rand.Rand
	fits   []*region.Fit
	points []trial.Point
}

// Ask proposes up to four tests, the likeliest to pass last.
func (s *Strategy) Ask() search.Batch {
	m := s.current()
	p := &plan{Strategy: s, rng: rand.New(rand.NewPCG(s.seed, s.cycles)), fits: fitsOf(m)}
	surveys := s.surveysOf(m)
	for len(p.points) < batchSize {
		best := p.bestEdgeTest(surveys)
		if polishing := len(p.points) == 0 && s.archive.Len() >= polishAfter; !polishing || best.worth == 0 {
			for _, c := range s.explorer.shortlist(p.rng, p.discovery) {
				if c.worth > best.worth {
					best = c
				}
			}
		}
		if best.worth == 0 {
			var left bool
			if best.point, left = p.anyOpen(); !left {
				break
			}
		}
		p.points = append(p.points, best.point)
	}
	slices.SortStableFunc(p.points, func(a, b trial.Point) int {
		return cmp.Compare(chanceIn(p.fits, shape.At(b)), chanceIn(p.fits, shape.At(a)))
	})
	var batch search.Batch
	for _, point := range p.points {
		batch.Tests = append(batch.Tests, search.Proposal{Point: point})
	}
	return batch
}

func fitsOf(m *region.Map) []*region.Fit {
	var fits []*region.Fit
	for _, r := range m.Regions() {
		fits = append(fits, r.Fit)
	}
	return fits
}

// open reports whether a point may be proposed.
func (p *plan) open(point trial.Point) bool {
	if !p.space.Contains(point) || slices.Contains(p.points, point) {
		return false
	}
	_, known := p.archive.Verdict(point)
	return !known && !p.undecided[point]
}

// discovery is the worth of a test for finding a region. Inside a known one, only a hole or a
// patch with another reason can be found.
func (p *plan) discovery(point trial.Point) float64 {
	const holeShare = 0.3
	if !p.open(point) {
		return 0
	}
	patch := p.explorer.patchChance(point, p.points)
	for _, fit := range p.fits {
		if v := shape.At(point); fit.Form != region.Speck && fit.Reach.Near(v, 0) && fit.Best.Contains(v) && fit.Votes(v).Share() > 0.5 {
			return discoveryWorth * holeShare * patch
		}
	}
	return discoveryWorth * (patch + p.explorer.bandChance(point, p.points))
}

// bestEdgeTest counts what a test near an edge also does for discovery, which spreads such tests along the edge.
func (p *plan) bestEdgeTest(surveys []*survey) scored {
	var best scored
	for _, v := range surveys {
		for _, c := range v.shortlist(p.points, p.open) {
			passing := 1 - v.fit.Votes(shape.At(c.point)).Share()
			c.worth += passing * discoveryWorth * p.explorer.chance(c.point, p.points)
			if c.worth > best.worth {
				best = c
			}
		}
	}
	return best
}

// anyOpen walks the space from a random point to the next that is open.
func (p *plan) anyOpen() (trial.Point, bool) {
	first := p.explorer.anywhere(p.rng)
	for point := first; ; {
		if p.open(point) {
			return point, true
		}
		if point.End++; point.End > p.space.High() {
			if point.Start++; point.Start+p.space.MinDuration > p.space.High() {
				point.Start = p.space.Low()
			}
			point.End = point.Start + p.space.MinDuration
		}
		if point == first {
			return first, false
		}
	}
}
