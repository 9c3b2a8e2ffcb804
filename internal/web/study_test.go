package web

import (
	"net/http"
	"os"
	"slices"
	"strconv"
	"testing"

	"edrbench/internal/app"
	"edrbench/internal/campaign"
	"edrbench/internal/search"
)

// scenarioDaemon has finished a campaign of a shipped scenario.
func scenarioDaemon(t *testing.T, scenario, strategy string, trials int, adjust ...func(*app.Config)) *testDaemon {
	t.Helper()
	variables := map[string]string{"SCENARIO_NAME": scenario, "SEARCH_STRATEGY": strategy, "CAMPAIGN_TRIALS": strconv.Itoa(trials)}
	for name, value := range variables {
		t.Setenv("EDRBENCH_"+name, value)
	}
	d := startDaemon(t, Guard{}, adjust...)
	// A command that the test runs must find its settings in the data folder.
	for name := range variables {
		check(t, os.Unsetenv("EDRBENCH_"+name))
	}
	d.expect("POST /resume", "", http.StatusOK, "")
	d.await(campaign.StateFinished)
	return d
}

func TestAStressTestHasItsFiguresAndNoMap(t *testing.T) {
	d := scenarioDaemon(t, "rough-road", search.CEM, 60)
	if got, want := fetch[Daemon](d, "/daemon").Strategies, []string{"ast-mcts", "ast-cem", "random"}; !slices.Equal(got, want) {
		t.Errorf("the console offers %v, want %v", got, want)
	}
	if study := fetch[studyView](d, "/campaigns/1/study"); study.Stress == nil || study.Stress.Episodes != 60 || study.Paths != nil {
		t.Errorf("got %+v, want a stress test of 60 episodes", study)
	}
	d.expect("GET /campaigns/1/study/graph", "", http.StatusNotFound, "no graph")
	d.expect("GET /campaigns/1/prediction", "", http.StatusConflict, "further parameters")
	d.expect("GET /campaigns/1/report", "", http.StatusOK, "Mean miss distance so far")
}

func TestStateCoverageHasItsGraph(t *testing.T) {
	d := scenarioDaemon(t, "states", search.PathGA, 32)
	if offered := fetch[Daemon](d, "/daemon").Strategies; !slices.Contains(offered, search.PathGA) {
		t.Errorf("the console offers %v", offered)
	}
	study := fetch[studyView](d, "/campaigns/1/study")
	if study.Paths == nil || len(study.Paths.States) < 2 {
		t.Fatalf("got %+v, want the ECU's states", study)
	}
	d.expect("GET /campaigns/1/study/graph", "", http.StatusOK, ">"+study.Paths.States[1].Name+"</text>")
	d.expect("GET /campaigns/1/report", "", http.StatusOK, "<h2>State coverage</h2>")
	d.expect("POST /campaigns/check", `{"search":{"path":{"fitness":"lbtpb"}}}`, http.StatusOK, `"problems":[]`)
	d.expect("POST /campaigns", `{"search":{"path":{"graph":[{"state":"x"}]}}}`, http.StatusBadRequest, "bound to the bench")
}

func TestPathsNeedAStateSignal(t *testing.T) {
	d := startDaemon(t, Guard{})
	if got := fetch[Daemon](d, "/daemon").Strategies; !slices.Equal(got, search.Names()) {
		t.Errorf("the console offers %v", got)
	}
	d.expect("POST /campaigns", `{"search":{"strategy":"path-ga"}}`, http.StatusBadRequest, "needs scenario.state_signal")
	d.expect("GET /campaigns/1/study", "", http.StatusOK, `"facts":[]`)
}
