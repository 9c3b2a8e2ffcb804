// Package predict estimates, from an archive's verdicts, which points fail.
package predict

import (
	"edrbench/internal/region/spatial"
	"edrbench/internal/trial"
)

// Predictor follows an archive. It does no work until it is asked.
type Predictor interface {
	// Predict estimates, for each point, the probability that it fails.
	Predict(points []trial.Point) []float64
}

// New predicts by the nearest test in two dimensions. In more, the nearest test is too far away to
// say much, so it predicts by boxes.
func New(domain trial.Domain, archive *trial.Archive, seed uint64) Predictor {
	if len(domain.Parameters) > 0 {
		return NewBoxes(domain, archive, seed)
	}
	return Nearest(archive, spatial.LayoutOf(domain))
}

// Nearest gives each point the verdict of the nearest test: 1 for a failure, 0 for a pass, 0.5 if one
// of each is as near, and 0 if nothing has failed yet.
func Nearest(archive *trial.Archive, layout spatial.Layout) Predictor {
	return nearest{layout, spatial.NewIndex(archive, layout, trial.Passed), spatial.NewIndex(archive, layout, trial.Failed)}
}

type nearest struct {
	spatial.Layout
	passed, failed *spatial.Index
}

func (n nearest) Predict(points []trial.Point) []float64 {
	n.passed.Update()
	n.failed.Update()
	chances := make([]float64, len(points))
	for i, p := range points {
		at := n.Locate(p)
		failure, pass := n.failed.Nearest(at, n.Metric), n.passed.Nearest(at, n.Metric)
		if failure.Distance < pass.Distance {
			chances[i] = 1
		} else if failure.Distance == pass.Distance && failure.At != nil {
			chances[i] = 0.5
		}
	}
	return chances
}
