package web

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"edrbench/internal/app"
	"edrbench/internal/campaign"
	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func TestBadRequestsAreExplainedAndChangeNothing(t *testing.T) {
	d := startDaemon(t, Guard{}, func(c *app.Config) { c.Search.KnownFailures = []trial.Point{{Start: -900, End: -800}} })
	for _, test := range []struct {
		route, body string
		status      int
		part        string
	}{
		{"GET /nothing", "", 404, `{"error":`},
		{"GET /pause", "", 405, "takes POST"},
		{"GET /campaigns/9", "", 404, "campaign 9"},
		{"GET /trials/x", "", 400, "whole number"},
		{"GET /trials/1/trace", "", 404, "no trace"},
		{"GET /campaigns/1/trials?limit=5000", "", 400, "from 1 to 1000"},
		{"GET /campaigns/1/prediction?t_end_from=-5&t_end_to=-9", "", 400, "t_end_to"},
		{"GET /campaigns/1/report?format=junt", "", 400, "junit"},
		{"POST /step", `{"cycles":0}`, 400, "cycles"},
		{"POST /step", `{"cycles":1.5}`, 400, "cycles must be a whole number"},
		{"POST /step", `{}{}`, 400, "one JSON object"},
		{"POST /stop", `{"run":2}`, 400, "unknown field"},
		{"POST /stop", `{"campaign":2}`, 409, "campaign 2 is not the current one"},
		{"POST /step", `{"campaign":"1"}`, 400, `"campaign must be a whole number`},
		{"POST /step", `{"campaign":2}`, 409, "not the current one"},
		{"POST /failures", `{"campaign":2,"text":"-40, -30"}`, 409, "not the current one"},
		{"DELETE /campaigns", `{"campaign":2}`, 409, "not the current one"},
		{"POST /campaigns", `{"after":2}`, 409, "not the current one"},
		{"POST /campaigns", `{"like":9}`, 404, "campaign 9"},
		{"POST /campaigns", `{"conformance":{"only":["triger"]}}`, 400, `"key":"conformance.only"`},
		{"POST /campaigns", `{"conformance":{"only":["locking"]}}`, 400, "none of these clauses"},
		{"POST /campaigns", `{"conformance":{"allow_locking":true}}`, 400, "started with --allow-locking"},
		{"POST /campaigns", `{"conformance":{},"mode":"manual"}`, 400, `"key":"mode"`},
		{"POST /campaigns", `{}`, 409, "stop it first"},
		{"POST /campaigns", `{"ecu":{"power_cycle":{"command":["true"]}}}`, 400, "unknown field"},
		{"POST /campaigns", `{"search":{"parameters":[{}]}}`, 400, "only the bench file"},
		{"POST /campaigns", `{"dbc":"other.dbc"}`, 400, "unknown field"},
		{"POST /campaigns", `{"search":{"ea":{"popsize":0}}}`, 400, `"key":"search.ea.popsize"`},
		{"POST /campaigns", `{"search":{"error_hit_set":[{"t_start":-950}]}}`, 400, "both t_start and t_end"},
		{"POST /campaigns/check", `{"search":{"seed":9,"ea":{"beta":0.001}}}`, 200, `"warning":true`},
		{"POST /campaigns/check", `{"search":{"offset":"x"}}`, 200, `"key":"search.offset"`},
		{"POST /campaigns/check", `{"search":{"T_Start":-110000}}`, 200, "cannot play that space"},
		{"POST /campaigns/check", `{"budget":{"trials":-1}}`, 200, `"key":"budget.trials"`},
		{"POST /failures", `{"points":[{"t_start":-40}]}`, 400, "both t_start and t_end"},
		{"POST /failures", `{"text":"-40, -30\n\n-9000, -30"}`, 400, "line 3: (-9000, -30) is outside"},
		{"POST /failures", `{"text":"-40, -30\n-20, x"}`, 400, "line 2"},
		{"POST /failures", strings.Repeat(" ", maxBody+1), 413, "4 MiB"},
		{"POST /verdicts", `{"verdicts":[{"point":{"t_start":-4,"t_end":-3},"verdict":"pass"}]}`, 409, "from the rig"},
		{"POST /benchmark", `{"seeds":1000,"cycles":100}`, 400, "limit"},
		{"POST /benchmark", `{"Workers":64}`, 400, "unknown field"},
	} {
		d.expect(test.route, test.body, test.status, test.part)
	}
	if status := d.controller.Status(); status.State != campaign.StatePaused || status.Cycle != 0 || status.Added != 1 {
		t.Errorf("the campaign changed: %+v", status)
	}
	d.expect("GET /daemon", "", 200, `"seed":7,`)
	d.expect("POST /stop", "", 200, "finished")
	d.expect("POST /campaigns", `{"paused":true}`, 200, `"added":1`)
}

