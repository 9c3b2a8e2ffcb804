package boundary

import (
	"math/rand/v2"

	"edrbench/internal/search"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// Outline proposes up to n tests that refine the regions which any search has found, and explores nothing. The
// batch is empty once no such test is worth its time. The same arguments give the same batch.
func Outline(domain trial.Domain, outcomes []trial.Outcome, seed uint64, resolutionMs, n int) search.Batch {
	strategy := New(domain, seed, resolutionMs)
	strategy.Tell(search.Cycle{Outcomes: outcomes})
	n = min(n, search.BatchSize)
	if s, isPlanar := strategy.(*planar); isPlanar {
		return s.outline(n)
	}
	return strategy.(*boxSearch).outline(n)
}

func (s *planar) outline(n int) search.Batch {
	m := s.current()
	p := &plan{planar: s, Draft: s.history.NewDraft(n, nil), rng: rand.New(rand.NewPCG(s.seed, uint64(s.history.Decided()))), fits: fitsOf(m)}
	for surveys := s.surveysOf(m); p.Missing() > 0; {
		if best := p.bestEdgeTest(surveys); best.worth <= 0 || !p.Add(best.point) {
			break
		}
	}
	return p.Batch()
}

func (s *boxSearch) outline(n int) search.Batch {
	p := &boxPlan{boxSearch: s, Draft: s.history.NewDraft(n, nil), generator: sample.Generator(s.seed, s.history.Decided()), model: s.Fit()}
	for surveys, more := p.surveys(), true; more && p.Missing() > 0; {
		more = p.refine(surveys)
	}
	return p.Batch()
}
