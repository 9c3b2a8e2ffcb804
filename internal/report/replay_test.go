package report

import (
	"strings"
	"testing"

	"edrbench/internal/trial"
)

func TestReplayShowsTheResultOfEachClause(t *testing.T) {
	var replay Replay
	replay.Evidence.Clauses = []trial.ClauseResult{
		{ID: "time_zero", Result: trial.Pass},
		{ID: "delta_v", Result: trial.Fail, Detail: "too small"},
		{ID: "delta_v_y", Result: trial.NotExercised, Detail: "it needs a lateral pulse"},
		{ID: "pre_crash", Result: trial.Inconclusive, Detail: "frames were late"},
	}
	var out strings.Builder
	replay.WriteText(&out, false)
	const want = `
clause     result
time_zero  pass
delta_v    fail: too small
delta_v_y  not exercised: it needs a lateral pulse
pre_crash  inconclusive: frames were late

Verdict`
	if !strings.Contains(out.String(), want) {
		t.Errorf("got:\n%s", &out)
	}
}
