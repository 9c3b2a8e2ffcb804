package trial

import (
	"slices"
	"testing"
)

func TestAFailureOverridesAPassAndStays(t *testing.T) {
	p, q, undecided := Point{Start: -900, End: -40}, Point{Start: -500, End: -400}, Point{Start: -9, End: -2}
	failure, pass := Outcome{Point: p, Verdict: Fail, Reason: ReasonReported}, Outcome{Point: q, Verdict: Pass}
	a := NewArchive(DefaultSpace().Contains,
		Outcome{Point: p, Verdict: Pass}, Outcome{Point: p, Verdict: Pass}, Outcome{Point: q, Verdict: Error}, pass,
		failure, Outcome{Point: p, Verdict: Pass}, Outcome{Point: p, Verdict: Error},
		Outcome{Point: undecided, Verdict: Inconclusive}, Outcome{Point: Point{Start: -9000}, Verdict: Fail},
	)
	want := []Change{
		{p, "", Untried, Passed}, {q, "", Untried, Undecided}, {q, "", Undecided, Passed},
		{p, ReasonReported, Passed, Failed}, {undecided, "", Untried, Undecided},
	}
	if !slices.Equal(a.Changes(), want) {
		t.Errorf("the changes are %v, want %v", a.Changes(), want)
	}
	if got := slices.Collect(a.Outcomes); !slices.Equal(got, []Outcome{pass, failure}) || a.Decided() != 2 {
		t.Errorf("the archive holds %v, and counts %d", got, a.Decided())
	}
}
