// Package archive is a strategy's memory of the tuples that were tried, and of their verdicts.
package archive

import (
	"edrbench/internal/search"
	"edrbench/internal/search/sample"
	"edrbench/internal/search/spatial"
	"edrbench/internal/trial"
)

// Archive holds three sets, which only Record changes.
type Archive struct {
	// Tried holds the passes, the failures, and the proposals that never got a verdict.
	Tried          *spatial.Set
	Passed, Failed *spatial.Set

	space trial.Space
}

// New returns an empty archive.
func New(space trial.Space) *Archive {
	return &Archive{
		Tried: spatial.NewSet(space), Passed: spatial.NewSet(space), Failed: spatial.NewSet(space),
		space: space,
	}
}

// News is what a cycle changed.
type News struct {
	Passes, Failures []trial.Point
	// Overridden holds those of Failures that had passed in an earlier cycle.
	Overridden []trial.Point
}

// Record adds a cycle. A failure overrides a pass and is never taken back.
// Tuples outside the space are ignored.
func (a *Archive) Record(cycle search.Cycle) News {
	var news News
	for _, test := range cycle.Batch.Tests {
		a.try(test.Point)
	}
	for _, outcome := range cycle.Outcomes {
		if p := outcome.Point; outcome.Failed() && a.try(p) && a.Failed.Add(p) {
			news.Failures = append(news.Failures, p)
			if a.Passed.Remove(p) {
				news.Overridden = append(news.Overridden, p)
			}
		}
	}
	for _, outcome := range cycle.Outcomes {
		if p := outcome.Point; outcome.Verdict == trial.Pass && a.try(p) && !a.Failed.Contains(p) && a.Passed.Add(p) {
			news.Passes = append(news.Passes, p)
		}
	}
	return news
}

func (a *Archive) try(p trial.Point) (inSpace bool) {
	if !a.space.Contains(p) {
		return false
	}
	a.Tried.Add(p)
	return true
}

// Untried returns the first count distinct untried tuples that draw yields, or all that the space
// has left. draw must reach every tuple of the space in the end.
func (a *Archive) Untried(count int, draw func() trial.Point) []trial.Point {
	count = int(min(int64(count), sample.Size(a.space)-int64(a.Tried.Len())))
	points, taken := make([]trial.Point, 0, count), map[trial.Point]bool{}
	for len(points) < count {
		if p := draw(); !taken[p] && !a.Tried.Contains(p) {
			points, taken[p] = append(points, p), true
		}
	}
	return points
}

// Predict gives each point the verdict of the nearest tested tuple: 1 for a failure, 0 for a pass,
// 0.5 if one of each is as near, and 0 if nothing failed yet.
func (a *Archive) Predict(points []trial.Point) []float64 {
	probabilities := make([]float64, len(points))
	if a.Failed.Len() == 0 {
		return probabilities
	}
	for i, p := range points {
		toFailure, toPass := a.Failed.Nearest(p, spatial.Even).Distance, a.Passed.Nearest(p, spatial.Even).Distance
		if toFailure < toPass {
			probabilities[i] = 1
		} else if toFailure == toPass {
			probabilities[i] = 0.5
		}
	}
	return probabilities
}
