// Package strategies builds a search strategy from its name and settings.
package strategies

import (
	"math/rand/v2"

	"edrbench/internal/search"
	"edrbench/internal/search/boundary"
	"edrbench/internal/search/ea"
	"edrbench/internal/search/listed"
	"edrbench/internal/search/pathga"
	"edrbench/internal/search/predict"
	"edrbench/internal/search/random"
	"edrbench/internal/search/stress"
)

// DrawSeed returns a fresh seed below 2^53, which every JSON reader keeps exact.
func DrawSeed() uint64 { return rand.Uint64N(1 << 53) }

// New builds the strategy that the settings name; resolutionMs is the rig's timing tolerance.
// It uses neither their Seed nor their KnownFailures, which the caller tells as cycle 0.
func New(s search.Settings, seed uint64, resolutionMs int) (search.Strategy, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	switch {
	case s.Strategy == search.Listed && s.Episode.Steps > 0:
		history := search.NewHistory(s.Episode.Contains)
		return listed.New(s.Suite, history, stress.NewPredictor(s.Episode, history.Archive)), nil
	case s.Strategy == search.Listed:
		history := search.NewHistory(s.Domain().Contains)
		return listed.New(s.Suite, history, predict.New(s.Domain(), history.Archive, seed)), nil
	case s.Strategy == search.MCTS:
		return stress.New(stress.NewMCTS(s.Episode, s.AST), s.Episode, s.AST, seed), nil
	case s.Strategy == search.CEM:
		return stress.New(stress.NewCEM(s.Episode, s.AST), s.Episode, s.AST, seed), nil
	case s.Episode.Steps > 0:
		return stress.New(stress.Rollouts{Model: s.Episode}, s.Episode, s.AST, seed), nil
	case s.Strategy == search.PathGA:
		return pathga.New(s.Domain(), s.Path, seed), nil
	case s.Strategy == search.Boundary:
		return boundary.New(s.Domain(), seed, resolutionMs), nil
	case s.Strategy == search.Random:
		return random.New(s.Domain(), seed), nil
	default:
		return ea.New(s.Domain(), s.EA, seed), nil
	}
}