func TestViewsFollowTheCampaign(t *testing.T) {
	d := startDaemon(t, Guard{})
	d.expect("GET /campaigns/current/map", "", 200, `"mark":[]`)
	d.expect("POST /step", `{"cycles":15}`, 200, "")
	d.await(campaign.StatePaused)
	before := fetch[findingsView](d, "/campaigns/1/findings")
	plot := fetch[store.Plot](d, "/campaigns/1/map")
	pass, failure := slices.Index(plot.Mark, store.MarkPass), slices.Index(plot.Mark, store.MarkFail)
	if len(plot.Mark) != 60 || failure < 0 || len(before.Findings) == 0 {
		t.Fatalf("got the marks %v and %d findings", plot.Mark, len(before.Findings))
	}
	d.expect(fmt.Sprintf("GET /trials/%d", plot.Trial[failure]), "", 200, `"passed":false`)
	d.expect(fmt.Sprintf("GET /trials/%d/trace?format=asc", plot.Trial[failure]), "", 200, "base hex")

	lines := fmt.Sprintf(`{"text":"%d, %d\n-1234, -1200"}`, plot.Points.Start[pass], plot.Points.End[pass])
	d.expect("POST /failures", lines, 200, "overridden")
	latest := fetch[store.Plot](d, "/campaigns/1/map?from_cycle=15")
	if len(latest.Mark) != 6 || !slices.Equal(latest.Mark[4:], []store.Mark{store.MarkOverride, store.MarkManual}) {
		t.Errorf("the last cycle has the marks %v", latest.Mark)
	}
	if marked := fetch[trialDetail](d, fmt.Sprint("/trials/", plot.Trial[pass])); marked.Verdict != trial.Pass || !marked.Outcome.Failed() {
		t.Errorf("the marked pass has the verdict %s and the outcome %+v", marked.Verdict, marked.Outcome)
	}
	if after := fetch[findingsView](d, "/campaigns/1/findings"); after.Coverage.Trials != 61 || after.Revision <= before.Revision {
		t.Errorf("the findings are stale: %+v", after)
	}
	if sigmas := fetch[store.Sigmas](d, "/campaigns/1/sigma"); len(sigmas.Cycle) != 15 || sigmas.Sigma[0] != 50 {
		t.Errorf("got %+v", sigmas)
	}
	start, end := plot.Points.Start[failure], plot.Points.End[failure]
	near := fetch[predictionView](d, fmt.Sprintf("/campaigns/1/prediction?t_start_from=%d&t_start_to=%[1]d&t_end_from=%d&t_end_to=%[2]d", start, end))
	if len(near.Percent) != 1 || near.Percent[0] < 50 {
		t.Errorf("a known failure is predicted as %v", near.Percent)
	}
}

