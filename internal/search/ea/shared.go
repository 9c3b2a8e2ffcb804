package ea

import (
	"math/rand/v2"

	"edrbench/internal/trial"
)

// These parts do not depend on the number of dimensions, and also serve the search of larger scenarios.

// Step is the adaptive sigma of the mutation.
type Step struct{ size stepSize }

// NewStep returns the first sigma of a run.
func NewStep(space trial.Space, s Settings) Step {
	return Step{stepSize{sigma: s.Sigma, low: s.SigmaMin, high: s.sigmaMax(space), patience: s.Patience}}
}

// Sigma is in milliseconds.
func (s *Step) Sigma() float64 { return s.size.sigma }

// Adapt closes a cycle.
func (s *Step) Adapt(newFailure bool) { s.size.adapt(newFailure) }

// MutateTimes adds normal noise to t_start and t_end, and repairs them.
func (s *Step) MutateTimes(space trial.Space, parent trial.Point, generator *rand.Rand) trial.Point {
	return repair(space, mutate(parent, s.size.sigma, generator))
}

// Mutants is the part of lambda_new that is not left to immigrants.
func (s Settings) Mutants() int { return s.LambdaNew - s.immigrants() }

// DrawRank draws one of size parents by linear ranking. Rank 0 is the worst.
func (s Settings) DrawRank(size int, generator *rand.Rand) int {
	return spin(size, s.S, generator.Float64())
}
