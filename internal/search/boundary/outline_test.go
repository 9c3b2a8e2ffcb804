package boundary

import (
	"testing"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// outlined runs an outline from one failure and a grid of tests, and returns the outline's own outcomes.
func outlined(t *testing.T, failure trial.Point, fails func(trial.Point) bool, limit int) []trial.Outcome {
	domain := trial.Domain{Space: trial.DefaultSpace()}
	all := search.Cycle{Outcomes: []trial.Outcome{{Point: failure, Verdict: trial.Fail, Reason: trial.ReasonNoRecord}}}
	tried := map[trial.Point]bool{failure: true}
	run := func(p trial.Point) {
		if tried[p] || !domain.Contains(p) {
			t.Fatalf("%v was tried before, or is outside the space", p)
		}
		outcome := trial.Outcome{Point: p, Verdict: trial.Pass, Reason: trial.ReasonOK}
		if fails(p) {
			outcome.Verdict, outcome.Reason = trial.Fail, trial.ReasonNoRecord
		}
		tried[p], all.Outcomes = true, append(all.Outcomes, outcome)
	}
	for start := -4900; start < 0; start += 410 {
		for end := start + 150; end < 0; end += 430 {
			run(trial.Point{Start: start, End: end})
		}
	}
	searched := len(all.Outcomes)
	for left := limit; left > 0; left = searched + limit - len(all.Outcomes) {
		round := Outline(domain, all, 1, 1, left)
		if len(round.Tests) == 0 {
			break
		}
		for _, test := range round.Tests {
			run(test.Point)
		}
	}
	return all.Outcomes[searched:]
}

func TestTheOutlineFindsBothEdgesOfABandFromOneFailure(t *testing.T) {
	const low, high, limit = -1260, -1190, 38
	outcomes := outlined(t, trial.Point{Start: -3000, End: -1200}, func(p trial.Point) bool { return p.End >= low && p.End <= high }, limit)
	lowest, highest := -1200, -1200
	for _, o := range outcomes {
		if o.Failed() {
			lowest, highest = min(lowest, o.Point.End), max(highest, o.Point.End)
		}
	}
	if len(outcomes) > limit || lowest > low+5 || highest < high-5 {
		t.Errorf("%d tests found failures from %d to %d", len(outcomes), lowest, highest)
	}
}

func TestTheOutlineSoonLeavesAStrayFailure(t *testing.T) {
	outcomes := outlined(t, trial.Point{Start: -3000, End: -1200}, func(trial.Point) bool { return false }, 60)
	if len(outcomes) == 0 || len(outcomes) > 10 {
		t.Errorf("it took %d tests", len(outcomes))
	}
}
