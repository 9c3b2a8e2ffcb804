package report

import (
	"regexp"
	"strings"
	"testing"

	"edrbench/internal/finding"
	"edrbench/internal/localize"
	"edrbench/internal/localize/capture"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func TestALocalizationFollowsItsTupleWhenFindingsAreRenumbered(t *testing.T) {
	st, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	for finding, end := range map[int]int{1: -90, 2: -700, 3: -305} {
		result := localize.Result{Origin: capture.Origin{Campaign: 1, Finding: finding}, Failing: &trial.Point{Start: -2000, End: end}}
		if err := localize.SaveResult(st.Dir(), result); err != nil {
			t.Fatal(err)
		}
	}
	band := func(id int, from, to float64) finding.Finding {
		return finding.Finding{ID: id, Bounds: map[string][2]float64{"t_end": {from, to}}, Uncertainty: map[string][2]float64{"t_end": {3, 0}}}
	}
	var summary Summary
	summary.ID, summary.Findings = 1, []finding.Finding{band(1, -310, -300), band(2, -88, -21), band(3, -400, -200)}
	got, err := summary.Localized(st)
	if err != nil || len(got) != 2 || got[2].Failing.End != -90 || got[3].Failing.End != -305 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestARecordOpensToItsMembers(t *testing.T) {
	first, second := &localize.Difference{Failing: "3", Passing: "2"}, &localize.Difference{Failing: "7", Passing: "6"}
	record := localize.Candidate{Symbol: "nvm", Difference: first, MoreMembers: 4, Members: []localize.Candidate{
		{Symbol: "nvm.count", Difference: first}, {Symbol: "nvm.page", Difference: second},
	}}
	var page strings.Builder
	err := templates.ExecuteTemplate(&page, "candidate", record)
	want := regexp.MustCompile(`(?s)<summary><code>nvm.count</code> becomes 3.*</summary>.*nvm.page.*becomes 7.*and 4 more</details>`)
	if err != nil || !want.MatchString(page.String()) {
		t.Errorf("%v: %s", err, page.String())
	}
}
