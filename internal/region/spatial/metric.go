// Package spatial finds the nearest member of a growing set of points, in any number of dimensions.
// A point is a slice of coordinates. Those past the last axis of the metric are ignored.
//
// gonum's k-d tree is not used: it degenerates on insertion in order, cannot remove a point, and
// fixes one metric per tree.
package spatial

import (
	"math"
	"slices"

	"edrbench/internal/trial"
)

// Even is the w that counts a difference in t_start and one in t_end alike.
const Even = 0.5

// Metric is a distance: the sum of the weighted differences on its axes.
type Metric []Axis

// Axis is one term of a metric.
type Axis struct {
	Weight float64
	// Nominal is set if the values are whole numbers for categories, which are all 1 apart.
	Nominal bool
}

// NewMetric returns (1-w)·|Δt_start| + w·|Δt_end| in milliseconds. The whole range of a further
// parameter, or a change of category, adds half the window.
func NewMetric(domain trial.Domain, w float64) Metric {
	metric := Metric{{Weight: 1 - w}, {Weight: w}}
	for _, p := range domain.Parameters {
		axis := Axis{Weight: float64(domain.Space.Window()) / 2, Nominal: p.Nominal}
		if !p.Nominal {
			axis.Weight /= p.Max - p.Min
		}
		metric = append(metric, axis)
	}
	return metric
}

// Weigh weighs a difference that is not negative.
func (a Axis) Weigh(difference float64) float64 {
	if a.Nominal && difference > 1 {
		difference = 1
	}
	// The conversion forbids fused multiply-add, which would decide ties differently on arm64.
	return float64(a.Weight * difference)
}

// Distance is the distance between two points.
func (m Metric) Distance(a, b []float64) float64 {
	sum := 0.0
	for i, axis := range m {
		sum += axis.Weigh(math.Abs(a[i] - b[i]))
	}
	return sum
}

// Values is a sorted set of the values on one axis.
type Values []float64

// Add puts a value into the set.
func (v *Values) Add(value float64) {
	if i, found := slices.BinarySearch(*v, value); !found {
		*v = slices.Insert(*v, i, value)
	}
}

// Distance is the distance to the nearest member, or 0 if there is none.
func (v Values) Distance(value float64) float64 {
	if len(v) == 0 {
		return 0
	}
	i, _ := slices.BinarySearch(v, value)
	return min(math.Abs(value-v[max(i-1, 0)]), math.Abs(value-v[min(i, len(v)-1)]))
}
