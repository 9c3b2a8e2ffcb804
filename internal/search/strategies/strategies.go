// Package strategies builds a search strategy from its name and settings.
package strategies

import (
	"math/rand/v2"

	"edrbench/internal/search"
	"edrbench/internal/search/boundary"
	"edrbench/internal/search/ea"
	"edrbench/internal/search/random"
)

// The names of the strategies.
const (
	EA       = "ea"
	Boundary = "boundary"
	Random   = "random"
)

// Names lists the strategies, the default first.
func Names() []string { return []string{EA, Boundary, Random} }

// DrawSeed returns a fresh seed below 2^53, which every JSON reader keeps exact.
func DrawSeed() uint64 { return rand.Uint64N(1 << 53) }

// New builds the strategy that the settings name; resolutionMs is the rig's timing tolerance.
// It uses neither their Seed nor their KnownFailures, which the caller tells as cycle 0.
func New(s Settings, seed uint64, resolutionMs int) (search.Strategy, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	switch s.Strategy {
	case Boundary:
		return boundary.New(s.Space, seed, resolutionMs), nil
	case Random:
		return random.New(s.Space, seed), nil
	default:
		return ea.New(s.Space, s.EA, seed)
	}
}
