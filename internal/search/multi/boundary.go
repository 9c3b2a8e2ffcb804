package multi

import (
	"math/rand/v2"
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/search/cube"
	"edrbench/internal/search/multi/rules"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// regionsPerAsk bounds the work of a proposal.
const regionsPerAsk = 3

// Boundary explores until a test fails, and then runs the tests on which the boxes that fit the
// verdicts disagree most. Those first sort out which axes matter, and then bisect their bounds.
type Boundary struct {
	*forecast
	ledger     *ledger
	resolution float64
	explorer   *explorer
}

// NewBoundary returns the strategy for a valid domain. It refines times down to resolutionMs, or 1 ms if that is less.
func NewBoundary(domain cube.Domain, seed uint64, resolutionMs int) *Boundary {
	f := newForecast(domain, seed)
	return &Boundary{forecast: f, ledger: newLedger(domain), resolution: float64(max(resolutionMs, 1)), explorer: newExplorer(domain, f.axes.Plain())}
}

// Tell closes a cycle.
func (s *Boundary) Tell(cycle search.Cycle) {
	changes := s.ledger.record(cycle)
	s.learn(changes)
	// A resume bears this cost, and not the first proposal after it.
	s.catchUp()
	for _, c := range changes {
		if c.fresh {
			s.explorer.add(c.At)
		}
	}
}

// Ask proposes four tests, or as many as are left. At least one explores.
func (s *Boundary) Ask() search.Batch {
	generator := sample.Generator(s.seed, s.ledger.closed+1)
	model := s.fit()
	surveys := s.surveys(model, generator)
	var chosen []cube.Vector
	for len(chosen) < batchSize-1 {
		var best probe
		var of *survey
		for _, v := range surveys {
			if p := v.best(chosen); p.worth > best.worth {
				best, of = p, v
			}
		}
		// Each further test of a known region must be worth more, which leaves room to explore.
		if best.worth < leastWorth*float64(1+len(chosen)) {
			break
		}
		of.take(best)
		chosen = append(chosen, best.at)
	}
	return s.ledger.batch(s.explorer.fill(s.ledger, chosen, model.Rules, generator))
}

// surveys takes a few of the regions by chance, and one lead.
func (s *Boundary) surveys(model *rules.Model, generator *rand.Rand) []*survey {
	regions := slices.Clone(model.Rules)
	generator.Shuffle(len(regions), func(i, j int) { regions[i], regions[j] = regions[j], regions[i] })
	regions = regions[:min(len(regions), regionsPerAsk)]
	if leads := model.Leads(leadsPredicted); len(leads) > 0 {
		regions = append(regions, leads[generator.IntN(len(leads))])
	}
	var surveys []*survey
	for _, r := range regions {
		surveys = append(surveys, s.newSurvey(model, r, generator))
	}
	return surveys
}

// Predict goes by the rules that fit the verdicts.
func (s *Boundary) Predict(points []trial.Point) []float64 {
	return s.ledger.predict(points, s.estimator())
}
