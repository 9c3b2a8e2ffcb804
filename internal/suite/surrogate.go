package suite

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"edrbench/internal/input"
	"edrbench/internal/trial"
)

// The usual constants of a Hoeffding tree: a leaf tries to split after each gracePeriod samples, is
// wrong with probability delta, and takes two splits for equal once the bound is below tie.
const (
	gracePeriod = 200
	delta, tie  = 1e-7, 0.05
	// scoreWindow is how many of the latest predictions the performance is taken over.
	scoreWindow = 2000
)

// Surrogate says when a Hoeffding tree is good enough.
type Surrogate struct {
	// The tree is good enough once its last Predictions were right and its F1 on failures is at least
	// PerformanceThreshold. In any case, fitting stops after SampleLimit samples.
	PerformanceThreshold     float64
	Predictions, SampleLimit int
}

// DefaultSurrogate has the method's published defaults.
func DefaultSurrogate() Surrogate {
	return Surrogate{PerformanceThreshold: 0.3, Predictions: 50, SampleLimit: 50_000}
}

// Validate reports a parameter that is out of range.
func (s Surrogate) Validate() error {
	return cmp.Or(
		input.InRange("the performance threshold", s.PerformanceThreshold, 0, 1),
		input.Require(s.Predictions >= 1, "the number of predictions must be at least 1"),
		input.InRange("the sample limit", s.SampleLimit, 1, 1_000_000),
	)
}

// Fit streams uniform points, labelled by predict, through a Hoeffding tree. The data set gives the
// features and the known failures. It returns the tree's F1 against predict, and the samples used.
func (s Surrogate) Fit(data *Dataset, domain trial.Domain, predict func([]trial.Point) []float64, maxDepth int, generator *rand.Rand) (*Tree, float64, int) {
	points := make([]trial.Point, s.SampleLimit)
	for i := range points {
		points[i] = domain.Random(generator)
	}
	var (
		root   = &node{}
		guess  = map[*node]string{root: Passed}
		scores score
	)
	for i, probability := range predict(points) {
		sample := Sample{Values: data.values(points[i]), Label: Passed}
		if probability >= 0.5 {
			sample.Label = string(trial.Fail)
		}
		leaf := root.leaf(sample.Values)
		scores.add(guess[leaf] != Passed, sample.Label != Passed)
		leaf.samples = append(leaf.samples, sample)
		if len(leaf.samples)%gracePeriod == 0 {
			guess[leaf] = leaf.prediction()
			if leaf.depth < maxDepth && leaf.splitIfSure(data.Features) {
				guess[leaf.left], guess[leaf.right] = leaf.left.prediction(), leaf.right.prediction()
			}
		}
		if i >= scoreWindow && scores.streak >= s.Predictions && scores.f1() >= s.PerformanceThreshold {
			return &Tree{data: data, root: root}, scores.f1(), i + 1
		}
	}
	return &Tree{data: data, root: root}, scores.f1(), s.SampleLimit
}

// splitIfSure splits once the Hoeffding bound shows that the best split is the best, or as good as.
func (n *node) splitIfSure(features trial.Parameters) bool {
	if n.pure() {
		return false
	}
	splits := append(bestSplits(features, n.samples), split{}, split{})
	bound := math.Sqrt(math.Log(1/delta) / (2 * float64(len(n.samples))))
	sure := splits[0].gain > 0 && (splits[0].gain-splits[1].gain > bound || bound < tie)
	if sure {
		n.divide(splits[0])
	}
	return sure
}

// score follows the latest predictions. Accuracy would not do, since nearly every point passes.
type score struct {
	latest [][2]bool
	streak int
}

func (s *score) add(predicted, failed bool) {
	s.streak++
	if predicted != failed {
		s.streak = 0
	}
	s.latest = append(s.latest[max(len(s.latest)+1-scoreWindow, 0):], [2]bool{predicted, failed})
}

func (s *score) f1() float64 {
	wrong := len(slices.DeleteFunc(slices.Clone(s.latest), func(p [2]bool) bool { return p[0] == p[1] }))
	caught := len(slices.DeleteFunc(slices.Clone(s.latest), func(p [2]bool) bool { return !p[0] || !p[1] }))
	if caught+wrong == 0 {
		return 1
	}
	return float64(2*caught) / float64(2*caught+wrong)
}
