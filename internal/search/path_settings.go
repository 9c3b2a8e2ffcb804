package search

import (
	"cmp"

	"edrbench/internal/input"
)

// MaxStates bounds the graph of the ECU's states.
const MaxStates = 256

// Fitness names a fitness function.
type Fitness string

// Inverse path probability, and last block traversal probability with bonus.
const (
	IPP   Fitness = "ipp"
	LBTPB Fitness = "lbtpb"
)

// PathSettings are the bench file's search.path.
type PathSettings struct {
	Fitness    Fitness `json:"fitness"`
	Population int     `json:"population"`
	// Crossover is the share of children with two parents, and Mutation the share of their genes that change.
	Crossover float64     `json:"crossover"`
	Mutation  float64     `json:"mutation"`
	Bonus     float64     `json:"bonus"`
	Graph     []StateNode `json:"graph"`
}

// DefaultPathSettings learns the graph as it goes.
func DefaultPathSettings() PathSettings {
	return PathSettings{Fitness: IPP, Population: 16, Crossover: 0.9, Mutation: 0.5, Bonus: 5}
}

// Validate reports a setting that is out of range.
func (s PathSettings) Validate() error {
	return cmp.Or(
		input.OneOf("fitness", s.Fitness, IPP, LBTPB),
		input.InRange("population", s.Population, 2, 1000),
		input.InRange("crossover", s.Crossover, 0, 1),
		input.Require(s.Mutation > 0 && s.Mutation <= 1 && s.Bonus >= 0, "mutation is a share above 0, and bonus must not be negative"),
		input.Require(s.Fitness != LBTPB || len(s.Graph) > 0, "the fitness lbtpb needs the graph declared"),
		input.InRange("the number of states in graph", len(s.Graph), 0, MaxStates),
	)
}

// StateNode is a declared state with the states that can follow it.
type StateNode struct {
	State string   `json:"state"`
	Next  []string `json:"next"`
}
