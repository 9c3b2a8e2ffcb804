package report

import (
	"testing"

	"edrbench/internal/finding"
	"edrbench/internal/region/boxes"
)

func TestARuleSaysWhyTestsPassInsideIt(t *testing.T) {
	band := boxes.Box{{Axis: &boxes.Axis{Name: "t_end", First: 1}, Lo: -88, Hi: -21}}
	for want, f := range map[string]finding.Finding{
		"fails in about half of the tests when t_end is from -88 to -21 ms, whatever t_start":                              {FailureRate: 0.5},
		"fails when t_end is from about -88 to -21 ms, whatever t_start; the edge is blurred over 20 ms":                   {FailureRate: 1, Blur: 20},
		"fails when t_end is from -88 to -21 ms, whatever t_start, but for 9 passes that a further condition must explain": {FailureRate: 0.5, Steady: true},
	} {
		f.Shape, f.Conditions, f.PassesInside = finding.ShapeBand, band, 9
		if got := Rule(f); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestEvidenceCountsTheFailuresBesideACore(t *testing.T) {
	got := evidenceFacts(finding.Finding{Failures: 65, PassesInside: 1, FailuresBeside: 21})[0].Value
	if want := "65 failures, 1 pass inside; the bounds leave out 21 of the failures, which no box fits"; got != want {
		t.Errorf("got %q", got)
	}
}
