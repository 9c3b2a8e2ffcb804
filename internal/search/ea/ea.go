// Package ea is the evolutionary search: it covers the space until a test fails, then divides its
// tests between the surroundings of known failures and the largest untested gaps.
package ea

import (
	"encoding/binary"
	"math/rand/v2"

	"edrbench/internal/search"
	"edrbench/internal/search/archive"
	"edrbench/internal/search/sample"
	"edrbench/internal/search/spatial"
	"edrbench/internal/trial"
)

// Strategy is one run of the evolutionary search.
type Strategy struct {
	settings Settings
	space    trial.Space
	seed     uint64

	archive  *archive.Archive
	fitness  *fitness
	frontier *frontier
	failures rankedFailures
	lastSet  []trial.Point
	halton   sample.Halton
	step     stepSize
	// closed is the number of the last cycle told, and firstFailure of the one that brought the first failure.
	closed, firstFailure int
}

// New returns a run with no test yet, or the errors in the space and the settings.
func New(space trial.Space, settings Settings, seed uint64) (*Strategy, error) {
	if err := space.Validate(); err != nil {
		return nil, err
	}
	if err := settings.Validate(space); err != nil {
		return nil, err
	}
	tested := archive.New(space)
	f := &fitness{
		space: space, metric: spatial.Metric(settings.W), archive: tested,
		gamma: settings.Gamma, beta: settings.Beta, r: settings.R,
	}
	return &Strategy{
		settings: settings, space: space, seed: seed,
		archive: tested, fitness: f, frontier: newFrontier(f, settings.ResolutionMs),
		halton: sample.NewHalton(space, seed),
		step: stepSize{
			sigma: settings.Sigma, low: settings.SigmaMin, high: settings.sigmaMax(space), patience: settings.Patience,
		},
	}, nil
}

// Ask proposes the next test set, scored against the archive. The memo is the place in the Halton sequence.
func (s *Strategy) Ask() search.Batch {
	halton := s.halton
	var batch search.Batch
	for _, p := range s.propose(s.closed+1, &halton) {
		score := s.fitness.score(p)
		score.Sigma = s.step.sigma
		batch.Tests = append(batch.Tests, search.Proposal{Point: p, Score: &score})
	}
	batch.Memo = binary.AppendUvarint(nil, halton.Position)
	return batch
}

// Tell records a cycle and, except for cycle 0, adapts sigma.
func (s *Strategy) Tell(cycle search.Cycle) {
	if len(s.failures) == 0 {
		s.firstFailure = cycle.Number
	}
	news := s.archive.Record(cycle)
	for _, p := range news.Failures {
		s.fitness.addFailure(p)
		s.failures.add(p, s.fitness)
	}
	s.frontier.learn(news)
	if cycle.Number == 0 {
		return
	}
	s.closed = cycle.Number
	s.step.adapt(len(news.Failures) > 0)
	s.lastSet = s.lastSet[:0]
	for _, test := range cycle.Batch.Tests {
		s.lastSet = append(s.lastSet, test.Point)
	}
	if position, size := binary.Uvarint(cycle.Batch.Memo); size > 0 {
		s.halton.Position = position
	}
}

// Predict gives each point the verdict of the nearest tested tuple.
func (s *Strategy) Predict(points []trial.Point) []float64 { return s.archive.Predict(points) }

func (s *Strategy) propose(cycle int, halton *sample.Halton) []trial.Point {
	if cycle == 1 {
		return s.archive.Untried(s.settings.PopSize, halton.Next)
	}
	set := testSet{fitness: s.fitness, spread: spatial.Metric(s.settings.WExplore)}
	exploring := s.settings.PopSize
	if !s.covers(cycle) {
		exploring = s.settings.ExploreSlots
		offspring := s.offspring(sample.Generator(s.seed, cycle), halton)
		set.exploit(s.settings.PopSize-exploring, offspring, s.frontier)
	}
	set.explore(exploring, s.explorers(exploring, set.chosen, halton))
	return set.chosen
}

// covers reports whether the whole test set of a cycle explores.
func (s *Strategy) covers(cycle int) bool {
	every := s.settings.ExploreEvery
	return len(s.failures) == 0 || every > 0 && (cycle-s.firstFailure)%every == 0
}

// offspring returns up to lambda_new distinct untried mutants and immigrants.
func (s *Strategy) offspring(generator *rand.Rand, halton *sample.Halton) []trial.Point {
	wanted := s.settings.LambdaNew
	pool := newParentPool(s.failures, s.lastSet, s.fitness)
	parents := make([]trial.Point, wanted-s.settings.immigrants())
	for i := range parents {
		parents[i] = pool.at(spin(pool.size(), s.settings.S, generator.Float64()))
	}
	found := s.newHarvest(nil)
	for draw := 0; draw < s.settings.MaxAttempts*wanted && len(found.points) < wanted; draw++ {
		if i := draw % wanted; i < len(parents) {
			found.add(repair(s.space, mutate(parents[i], s.step.sigma, generator)))
		} else {
			found.add(halton.Next())
		}
	}
	return found.points
}

// explorers draws explore_pool tuples, and again while fewer than slots of them are new.
func (s *Strategy) explorers(slots int, chosen []trial.Point, halton *sample.Halton) []trial.Point {
	found := s.newHarvest(chosen)
	for round := 0; round < s.settings.MaxAttempts && len(found.points) < slots; round++ {
		for range s.settings.ExplorePool {
			found.add(halton.Next())
		}
	}
	return found.points
}

// harvest collects distinct untried tuples.
type harvest struct {
	tried  *spatial.Set
	seen   map[trial.Point]bool
	points []trial.Point
}

func (s *Strategy) newHarvest(excluded []trial.Point) *harvest {
	h := &harvest{tried: s.archive.Tried, seen: map[trial.Point]bool{}}
	for _, p := range excluded {
		h.seen[p] = true
	}
	return h
}

func (h *harvest) add(p trial.Point) {
	if !h.seen[p] && !h.tried.Contains(p) {
		h.seen[p] = true
		h.points = append(h.points, p)
	}
}
