package multi

import (
	"slices"

	"edrbench/internal/search/cube"
	"edrbench/internal/search/multi/rules"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// These bound the work of a fit, however long the campaign.
const (
	evidenceKept   = 1000
	fitBudget      = 5_000_000
	leadsPredicted = 4
)

// forecast fits rules to the verdicts. Every strategy predicts by it, since in many dimensions
// the nearest test is too far away to say much.
type forecast struct {
	seed     uint64
	axes     rules.Axes
	evidence *rules.Evidence
	// pending waits for the next fit, so that a strategy which is never asked for one does not pay for it.
	pending []change
}

func newForecast(domain cube.Domain, seed uint64) *forecast {
	axes := rules.NewAxes(domain)
	return &forecast{seed: seed, axes: axes, evidence: rules.NewEvidence(axes, evidenceKept, fitBudget)}
}

func (f *forecast) learn(changes []change) { f.pending = append(f.pending, changes...) }

func (f *forecast) catchUp() {
	for _, c := range f.pending {
		if c.before == trial.Pass {
			f.evidence.Forget(c.At)
		}
		if c.after.Decisive() {
			f.evidence.Add(c.Test)
		}
	}
	f.pending = nil
}

func (f *forecast) fit() *rules.Model {
	f.catchUp()
	return f.evidence.Fit()
}

// estimator gives a point the share of a region's likely boxes that hold it, times the region's rate of failure.
func (f *forecast) estimator() func(cube.Vector) float64 {
	generator, model := sample.Generator(f.seed, 0), f.fit()
	regions := slices.Concat(model.Rules, model.Leads(leadsPredicted))
	committees := make([]rules.Committee, len(regions))
	for i, r := range regions {
		committees[i] = model.Committee(r, generator)
	}
	return func(at cube.Vector) float64 {
		chance := 0.0
		for i, committee := range committees {
			chance = max(chance, committee.Share(&at)*regions[i].Rate())
		}
		return chance
	}
}
