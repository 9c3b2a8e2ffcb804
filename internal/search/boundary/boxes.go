package boundary

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"edrbench/internal/region/boxes"
	"edrbench/internal/region/spatial"
	"edrbench/internal/search"
	"edrbench/internal/search/predict"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

const (
	// regionsPerAsk bounds the work of a proposal.
	regionsPerAsk = 3
	// An axis with plentyOfValues has no gap left that is worth aiming at.
	plentyOfValues = 8192
)

// boxSearch is the search in more than two dimensions. It explores until a test fails, and then runs
// the tests on which the boxes that fit the verdicts disagree most. Those first show which axes
// matter, and then bisect their bounds.
type boxSearch struct {
	base
	*predict.Boxes
	tried *spatial.Index
	// seen holds the tried values of each plain axis.
	seen []spatial.Values
}

func newBoxSearch(b base) *boxSearch {
	predictor := predict.NewBoxes(b.domain, b.history.Archive, b.seed)
	return &boxSearch{
		base: b, Boxes: predictor, seen: make([]spatial.Values, len(predictor.Axes.Plain())),
		tried: spatial.NewIndex(b.history.Archive, spatial.LayoutOf(b.domain), trial.Undecided, trial.Passed, trial.Failed),
	}
}

// Tell closes a cycle.
func (s *boxSearch) Tell(cycle search.Cycle) {
	for failure, counts := range cycle.Reruns {
		s.NoteReruns(failure, counts)
	}
	for _, change := range s.history.Record(cycle) {
		at := s.domain.Vector(change.Point)
		for a := range s.seen {
			if len(s.seen[a]) < plentyOfValues {
				s.seen[a].Add(s.Axes[a].Of(&at))
			}
		}
	}
	// Updating now keeps the first proposal after a resume quick.
	s.Update()
	s.tried.Update()
}

// Ask lets at least one test in four explore.
func (s *boxSearch) Ask(n int, pending []trial.Point) search.Batch {
	draft := s.history.NewDraft(cmp.Or(n, search.BatchSize), pending)
	p := &boxPlan{boxSearch: s, Draft: draft, generator: sample.Generator(s.seed, s.history.Closed+1), model: s.Fit()}
	surveys := p.surveys()
	for more := true; more && p.Missing() > 0; {
		more = p.Slot() < search.BatchSize-1 && p.refine(surveys) || p.explore()
	}
	return p.Batch()
}

// boxPlan chooses the tests of one batch.
type boxPlan struct {
	*boxSearch
	*search.Draft
	generator *rand.Rand
	model     *boxes.Model
	// unconfirmed are the lone failures that still need a test beside them.
	unconfirmed []trial.Vector
}

// confirm plans a test beside a lone failure, and reports whether one was due.
func (p *boxPlan) confirm() bool {
	for _, at := range p.unconfirmed {
		if next, found := p.beside(p.domain.At(at), len(besides)); found && p.Add(next) {
			return true
		}
	}
	return false
}

// refine plans a test that may confirm a lone failure, or else the best test of a known region. It reports whether
// that was worth enough.
func (p *boxPlan) refine(surveys []*boxSurvey) bool {
	if p.confirm() {
		return true
	}
	var best boxProbe
	var chosen *boxSurvey
	for _, v := range surveys {
		if probe := v.best(); probe.worth > best.worth {
			best, chosen = probe, v
		}
	}
	// Each further test of a known region must be worth more, which leaves room to explore.
	if best.worth < leastWorth*float64(1+p.Slot()) {
		return false
	}
	chosen.take(best)
	return p.Add(best.point)
}

// surveys draws a few of the regions, and one confirmed failure that is in none.
func (p *boxPlan) surveys() []*boxSurvey {
	regions := slices.Clone(p.model.Rules)
	p.generator.Shuffle(len(regions), func(i, j int) { regions[i], regions[j] = regions[j], regions[i] })
	regions = regions[:min(len(regions), regionsPerAsk)]
	var leads []*boxes.Rule
	if leads, p.unconfirmed = p.model.Leads(predict.Leads); len(leads) > 0 {
		regions = append(regions, leads[p.generator.IntN(len(leads))])
	}
	var surveys []*boxSurvey
	for _, r := range regions {
		surveys = append(surveys, p.newSurvey(r))
	}
	return surveys
}
