package suite

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/trial"
)

// split sends left the values up to a threshold or, of a nominal feature, those equal to it.
type split struct {
	feature   int
	threshold float64
	nominal   bool
	// gain is the fall in impurity, per sample.
	gain float64
}

func (s split) left(values []float64) bool {
	if s.nominal {
		return values[s.feature] == s.threshold
	}
	return values[s.feature] <= s.threshold
}

// tally sums targets, a label counting as a unit vector. Their variance is then the Gini impurity, so
// one measure serves classification and regression.
type tally struct {
	count, target float64
	labels        map[string]float64
	// squares is the sum of the squared counts of labels.
	squares float64
}

func newTally(samples []Sample) tally {
	t := tally{labels: map[string]float64{}}
	for _, sample := range samples {
		t.add(sample, 1)
	}
	return t
}

func (t *tally) add(sample Sample, sign float64) {
	before := t.labels[sample.Label]
	t.labels[sample.Label] = before + sign
	t.count, t.target, t.squares = t.count+sign, t.target+sign*sample.Target, t.squares+2*sign*before+1
}

// purity is the sum of squares less the squared error. No split changes the sum of squares, so a higher purity means
// a lower error.
func (t *tally) purity() float64 { return (t.target*t.target + t.squares) / t.count }

// bestSplits has the best split on each feature that has one, the best first.
func bestSplits(features trial.Parameters, samples []Sample) []split {
	var splits []split
	sorted := slices.Clone(samples)
	for i, feature := range features {
		slices.SortFunc(sorted, func(a, b Sample) int { return cmp.Compare(a.Values[i], b.Values[i]) })
		if best := bestSplit(i, feature, sorted); best.gain > 1e-12 {
			splits = append(splits, best)
		}
	}
	slices.SortStableFunc(splits, func(a, b split) int { return cmp.Compare(b.gain, a.gain) })
	return splits
}

func bestSplit(i int, feature trial.Parameter, sorted []Sample) (best split) {
	left, right := newTally(nil), newTally(sorted)
	whole, from := right.purity(), 0
	for k, sample := range sorted {
		left.add(sample, 1)
		right.add(sample, -1)
		value := sample.Values[i]
		if k+1 < len(sorted) && sorted[k+1].Values[i] == value || right.count == 0 {
			continue
		}
		if gain := (left.purity() + right.purity() - whole) / float64(len(sorted)); gain > best.gain {
			best = split{feature: i, threshold: value, nominal: feature.Nominal, gain: gain}
			if !feature.Nominal {
				best.threshold = between(value, sorted[k+1].Values[i], feature.Type)
			}
		}
		for ; feature.Nominal && from <= k; from++ {
			left.add(sorted[from], -1)
			right.add(sorted[from], 1)
		}
	}
	return best
}

// between is the threshold halfway between two values; for whole numbers, one that no value lies on.
func between(low, high float64, kind trial.ParameterType) float64 {
	if middle := low + (high-low)/2; kind == trial.Int {
		return math.Floor(middle) + 0.5
	} else if middle < high {
		return middle
	}
	return low
}
