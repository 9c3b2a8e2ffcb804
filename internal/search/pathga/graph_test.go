package pathga

import (
	"fmt"
	"strings"
	"testing"

	"edrbench/internal/search"
)

// The example is Table 4.2 of Karr and Freeman, Industrial Applications of Genetic Algorithms (1998).
func TestFitnessOfThePublishedExample(t *testing.T) {
	graph := NewGraph([]search.StateNode{{State: "1", Next: []string{"6", "12", "22"}}, {State: "6", Next: []string{"28"}}, {State: "12", Next: []string{"16", "28"}}, {State: "16", Next: []string{"28"}}, {State: "22", Next: []string{"28"}}})
	table := []struct {
		path   string
		trials int
		want   string
	}{
		{"1-6", 3, "5.33 3.20 3.20"}, {"1-6-28", 2, "8.00 2.00 2.00"}, {"1-12", 2, "8.00 3.20 8.20"},
		{"1-12-28", 3, "5.33 2.00 7.00"}, {"1-22", 3, "5.33 2.67 2.67"}, {"1-22-28", 3, "5.33 2.00 2.00"},
	}
	for _, row := range table {
		for range row.trials {
			graph.Add(strings.Split(row.path, "-"))
		}
	}
	for _, row := range table {
		path := strings.Split(row.path, "-")
		if got := fmt.Sprintf("%.2f %.2f %.2f", graph.IPP(path), graph.LBTPB(path, 0), graph.LBTPB(path, 5)); got != row.want {
			t.Errorf("%s: got %s, want %s", row.path, got, row.want)
		}
	}
	if graph.Visits("16") != 0 || graph.Crossings(Edge{"12", "28"}) != 3 || len(graph.States) != 6 || len(graph.Edges) != 8 {
		t.Errorf("got %v and %v", graph.States, graph.Edges)
	}
}

func TestAStateCountsOnceATrial(t *testing.T) {
	graph := NewGraph(nil)
	if graph.Add([]string{"a", "b", "a", "b"}); graph.Visits("a") != 1 || len(graph.States) != 2 || len(graph.Edges) != 2 {
		t.Errorf("got %v and %v", graph.States, graph.Edges)
	}
}
