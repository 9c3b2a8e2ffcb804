package boundary

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"edrbench/internal/region"
	"edrbench/internal/region/shape"
	"edrbench/internal/search"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

const (
	// A margin counts by its logarithm, as bisection needs. Below about narrowMargin milliseconds it counts less.
	narrowMargin = 15
	// unnamedWeight is the weight of an axis that a region's rule does not name. Its margins lie at the corners and the
	// open ends, which decide whether the rule is firm.
	unnamedWeight = 0.3
	// A test that narrows the margins by less than leastNarrowing gives way to the search's own edge tests.
	leastNarrowing = 0.02
)

// Outline proposes up to n tests that refine the regions which any search has found, and explores nothing. It takes
// all that was tested as one cycle. The batch is empty once no such test is worth its time. The same arguments give the same batch.
func Outline(domain trial.Domain, all search.Cycle, seed uint64, resolutionMs, n int) search.Batch {
	strategy := New(domain, seed, resolutionMs)
	strategy.Tell(all)
	n = min(n, search.BatchSize)
	if s, isPlanar := strategy.(*planar); isPlanar {
		return s.outline(n)
	}
	return strategy.(*boxSearch).outline(n)
}

func (s *boxSearch) outline(n int) search.Batch {
	p := &boxPlan{boxSearch: s, Draft: s.history.NewDraft(n, nil), generator: sample.Generator(s.seed, s.history.Decided()), model: s.Fit()}
	for surveys, more := p.surveys(), true; more && p.Missing() > 0; {
		more = p.refine(surveys)
	}
	return p.Batch()
}

// outline first confirms lone failures, and then takes the tests that narrow the findings' uncertainty most.
func (s *planar) outline(n int) search.Batch {
	m := s.current()
	p := &plan{planar: s, Draft: s.history.NewDraft(n, nil), rng: rand.New(rand.NewPCG(s.seed, uint64(s.history.Decided()))), fits: fitsOf(m)}
	surveys := s.surveysOf(m)
	var regions []*margins
	for i, r := range m.Regions() {
		if _, waits := s.nextBeside(r); !waits {
			regions = append(regions, p.marginsOf(r, surveys[i]))
		}
	}
	for p.Missing() > 0 {
		if p.addConfirmation(m) {
			continue
		}
		var best scored
		for _, own := range regions {
			if test := own.bestTest(p); test.worth > best.worth {
				best = test
			}
		}
		if best.worth < leastNarrowing {
			best = p.bestEdgeTest(surveys)
		}
		if best.worth <= 0 || !p.Add(best.point) {
			break
		}
	}
	// As in Ask, the test that is likeliest to pass comes last, to be the witness of the others.
	slices.SortStableFunc(p.Chosen(), func(a, b trial.Point) int {
		return cmp.Compare(chanceIn(p.fits, shape.At(b)), chanceIn(p.fits, shape.At(a)))
	})
	return p.Batch()
}

// margins is how far a region's shapes reach beyond its failures on each axis. A finding states that as its uncertainty.
type margins struct {
	fit *region.Fit
	// extents has one entry for each shape.
	extents []shape.Extent
	failed  shape.Extent
	// weights is lower for the axes that the region's rule would not name.
	weights    [shape.Axes]float64
	candidates []trial.Point
}

func (p *plan) marginsOf(r *region.Region, v *survey) *margins {
	const cornersPerShape = 3
	m := &margins{fit: r.Fit, failed: shape.ExtentOf(r.Failures)}
	named := r.Axes
	if r.Form > region.CutBox {
		named = []shape.Axis{shape.Start, shape.End}
	}
	for axis := range shape.Axes {
		m.weights[axis] = unnamedWeight
		if slices.Contains(named, axis) {
			m.weights[axis] = 1
		}
	}
	for _, probe := range v.probes {
		m.candidates = append(m.candidates, probe.point)
	}
	for _, outline := range r.Outlines {
		m.extents = append(m.extents, shape.ExtentOf(slices.Concat(outline, r.Failures[:1])))
		for range min(len(outline), cornersPerShape) {
			// Most lie close to a corner, from which a failure moves two bounds at once.
			corner, failure := outline[p.rng.IntN(len(outline))], r.Failures[p.rng.IntN(len(r.Failures))]
			inward := math.Pow(p.rng.Float64(), 4)
			if at := corner.Add(failure.Sub(corner).Scale(inward)); !likelyIn(v.hiding, at) {
				m.candidates = append(m.candidates, at.Point())
			}
		}
	}
	return m
}

// future is the shapes that agree on the verdicts of some tests, and how far the failures then reach.
type future struct {
	shapes region.Votes
	failed shape.Extent
}

// split returns the futures that a test divides these into.
func (m *margins) split(futures []future, test trial.Point) (after []future) {
	votes := m.fit.Votes(shape.At(test))
	for _, f := range futures {
		failing, passing := future{f.shapes & votes, f.failed}, future{f.shapes &^ votes, f.failed}
		failing.failed.Include(shape.At(test))
		after = append(after, failing, passing)
	}
	return slices.DeleteFunc(after, func(f future) bool { return f.shapes == 0 })
}

// doubt is the expected size of the margins. A finding states the widest, so they are averaged by their fourth powers.
func (m *margins) doubt(futures []future) (doubt float64) {
	for _, f := range futures {
		var sums [shape.Axes][2]float64
		for rest := uint64(f.shapes); rest != 0; rest &= rest - 1 {
			extent := &m.extents[bits.TrailingZeros64(rest)]
			for axis := range sums {
				for side, margin := range [...]float64{f.failed.Lo[axis] - extent.Lo[axis], extent.Hi[axis] - f.failed.Hi[axis]} {
					if margin > 0 {
						sums[axis][side] += margin * margin * margin * margin
					}
				}
			}
		}
		for axis := range sums {
			for _, sum := range sums[axis] {
				doubt += f.shapes.Share() * m.weights[axis] * math.Log1p(math.Sqrt(math.Sqrt(sum/count(f.shapes)))/narrowMargin)
			}
		}
	}
	return doubt
}

// bestTest is the one that is expected to narrow the margins most, after the planned tests.
func (m *margins) bestTest(p *plan) (best scored) {
	futures := []future{{1<<len(m.extents) - 1, m.failed}}
	for _, planned := range p.Points {
		futures = m.split(futures, planned)
	}
	before := m.doubt(futures)
	for _, point := range m.candidates {
		if !p.open(point) {
			continue
		}
		if worth := before - m.doubt(m.split(futures, point)); worth > best.worth {
			best = scored{point, worth}
		}
	}
	return best
}
