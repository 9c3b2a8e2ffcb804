// Package ea is the evolutionary search: it covers the domain until a test fails, then divides its
// tests between the surroundings of known failures and the largest untested gaps.
package ea

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"

	"edrbench/internal/region/spatial"
	"edrbench/internal/search"
	"edrbench/internal/search/predict"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// Strategy is one run of the evolutionary search.
type Strategy struct {
	predict.Predictor
	settings search.EASettings
	domain   trial.Domain
	seed     uint64

	history       *search.History
	tried, passed *spatial.Index
	// metric weighs the times by w, and spread by w_explore.
	metric, spread spatial.Metric
	// failures runs from the worst score to the best. Among equals, the later failure is better.
	failures []trial.Point
	// failing holds the failures' values, axis by axis.
	failing  [trial.MaxDimensions]spatial.Values
	frontier frontier
	lastSet  []search.Proposal
	halton   sample.Halton
	sigma    float64
	// quiet counts the cycles since the last new failure or growth of sigma.
	quiet int
	// firstFailure is the number of the cycle that brought the first failure.
	firstFailure int
}

// New returns a run with no test yet. The domain and the settings must be valid.
func New(domain trial.Domain, settings search.EASettings, seed uint64) *Strategy {
	history, layout := search.NewHistory(domain.Contains), spatial.LayoutOf(domain)
	return &Strategy{
		Predictor: predict.New(domain, history.Archive, seed), settings: settings, domain: domain, seed: seed, history: history,
		tried:  spatial.NewIndex(history.Archive, layout, trial.Undecided, trial.Passed, trial.Failed),
		passed: spatial.NewIndex(history.Archive, layout, trial.Passed),
		metric: spatial.NewMetric(domain, settings.W), spread: spatial.NewMetric(domain, settings.WExplore),
		halton: sample.NewHalton(domain, seed), sigma: settings.Sigma,
	}
}

// Tell records a cycle and, except for cycle 0, adapts sigma.
func (s *Strategy) Tell(cycle search.Cycle) {
	known := len(s.failures)
	if known == 0 {
		s.firstFailure = cycle.Number
	}
	for _, change := range s.history.Record(cycle) {
		if change.After == trial.Failed {
			s.addFailure(change.Point)
		}
	}
	s.tried.Update()
	s.passed.Update()
	if s.frontier.backlogged(len(s.history.Changes())) {
		s.updateFrontier()
	}
	if cycle.Number > 0 {
		s.adaptSigma(len(s.failures) > known)
		position, _ := binary.Uvarint(cycle.Batch.Memo)
		s.halton.Position, s.lastSet = max(s.halton.Position, position), append(s.lastSet[:0], cycle.Batch.Tests...)
	}
}

// plan chooses the tests of one batch.
type plan struct {
	*Strategy
	*search.Draft
	generator *rand.Rand
	// fresh is a copy of the Halton sequence, since Ask must not move the strategy's own.
	fresh sample.Halton
}

func (s *Strategy) newPlan(size int, pending []trial.Point) *plan {
	return &plan{Strategy: s, Draft: s.history.NewDraft(size, pending), generator: sample.Generator(s.seed, s.history.Closed+1), fresh: s.halton}
}

// Ask proposes tests, each with its score against the archive. A batch larger than popsize is made of
// several test sets. The memo is the place in the Halton sequence.
func (s *Strategy) Ask(n int, pending []trial.Point) search.Batch {
	n = cmp.Or(n, s.settings.PopSize)
	p := s.newPlan(n, pending)
	if s.history.Closed == 0 {
		p.Fill(p.fresh.Next)
	} else {
		for left := n; left > 0; left -= s.settings.PopSize {
			p.addTestSet(min(left, s.settings.PopSize))
		}
	}
	batch := p.Batch()
	for i, test := range batch.Tests {
		batch.Tests[i].Score = new(s.score(test.Point))
	}
	batch.Memo = binary.AppendUvarint(nil, p.fresh.Position)
	return batch
}

func (p *plan) addTestSet(size int) {
	exploring := size
	if !p.onlyExplores() {
		exploring = size * p.settings.ExploreSlots / p.settings.PopSize
		p.exploit(size-exploring, p.offspring())
	}
	p.explore(exploring, p.explorers(exploring))
}

// onlyExplores reports whether all tests of the next cycle explore.
func (s *Strategy) onlyExplores() bool {
	every := s.settings.ExploreEvery
	return len(s.failures) == 0 || every > 0 && (s.history.Closed+1-s.firstFailure)%every == 0
}

// offspring returns up to lambda_new distinct open mutants and immigrants.
func (p *plan) offspring() []trial.Point {
	wanted, ranking := p.settings.LambdaNew, p.rankParents()
	parents := make([]trial.Vector, wanted-p.settings.Immigrants())
	for i := range parents {
		parents[i] = p.domain.Vector(ranking.at(spin(ranking.size(), p.settings.S, p.generator.Float64())))
	}
	found := p.history.NewDraft(wanted, p.Points)
	for draw := 0; draw < p.settings.MaxAttempts*wanted && found.Missing() > 0; draw++ {
		if i := draw % wanted; i < len(parents) {
			found.Add(p.mutate(parents[i], p.generator))
		} else {
			found.Add(p.fresh.Next())
		}
	}
	return found.Chosen()
}

// explorers draws explore_pool fresh points, and again while fewer than slots of them are open.
func (p *plan) explorers(slots int) []trial.Point {
	found := p.history.NewDraft(slots+p.settings.ExplorePool, p.Points)
	for round := 0; round < p.settings.MaxAttempts && len(found.Chosen()) < slots; round++ {
		for range p.settings.ExplorePool {
			found.Add(p.fresh.Next())
		}
	}
	return found.Chosen()
}
