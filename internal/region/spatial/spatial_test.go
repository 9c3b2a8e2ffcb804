package spatial

import (
	"math"
	"slices"
	"testing"

	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

var parameters = trial.Parameters{
	{Name: "voltage", Min: 6, Max: 11, Type: trial.Float},
	{Name: "gear", Min: 0, Max: 5, Type: trial.Int, Nominal: true},
}

func TestDistance(t *testing.T) {
	metric := NewMetric(trial.Domain{Space: trial.DefaultSpace(), Parameters: parameters}, 0.75)
	// 0.25 × 40 + 0.75 × 20, a fifth of half the window, and half the window.
	if got := metric.Distance([]float64{-100, -50, 7, 0}, []float64{-60, -70, 8, 4}); got != 25+500+2500 {
		t.Errorf("got %v, want 3025", got)
	}
}

func TestSetAgreesWithAScan(t *testing.T) {
	for seed, domain := range []trial.Domain{
		{Space: trial.Space{From: -25, To: 0, MinDuration: 1}},
		{Space: trial.Space{From: -trial.MaxSpan, To: trial.MaxSpan, Offset: trial.MaxSpan, MinDuration: 1}},
		{Space: trial.DefaultSpace(), Parameters: parameters},
	} {
		layout, chance := LayoutOf(domain), sample.Generator(uint64(seed), 1)
		set := NewSet(layout.Metric)
		var members [][]float64
		for range 1000 {
			at, metric := layout.Locate(domain.Random(chance)), NewMetric(domain, []float64{0, Even, 0.7, 1}[chance.IntN(4)])
			want, index := Neighbour{Distance: math.Inf(1)}, -1
			for i, member := range members {
				if candidate := (Neighbour{member, metric.Distance(at, member)}); candidate.Beats(want) {
					want, index = candidate, i
				}
			}
			if got := set.Nearest(at, metric); got.Distance != want.Distance || !slices.Equal(got.At, want.At) {
				t.Fatalf("nearest to %v by %v is %v, want %v", at, metric, got, want)
			}
			const enough, limit = 2, 300
			if got := set.Distance(at, metric, enough, limit); got != min(want.Distance, limit) && (got >= enough || got < want.Distance) {
				t.Fatalf("the distance from %v is %v, want %v", at, got, want.Distance)
			}
			if index >= 0 && chance.IntN(4) == 0 {
				set.Remove(want.At)
				members = slices.Delete(members, index, index+1)
			} else {
				set.Add(at)
				members = append(members, at)
			}
		}
	}
}
