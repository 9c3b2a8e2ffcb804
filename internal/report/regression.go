package report

import (
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// listedChanges is the most tests that a fact names.
const listedChanges = 8

// Regression compares a suite's results with those of the firmware that it was made from.
type Regression struct {
	// Fixed tests are known to have failed, and pass. A failure that was only predicted proves no fix.
	Fixed []Change `json:"fixed"`
	// StillFailing tests fail as was known or predicted. A test that was never run before counts here if its reason is a known one.
	StillFailing []Change `json:"still_failing"`
	New          []Change `json:"new"`
	Passing      int      `json:"passing"`
	NotRun       int      `json:"not_run"`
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
		switch {
		case !run:
			r.NotRun++
		case !outcome.Failed() && expectedFailure && test.Known:
			change.Reason = test.Expected
			r.Fixed = append(r.Fixed, change)
		case !outcome.Failed():
			r.Passing++
		case anyReason || test.Expected == change.Reason || !test.Known && oldReasons[change.Reason]:
			r.StillFailing = append(r.StillFailing, change)
		default:
			r.New = append(r.New, change)
		}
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
