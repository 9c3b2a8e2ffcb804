package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"edrbench/internal/report/describe"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// CheckResult is how a campaign's tests did in one check. A failed test counts under the first check that it fails,
// but any other that a finding's example fails is failed too.
type CheckResult struct {
	describe.Check
	// Result is Inconclusive if no test failed the check, but the campaign is not complete.
	Result   trial.Verdict `json:"result"`
	Detail   string        `json:"detail"`
	Failures int           `json:"failures"`
	Findings []int         `json:"findings"`
	// Covers names what was compared in the tests that passed, such as the record's fields.
	Covers []string `json:"covers"`
}

// checksMade reads from the latest passes what the judge has compared, by the reason that a mismatch gets.
// It is empty if no pass has kept its evidence.
func checksMade(from *store.Store, c store.Campaign) (map[trial.Reason][]string, error) {
	// A rig makes the same checks in every test, but the crashes in a log may differ.
	const looked, read = 200, 4
	passes, err := from.Trials(store.Filter{Campaign: c.ID, Verdict: trial.Pass, NewestFirst: true, Limit: looked})
	passes = slices.DeleteFunc(passes, func(t store.Trial) bool { return !t.HasChecks })
	made := map[trial.Reason][]string{}
	for _, pass := range passes[:min(len(passes), read)] {
		evidence, err := from.Evidence(pass.ID)
		if err != nil {
			return nil, err
		}
		for _, check := range evidence.Checks {
			if !slices.Contains(made[check.Reason], check.Name) {
				made[check.Reason] = append(made[check.Reason], check.Name)
			}
		}
	}
	return made, err
}

// furtherFailures lists, by reason, the findings whose example also fails a check of that reason.
func (s Summary) furtherFailures(from *store.Store) (map[trial.Reason][]int, error) {
	further := map[trial.Reason][]int{}
	for i, f := range s.Findings[:min(len(s.Findings), maxWitnesses)] {
		// Without a whole record, the other checks have nothing to compare.
		if s.ExampleTrials[i] == 0 || f.Reason == trial.ReasonNoRecord || f.Reason == trial.ReasonIncomplete || f.Reason == trial.ReasonHang {
			continue
		}
		evidence, err := from.Evidence(s.ExampleTrials[i])
		if err != nil {
			return nil, err
		}
		for _, check := range evidence.Checks {
			if !check.Passed && check.Reason != f.Reason && !slices.Contains(further[check.Reason], f.ID) {
				further[check.Reason] = append(further[check.Reason], f.ID)
			}
		}
	}
	return further, nil
}

// ofWholeRecords are the reasons of failures that have passed the check for a new, complete record.
var ofWholeRecords = []trial.Reason{trial.ReasonTimeZero, trial.ReasonDeltaV, trial.ReasonPreCrash, trial.ReasonAcceleration}

func (s Summary) checkResults(verdicts []store.Outcome, made map[trial.Reason][]string, further map[trial.Reason][]int) []CheckResult {
	var results []CheckResult
	for _, check := range s.Description.Checks {
		results = append(results, CheckResult{Check: check, Findings: []int{}})
	}
	// A failure that no listed check explains, such as one that a person entered, adds its own.
	resultFor := func(reason trial.Reason) *CheckResult {
		i := slices.IndexFunc(results, func(r CheckResult) bool { return slices.Contains(r.Reasons, reason) })
		if i < 0 {
			i, results = len(results), append(results, CheckResult{Check: describe.CheckOf(reason), Findings: []int{}})
		}
		return &results[i]
	}
	passes, wrongRecords := s.PlainCrashes(), 0
	for _, outcome := range verdicts {
		if outcome.Failed() {
			resultFor(outcome.Reason).Failures++
		} else {
			passes++
		}
		if slices.Contains(ofWholeRecords, outcome.Reason) {
			wrongRecords++
		}
	}
	for _, f := range s.Findings {
		result := resultFor(f.Reason)
		result.Findings = append(result.Findings, f.ID)
	}
	for i := range results {
		r, passes := &results[i], passes
		if r.Reasons[0] == trial.ReasonNoRecord {
			passes += wrongRecords
		}
		r.Covers = append([]string{}, made[r.Reasons[0]]...)
		switch mayLack := r.Needs != "" && len(r.Covers) == 0; {
		case r.Failures > 0:
			r.Result, r.Detail = trial.Fail, english.Plural(r.Failures, "test", "")+" failed"
		case len(r.Findings) > 0:
			r.Result, r.Detail = trial.Fail, "it fails with the crash alone"
		case len(further[r.Reasons[0]]) > 0:
			r.Result, r.Detail, r.Findings = trial.Fail, "it fails along with another check", further[r.Reasons[0]]
		case passes == 0:
			r.Result, r.Detail = trial.NotExercised, "no test passed"
		case mayLack && len(made) == 0:
			r.Result, r.Detail = trial.NotExercised, "no evidence is kept that shows it was made"
		case mayLack:
			r.Result, r.Detail = trial.NotExercised, "it needs "+r.Needs
		case !s.Complete:
			r.Result, r.Detail = trial.Inconclusive, english.Plural(passes, "test", "")+" passed, but the campaign is incomplete"
		default:
			r.Result, r.Detail = trial.Pass, english.Plural(passes, "test", "")+" passed"
		}
	}
	return results
}

// PlainCrashes counts the crashes in a log that had no trivial event, and passed. They are stored as control trials.
func (o Overview) PlainCrashes() (count int) {
	for _, tally := range o.Tallies {
		if o.Mode == store.ModeLog && tally.Kind == store.KindControl && tally.Verdict == trial.Pass {
			count += tally.Trials
		}
	}
	return count
}

// Judged counts the tests that have a verdict, without those of the outline.
func (o Overview) Judged() int { return o.Tested + o.PlainCrashes() }

// Fields lists the record's fields that the check covers, if it has several or its ID does not name the one.
func (r CheckResult) Fields() string {
	if len(r.Covers) == 1 && r.Needs == "" {
		return ""
	}
	return strings.Join(r.Covers, ", ")
}

// checksText groups the checks by their results, in one line.
func checksText(checks []CheckResult) string {
	var groups []string
	for _, result := range []trial.Verdict{trial.Fail, trial.Pass, trial.Inconclusive, trial.NotExercised} {
		if group := slices.DeleteFunc(slices.Clone(checks), func(r CheckResult) bool { return r.Result != result }); len(group) > 0 {
			groups = append(groups, fmt.Sprintf("%s (%s)", strings.Join(each(group, func(r CheckResult) string { return r.ID }), ", "), resultText(result)))
		}
	}
	return strings.Join(groups, "; ")
}
