package trial

import (
	"math/rand/v2"
	"testing"
)

var dipDomain = Domain{Space: DefaultSpace(), Parameters: Parameters{
	{Name: "voltage", Min: 6, Max: 12, Type: Float},
	{Name: "gear", Min: 0, Max: 9, Type: Int, Nominal: true},
}}

func TestNearLooksAtEveryParameter(t *testing.T) {
	from := dipDomain.At(Vector{-2000, -1000, 8, 3})
	for name, test := range map[string]struct {
		to   Point
		want bool
	}{
		"every axis at its limit": {dipDomain.At(Vector{-2250, -750, 10, 3}), true},
		"another start":           {dipDomain.At(Vector{-2251, -1000, 8, 3}), false},
		"another end":             {dipDomain.At(Vector{-2000, -749, 8, 3}), false},
		"another voltage":         {dipDomain.At(Vector{-2000, -1000, 10.1, 3}), false},
		"the next category":       {dipDomain.At(Vector{-2000, -1000, 8, 4}), false},
		"no parameters":           {Point{Start: -2000, End: -1000}, false},
	} {
		if dipDomain.Near(from, test.to) != test.want || dipDomain.Near(test.to, from) != test.want {
			t.Errorf("%s: want near to be %t", name, test.want)
		}
	}
}

func TestPointsInOneCellAreNear(t *testing.T) {
	domain, generator := dipDomain, rand.New(rand.NewPCG(1, 1))
	domain.Space = Space{From: -500, To: -1, MinDuration: 1}
	first := map[string]Point{}
	for range 5000 {
		p := domain.Random(generator)
		if other, seen := first[domain.Cell(p)]; !seen {
			first[domain.Cell(p)] = p
		} else if !domain.Near(p, other) {
			t.Fatalf("%v and %v share the cell %s", p, other, domain.Cell(p))
		}
	}
	// Three squares of times, three parts of the voltage and ten gears.
	if len(first) != 3*3*10 {
		t.Errorf("%d cells, want 90", len(first))
	}
	if got := (Domain{}).Cell(Point{Start: -251, End: 0}); got != "-2 0" {
		t.Errorf("the cell of a tuple is %q, and stores have it as -2 0", got)
	}
}
