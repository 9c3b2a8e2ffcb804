package web

import (
	"net/http"
	"testing"

	"edrbench/internal/localize"
	"edrbench/internal/localize/localizetest"
)

// localizedDaemon has a finished campaign 1 whose only finding is localised, with a record and a hostile name among its candidates.
func localizedDaemon(t *testing.T) *testDaemon {
	d := startDaemon(t, Guard{}, withLongCampaign(t, 1000))
	d.expect("GET /campaigns/1/findings", "", http.StatusOK, `"localized":[]`)
	d.expect("GET /campaigns/1/findings/1/localization", "", http.StatusNotFound, "has not been localised")
	set := localizetest.Window(2)[1].Set
	set.Origin.Campaign, set.Origin.Finding = 1, 1
	result, err := localize.Analyse(t.Context(), set, nil)
	check(t, err)
	result.Values.Candidates[2].Symbol, result.Grid.Rows[2].Label = hostileName, hostileName
	record := &result.Values.Candidates[1]
	member := localize.Candidate{Symbol: "motor.load", Rank: 1, Difference: record.Difference}
	record.Symbol, record.Members, record.MoreMembers = "motor", []localize.Candidate{member}, 2
	check(t, localize.SaveResult(d.store.Dir(), result))
	return d
}

func TestALocalizationIsServedWithItsFinding(t *testing.T) {
	d := localizedDaemon(t)
	d.expect("GET /campaigns/1/findings", "", http.StatusOK, `"localized":[{"finding":1,"symbols":["reverse_goal","motor",`)
	d.expect("GET /campaigns/1/findings/1/localization", "", http.StatusOK, `{"candidates":[{"symbol":"reverse_goal"`)
	d.expect("GET /campaigns/1/findings/1/localization/picture", "", http.StatusOK, "1. reverse_goal</text>")
	d.expect("GET /campaigns/1/findings/2/localization/picture", "", http.StatusNotFound, "finding 2")
	for _, part := range []string{"becomes 790 at 0 ms, passing 395", "1. reverse_goal</text>", "&lt;/title&gt;</b>"} {
		d.expect("GET /campaigns/1/report", "", http.StatusOK, part)
	}
}
