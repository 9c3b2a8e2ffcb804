// Package spatial finds nearest tuples in a growing set. It looks at t_start and t_end alone.
//
// gonum's k-d tree is not used: it degenerates on insertion in order, cannot remove a point, and
// fixes one metric per tree.
package spatial

import "edrbench/internal/trial"

// Metric is the distance (1-w)·|Δt_start| + w·|Δt_end| in milliseconds, where w is its value.
type Metric float64

// Even counts a gap in t_start and a gap in t_end alike.
const Even Metric = 0.5

// Weigh combines a gap in t_start and a gap in t_end, neither of them negative.
func (w Metric) Weigh(start, end int) float64 {
	// The conversions forbid fused multiply-add, which would decide ties differently on arm64.
	return float64(float64(1-w)*float64(start)) + float64(float64(w)*float64(end))
}

// Distance is the distance between two tuples.
func (w Metric) Distance(a, b trial.Point) float64 {
	return w.Weigh(abs(a.Start-b.Start), abs(a.End-b.End))
}

// Before orders tuples by t_start, then t_end. It settles the ties that nothing else does.
func Before(a, b trial.Point) bool {
	return a.Start < b.Start || a.Start == b.Start && a.End < b.End
}

func abs(n int) int { return max(n, -n) }
