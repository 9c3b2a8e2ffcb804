package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/finding"
	"edrbench/internal/report/describe"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Overview is the part of a summary that is quick to read, however long the campaign is.
type Overview struct {
	store.Campaign
	store.Completeness
	Description describe.Description `json:"description"`
	Tallies     store.Tallies        `json:"tallies"`
	Incidents   []trial.Incident     `json:"incidents"`
	Rigs        store.Rigs           `json:"rigs,omitempty"`
	// ModelFacts words the campaign's model, if it has one.
	ModelFacts []Fact `json:"model_facts,omitempty"`
}

// OverviewOf reads what a campaign ran, and whether it is complete.
func OverviewOf(from *store.Store, c store.Campaign) (Overview, error) {
	tallies, talliesErr := from.Tallies(c.ID)
	incidents, incidentsErr := from.Incidents(c.ID)
	rigs, rigsErr := from.Rigs(c.ID)
	if err := errors.Join(talliesErr, incidentsErr, rigsErr); err != nil {
		return Overview{}, err
	}
	overview := Overview{Campaign: c, Completeness: c.Completeness(incidents), Tallies: tallies, Incidents: incidents, Rigs: rigs}
	overview.Description = describe.Campaign(c, rigs)
	if c.Model != nil {
		for _, fact := range c.Model.Facts() {
			overview.ModelFacts = append(overview.ModelFacts, Fact(fact))
		}
	}
	return overview, nil
}

// Summary is what a campaign ran and found. Text, JSON, HTML, JUnit and the API are all made from it.
type Summary struct {
	Overview
	finding.Report
	Study Study
	// Checks has the result of each check of the description.
	Checks []CheckResult
	// ExampleTrials has the trial that played each finding's example, or 0 for one that a person entered.
	ExampleTrials []int64
}

// Summarize works out a campaign's summary. The store may be read-only, and the campaign still running.
func Summarize(from *store.Store, c store.Campaign) (Summary, error) {
	overview, overviewErr := OverviewOf(from, c)
	verdicts, verdictsErr := from.Verdicts(c.ID)
	rigs, rigsErr := fleetOf(from, c)
	failures, failuresErr := from.Trials(store.Filter{Campaign: c.ID, Verdict: trial.Fail})
	if err := errors.Join(overviewErr, verdictsErr, rigsErr, failuresErr); err != nil {
		return Summary{}, err
	}
	traced := tracedAmong(failures)
	found := findingsOf(c, verdicts, rigs, traced)
	archive := slices.DeleteFunc(slices.Clone(verdicts), func(o store.Outcome) bool { return o.Cycle < 0 })
	if c.Conformance != nil {
		matrix, err := matrixOf(c.Conformance, archive)
		if err == nil {
			rigs.markClauses(matrix, archive)
		}
		return Summary{Overview: overview, Report: found, Study: Study{Matrix: matrix, Title: "Conformance"}, Checks: []CheckResult{}, ExampleTrials: []int64{}}, err
	}
	trials := make([]int64, len(found.Findings))
	for i, f := range found.Findings {
		if at := slices.IndexFunc(verdicts, func(o store.Outcome) bool { return o.Point == f.Example && o.Failed() }); at >= 0 && f.Shape != finding.ShapeCrashAlone {
			trials[i] = cmp.Or(traced[failureAt{f.Example, f.Reason}], verdicts[at].Trial)
		}
		if c.Mode == store.ModeLog && trials[i] != 0 {
			found.Findings[i].Replay = replayTrial(c, store.Trial{ID: trials[i]})
		}
	}
	summary := Summary{Overview: overview, Report: found, Study: studyOf(c, archive), ExampleTrials: trials}
	examplesErr := summary.addWaivedExamples(from)
	summary.addOffMap(failures)
	made, madeErr := checksMade(from, c)
	further, furtherErr := summary.furtherFailures(from)
	summary.Checks = summary.checkResults(verdicts, made, further)
	return summary, errors.Join(examplesErr, madeErr, furtherErr)
}

// WriteJSON writes the findings, the study and the completeness as one object.
func (s Summary) WriteJSON(out io.Writer) error {
	found := &s.Report
	if s.Study.Matrix != nil {
		// An empty list of findings would look like a pass.
		found = nil
	}
	return json.NewEncoder(out).Encode(struct {
		*finding.Report
		Study
		store.Completeness
		Description describe.Description `json:"description"`
		Checks      []CheckResult        `json:"checks,omitempty"`
		Campaign    int64                `json:"campaign"`
		Bench       trial.Target         `json:"bench"`
		Rigs        store.Rigs           `json:"rigs,omitempty"`
		Model       *edr.Model           `json:"model,omitempty"`
		ModelFacts  []Fact               `json:"model_facts,omitempty"`
	}{found, s.Study, s.Completeness, s.Description, s.Checks, s.ID, s.Bench, s.Rigs, s.Model, s.ModelFacts})
}
