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

const (
	batchSize = 4
	// A test's worth is the share of a region's area that it takes out of doubt. Finding a region is
	// worth far more than one area, since an edge can be refined later at a known cost.
	discoveryWorth = 11
	// From polishAfter trials on, each batch has a test for an edge while any is in doubt.
	polishAfter = 300
	// From exploreAfter trials on, half of each batch explores, even if an edge never settles.
	exploreAfter = 600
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
	if m.WantsTwins() {
		p.addTwin()
	}
	if s.archive.Len() >= polishAfter {
		p.addPolish(surveys)
	}
	for len(p.points) < batchSize {
		options := append(s.explorer.shortlist(p.rng, p.discovery), scored{})
		if len(p.points) < batchSize/2 || s.archive.Len() < exploreAfter {
			options = append(options, p.bestEdgeTest(surveys))
			for i, r := range m.Regions() {
				options = append(options, p.bestCheck(r, &surveys[i].checks))
			}
		}
		best := slices.MinFunc(options, bestFirst)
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
		if v := shape.At(point); fit.Likely(v) && fit.Votes(v).Share() > 0.5 {
			return discoveryWorth * holeShare * patch
		}
	}
	return discoveryWorth * (patch + p.explorer.bandChance(point, p.points))
}

// addPolish plans the best edge test of one region. Each that is in doubt is as likely to get it.
func (p *plan) addPolish(surveys []*survey) {
	for _, i := range p.rng.Perm(len(surveys)) {
		if best := p.bestEdgeTest(surveys[i : i+1]); best.worth > 0 {
			p.points = append(p.points, best.point)
			return
		}
	}
}

// bestEdgeTest counts what a test near an edge also does for discovery.
func (p *plan) bestEdgeTest(surveys []*survey) scored {
	const considered = 32
	type edgeTest struct {
		scored
		fit *region.Fit
	}
	var tests []edgeTest
	for _, v := range surveys {
		for _, c := range v.shortlist(p.points, p.open) {
			tests = append(tests, edgeTest{c, v.fit})
		}
	}
	slices.SortStableFunc(tests, func(a, b edgeTest) int { return bestFirst(a.scored, b.scored) })
	var best scored
	var fit *region.Fit
	for _, test := range tests[:min(considered, len(tests))] {
		if test.worth += p.sideline(test.point); test.worth > best.worth {
			best, fit = test.scored, test.fit
		}
	}
	if fit == nil || len(fit.Axes) == 0 {
		return best
	}
	// Along a straight edge every place is as good, so the test moves to where it covers most.
	const slides = 40
	votes, extra := fit.Votes(shape.At(best.point)), p.sideline(best.point)
	for i := range slides {
		axis := fit.Axes[i%len(fit.Axes)]
		other := (axis + 1 + shape.Axis(p.rng.IntN(2))) % shape.Sum
		moved := shape.Meet(axis, float64(axis.Of(best.point)), other, p.explorer.rulers[other].wideGap(p.rng)).Point()
		if p.open(moved) && fit.Votes(shape.At(moved)) == votes {
			if more := p.sideline(moved); more > extra {
				best, extra = scored{moved, best.worth + more - extra}, more
			}
		}
	}
	return best
}

// sideline is the worth for discovery of a test at a region's edge, which has some only if it passes.
func (p *plan) sideline(point trial.Point) float64 {
	return (1 - chanceIn(p.fits, shape.At(point))) * discoveryWorth * p.explorer.chance(point, p.points)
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
