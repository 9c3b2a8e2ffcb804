package cube

import (
	"gonum.org/v1/gonum/spatial/kdtree"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// Archive remembers which points were tried and which failed, in any number of dimensions.
type Archive struct {
	locate func(trial.Point) []float64
	// verdicts is empty for a point that was proposed and never decided.
	verdicts map[trial.Point]trial.Verdict
	order    []trial.Point
	// Closed is the number of the last cycle that was told.
	Closed int
}

// NewArchive returns an empty archive that measures distances between the coordinates that locate gives.
func NewArchive(locate func(trial.Point) []float64) *Archive {
	return &Archive{locate: locate, verdicts: map[trial.Point]trial.Verdict{}}
}

// Record adds a cycle. A failure overrides a pass and is never taken back.
func (a *Archive) Record(cycle search.Cycle) {
	for _, outcome := range cycle.Outcomes {
		known := a.verdicts[outcome.Point]
		if known == "" {
			a.order = append(a.order, outcome.Point)
		}
		if known != trial.Fail {
			a.verdicts[outcome.Point] = outcome.Verdict
		}
	}
	for _, test := range cycle.Batch.Tests {
		a.verdicts[test.Point] += ""
	}
	a.Closed = max(a.Closed, cycle.Number)
}

// Untried is a batch of the first count distinct, untried points that draw yields. It is shorter if
// draw yields nothing new for long.
func (a *Archive) Untried(count int, draw func() trial.Point) search.Batch {
	const patience = 1000
	var batch search.Batch
	chosen := map[trial.Point]bool{}
	for misses := 0; len(batch.Tests) < count && misses < patience; {
		point := draw()
		if _, tried := a.verdicts[point]; tried || chosen[point] {
			misses++
			continue
		}
		chosen[point], batch.Tests = true, append(batch.Tests, search.Proposal{Point: point})
	}
	return batch
}

// Predict gives each point the verdict of the nearest tested one: 1 for a failure, else 0.
func (a *Archive) Predict(points []trial.Point) []float64 {
	var passed, failed kdtree.Points
	for _, point := range a.order {
		if a.verdicts[point] == trial.Fail {
			failed = append(failed, a.locate(point))
		} else {
			passed = append(passed, a.locate(point))
		}
	}
	passes, failures := kdtree.New(passed, false), kdtree.New(failed, false)
	predictions := make([]float64, len(points))
	for i, point := range points {
		at := kdtree.Point(a.locate(point))
		_, toPass := passes.Nearest(at)
		if _, toFailure := failures.Nearest(at); toFailure < toPass {
			predictions[i] = 1
		}
	}
	return predictions
}
