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

// These bound the work of a proposal, however long the campaign.
const (
	evidenceKept   = 1000
	fitBudget      = 5_000_000
	regionsPerAsk  = 3
	leadsPredicted = 4
)

// Boundary explores until a test fails, and then runs the tests on which the boxes that fit the
// verdicts disagree most. Those first sort out which axes matter, and then bisect their bounds.
type Boundary struct {
	ledger     *ledger
	seed       uint64
	resolution float64
	axes       rules.Axes
	evidence   *rules.Evidence
	explorer   *explorer
}

// NewBoundary returns the strategy for a valid domain. It refines times down to resolutionMs, or 1 ms if that is less.
func NewBoundary(domain cube.Domain, seed uint64, resolutionMs int) *Boundary {
	axes := rules.NewAxes(domain)
	return &Boundary{
		ledger: newLedger(domain), seed: seed, resolution: float64(max(resolutionMs, 1)), axes: axes,
		evidence: rules.NewEvidence(axes, evidenceKept, fitBudget), explorer: newExplorer(domain, axes.Plain()),
	}
}

// Tell closes a cycle.
func (s *Boundary) Tell(cycle search.Cycle) {
	for _, c := range s.ledger.record(cycle) {
		if c.before == trial.Pass {
			s.evidence.Forget(c.At)
		}
		if c.after.Decisive() {
			s.evidence.Add(c.Test)
		}
		if c.fresh {
			s.explorer.add(c.At)
		}
	}
}

// Ask proposes four tests, or as many as are left. At least one explores.
func (s *Boundary) Ask() search.Batch {
	generator := sample.Generator(s.seed, s.ledger.closed+1)
	model := s.evidence.Fit()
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

// Predict gives each point the share of a region's likely boxes that hold it, times the region's rate of failure.
func (s *Boundary) Predict(points []trial.Point) []float64 {
	generator := sample.Generator(s.seed, 0)
	model := s.evidence.Fit()
	regions := slices.Concat(model.Rules, model.Leads(leadsPredicted))
	committees := make([]rules.Committee, len(regions))
	for i, r := range regions {
		committees[i] = model.Committee(r, generator)
	}
	return s.ledger.predict(points, func(at cube.Vector) float64 {
		chance := 0.0
		for i, committee := range committees {
			chance = max(chance, committee.Share(&at)*regions[i].Rate())
		}
		return chance
	})
}
