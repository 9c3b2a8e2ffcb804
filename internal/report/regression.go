package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// A fact names at most listedChanges tests, and the report's table listedTests.
const listedChanges, listedTests = 8, 1000

// Regression compares a suite's results with those of the firmware that it was made from.
type Regression struct {
	// Fixed tests are known to have failed, and pass. A failure that was only predicted proves no fix.
	Fixed []Change `json:"fixed"`
	// StillFailing tests fail as was known or predicted. A test that was never run before counts here if its reason is a known one.
	StillFailing []Change `json:"still_failing"`
	New          []Change `json:"new"`
	Passing      int      `json:"passing"`
	NotRun       int      `json:"not_run"`
	// Tests has every test, in the suite's order.
	Tests []SuiteResult `json:"tests"`
}

// SuiteStatus says what has become of a test of a suite.
type SuiteStatus string

// The first three have the meaning of Regression's lists.
const (
	SuiteNew          SuiteStatus = "new"
	SuiteStillFailing SuiteStatus = "still_failing"
	SuiteFixed        SuiteStatus = "fixed"
	SuiteNotRun       SuiteStatus = "not_run"
	SuitePassing      SuiteStatus = "passing"
)

// SuiteResult is a test of a suite with its result. Reason and Trial are zero if it was not run.
type SuiteResult struct {
	search.SuiteTest
	Status SuiteStatus  `json:"status"`
	Reason trial.Reason `json:"reason"`
	Trial  int64        `json:"trial"`
}

// Label is the status in words.
func (t SuiteResult) Label() string {
	if t.Status == SuiteNew {
		return "new failure"
	}
	return strings.ReplaceAll(string(t.Status), "_", " ")
}

// Before says what the suite expected of the test.
func (t SuiteResult) Before() string {
	if t.Expected == "" || t.Known {
		return cmp.Or(t.Expected, "not given")
	}
	return t.Expected + " (predicted)"
}

// Listed is the tests for the report's table, with those that need attention first.
func (r *Regression) Listed() []SuiteResult {
	order, listed := []SuiteStatus{SuiteNew, SuiteStillFailing, SuiteFixed, SuiteNotRun, SuitePassing}, slices.Clone(r.Tests)
	slices.SortStableFunc(listed, func(a, b SuiteResult) int { return slices.Index(order, a.Status) - slices.Index(order, b.Status) })
	return listed[:min(len(listed), listedTests)]
}

// Totals counts the tests of each status.
func (r *Regression) Totals() string {
	return fmt.Sprintf("%d fixed, %d still failing, %d new, %d passing, %d not run", len(r.Fixed), len(r.StillFailing), len(r.New), r.Passing, r.NotRun)
}

// Change is a test with its reason now or, if it is fixed, before.
type Change struct {
	Point  trial.Point `json:"point"`
	Reason string      `json:"reason"`
	Trial  int64       `json:"trial"`
}

func regressionOf(archive []store.Outcome, suite []search.SuiteTest) *Regression {
	const pass = string(trial.Pass)
	outcomes, oldReasons := map[trial.Point]store.Outcome{}, map[string]bool{}
	for _, outcome := range archive {
		outcomes[outcome.Point] = outcome
	}
	for _, test := range suite {
		oldReasons[test.Expected] = true
	}
	r := &Regression{Fixed: []Change{}, StillFailing: []Change{}, New: []Change{}}
	for _, test := range suite {
		outcome, run := outcomes[test.Point]
		change, expectedFailure := Change{test.Point, string(outcome.Reason), outcome.Trial}, test.Expected != pass && test.Expected != ""
		anyReason := slices.Contains([]string{string(trial.Fail), string(trial.ReasonReported)}, test.Expected)
		result := SuiteResult{SuiteTest: test, Reason: outcome.Reason, Trial: outcome.Trial}
		switch {
		case !run:
			result.Status, r.NotRun = SuiteNotRun, r.NotRun+1
		case !outcome.Failed() && expectedFailure && test.Known:
			change.Reason = test.Expected
			result.Status, r.Fixed = SuiteFixed, append(r.Fixed, change)
		case !outcome.Failed():
			result.Status, r.Passing = SuitePassing, r.Passing+1
		case anyReason || test.Expected == change.Reason || !test.Known && oldReasons[change.Reason]:
			result.Status, r.StillFailing = SuiteStillFailing, append(r.StillFailing, change)
		default:
			result.Status, r.New = SuiteNew, append(r.New, change)
		}
		r.Tests = append(r.Tests, result)
	}
	return r
}

func (r *Regression) facts() []Fact {
	list := func(changes []Change) string {
		if len(changes) == 0 {
			return "none"
		}
		words := each(changes[:min(len(changes), listedChanges)], func(c Change) string { return fmt.Sprintf("%v %s", c.Point, c.Reason) })
		if len(changes) > listedChanges {
			words = append(words, "and more")
		}
		return fmt.Sprintf("%d: %s", len(changes), strings.Join(words, ", "))
	}
	return []Fact{
		{"Fixed", list(r.Fixed)}, {"Still failing", list(r.StillFailing)}, {"New failures", list(r.New)},
		{"Other tests of the suite", fmt.Sprintf("%d pass, %d were not run", r.Passing, r.NotRun)},
	}
}
