// Package strategies builds a search strategy from its name and settings.
package strategies

import (
	"math/rand/v2"

	"edrbench/internal/search"
	"edrbench/internal/search/ast"
	"edrbench/internal/search/boundary"
	"edrbench/internal/search/ea"
	"edrbench/internal/search/listed"
	"edrbench/internal/search/multi"
	"edrbench/internal/search/pathga"
	"edrbench/internal/search/random"
)

// The names of the strategies.
const (
	EA       = "ea"
	Boundary = "boundary"
	Random   = "random"
	MCTS     = "ast-mcts"
	CEM      = "ast-cem"
	PathGA   = "path-ga"
	// Listed is no search, but plays Settings.Suite.
	Listed = "suite"
)

// Names lists the strategies that need nothing but verdicts, the default first.
func Names() []string { return []string{EA, Boundary, Random} }

// AllNames adds those that need a scenario's feedback.
func AllNames() []string { return append(Names(), MCTS, CEM, PathGA) }

// DrawSeed returns a fresh seed below 2^53, which every JSON reader keeps exact.
func DrawSeed() uint64 { return rand.Uint64N(1 << 53) }

// New builds the strategy that the settings name; resolutionMs is the rig's timing tolerance.
// It uses neither their Seed nor their KnownFailures, which the caller tells as cycle 0.
func New(s Settings, seed uint64, resolutionMs int) (search.Strategy, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	switch {
	case s.Strategy == Listed:
		return listed.New(s.Domain(), s.Suite), nil
	case s.Strategy == MCTS:
		return ast.New(ast.NewMCTS(s.Episode, s.AST), s.Episode, s.AST, seed), nil
	case s.Strategy == CEM:
		return ast.New(ast.NewCEM(s.Episode, s.AST), s.Episode, s.AST, seed), nil
	case s.Episode.Steps > 0:
		return ast.New(ast.Rollouts{Model: s.Episode}, s.Episode, s.AST, seed), nil
	case s.Strategy == PathGA:
		return pathga.New(s.Domain(), s.Path, seed), nil
	case len(s.Parameters) > 0:
		return withParameters(s, seed, resolutionMs), nil
	case s.Strategy == Boundary:
		return boundary.New(s.Space, seed, resolutionMs), nil
	case s.Strategy == Random:
		return random.New(s.Space, seed), nil
	default:
		return ea.New(s.Space, s.EA, seed)
	}
}

// withParameters builds one of Names for a scenario of more than two dimensions.
func withParameters(s Settings, seed uint64, resolutionMs int) search.Strategy {
	switch s.Strategy {
	case Boundary:
		return multi.NewBoundary(s.Domain(), seed, resolutionMs)
	case Random:
		return multi.NewRandom(s.Domain(), seed)
	default:
		return multi.NewEA(s.Domain(), s.EA, seed)
	}
}
