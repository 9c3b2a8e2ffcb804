package report

import (
	"math"

	"edrbench/internal/finding"
	"edrbench/internal/region/shape"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

type failureAt struct {
	point  trial.Point
	reason trial.Reason
}

// tracedFailures has the first trial that has kept both its stimulus and its trace, for each failure with one.
type tracedFailures map[failureAt]int64

func tracedAmong(failures []store.Trial) tracedFailures {
	traced := tracedFailures{}
	for _, t := range failures {
		if at := (failureAt{t.Point, t.Reason}); t.HasChecks && t.HasTrace && t.Kind != store.KindControl && traced[at] == 0 {
			traced[at] = t.ID
		}
	}
	return traced
}

// example is the finding's own if that has a trace, and otherwise the deepest of its failures that have one.
// The store keeps traces only for the first few of similar failures.
func (traced tracedFailures) example(domain trial.Domain, f finding.Finding) trial.Point {
	best, deepest := f.Example, math.Inf(-1)
	if traced[failureAt{best, f.Reason}] != 0 {
		return best
	}
	for _, member := range f.Members {
		if traced[failureAt{member, f.Reason}] == 0 {
			continue
		}
		if depth := depthIn(f, domain.Vector(member)); depth > deepest {
			best, deepest = member, depth
		}
	}
	return best
}

// depthIn grows with the distance from the finding's edge. It is finite.
func depthIn(f finding.Finding, at trial.Vector) float64 {
	if f.Fit != nil {
		return f.Fit.Depth(shape.Vec{X: at[0], Y: at[1]})
	}
	depth := 1.0
	for _, c := range f.Conditions {
		lo, hi := c.Range()
		depth = min(depth, c.Depth(&at)/(hi-lo+c.Step))
	}
	return max(depth, -1)
}
