package spatial

import (
	"math"
	"testing"

	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

var spaces = []trial.Space{
	{From: -25, To: 0, MinDuration: 1},
	trial.DefaultSpace(),
	{From: -trial.MaxSpan, To: trial.MaxSpan, Offset: trial.MaxSpan, MinDuration: 1},
}

func TestDistance(t *testing.T) {
	// 0.25 × 40 + 0.75 × 20
	if got := Metric(0.75).Distance(trial.Point{Start: -100, End: -50}, trial.Point{Start: -60, End: -70}); got != 25 {
		t.Errorf("got %v, want 25", got)
	}
}

func TestSetAgreesWithAScan(t *testing.T) {
	for seed := range uint64(6) {
		space, chance := spaces[seed%3], sample.Generator(seed, 1)
		anywhere := func() trial.Point { return sample.Place(space, chance.Float64(), chance.Float64()) }
		set, members := NewSet(space), map[trial.Point]bool{}
		for range 600 {
			query, metric := anywhere(), []Metric{0, Even, 0.7, 1}[chance.IntN(4)]
			want := Nobody()
			for p := range members {
				if candidate := (Neighbour{p, metric.Distance(query, p)}); candidate.Beats(want) {
					want = candidate
				}
			}
			if got := set.Nearest(query, metric); got != want || got.Found() != (len(members) > 0) {
				t.Fatalf("seed %d: nearest to %v by %v is %v, want %v", seed, query, metric, got, want)
			}
			if want.Found() && chance.IntN(4) == 0 {
				delete(members, want.Point)
				if !set.Remove(want.Point) || set.Remove(want.Point) {
					t.Fatalf("seed %d: %v was not removed exactly once", seed, want.Point)
				}
				continue
			}
			if set.Contains(query) != members[query] || set.Add(query) == members[query] {
				t.Fatalf("seed %d: the set is wrong about holding %v", seed, query)
			}
			if members[query] = true; set.Len() != len(members) {
				t.Fatalf("seed %d: Len is %d, want %d", seed, set.Len(), len(members))
			}
		}
	}
}

func TestDiscsAgreeWithAScan(t *testing.T) {
	const metric = Metric(0.75)
	for seed, space := range spaces {
		chance := sample.Generator(uint64(seed), 1)
		anywhere := func() trial.Point { return sample.Place(space, chance.Float64(), chance.Float64()) }
		anyRadius := func() float64 { return chance.Float64() * float64(space.Window()) / 10 }
		discs := NewDiscs(space, metric)
		centres, radii := []trial.Point{anywhere()}, []float64{math.Inf(1)}
		for id := range 500 {
			discs.Add(id, centres[id], radii[id])
			p, reached := anywhere(), map[int]float64{}
			discs.Resize(p, func(id int) float64 {
				reached[id] = anyRadius()
				return reached[id]
			})
			for i, centre := range centres {
				radius, got := reached[i]
				if want := metric.Distance(p, centre) <= math.Ceil(radii[i]); got != want {
					t.Fatalf("the disc of %v around %v holds %v: got %v", radii[i], centre, p, got)
				}
				if got {
					radii[i] = radius
				}
			}
			centres, radii = append(centres, anywhere()), append(radii, anyRadius())
		}
	}
}
