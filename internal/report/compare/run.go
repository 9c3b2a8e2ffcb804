package compare

import (
	"errors"
	"slices"

	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Run is a campaign with all that a comparison needs of it.
type Run struct {
	report.Summary
	verdicts []store.Outcome
	// undecided has the points that were played, and have neither a pass nor a finding.
	undecided []trial.Point
	// passesOn has the points that passed on each rig of a fleet.
	passesOn map[string]map[trial.Point]bool
}

// Read adds the verdicts to a campaign's summary.
func Read(from *store.Store, summary report.Summary) (*Run, error) {
	verdicts, verdictsErr := from.Verdicts(summary.ID)
	faults, faultsErr := from.Trials(store.Filter{Campaign: summary.ID, Verdict: trial.Error})
	doubts, doubtsErr := from.Trials(store.Filter{Campaign: summary.ID, Verdict: trial.Inconclusive})
	onRigs, rigsErr := from.RigTrials(summary.ID)
	if err := errors.Join(verdictsErr, faultsErr, doubtsErr, rigsErr); err != nil {
		return nil, err
	}
	r := &Run{Summary: summary, verdicts: verdicts, passesOn: map[string]map[trial.Point]bool{}}
	known := map[trial.Point]bool{}
	for _, outcome := range verdicts {
		known[outcome.Point] = true
	}
	r.undecided = r.failuresSinceSummary()
	for _, attempt := range slices.Concat(faults, doubts) {
		if attempt.Kind.Proposed() && !known[attempt.Point] {
			known[attempt.Point], r.undecided = true, append(r.undecided, attempt.Point)
		}
	}
	for _, played := range onRigs {
		if r.passesOn[played.Rig] == nil {
			r.passesOn[played.Rig] = map[trial.Point]bool{}
		}
		if played.Verdict == trial.Pass {
			r.passesOn[played.Rig][played.Point] = true
		}
	}
	return r, nil
}

// failuresSinceSummary lists the failures that no finding has yet, because the campaign has gone on.
func (r *Run) failuresSinceSummary() (points []trial.Point) {
	grouped := map[trial.Point]bool{}
	for _, f := range r.Findings {
		for _, member := range f.Members {
			grouped[member] = true
		}
	}
	for _, outcome := range r.verdicts {
		if outcome.Failed() && !grouped[outcome.Point] && !r.isStressTest() {
			points = append(points, outcome.Point)
		}
	}
	return points
}

// passes lists the points that passed. With a rig's name, it lists only those that this rig played.
func (r *Run) passes(rig string) (points []trial.Point) {
	for _, outcome := range r.verdicts {
		if !outcome.Failed() && (rig == "" || r.passesOn[rig][outcome.Point]) {
			points = append(points, outcome.Point)
		}
	}
	return points
}

// check is the result of the check that a reason belongs to. It is zero if the campaign has no such check.
func (r *Run) check(reason trial.Reason) report.CheckResult {
	if i := slices.IndexFunc(r.Checks, func(c report.CheckResult) bool { return slices.Contains(c.Reasons, reason) }); i >= 0 {
		return r.Checks[i]
	}
	return report.CheckResult{}
}

func (r *Run) isStressTest() bool { return r.Search.Episode.Steps > 0 }
