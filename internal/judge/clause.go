package judge

import (
	"fmt"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// clause is one requirement on the record of a crash.
type clause struct {
	id string
	// check returns nothing if the case does not exercise the clause. needs then says what is missing.
	check func(*crashCase) []trial.Check
	needs string
}

// recordClauses lists the regulation's clauses in the order in which a failure is reported.
func recordClauses() []clause {
	const field, lateral, oblique = "the field ", "a lateral pulse, and the field ", "an oblique pulse, and the field "
	return []clause{
		{"time_zero", (*crashCase).checkTimeZero, ""},
		{edr.FieldDeltaV, onAxis(trial.X, (*crashCase).checkSeries), ""},
		{edr.FieldMaxDeltaV, onAxis(trial.X, (*crashCase).checkMaximum), field + edr.FieldMaxDeltaV},
		{edr.FieldTimeOfMax, onAxis(trial.X, (*crashCase).checkTimeOfMax), field + edr.FieldTimeOfMax},
		{edr.FieldDeltaVY, onAxis(trial.Y, (*crashCase).checkSeries), lateral + edr.FieldDeltaVY},
		{edr.FieldMaxDeltaVY, onAxis(trial.Y, (*crashCase).checkMaximum), lateral + edr.FieldMaxDeltaVY},
		{edr.FieldTimeOfMaxY, onAxis(trial.Y, (*crashCase).checkTimeOfMax), lateral + edr.FieldTimeOfMaxY},
		{edr.FieldResultant, onAxis(resultant, (*crashCase).checkResultant), oblique + edr.FieldResultant},
		{edr.FieldTimeOfResultant, onAxis(resultant, (*crashCase).checkTimeOfMax), oblique + edr.FieldTimeOfResultant},
		{"pre_crash", (*crashCase).checkPreCrash, "a signal with an element"},
		{edr.FieldAccelerationX, onAxis(trial.X, (*crashCase).checkAcceleration), "values in the field " + edr.FieldAccelerationX},
		{edr.FieldAccelerationY, onAxis(trial.Y, (*crashCase).checkAcceleration), "a lateral pulse, and values in the field " + edr.FieldAccelerationY},
	}
}

// leastLateral is the lateral delta-V from which that axis is checked. An ECU need not record the axis
// at all, and a rotating trivial event stays below this.
const leastLateral = 4

// onAxis checks the lateral axis and the resultant only after a lateral pulse.
func onAxis(axis trial.Axis, check func(*crashCase, trial.Axis) []trial.Check) func(*crashCase) []trial.Check {
	return func(c *crashCase) []trial.Check {
		if axis != trial.X && (c.acceleration[trial.Y] == nil || c.size(trial.Y) < leastLateral) {
			return nil
		}
		return check(c, axis)
	}
}

// finding is what one clause found, for one crash or for the whole Recording.
type finding struct {
	clause string
	of     *crashCase
	checks []trial.Check
	// waived has the failed checks that are known defects.
	waived []trial.Check
	// needs says why there are no checks.
	needs string
	// doubt is set if the Recording cannot decide the clause, whatever the checks say.
	doubt *trial.Fault
}

func (f finding) failedCheck() *trial.Check {
	if i := slices.IndexFunc(f.checks, func(check trial.Check) bool { return !check.Passed }); i >= 0 {
		return &f.checks[i]
	}
	return nil
}

func (f finding) result() trial.Verdict {
	switch {
	case f.doubt != nil:
		return trial.Inconclusive
	case f.failedCheck() != nil:
		return trial.Fail
	case len(f.checks) == 0:
		return trial.NotExercised
	}
	return trial.Pass
}

// waive leaves out the checks that the crash alone is known to fail, so that the hunt can go on with the others.
func (s *scene) waive(f finding) finding {
	if s.Rules.Model == nil {
		return f
	}
	for _, defect := range s.Rules.Model.Defects {
		known := func(check trial.Check) bool { return check.Name == defect.Check }
		i := slices.IndexFunc(f.checks, known)
		if i < 0 {
			continue
		}
		if !f.checks[i].Passed && f.doubt == nil {
			f.waived = append(f.waived, f.checks[i])
		}
		f.checks, f.doubt, f.needs = slices.DeleteFunc(f.checks, known), nil, "an ECU that passes it with the crash alone"
	}
	return f
}

// summarise gives each clause the worst of its findings.
func summarise(findings []finding) []trial.ClauseResult {
	worse := []trial.Verdict{trial.NotExercised, trial.Pass, trial.Inconclusive, trial.Fail}
	var results []trial.ClauseResult
	for _, f := range findings {
		next := trial.ClauseResult{ID: f.clause, Result: f.result()}
		switch next.Result {
		case trial.Inconclusive:
			next.Detail = f.doubt.Detail
		case trial.Fail:
			next.Detail = f.failedCheck().Detail
		case trial.NotExercised:
			next.Detail = "it needs " + f.needs
		default:
		}
		i := slices.IndexFunc(results, func(r trial.ClauseResult) bool { return r.ID == f.clause })
		if i < 0 {
			results = append(results, next)
		} else if slices.Index(worse, next.Result) > slices.Index(worse, results[i].Result) {
			results[i] = next
		}
	}
	return results
}

// conclude marks a check by its samples, and words the first that failed.
func conclude(check trial.Check) trial.Check {
	i := slices.IndexFunc(check.Samples, func(sample trial.Sample) bool { return !sample.Passed })
	check.Passed = i < 0
	if check.Passed {
		return check
	}
	sample, recorded, name := check.Samples[i], "no value", check.Name
	if sample.Recorded != nil {
		recorded = edr.WithUnit(*sample.Recorded, check.Unit)
	}
	if len(check.Samples) > 1 {
		name = fmt.Sprintf("%s at %g ms", name, sample.Time)
	}
	check.Detail = fmt.Sprintf("%s: recorded %s, expected %s (%.4g to %.4g)",
		name, recorded, edr.WithUnit(sample.Expected, check.Unit), sample.Low, sample.High)
	return check
}
