package benchmark

import (
	"math"
	"slices"

	"edrbench/internal/trial"
)

// Share is a share of the runs, with its 95 % Wilson interval.
type Share struct {
	Value float64 `json:"share"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func newShare(hits, runs int) Share {
	const z = 1.959964
	k, n := float64(hits), float64(runs)
	centre, spread := (k+z*z/2)/(n+z*z), z*math.Sqrt(k*(n-k)/n+z*z/4)/(n+z*z)
	// Rounding must not leave a share of 0 or 1 outside its own interval.
	return Share{Value: k / n, Low: min(k/n, max(0, centre-spread)), High: max(k/n, min(1, centre+spread))}
}

// median is nil if there are no values.
func median(values []int) *float64 {
	if len(values) == 0 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(values))
	return new(float64(sorted[(len(sorted)-1)/2]+sorted[len(sorted)/2]) / 2)
}

func mean[T any](items []T, value func(T) float64) float64 {
	sum := 0.0
	for _, item := range items {
		sum += value(item)
	}
	return sum / float64(len(items))
}

func count[T any](items []T, matches func(T) bool) int {
	n := 0
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}

// ratio is 0 if the whole is.
func ratio(part, whole int) float64 { return float64(part) / float64(max(1, whole)) }

// unevenness returns the Kolmogorov-Smirnov distances of the tested t_start and t_end from those of
// all tuples of the space. The space is a triangle, so neither time is uniform by itself.
func unevenness(space trial.Space, tested []trial.Point) (ofStart, ofEnd float64) {
	// Counted from the triangle's tip, the k-th value of either time is shared by k tuples.
	starts, ends := make([]int, len(tested)), make([]int, len(tested))
	for i, p := range tested {
		starts[i], ends[i] = space.High()-space.MinDuration-p.Start+1, p.End-space.Low()-space.MinDuration+1
	}
	side := space.High() - space.Low() - space.MinDuration + 1
	return distanceFromTriangle(starts, side), distanceFromTriangle(ends, side)
}

// distanceFromTriangle sorts values, which are from 1 to side.
func distanceFromTriangle(values []int, side int) float64 {
	upTo := func(k int) float64 { return float64(k) * float64(k+1) / (float64(side) * float64(side+1)) }
	slices.Sort(values)
	distance := 0.0
	for i, k := range values {
		distance = max(distance, ratio(i+1, len(values))-upTo(k), upTo(k-1)-ratio(i, len(values)))
	}
	return distance
}
