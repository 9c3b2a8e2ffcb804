package pathga

import (
	"slices"
	"strings"

	"edrbench/internal/search"
)

// Edge is a change of state.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Graph counts the trials that went through each path, state and edge. What was declared and never
// seen counts 0.
type Graph struct {
	Trials int
	// States and Edges are in the order in which they were declared or first seen.
	States []string
	Edges  []Edge

	paths    map[string]int
	states   map[string]int
	edges    map[Edge]int
	declared []search.StateNode
}

// NewGraph returns a graph that no trial has gone through. Without nodes it is learned as it goes.
func NewGraph(declared []search.StateNode) *Graph {
	g := &Graph{paths: map[string]int{}, states: map[string]int{}, edges: map[Edge]int{}, declared: declared}
	for _, node := range declared {
		count(&g.States, g.states, 0, node.State)
	}
	for _, node := range declared {
		count(&g.States, g.states, 0, node.Next...)
		for _, next := range node.Next {
			count(&g.Edges, g.edges, 0, Edge{node.State, next})
		}
	}
	return g
}

// count adds to the count of each distinct key.
func count[K comparable](order *[]K, counts map[K]int, add int, keys ...K) {
	for i, key := range keys {
		if _, known := counts[key]; !known {
			*order = append(*order, key)
		}
		if !slices.Contains(keys[:i], key) {
			counts[key] += add
		}
	}
}

func pathKey(path []string) string { return strings.Join(path, "\n") }

// Add counts one trial's path.
func (g *Graph) Add(path []string) {
	var edges []Edge
	for i := 1; i < len(path); i++ {
		edges = append(edges, Edge{path[i-1], path[i]})
	}
	g.Trials++
	g.paths[pathKey(path)]++
	count(&g.States, g.states, 1, path...)
	count(&g.Edges, g.edges, 1, edges...)
}

// Paths counts the distinct paths.
func (g *Graph) Paths() int { return len(g.paths) }

// Visits counts the trials that went through a state.
func (g *Graph) Visits(state string) int { return g.states[state] }

// Crossings counts the trials that went along an edge.
func (g *Graph) Crossings(edge Edge) int { return g.edges[edge] }

// IPP is the inverse probability of a path that has been added.
func (g *Graph) IPP(path []string) float64 {
	return float64(g.Trials) / float64(g.paths[pathKey(path)])
}

// LBTPB is the inverse probability of a path's last state, plus the bonus if one of its states leads
// to a declared state that no trial has reached.
func (g *Graph) LBTPB(path []string, bonus float64) float64 {
	fitness := float64(g.Trials) / float64(g.states[path[len(path)-1]])
	for _, node := range g.declared {
		if slices.Contains(path, node.State) && slices.ContainsFunc(node.Next, func(next string) bool { return g.states[next] == 0 }) {
			return fitness + bonus
		}
	}
	return fitness
}
