package compare

import (
	"slices"

	"edrbench/internal/conform"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// clauseChanges has a change for each clause that fails in a conformance check.
func (p pair) clauseChanges() (changes []Change) {
	for _, run := range []*Run{p.before, p.after} {
		for _, row := range run.clauses() {
			other := p.other(run).clause(row.ID)
			switch {
			case row.Result != trial.Fail:
			case other.Result != trial.Fail:
				absent, why := p.clauseIsSound(run, row, other)
				changes = append(changes, p.oneSided(run, row.ID, run.sightingOf(row), absent, why))
			case run == p.before:
				changes = append(changes, Change{
					Status: StillFailing, Subject: row.ID, Before: run.sightingOf(row), After: p.after.sightingOf(other), Detail: "the clause fails in both",
				})
			}
		}
	}
	return changes
}

// clauseIsSound says whether the other campaign's result shows that it lacks a clause's failure.
func (p pair) clauseIsSound(run *Run, failed, other conform.Row) (sound bool, why string) {
	switch {
	case other.ID == "":
		return false, "the clause was not checked"
	case other.Result != trial.Pass:
		return false, "the clause has no result: " + other.Detail
	case len(p.decisive) > 0:
		return false, "the clause passes, but with other settings"
	case !slices.ContainsFunc(run.failuresOf(failed), func(o store.Outcome) bool { return o.Reproduced == o.Reruns }):
		return false, "the clause passes, but its failure did not come back in every rerun, so that may be chance"
	}
	passes := p.other(run).verdicts
	for _, failure := range run.failuresOf(failed) {
		if !slices.ContainsFunc(passes, func(o store.Outcome) bool { return o.Point == failure.Point }) {
			return false, "the clause passes, but the test of " + conform.TestName(failure.Point) + " was not played"
		}
	}
	return true, "the clause passes"
}

func (r *Run) clauses() []conform.Row {
	if r.Study.Matrix == nil {
		return nil
	}
	return r.Study.Clauses
}

// clause is zero if the campaign has no such clause.
func (r *Run) clause(id string) conform.Row {
	if i := slices.IndexFunc(r.clauses(), func(row conform.Row) bool { return row.ID == id }); i >= 0 {
		return r.clauses()[i]
	}
	return conform.Row{}
}

// failuresOf lists the tests that fail a clause.
func (r *Run) failuresOf(row conform.Row) []store.Outcome {
	return slices.DeleteFunc(slices.Clone(r.verdicts), func(o store.Outcome) bool {
		return o.Feedback == nil ||
			!slices.ContainsFunc(o.Feedback.Clauses, func(c trial.ClauseResult) bool { return c.ID == row.ID && c.Result == trial.Fail })
	})
}

func (r *Run) sightingOf(row conform.Row) []Sighting {
	sighting := Sighting{Rule: row.Detail}
	if failures := r.failuresOf(row); len(failures) > 0 {
		sighting.Trial = failures[0].Trial
	}
	return []Sighting{sighting}
}
