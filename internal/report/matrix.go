package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"edrbench/internal/conform"
	"edrbench/internal/edr"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Matrix is the result of each clause of a regulation.
type Matrix struct {
	Clauses    []conform.Row `json:"clauses"`
	Regulation string        `json:"regulation"`
}

func matrixOf(stored *store.Conformance, archive []store.Outcome) (*Matrix, error) {
	var clauses []conform.Clause
	if err := json.Unmarshal(stored.Clauses, &clauses); err != nil {
		return nil, fmt.Errorf("the campaign's clauses: %w", err)
	}
	results := make([]conform.Tested, len(archive))
	for i, outcome := range archive {
		results[i] = conform.Tested{Trial: outcome.Trial, Outcome: outcome.Outcome}
	}
	return &Matrix{Clauses: conform.Summarise(clauses, results), Regulation: stored.Regulation}, nil
}

// Count is the number of clauses with a result.
func (m *Matrix) Count(result trial.Verdict) (count int) {
	for _, row := range m.Clauses {
		if row.Result == result {
			count++
		}
	}
	return count
}

// Named lists the clauses with a result.
func (m *Matrix) Named(result trial.Verdict) (ids []string) {
	for _, row := range m.Clauses {
		if row.Result == result {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

// Totals counts the results in words.
func (m *Matrix) Totals() string {
	return fmt.Sprintf("%d pass, %d fail, %d inconclusive, %d not exercised",
		m.Count(trial.Pass), m.Count(trial.Fail), m.Count(trial.Inconclusive), m.Count(trial.NotExercised))
}

// Notes says what the matrix rests on.
func (m *Matrix) Notes() []string {
	var notes []string
	for _, source := range []edr.Source{edr.Secondary, edr.Inferred} {
		if slices.ContainsFunc(m.Clauses, func(row conform.Row) bool { return row.Source == source }) {
			notes = append(notes, sourceMark(source)+" "+sourceNote(source))
		}
	}
	return append(notes, "The tests are edrbench's own. They are not the regulation's test procedure, and do not replace it.")
}

func sourceMark(source edr.Source) string {
	return map[edr.Source]string{edr.Secondary: "*", edr.Inferred: "**"}[source]
}

func sourceNote(source edr.Source) string {
	return map[edr.Source]string{
		edr.Secondary: "The source is secondary: a report of the regulation, and not its text.",
		edr.Inferred:  "The clause is inferred from another regulation.",
	}[source]
}

func resultText(result trial.Verdict) string { return strings.ReplaceAll(string(result), "_", " ") }

// WriteText shows one line for each clause.
func (m *Matrix) WriteText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "topic\tclause\tresult\tdetail")
	for _, row := range m.Clauses {
		result, detail := resultText(row.Result), row.Detail
		if row.Result == trial.Fail {
			result, detail = "FAIL", fmt.Sprintf("%s (%s)", detail, trialsText(row.Trials))
		}
		fmt.Fprintf(w, "%s\t%s%s\t%s\t%s\n", row.Topic, strings.TrimPrefix(row.ID, row.Topic+"."), sourceMark(row.Source), result, detail)
	}
	w.Flush()
	_, err := fmt.Fprintf(out, "\nClauses: %s\n%s\n", m.Totals(), strings.Join(m.Notes(), "\n"))
	return err
}

func trialsText(ids []int64) string {
	return "trials: " + strings.Join(each(ids, func(id int64) string { return fmt.Sprint(id) }), ", ")
}

// cases names each case by its clause alone, so that a CI server can follow it from run to run.
func (m *Matrix) cases() []junitCase {
	cases := make([]junitCase, len(m.Clauses))
	for i, row := range m.Clauses {
		cases[i] = junitCase{Name: row.ID, Class: "." + row.Topic}
		lines := []string{row.Text, strings.TrimSpace(row.Cite + ". " + sourceNote(row.Source)), row.Detail, trialsText(row.Trials)}
		problem := &junitProblem{Type: string(row.Result), Message: row.Detail, Text: strings.Join(lines, "\n")}
		switch row.Result {
		case trial.Fail:
			cases[i].Failure = problem
		case trial.Inconclusive:
			cases[i].Error = problem
		case trial.NotExercised:
			cases[i].Skipped = &junitProblem{Message: row.Detail}
		}
	}
	return cases
}

// shownTest is a conformance test with its evidence, and the clauses that rest on it.
type shownTest struct {
	shownTrial
	Clauses  []conform.Row
	evidence trial.Evidence
}

// conformanceTests reads the trials of the clauses, in the order in which they ran.
func (s Summary) conformanceTests(from *store.Store) ([]shownTest, error) {
	m := s.Study.Matrix
	var ids []int64
	for _, row := range m.Clauses {
		ids = append(ids, row.Trials...)
	}
	slices.Sort(ids)
	var tests []shownTest
	for _, id := range slices.Compact(ids) {
		played, trialErr := from.Trial(id)
		evidence, evidenceErr := from.Evidence(id)
		if err := errors.Join(trialErr, evidenceErr); err != nil {
			return nil, err
		}
		tests = append(tests, shownTest{
			shownTrial: s.show(played, evidence), evidence: evidence,
			Clauses: slices.DeleteFunc(slices.Clone(m.Clauses), func(row conform.Row) bool { return !slices.Contains(row.Trials, id) }),
		})
	}
	return tests, nil
}

// checks lists those that bear on the test's clauses. Every test shows its delta-V, which tells whose record it is.
func (t shownTest) checks() []trial.Check {
	return slices.DeleteFunc(slices.Clone(t.evidence.Checks), func(check trial.Check) bool {
		sameTopic := func(row conform.Row) bool { return row.Topic == string(check.Reason) }
		return check.Name != edr.FieldDeltaV && !slices.ContainsFunc(t.Clauses, sameTopic)
	})
}

// Charts draws what was sent, and each series against what it should have been.
func (t shownTest) Charts() []*chart {
	charts := stimulusCharts(t.Sent)
	for _, check := range t.checks() {
		if len(check.Samples) > 1 {
			charts = append(charts, checkChart(check))
		}
	}
	return charts
}

// Values is a table of the checks of single values, or empty.
func (t shownTest) Values() string {
	var text strings.Builder
	WriteChecks(&text, slices.DeleteFunc(t.checks(), func(check trial.Check) bool { return len(check.Samples) != 1 }), true)
	return strings.TrimSpace(text.String())
}
