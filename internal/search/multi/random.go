package multi

import (
	"edrbench/internal/search"
	"edrbench/internal/search/cube"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// Random draws points uniformly and ignores their verdicts.
type Random struct {
	ledger   *ledger
	forecast *forecast
	seed     uint64
}

// NewRandom returns the strategy for a valid domain.
func NewRandom(domain cube.Domain, seed uint64) *Random {
	return &Random{ledger: newLedger(domain), forecast: newForecast(domain, seed), seed: seed}
}

// Ask draws four untried points, or as many as are left.
func (s *Random) Ask() search.Batch {
	generator := sample.Generator(s.seed, s.ledger.closed+1)
	return s.ledger.batch(s.ledger.fill(nil, batchSize, func() cube.Vector {
		return s.ledger.domain.Spread(func(int) float64 { return generator.Float64() })
	}))
}

// Tell closes a cycle.
func (s *Random) Tell(cycle search.Cycle) { s.forecast.learn(s.ledger.record(cycle)) }

// Predict goes by the rules that fit the verdicts.
func (s *Random) Predict(points []trial.Point) []float64 {
	return s.ledger.predict(points, s.forecast.estimator())
}
