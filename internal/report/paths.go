package report

import (
	"fmt"
	"strings"

	"edrbench/internal/search"
	"edrbench/internal/search/pathga"
	"edrbench/internal/store"
)

// Paths is a campaign's coverage of the ECU's states. Without a declared graph it holds only what was seen.
type Paths struct {
	Declared bool    `json:"declared"`
	Distinct int     `json:"distinct_paths"`
	States   []State `json:"states"`
	Edges    []Edge  `json:"edges"`
	// LastNewState is the number of trials after which no further state was reached.
	LastNewState int `json:"last_new_state"`
}

// State counts the trials that went through a state.
type State struct {
	Name   string `json:"name"`
	Trials int    `json:"trials"`
}

// Edge counts the trials that went along an edge.
type Edge struct {
	pathga.Edge
	Trials int `json:"trials"`
}

func pathsOf(archive []store.Outcome, declared []search.StateNode) *Paths {
	paths, graph := &Paths{Declared: len(declared) > 0, States: []State{}, Edges: []Edge{}}, pathga.NewGraph(declared)
	for i, outcome := range archive {
		if outcome.Feedback == nil || len(outcome.Feedback.Path) == 0 {
			continue
		}
		for _, state := range outcome.Feedback.Path {
			if graph.Visits(state) == 0 {
				paths.LastNewState = i + 1
			}
		}
		graph.Add(outcome.Feedback.Path)
	}
	paths.Distinct = graph.Paths()
	for _, state := range graph.States {
		paths.States = append(paths.States, State{state, graph.Visits(state)})
	}
	for _, edge := range graph.Edges {
		paths.Edges = append(paths.Edges, Edge{edge, graph.Crossings(edge)})
	}
	return paths
}

func (p *Paths) facts() []Fact {
	if p.Distinct == 0 {
		return []Fact{{"Paths", "none; the ECU has not sent scenario.state_signal"}}
	}
	var states, edges []string
	for _, state := range p.States {
		if state.Trials == 0 {
			states = append(states, state.Name)
		}
	}
	for _, edge := range p.Edges {
		if edge.Trials == 0 {
			edges = append(edges, edge.From+" > "+edge.To)
		}
	}
	covered := func(total int, missed []string) string {
		switch {
		case !p.Declared:
			return fmt.Sprintf("%d seen", total)
		case len(missed) == 0:
			return fmt.Sprintf("all %d", total)
		}
		return fmt.Sprintf("%d of %d; not reached: %s", total-len(missed), total, strings.Join(missed, ", "))
	}
	return []Fact{
		{"States", covered(len(p.States), states)}, {"Edges", covered(len(p.Edges), edges)},
		{"Paths", fmt.Sprintf("%d distinct; the last new state came in trial %d", p.Distinct, p.LastNewState)},
	}
}
