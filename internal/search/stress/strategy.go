// Package stress is adaptive stress testing: the search for the likeliest drive that makes the recorder fail.
package stress

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"edrbench/internal/region/spatial"
	"edrbench/internal/search"
	"edrbench/internal/search/predict"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

// Played is an episode with the sum of its rewards.
type Played struct {
	Values []float64
	Return float64
}

// Solver proposes whole episodes, since a trial cannot be steered while it plays.
type Solver interface {
	// BatchSize is how many episodes it wants to see before it learns.
	BatchSize() int
	// Draw proposes an episode. It does not change the solver.
	Draw(generator *rand.Rand) []float64
	Learn(batch []Played)
}

// Rollouts is the baseline: episodes as the model draws them.
type Rollouts struct{ Model episode.Model }

// BatchSize implements Solver.
func (Rollouts) BatchSize() int { return search.BatchSize }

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
	predict.Predictor
	history  *search.History
	solver   Solver
	model    episode.Model
	settings search.StressSettings
	seed     uint64
	// played holds the episodes that the solver has not learnt from yet, and proposed counts their tests.
	played   []Played
	proposed int
}

// New returns the strategy for a valid model and settings.
func New(solver Solver, model episode.Model, settings search.StressSettings, seed uint64) *Strategy {
	history := search.NewHistory(model.Contains)
	return &Strategy{Predictor: NewPredictor(model, history.Archive), history: history, solver: solver, model: model, settings: settings, seed: seed}
}

// NewPredictor predicts by the nearest tested episode, measured in standard deviations.
func NewPredictor(model episode.Model, archive *trial.Archive) predict.Predictor {
	locate := func(point trial.Point) []float64 {
		// A point that is no episode counts as the likeliest one.
		values, _ := model.Values(point)
		deviations := make([]float64, model.Size())
		for i, value := range values {
			deviations[i] = model.Deviation(i, value)
		}
		return deviations
	}
	return predict.Nearest(archive, spatial.Layout{Locate: locate, Metric: slices.Repeat(spatial.Metric{{Weight: 1}}, model.Size())})
}

// Ask draws the next episodes.
func (s *Strategy) Ask(n int, pending []trial.Point) search.Batch {
	generator := sample.Generator(s.seed, s.history.Closed+1)
	draft := s.history.NewDraft(cmp.Or(n, s.solver.BatchSize()), pending)
	return draft.Fill(func() trial.Point { return s.model.Point(s.solver.Draw(generator)) })
}

// Tell closes a cycle. The solver learns once a batch of its own size has been told. It learns nothing
// from a pass without a miss distance.
func (s *Strategy) Tell(cycle search.Cycle) {
	s.history.Record(cycle)
	for _, outcome := range cycle.Outcomes {
		values, err := s.model.Values(outcome.Point)
		if err != nil || !outcome.Failed() && outcome.Feedback == nil {
			continue
		}
		miss := 0.0
		if !outcome.Failed() {
			miss = outcome.Feedback.Miss
		}
		s.played = append(s.played, Played{values, s.settings.Return(s.model.LogLikelihood(values), outcome.Failed(), miss)})
	}
	s.proposed += len(cycle.Batch.Tests)
	if s.proposed >= s.solver.BatchSize() || cycle.Number == 0 {
		s.solver.Learn(s.played)
		s.played, s.proposed = nil, 0
	}
}
