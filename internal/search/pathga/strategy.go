// Package pathga is a genetic algorithm that seeks paths through the ECU's states that no trial has taken.
package pathga

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"edrbench/internal/search"
	"edrbench/internal/search/cube"
	"edrbench/internal/search/sample"
	"edrbench/internal/suggest"
	"edrbench/internal/trial"
)

// Fitness names a fitness function.
type Fitness string

// Inverse path probability, and last block traversal probability with bonus.
const (
	IPP   Fitness = "ipp"
	LBTPB Fitness = "lbtpb"
)

const (
	// creep is the size of a small mutation, as a share of the axis.
	creep = 0.1
	// maxVeterans bounds the earlier trials that stay in the pool of parents.
	maxVeterans = 500
	maxNodes    = 256
)

// Settings are the bench file's search.path.
type Settings struct {
	Fitness    Fitness `json:"fitness"`
	Population int     `json:"population"`
	// Crossover is the share of children with two parents, and Mutation the share of their genes that change.
	Crossover float64 `json:"crossover"`
	Mutation  float64 `json:"mutation"`
	Bonus     float64 `json:"bonus"`
	Graph     []Node  `json:"graph"`
}

// DefaultSettings learns the graph as it goes.
func DefaultSettings() Settings {
	return Settings{Fitness: IPP, Population: 16, Crossover: 0.9, Mutation: 0.5, Bonus: 5}
}

// Validate reports a setting that is out of range.
func (s Settings) Validate() error {
	switch all := []Fitness{IPP, LBTPB}; {
	case !slices.Contains(all, s.Fitness):
		return suggest.Unknown("fitness", s.Fitness, all)
	case s.Population < 2 || s.Population > 1000:
		return errors.New("population must be from 2 to 1000")
	case !(s.Crossover >= 0 && s.Crossover <= 1 && s.Mutation > 0 && s.Mutation <= 1 && s.Bonus >= 0):
		return errors.New("crossover and mutation are shares, mutation above 0, and bonus must not be negative")
	case s.Fitness == LBTPB && len(s.Graph) == 0:
		return errors.New("the fitness lbtpb needs the graph declared")
	case len(s.Graph) > maxNodes:
		return fmt.Errorf("graph has more than the limit of %d states", maxNodes)
	}
	return nil
}

// Strategy breeds each cycle from the last one, and from the first trial that took each path.
type Strategy struct {
	*cube.Archive
	settings       Settings
	domain         cube.Domain
	seed           uint64
	graph          *Graph
	last, veterans []individual
}

type individual struct {
	genes []float64
	path  []string
}

// New returns the strategy for valid settings.
func New(domain cube.Domain, settings Settings, seed uint64) *Strategy {
	return &Strategy{Archive: cube.NewArchive(domain.Unit), settings: settings, domain: domain, seed: seed, graph: NewGraph(settings.Graph)}
}

// Tell closes a generation.
func (s *Strategy) Tell(cycle search.Cycle) {
	s.Record(cycle)
	s.last = nil
	for _, outcome := range cycle.Outcomes {
		if outcome.Feedback == nil || len(outcome.Feedback.Path) == 0 {
			continue
		}
		member, known := individual{s.domain.Unit(outcome.Point), outcome.Feedback.Path}, s.graph.Paths()
		if s.graph.Add(member.path); s.graph.Paths() > known && len(s.veterans) < maxVeterans {
			s.veterans = append(s.veterans, member)
		} else {
			s.last = append(s.last, member)
		}
	}
}

// Ask breeds the next generation. The first is random.
func (s *Strategy) Ask() search.Batch {
	generator, pool := sample.Generator(s.seed, s.Closed+1), slices.Concat(s.veterans, s.last)
	wheel := make([]float64, len(pool))
	for i, member := range pool {
		if wheel[i] = s.graph.IPP(member.path); s.settings.Fitness == LBTPB {
			wheel[i] = s.graph.LBTPB(member.path, s.settings.Bonus)
		}
	}
	floats.CumSum(wheel, wheel)
	parent := func() []float64 {
		i, _ := slices.BinarySearch(wheel, generator.Float64()*wheel[len(wheel)-1])
		return pool[i].genes
	}
	return s.Untried(s.settings.Population, func() trial.Point {
		if len(pool) == 0 {
			return s.domain.Random(generator)
		}
		return s.domain.Point(s.breed(generator, parent(), parent()))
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
