// Package pathga is a genetic algorithm that seeks paths through the ECU's states that no trial has taken.
package pathga

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"edrbench/internal/search"
	"edrbench/internal/search/predict"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

const (
	// creep is the size of a small mutation, as a share of the axis.
	creep = 0.1
	// maxVeterans bounds the earlier trials that stay in the pool of parents.
	maxVeterans = 500
)

// Strategy breeds each cycle from the last one, and from the first trial that took each path.
type Strategy struct {
	predict.Predictor
	history        *search.History
	settings       search.PathSettings
	domain         trial.Domain
	seed           uint64
	graph          *Graph
	last, veterans []individual
	// proposed counts the tests of the generation in last.
	proposed int
}

type individual struct {
	// genes has a number from 0 to 1 for each axis.
	genes []float64
	path  []string
}

// New returns the strategy for valid settings.
func New(domain trial.Domain, settings search.PathSettings, seed uint64) *Strategy {
	history := search.NewHistory(domain.Contains)
	return &Strategy{
		Predictor: predict.New(domain, history.Archive, seed), history: history,
		settings: settings, domain: domain, seed: seed, graph: NewGraph(settings.Graph),
	}
}

// Tell closes a cycle. Cycles that are smaller than the population add up to one generation.
func (s *Strategy) Tell(cycle search.Cycle) {
	s.history.Record(cycle)
	if s.proposed >= s.settings.Population {
		s.last, s.proposed = nil, 0
	}
	s.proposed += len(cycle.Batch.Tests)
	for _, outcome := range cycle.Outcomes {
		if outcome.Feedback == nil || len(outcome.Feedback.Path) == 0 {
			continue
		}
		member, known := individual{s.genes(outcome.Point), outcome.Feedback.Path}, s.graph.Paths()
		s.graph.Add(member.path)
		if s.graph.Paths() > known && len(s.veterans) < maxVeterans {
			s.veterans = append(s.veterans, member)
		} else {
			s.last = append(s.last, member)
		}
	}
}

// Ask breeds the next generation. The first is random.
func (s *Strategy) Ask(n int, pending []trial.Point) search.Batch {
	generator, pool := sample.Generator(s.seed, s.history.Closed+1), slices.Concat(s.veterans, s.last)
	wheel := make([]float64, len(pool))
	for i, member := range pool {
		wheel[i] = s.graph.IPP(member.path)
		if s.settings.Fitness == search.LBTPB {
			wheel[i] = s.graph.LBTPB(member.path, s.settings.Bonus)
		}
	}
	floats.CumSum(wheel, wheel)
	parent := func() []float64 {
		i, _ := slices.BinarySearch(wheel, generator.Float64()*wheel[len(wheel)-1])
		return pool[i].genes
	}
	return s.history.NewDraft(cmp.Or(n, s.settings.Population), pending).Fill(func() trial.Point {
		if len(pool) == 0 {
			return s.domain.Random(generator)
		}
		return s.point(s.breed(generator, parent(), parent()))
	})
}

func (s *Strategy) breed(generator *rand.Rand, mother, father []float64) []float64 {
	child, crossed := slices.Clone(mother), generator.Float64() < s.settings.Crossover
	for i := range child {
		if crossed && generator.IntN(2) == 0 {
			child[i] = father[i]
		}
		switch mutates := generator.Float64() < s.settings.Mutation; {
		case !mutates:
		case generator.IntN(2) == 0 || i >= 2 && s.domain.Parameters[i-2].Nominal:
			child[i] = generator.Float64()
		default:
			child[i] += creep * generator.NormFloat64()
		}
	}
	return child
}

// genes puts a whole number in the middle of its share of the axis.
func (s *Strategy) genes(point trial.Point) []float64 {
	at, low, high := s.domain.Vector(point), float64(s.domain.Space.Low()), float64(s.domain.Space.High())
	genes := []float64{(at[0] - low) / (high - low), (at[1] - low) / (high - low)}
	for i, p := range s.domain.Parameters {
		offset, width := at[2+i]-p.Min, p.Max-p.Min
		if p.Type == trial.Int {
			offset, width = offset+0.5, width+1
		}
		genes = append(genes, offset/width)
	}
	return genes
}

// point is the inverse of genes. It mirrors genes that a mutation has moved out of range.
func (s *Strategy) point(genes []float64) trial.Point {
	low, high := float64(s.domain.Space.Low()), float64(s.domain.Space.High())
	a, b := math.Round(sample.Mirror(genes[0], 0, 1)*(high-low)), math.Round(sample.Mirror(genes[1], 0, 1)*(high-low))
	at := s.domain.Snap(trial.Vector{low + min(a, b), low + max(a, b)})
	for i, p := range s.domain.Parameters {
		at[2+i] = p.Place(sample.Mirror(genes[2+i], 0, 1))
	}
	return s.domain.At(at)
}
