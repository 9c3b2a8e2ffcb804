package report

import (
	"testing"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func TestOnlyAKnownFailureCanBeFixed(t *testing.T) {
	for _, test := range []struct {
		expected string
		known    bool
		now      trial.Reason
		want     string
	}{
		{"no_record", true, trial.ReasonOK, "fixed"},
		{"no_record", false, trial.ReasonOK, "passing"},
		{"no_record", true, trial.ReasonNoRecord, "still"},
		{"no_record", true, trial.ReasonDeltaV, "new"},
		{"fail", false, trial.ReasonDeltaV, "still"},
		{"pass", true, trial.ReasonPreCrash, "new"},
		{"pass", false, trial.ReasonPreCrash, "still"},
		{"pass", false, trial.ReasonDeltaV, "new"},
	} {
		outcome := trial.Outcome{Verdict: trial.Fail, Reason: test.now}
		if test.now == trial.ReasonOK {
			outcome.Verdict = trial.Pass
		}
		other := search.SuiteTest{Point: trial.Point{End: 1}, Expected: "pre_crash", Known: true}
		r := regressionOf([]store.Outcome{{Outcome: outcome}}, []search.SuiteTest{{Expected: test.expected, Known: test.known}, other})
		if counts := map[string]int{"fixed": len(r.Fixed), "still": len(r.StillFailing), "new": len(r.New), "passing": r.Passing}; counts[test.want] != 1 || r.NotRun != 1 {
			t.Errorf("%+v: got %v", test, counts)
		}
	}
}
