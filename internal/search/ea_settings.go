package search

import (
	"errors"
	"fmt"
	"math"

	"edrbench/internal/input"
	"edrbench/internal/trial"
)

// EASettings holds the parameters of the evolutionary search. Times are in milliseconds.
type EASettings struct {
	// PopSize is the size of a test set, and LambdaNew the number of mutants and immigrants it is chosen from.
	PopSize   int `json:"popsize"`
	LambdaNew int `json:"lambda_new"`
	// W weighs t_end against t_start in the fitness, and WExplore in exploration and tie-breaks.
	W        float64 `json:"w"`
	WExplore float64 `json:"w_explore"`
	// Gamma weighs V2 and Beta V3. R is V3's radius, as a share of the window.
	Gamma float64 `json:"gamma"`
	R     float64 `json:"r"`
	Beta  float64 `json:"beta"`
	// S is the selection pressure.
	S float64 `json:"s"`
	// Sigma is the first mutation step. It adapts between SigmaMin and SigmaMaxRatio of the window,
	// and grows after Patience cycles without a new failure.
	Sigma         float64 `json:"sigma"`
	SigmaMin      float64 `json:"sigma_min"`
	SigmaMaxRatio float64 `json:"sigma_max_ratio"`
	Patience      int     `json:"patience"`
	// MaxAttempts bounds the rounds that fill a pool with untested tuples.
	MaxAttempts   int     `json:"max_attempts"`
	ImmigrantRate float64 `json:"immigrant_rate"` // The share of the candidates that are drawn at random.
	// ExploreSlots tests of each set, and all tests of every ExploreEvery-th set, are the furthest
	// from everything tested among ExplorePool fresh tuples.
	ExploreSlots int `json:"explore_slots"`
	ExploreEvery int `json:"explore_every"`
	ExplorePool  int `json:"explore_pool"`
	// ResolutionMs is the distance between a failure and a pass at which their midpoint is no longer proposed.
	ResolutionMs float64 `json:"resolution_ms"`
}

// DefaultEASettings returns the published parameters of the algorithm.
func DefaultEASettings() EASettings {
	return EASettings{
		PopSize: 4, LambdaNew: 20, W: 0.75, WExplore: 0.5, Gamma: 10, R: 0.01, Beta: 0.05, S: 1.5,
		Sigma: 50, SigmaMin: 1, SigmaMaxRatio: 0.1, Patience: 2, MaxAttempts: 20, ImmigrantRate: 0.2,
		ExploreSlots: 1, ExploreEvery: 3, ExplorePool: 100, ResolutionMs: 1,
	}
}

// Problem is an error in one setting, or a warning about it. Its Key is a JSON path, such as "ea.popsize".
type Problem struct {
	Key     string `json:"key"`
	Message string `json:"message"`
	Warning bool   `json:"warning"`
}

// ProblemOf lists an error as the problem of one setting. The list is empty if err is nil.
func ProblemOf(key string, err error) []Problem {
	if err == nil {
		return nil
	}
	return []Problem{{Key: key, Message: err.Error()}}
}

// Errors joins the problems that are not warnings. It is nil if there are none.
func Errors(problems []Problem) error {
	var errs []error
	for _, problem := range problems {
		if !problem.Warning {
			errs = append(errs, errors.New(problem.Message))
		}
	}
	return errors.Join(errs...)
}

// These limits bound the work of one proposal.
const (
	maxPopSize  = 1000
	maxPool     = 10_000
	maxAttempts = 100
	maxValue    = 1_000_000
)

