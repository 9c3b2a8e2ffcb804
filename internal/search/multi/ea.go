package multi

import (
	"encoding/binary"
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/search/cube"
	"edrbench/internal/search/ea"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// EA is the evolutionary search of package ea in any number of dimensions.
type EA struct {
	settings   ea.Settings
	seed       uint64
	ledger     *ledger
	neighbours *neighbours
	forecast   *forecast
	// metric is that of w, and spread that of w_explore.
	metric, spread *metric

	// failures runs from worst to best; among equals, the later one is better.
	failures []cube.Vector
	// failing holds the failures' values, axis by axis.
	failing [trial.MaxDimensions]values
	lastSet []cube.Vector
	halton  halton
	step    ea.Step
	// firstFailure is the number of the cycle that brought the first failure.
	firstFailure int
}

// NewEA returns a run with no test yet. The domain and the settings must be valid.
func NewEA(domain cube.Domain, settings ea.Settings, seed uint64) *EA {
	s := &EA{
		settings: settings, seed: seed, ledger: newLedger(domain), neighbours: newNeighbours(domain), forecast: newForecast(domain, seed),
		metric: newMetric(domain, settings.W), spread: newMetric(domain, settings.WExplore),
		halton: halton{domain: domain}, step: ea.NewStep(domain.Space, settings),
	}
	// Cycle 0 proposes nothing, so its numbers are free.
	generator := sample.Generator(seed, 0)
	for i := range s.halton.shift {
		s.halton.shift[i] = generator.Float64()
	}
	return s
}

// halton walks the shifted Halton sequence. A copy walks on independently.
type halton struct {
	domain   cube.Domain
	shift    cube.Vector
	position uint64
}

func (h *halton) next() cube.Vector {
	h.position++
	return h.domain.Spread(func(axis int) float64 { return sample.HaltonCoordinate(h.position, axis, h.shift[axis]) })
}

// Ask proposes the next test set, scored against the archive. The memo is the place in the Halton sequence.
func (s *EA) Ask() search.Batch {
	halton := s.halton
	chosen := s.propose(s.ledger.closed+1, &halton)
	batch := s.ledger.batch(chosen)
	for i, at := range chosen {
		score := s.score(at)
		batch.Tests[i].Score = &score
	}
	batch.Memo = binary.AppendUvarint(nil, halton.position)
	return batch
}

func (s *EA) propose(cycle int, halton *halton) []cube.Vector {
	var chosen []cube.Vector
	if cycle > 1 {
		exploring := s.settings.PopSize
		if every := s.settings.ExploreEvery; len(s.failures) > 0 && (every == 0 || (cycle-s.firstFailure)%every != 0) {
			exploring = s.settings.ExploreSlots
			generator := sample.Generator(s.seed, cycle)
			chosen = s.exploit(s.settings.PopSize-exploring, append(s.offspring(generator, halton), s.midpoints(generator)...))
		}
		chosen = s.explore(chosen, exploring, halton)
	}
	return s.ledger.fill(chosen, s.settings.PopSize, halton.next)
}

// Tell records a cycle and, except for cycle 0, adapts sigma.
func (s *EA) Tell(cycle search.Cycle) {
	known := len(s.failures)
	if known == 0 {
		s.firstFailure = cycle.Number
	}
	changes := s.ledger.record(cycle)
	s.neighbours.learn(changes)
	s.forecast.learn(changes)
	for _, c := range changes {
		if c.Failed {
			s.failures = slices.Insert(s.failures, s.failuresWhile(func(f float64) bool { return f >= s.failureScore(c.At) }), c.At)
			for axis := range s.metric.dimensions {
				s.failing[axis].add(c.At[axis])
			}
		}
	}
	if cycle.Number == 0 {
		return
	}
	s.step.Adapt(len(s.failures) > known)
	s.lastSet = s.lastSet[:0]
	for _, test := range cycle.Batch.Tests {
		if at, inside := s.ledger.domain.Vector(test.Point); inside {
			s.lastSet = append(s.lastSet, at)
		}
	}
	if position, size := binary.Uvarint(cycle.Batch.Memo); size > 0 {
		s.halton.position = position
	}
}

// Predict goes by the rules that fit the verdicts.
func (s *EA) Predict(points []trial.Point) []float64 {
	return s.ledger.predict(points, s.forecast.estimator())
}
