package conform

import (
	"cmp"
	"fmt"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// Tested is the outcome of one test, and the trial that it rests on.
type Tested struct {
	Trial   int64
	Outcome trial.Outcome
}

// Row is a clause with its result.
type Row struct {
	ID     string        `json:"id"`
	Topic  string        `json:"topic"`
	Result trial.Verdict `json:"result"`
	Detail string        `json:"detail"`
	Trials []int64       `json:"trials"`
	Text   string        `json:"text"`
	Cite   string        `json:"cite"`
	Source edr.Source    `json:"source"`
}

// Summarise gives each clause the worst result of its tests. A test without an outcome makes it inconclusive.
func Summarise(clauses []Clause, results []Tested) []Row {
	worse := []trial.Verdict{"", trial.NotExercised, trial.Pass, trial.Inconclusive, trial.Fail}
	rows := make([]Row, len(clauses))
	for i, clause := range clauses {
		row := Row{ID: clause.ID, Topic: clause.Topic, Trials: []int64{}, Text: clause.Text, Cite: clause.Cite, Source: clause.Source}
		take := func(result trial.Verdict, detail string) {
			if slices.Index(worse, result) > slices.Index(worse, row.Result) {
				row.Result, row.Detail = result, detail
			}
		}
		for _, point := range clause.Tests {
			if !slices.ContainsFunc(results, func(t Tested) bool { return t.Outcome.Point == point && t.Outcome.Feedback != nil }) {
				take(trial.Inconclusive, fmt.Sprintf("the test of %s has no verdict", TestName(point)))
			}
		}
		// A test may also fail a clause that it was not meant for, as when its crash is not recorded.
		for _, tested := range results {
			found := cmp.Or(tested.Outcome.Feedback, &trial.Feedback{}).Clauses
			if k := slices.IndexFunc(found, func(r trial.ClauseResult) bool { return r.ID == clause.ID }); k >= 0 && clause.Needs == "" {
				row.Trials = append(row.Trials, tested.Trial)
				take(found[k].Result, found[k].Detail)
			}
		}
		take(trial.NotExercised, "it needs "+cmp.Or(clause.Needs, "a test"))
		rows[i] = row
	}
	return rows
}