// Problems lists every error and warning in the settings for a search of the space.
func (s EASettings) Problems(space trial.Space) []Problem {
	c := checker{invalid: map[string]bool{}}
	c.within("popsize", float64(s.PopSize), 1, maxPopSize)
	c.within("lambda_new", float64(s.LambdaNew), 1, maxPool)
	c.require(s.W > 0.5 && s.W < 1, "w", "w (%v) must be above 0.5 and below 1", s.W)
	c.within("w_explore", s.WExplore, 0, 1)
	c.within("gamma", s.Gamma, 0, maxValue)
	c.positive("r", s.R, 1)
	c.within("beta", s.Beta, 0, maxValue)
	c.within("s", s.S, 1, 2)
	c.positive("sigma", s.Sigma, maxValue)
	c.positive("sigma_min", s.SigmaMin, maxValue)
	c.positive("sigma_max_ratio", s.SigmaMaxRatio, 1)
	c.within("patience", float64(s.Patience), 1, maxValue)
	c.within("max_attempts", float64(s.MaxAttempts), 1, maxAttempts)
	c.within("immigrant_rate", s.ImmigrantRate, 0, 1)
	c.within("explore_slots", float64(s.ExploreSlots), 0, maxPopSize)
	c.within("explore_every", float64(s.ExploreEvery), 0, maxValue)
	c.within("explore_pool", float64(s.ExplorePool), 1, maxPool)
	c.within("resolution_ms", s.ResolutionMs, 0, maxValue)

	// A rule between two settings is checked only if each of them is valid by itself.
	if !c.invalid["popsize"] {
		c.require(s.ExploreSlots <= s.PopSize, "explore_slots",
			"explore_slots (%d) must not be more than popsize (%d)", s.ExploreSlots, s.PopSize)
		c.require(c.invalid["explore_slots"] || s.LambdaNew >= s.PopSize-s.ExploreSlots, "lambda_new",
			"lambda_new (%d) must be at least popsize - explore_slots (%d)", s.LambdaNew, s.PopSize-s.ExploreSlots)
		c.require(s.ExplorePool >= s.PopSize, "explore_pool",
			"explore_pool (%d) must be at least popsize (%d)", s.ExplorePool, s.PopSize)
		c.advise(s.ExploreSlots != s.PopSize, "explore_slots",
			"explore_slots equals popsize, so the search never exploits a failure")
	}
	c.require(c.invalid["sigma_max_ratio"] || space.Window() <= 0 || s.SigmaMin <= s.SigmaMax(space), "sigma_min",
		"sigma_min (%v) must not be above sigma_max_ratio × (t_0 - T_Start), which is %.6g ms", s.SigmaMin, s.SigmaMax(space))
	c.advise(c.invalid["r"] || s.Beta > s.R, "beta",
		"beta (%v) is not above r (%v), so tests crowd onto known failures instead of a ring around them", s.Beta, s.R)
	c.advise(s.ExploreEvery != 1, "explore_every",
		"explore_every is 1, so every cycle explores and the search never exploits a failure")
	return c.problems
}

// SigmaMax is the largest mutation step.
func (s EASettings) SigmaMax(space trial.Space) float64 {
	return s.SigmaMaxRatio * float64(space.Window())
}

// Immigrants is the number of random points among the LambdaNew candidates.
func (s EASettings) Immigrants() int {
	return int(math.RoundToEven(s.ImmigrantRate * float64(s.LambdaNew)))
}

// checker collects problems, at most one error for a key. Its comparisons all fail for NaN.
type checker struct {
	problems []Problem
	invalid  map[string]bool
}

func (c *checker) within(key string, value float64, low, high int) {
	err := input.InRange(key, value, float64(low), float64(high))
	c.require(err == nil, key, "%v", err)
}

func (c *checker) positive(key string, value float64, high int) {
	c.require(value > 0 && value <= float64(high), key, "%s (%.10g) must be above 0 and at most %d", key, value, high)
}

func (c *checker) require(holds bool, key, format string, args ...any) {
	if !holds && !c.invalid[key] {
		c.invalid[key] = true
		c.problems = append(c.problems, Problem{Key: key, Message: fmt.Sprintf(format, args...)})
	}
}

func (c *checker) advise(holds bool, key, format string, args ...any) {
	if !holds && !c.invalid[key] {
		c.problems = append(c.problems, Problem{Key: key, Message: fmt.Sprintf(format, args...), Warning: true})
	}
}
