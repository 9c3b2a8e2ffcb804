package benchmark

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"edrbench/internal/input"
	"edrbench/internal/input/suggest"
	"edrbench/internal/search"
)

// The limits on the size of a benchmark. MaxTests counts seeds × cycles × popsize, and MaxCandidates
// seeds × cycles × (lambda_new + explore_pool).
const (
	MaxSeeds      = 1000
	MaxCycles     = 25_000
	MaxTests      = 1_000_000
	MaxCandidates = 50_000_000
)

// Options says what to measure.
type Options struct {
	// Search gives the space, the ea's parameters and the first seed, 1 if it is nil. Its strategy
	// and known failures are not used.
	Search     search.Settings `json:"search"`
	Strategies []string        `json:"strategies"`
	Seeds      int             `json:"seeds"`
	// Cycles is the length of a run. For every strategy, a cycle counts as the ea's popsize tests.
	Cycles int `json:"cycles"`
	// Noise applies to the runs on the failure regions.
	Noise Noise `json:"noise,omitzero"`
	// Workers is the number of runs in progress at once; 0 means one for each core.
	Workers int `json:"-"`
}

// DefaultOptions compares all strategies over 50 seeds and 60 cycles.
func DefaultOptions() Options {
	return Options{Search: search.DefaultSettings(), Strategies: search.Names(), Seeds: 50, Cycles: 60}
}

// Validate reports options that are wrong or ask for too much work.
func (o Options) Validate() error {
	if len(o.Strategies) == 0 {
		return errors.New("strategies must name at least one strategy")
	}
	for i, name := range o.Strategies {
		if !slices.Contains(search.Names(), name) {
			return suggest.Unknown("strategy", name, search.Names())
		}
		if slices.Contains(o.Strategies[:i], name) {
			return fmt.Errorf("strategy %q is named twice", name)
		}
	}
	if err := cmp.Or(o.settings(search.EA).Validate(), o.Noise.validate(),
		input.InRange("seeds", o.Seeds, 1, MaxSeeds), input.InRange("cycles", o.Cycles, 1, MaxCycles)); err != nil {
		return err
	}
	cycles := int64(o.Seeds) * int64(o.Cycles)
	tests, candidates := cycles*int64(o.Search.EA.PopSize), cycles*int64(o.Search.EA.LambdaNew+o.Search.EA.ExplorePool)
	switch {
	case o.Workers < 0:
		return errors.New("workers must not be negative")
	case tests > MaxTests:
		return fmt.Errorf("seeds × cycles × popsize is %d tests; the limit is %d", tests, MaxTests)
	case candidates > MaxCandidates && slices.Contains(o.Strategies, search.EA):
		return fmt.Errorf("seeds × cycles × (lambda_new + explore_pool) is %d candidates; the limit is %d", candidates, MaxCandidates)
	}
	return nil
}

func (o Options) settings(strategy string) search.Settings {
	settings := o.Search
	settings.Strategy, settings.KnownFailures = strategy, nil
	return settings
}

func (o Options) firstSeed() uint64 {
	if o.Search.Seed == nil {
		return 1
	}
	return *o.Search.Seed
}

func (o Options) testsPerCycle() int { return o.Search.EA.PopSize }

// cycleOf is the cycle of the test with an index from 0.
func (o Options) cycleOf(index int) int { return index/o.testsPerCycle() + 1 }
