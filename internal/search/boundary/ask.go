package boundary

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"edrbench/internal/region"
	"edrbench/internal/region/shape"
	"edrbench/internal/search"
	"edrbench/internal/trial"
)

const (
	// A test's worth is the share of a region's area that it takes out of doubt. Finding a region is
	// worth far more than one area, since an edge can be refined later at a known cost.
	discoveryWorth = 6
	// From edgeTestsAfter trials on, each batch has a test for an edge, as long as any edge is uncertain.
	edgeTestsAfter = 300
	// From exploreAfter trials on, half of each batch explores, even if an edge stays uncertain.
	exploreAfter = 600
)

// plan chooses the tests of one batch.
type plan struct {
	*planar
	*search.Draft
	rng  *rand.Rand
	fits []*region.Fit
	// finding is what a test is worth that hits an unseen region.
	finding float64
}

// Ask proposes a batch. The test that is likeliest to pass comes last, because its pass shows that the rig worked
// during the failures before it.
func (s *planar) Ask(n int, pending []trial.Point) search.Batch {
	m := s.current()
	draft := s.history.NewDraft(cmp.Or(n, search.BatchSize), pending)
	p := &plan{planar: s, Draft: draft, rng: rand.New(rand.NewPCG(s.seed, s.cycles)), fits: fitsOf(m)}
	p.finding = discoveryWorth * chanceOfFailing(p.fits)
	surveys := s.surveysOf(m)
	for more := true; more && p.Missing() > 0; {
		more = p.addConfirmation(m) || p.Slot() == 0 && p.addRoutine(m, surveys) || p.addBest(m, surveys)
	}
	slices.SortStableFunc(p.Chosen(), func(a, b trial.Point) int {
		return cmp.Compare(chanceIn(p.fits, shape.At(b)), chanceIn(p.fits, shape.At(a)))
	})
	return p.Batch()
}

// addRoutine plans the tests that are due whatever they are worth, and reports whether there were any.
func (p *plan) addRoutine(m *region.Map, surveys []*survey) bool {
	missing := p.Missing()
	if m.WantsTwins() {
		p.addTwin()
	}
	if p.history.Decided() >= edgeTestsAfter {
		p.addEdgeTest(surveys)
	}
	return p.Missing() < missing
}

// addBest plans the test that is worth most, and reports whether any point was left.
func (p *plan) addBest(m *region.Map, surveys []*survey) bool {
	options := append(p.explorer.shortlist(p.rng, p.discovery), scored{})
	if p.Slot() < search.BatchSize/2 || p.history.Decided() < exploreAfter {
		options = append(options, p.bestEdgeTest(surveys))
		for i, r := range m.Regions() {
			options = append(options, p.bestCheck(r, &surveys[i].checks))
		}
	}
	if best := slices.MinFunc(options, bestFirst); best.worth != 0 {
		return p.Add(best.point)
	}
	return p.Add(p.anyOpen())
}

func fitsOf(m *region.Map) []*region.Fit {
	var fits []*region.Fit
	for _, r := range m.Regions() {
		fits = append(fits, r.Halfway)
	}
	return fits
}

// chanceOfFailing is how often a test inside an unseen region fails, if that is as flaky as the known ones.
func chanceOfFailing(fits []*region.Fit) float64 {
	chance := 1.0
	for _, fit := range fits {
		if fit.Chance < steady {
			chance -= (1 - fit.Chance) / float64(len(fits))
		}
	}
	return chance
}

// open reports whether a point may be proposed.
func (p *plan) open(point trial.Point) bool { return p.space.Contains(point) && p.Open(point) }

// discovery is the worth of a test for finding a region. Inside a known one, only a hole or a
// patch with another reason can be found.
func (p *plan) discovery(point trial.Point) float64 {
	const holeShare = 0.3
	if !p.open(point) {
		return 0
	}
	patch := p.explorer.patchChance(point, p.Points)
	for _, fit := range p.fits {
		if v := shape.At(point); fit.Likely(v) && fit.Votes(v).Share() > 0.5 {
			return p.finding * holeShare * patch
		}
	}
	return p.finding * (patch + p.explorer.bandChance(point, p.Points))
}

// addEdgeTest plans the best edge test of one region, drawn from those whose edge is in doubt.
func (p *plan) addEdgeTest(surveys []*survey) {
	for _, i := range p.rng.Perm(len(surveys)) {
		if best := p.bestEdgeTest(surveys[i : i+1]); best.worth > 0 {
			p.Add(best.point)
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
		for _, c := range v.shortlist(p.Points, p.open) {
			tests = append(tests, edgeTest{c, v.fit})
		}
	}
	slices.SortStableFunc(tests, func(a, b edgeTest) int { return bestFirst(a.scored, b.scored) })
	var best scored
	var fit *region.Fit
	for _, test := range tests[:min(considered, len(tests))] {
		test.worth += p.edgeDiscovery(test.point)
		if test.worth > best.worth {
			best, fit = test.scored, test.fit
		}
	}
	if fit == nil || len(fit.Axes) == 0 {
		return best
	}
	// Along a straight edge every place is as good, so the test moves to where it covers most.
	const slides = 40
	votes, extra := fit.Votes(shape.At(best.point)), p.edgeDiscovery(best.point)
	for i := range slides {
		axis := fit.Axes[i%len(fit.Axes)]
		other := (axis + 1 + shape.Axis(p.rng.IntN(2))) % shape.Sum
		moved := shape.Meet(axis, float64(axis.Of(best.point)), other, p.explorer.rulers[other].wideGap(p.rng)).Point()
		if p.open(moved) && fit.Votes(shape.At(moved)) == votes {
			if more := p.edgeDiscovery(moved); more > extra {
				best, extra = scored{moved, best.worth + more - extra}, more
			}
		}
	}
	return best
}

// edgeDiscovery is what a test at a region's edge is worth for finding other regions. It counts only if it passes.
func (p *plan) edgeDiscovery(point trial.Point) float64 {
	return (1 - chanceIn(p.fits, shape.At(point))) * p.finding * p.explorer.chance(point, p.Points)
}

// anyOpen walks the space from a random point to the next open one. If none is open, it returns where it began.
func (p *plan) anyOpen() trial.Point {
	first := p.explorer.anywhere(p.rng)
	point := first
	for !p.open(point) {
		switch {
		case point.End < p.space.High():
			point.End++
		case point.Duration() > p.space.MinDuration:
			point = trial.Point{Start: point.Start + 1, End: point.Start + 1 + p.space.MinDuration}
		default:
			point = trial.Point{Start: p.space.Low(), End: p.space.Low() + p.space.MinDuration}
		}
		if point == first {
			break
		}
	}
	return point
}
