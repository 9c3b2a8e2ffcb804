package app

import (
	"encoding/json"
	"slices"

	"edrbench/internal/campaign"
	"edrbench/internal/conform"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// TakeCatalogue puts a catalogue's tests in the search's place, with a budget of one trial for each.
func (b *Setup) TakeCatalogue(setup *campaign.Setup, catalogue *conform.Catalogue, options conform.Options) error {
	clauses, err := json.Marshal(catalogue.Clauses)
	if err != nil {
		return err
	}
	setup.Conformance = &store.Conformance{
		Regulation: b.Judge.Rules.Title, AllowLocking: options.AllowLocking,
		Only: slices.Compact(slices.Sorted(slices.Values(options.Only))), Clauses: clauses,
	}
	setup.Locks = conform.Locks
	listed, number := search.DefaultSettings(), trial.Parameter{Type: trial.Int, Max: 1}
	for _, point := range catalogue.Points() {
		listed.Suite.Tests = append(listed.Suite.Tests, search.SuiteTest{Point: point})
		for name, value := range point.Params.All {
			number.Name, number.Max = name, max(number.Max, value)
		}
	}
	listed.Strategy, listed.Seed, listed.Parameters = search.Listed, setup.Search.Seed, trial.Parameters{number}
	setup.Search = listed
	setup.Settings.Trials, setup.Settings.Cycles, setup.Settings.Duration = len(listed.Suite.Tests), 0, 0
	return nil
}
