package archive

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

func at(start, end int) trial.Point { return trial.Point{Start: start, End: end} }

func pass(p trial.Point) trial.Outcome { return trial.Outcome{Point: p, Verdict: trial.Pass} }
func fail(p trial.Point) trial.Outcome { return trial.Outcome{Point: p, Verdict: trial.Fail} }

func TestAFailureOverridesAPassAndStays(t *testing.T) {
	a, p, q := New(trial.DefaultSpace()), at(-900, -40), at(-500, -400)
	for i, step := range []struct {
		told []trial.Outcome
		want News
	}{
		{[]trial.Outcome{pass(p), pass(p), fail(at(-9000, 0))}, News{Passes: []trial.Point{p}}},
		{[]trial.Outcome{fail(p)}, News{Failures: []trial.Point{p}, Overridden: []trial.Point{p}}},
		{[]trial.Outcome{fail(p), pass(p)}, News{}},
		{[]trial.Outcome{pass(q), fail(q)}, News{Failures: []trial.Point{q}}},
	} {
		if diff := cmp.Diff(step.want, a.Record(search.Cycle{Outcomes: step.told}), cmpopts.EquateComparable(trial.Point{})); diff != "" {
			t.Errorf("step %d:\n%s", i, diff)
		}
	}
	if a.Tried.Len() != 2 || a.Failed.Len() != 2 || a.Passed.Len() != 0 {
		t.Errorf("%d tried, %d failed, %d passed; want 2, 2, 0", a.Tried.Len(), a.Failed.Len(), a.Passed.Len())
	}
}

func TestPredictTakesTheNearestVerdict(t *testing.T) {
	a, undecided := New(trial.DefaultSpace()), at(-1000, -110)
	a.Record(search.Cycle{
		Batch:    search.Batch{Tests: []search.Proposal{{Point: undecided}}},
		Outcomes: []trial.Outcome{fail(at(-1000, -100)), pass(at(-1000, -300))},
	})
	got := a.Predict([]trial.Point{undecided, at(-1000, -199), at(-4000, -200), at(-1000, -201)})
	if want := []float64{1, 1, 0.5, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
