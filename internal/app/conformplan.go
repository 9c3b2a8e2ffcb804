package app

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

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

// Checker plans the conformance checks that are asked of a daemon.
type Checker struct{ Bench *Setup }

// Topics lists the groups of clauses.
func (Checker) Topics() []string { return conform.Topics() }

// Plan turns a search's setup into that of a check. It also returns the most record slots that the check may lock.
func (c Checker) Plan(setup campaign.Setup, only []string, allowLocking bool) (_ campaign.Setup, slotsLocked int, err error) {
	options := conform.Options{AllowLocking: allowLocking, Only: only}
	catalogue, err := c.Bench.Conformance(options)
	if err != nil {
		return setup, 0, err
	}
	if len(catalogue.Points()) == 0 {
		var needs []string
		for _, clause := range catalogue.Clauses {
			needs = append(needs, "; "+clause.ID+" needs "+clause.Needs)
		}
		return setup, 0, fmt.Errorf("none of these clauses can be tested on this bench%s", strings.Join(needs, ""))
	}
	err = c.Bench.TakeCatalogue(&setup, catalogue, options)
	return setup, catalogue.SlotsLocked(), err
}
