package app

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"edrbench/internal/campaign"
	"edrbench/internal/config"
	"edrbench/internal/input"
	"edrbench/internal/input/table"
	"edrbench/internal/input/userfile"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/suite"
)

// DeepestTree lets a tree grow as deep as the data need. A surrogate's depth is its published default.
const DeepestTree, surrogateDepth = 64, 5

// FitDataset fits a decision tree to a CSV file. The features file may be empty, and so may maxDepth.
func (c *Config) FitDataset(path, features string, source suite.Source, maxDepth int) (_ *suite.Tree, err error) {
	if source.Domain = c.Search.Domain(); features != "" {
		if source.Features, err = readFeatures(features); err != nil {
			return nil, err
		}
	}
	data, err := userfile.Load(path, table.MaxFileSize, c.Encoding, func(text []byte) (*suite.Dataset, error) { return suite.ReadCSV(text, source) })
	if err != nil {
		return nil, err
	}
	return suite.Fit(data, cmp.Or(maxDepth, DeepestTree)), nil
}

// FitCampaign fits a decision tree to a campaign's verdicts or, with a surrogate, to what its strategy
// predicts. The note says how good a surrogate is.
func FitCampaign(st *store.Store, chosen store.Campaign, surrogate *suite.Surrogate, maxDepth int, generator *rand.Rand) (tree *suite.Tree, note string, err error) {
	archive, err := st.Verdicts(chosen.ID)
	if err != nil {
		return nil, "", err
	}
	if chosen.Conformance != nil {
		return nil, "", fmt.Errorf("campaign %d is a conformance check, and a suite is made from a search; choose one with --campaign", chosen.ID)
	}
	if len(archive) == 0 || chosen.Search.Episode.Steps > 0 {
		return nil, "", fmt.Errorf("campaign %d has no trials, or is a stress test, whose episodes form no classes", chosen.ID)
	}
	data := suite.Timed(chosen.Search.Domain())
	for _, outcome := range archive {
		data.Add(outcome.Outcome)
	}
	if surrogate == nil {
		return suite.Fit(data, cmp.Or(maxDepth, DeepestTree)), "", nil
	}
	strategy, err := campaign.Restore(st, chosen.ID)
	if err != nil {
		return nil, "", err
	}
	tree, f1, samples := surrogate.Fit(data, chosen.Search.Domain(), strategy.Predict, cmp.Or(maxDepth, surrogateDepth), generator)
	return tree, fmt.Sprintf("The surrogate has an F1 of %.2f after %d samples, against a threshold of %g.\n", f1, samples, surrogate.PerformanceThreshold), nil
}

// TakeSuite puts the tests of a CSV file in the search's place, with a budget of one trial for each.
func (c *Config) TakeSuite(setup *campaign.Setup, path string, stopAfter int, given func(flag string) bool) error {
	settings := &setup.Search
	data, err := userfile.Read(path, table.MaxFileSize)
	if err != nil {
		return err
	}
	tests, err := userfile.Parse(data, c.Encoding, func(text []byte) ([]search.SuiteTest, error) { return suite.Read(text, settings.Domain()) })
	if err != nil {
		return input.Under(path, err)
	}
	file := config.File{Name: path, Data: data}
	setup.Provenance.Files = append(setup.Provenance.Files, store.File{Role: store.RoleSuite, Path: file.Path(), SHA256: file.SHA256()})
	settings.Strategy, settings.Suite, settings.KnownFailures = search.Listed, search.Suite{Tests: tests, StopAfter: stopAfter}, nil
	// The bench file's budget is that of a search, so only a flag's counts.
	budget := &setup.Settings
	if !given("trials") {
		budget.Trials = len(tests)
	}
	if !given("cycles") {
		budget.Cycles = 0
	}
	if !given("duration") {
		budget.Duration = 0
	}
	return settings.Validate()
}
