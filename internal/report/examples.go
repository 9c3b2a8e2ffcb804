package report

import (
	"cmp"
	"math"
	"slices"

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

// addWaivedExamples gives each defect of the ECU's model the first pass that shows it and has kept its trace.
func (s *Summary) addWaivedExamples(from *store.Store) error {
	defects := s.Defects()
	if len(defects) == 0 {
		return nil
	}
	passes, err := from.Trials(store.Filter{Campaign: s.ID, Verdict: trial.Pass, Traced: true})
	if err != nil {
		return err
	}
	// The findings of these defects follow each other, in the model's order.
	first := slices.IndexFunc(s.Findings, func(f finding.Finding) bool { return f.Shape == finding.ShapeCrashAlone })
	for _, pass := range passes {
		evidence, err := from.Evidence(pass.ID)
		if err != nil {
			return err
		}
		for i, defect := range defects {
			if slices.ContainsFunc(evidence.Waived, func(check trial.Check) bool { return check.Name == defect.Check }) {
				s.ExampleTrials[first+i] = cmp.Or(s.ExampleTrials[first+i], pass.ID)
			}
		}
	}
	return nil
}