func TestNameStaysTextInDownloads(t *testing.T) {
	d := startDaemon(t, Guard{})
	d.expect("POST /stop", "", 200, "")
	d.expect("POST /campaigns", fmt.Sprintf(`{"name":%q,"budget":{"trials":2}}`, hostileName), 200, "")
	d.await(campaign.StateFinished)
	for _, table := range []string{"archive", "cycles", "trials"} {
		rows, err := csv.NewReader(strings.NewReader(d.expect("GET /campaigns/2/export?table="+table, "", 200, ""))).ReadAll()
		check(t, err)
		if name := rows[1][slices.Index(rows[0], "campaign")]; name != "'"+hostileName {
			t.Errorf("%s has the name %q", table, name)
		}
	}
	for _, format := range report.Formats() {
		if text := d.expect("GET /campaigns/2/report?format="+string(format), "", 200, "&lt;img"); strings.Contains(text, "<img") {
			t.Errorf("the %s report holds the name as markup", format)
		}
	}
	d.expect("DELETE /campaigns", "", 200, `"removed":1`)
}

func TestEveryViewAgreesOnWhetherACampaignIsComplete(t *testing.T) {
	d := startDaemon(t, Guard{})
	d.expect("POST /failures", `{"text":"-4025, -300"}`, 200, `"added"`)
	d.expect("POST /step", "", 200, "")
	eventually(t, "a cycle", func() bool { return d.controller.Status().Tested == 4 })
	const stopped = `"complete":false,"shortfall":"the campaign was stopped after 4 tests`
	for _, route := range []string{"POST /stop", "GET /status", "GET /campaigns", "GET /campaigns/1"} {
		d.expect(route, "", 200, stopped)
	}
	d.expect("GET /campaigns/1/report?format=junit", "", 200, `errors="1"`)

	d.expect("POST /campaigns", `{"budget":{"trials":2}}`, 200, `"added":1`)
	d.await(campaign.StateFinished)
	for _, route := range []string{"GET /status", "GET /campaigns", "GET /campaigns/2"} {
		d.expect(route, "", 200, `"complete":true`)
	}
	d.expect("GET /campaigns/2/report?format=junit", "", 200, `errors="0"`)
}

func TestOneBenchmarkAtATime(t *testing.T) {
	d := startDaemon(t, Guard{})
	d.expect("GET /benchmark", "", 200, `"none"`)
	d.expect("POST /benchmark", `{"seeds":400}`, 200, `"running"`)
	d.expect("POST /benchmark", `{"seeds":400}`, 200, `"seeds":400`)
	d.expect("POST /benchmark", `{}`, 409, "in progress")
	d.expect("DELETE /benchmark", "", 200, `"cancelled"`)
	d.expect("POST /benchmark", `{"seeds":2,"cycles":3,"strategies":["random"]}`, 200, "")
	eventually(t, "the benchmark", func() bool { return fetch[benchmarkView](d, "/benchmark").State == jobDone })
	d.expect("GET /benchmark", "", 200, `"tests_per_cycle":4`)
}

func TestCacheRestsOnlyWhileRunning(t *testing.T) {
	views, computed := newCache[int, int](make(turnstile, 1)), 0
	get := func(revision int, running bool) int {
		entry, err := views.get(t.Context(), 1, revision, running, func() (int, error) {
			computed++
			return computed, nil
		})
		check(t, err)
		entry.restUntil = entry.restUntil.Add(time.Hour) // however slow the machine
		views.entries.Add(1, entry)
		return entry.value
	}
	if got := []int{get(1, true), get(2, true), get(2, false), get(2, false)}; !slices.Equal(got, []int{1, 1, 2, 2}) {
		t.Errorf("got the views %v", got)
	}
}

func BenchmarkLongCampaign(b *testing.B) {
	d := startDaemon(b, Guard{}, withLongCampaign(b, 100_000))
	for _, view := range []string{"map", "report"} {
		b.Run(view, func(b *testing.B) {
			before := cpuTime(b)
			for b.Loop() {
				b.ReportMetric(float64(len(d.expect("GET /campaigns/1/"+view, "", 200, "")))/1e3, "kB")
			}
			b.ReportMetric(float64((cpuTime(b)-before).Milliseconds())/float64(b.N), "cpu-ms/op")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage unix.Rusage
	check(b, unix.Getrusage(unix.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
