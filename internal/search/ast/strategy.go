package ast

import (
	"math/rand/v2"

	"edrbench/internal/search"
	"edrbench/internal/search/cube"
	"edrbench/internal/search/episode"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// rolloutBatch is the size of a cycle of random rollouts.
const rolloutBatch = 4

// Played is an episode with the sum of its rewards.
type Played struct {
	Values []float64
	Return float64
}

// Solver proposes whole episodes, since a trial cannot be steered while it plays.
type Solver interface {
	// BatchSize is how many episodes it wants to see before it learns.
	BatchSize() int
	// Draw changes nothing.
	Draw(generator *rand.Rand) []float64
	Learn(batch []Played)
}

// Rollouts is the baseline: episodes as the model draws them.
type Rollouts struct{ Model episode.Model }

// BatchSize implements Solver.
func (Rollouts) BatchSize() int { return rolloutBatch }

// Learn implements Solver.
func (Rollouts) Learn([]Played) {}

// Draw implements Solver.
func (r Rollouts) Draw(generator *rand.Rand) []float64 {
	values := make([]float64, r.Model.Size())
	for i := range values {
		values[i] = r.Model.Value(i, generator.NormFloat64())
	}
	return values
}

// Strategy runs a solver as a search.
type Strategy struct {
	*cube.Archive
	solver   Solver
	model    episode.Model
	settings Settings
	seed     uint64
}

// New returns the strategy for a valid model and settings.
func New(solver Solver, model episode.Model, settings Settings, seed uint64) *Strategy {
	locate := func(point trial.Point) []float64 {
		// A point that is no episode counts as the likeliest one.
		values, _ := model.Values(point)
		deviations := make([]float64, model.Size())
		for i, value := range values {
			deviations[i] = model.Deviation(i, value)
		}
		return deviations
	}
	return &Strategy{Archive: cube.NewArchive(locate), solver: solver, model: model, settings: settings, seed: seed}
}

// Ask draws the next episodes.
func (s *Strategy) Ask() search.Batch {
	generator := sample.Generator(s.seed, s.Closed+1)
	return s.Untried(s.solver.BatchSize(), func() trial.Point { return s.model.Point(s.solver.Draw(generator)) })
}

// Tell closes a cycle. A pass without a miss distance teaches nothing.
func (s *Strategy) Tell(cycle search.Cycle) {
	s.Record(cycle)
	var batch []Played
	for _, outcome := range cycle.Outcomes {
		values, err := s.model.Values(outcome.Point)
		if err != nil || !outcome.Failed() && outcome.Feedback == nil {
			continue
		}
		miss := 0.0
		if !outcome.Failed() {
			miss = outcome.Feedback.Miss
		}
		batch = append(batch, Played{values, s.settings.Return(s.model.LogLikelihood(values), outcome.Failed(), miss)})
	}
	s.solver.Learn(batch)
}
