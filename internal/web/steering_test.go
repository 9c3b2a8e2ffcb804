package web

import (
	"net/http"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"edrbench/internal/app"
	"edrbench/internal/campaign"
	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// withSuite configures a suite of two tests, of which the first fails on the simulated ECU.
func withSuite(c *app.Config) {
	c.Campaign.Trials, c.Search.Strategy = 2, search.Listed
	c.Search.Suite.Tests = []search.SuiteTest{
		{Point: trial.Point{Start: -2510, End: -55}, Expected: "pass", Known: true},
		{Point: trial.Point{Start: -3000, End: -2000}, Expected: "no_record", Known: true},
	}
}

func TestAChangeWithAKeyIsMadeOnce(t *testing.T) {
	d := startDaemon(t, Guard{})
	send := func(route, body, key string, want int) string {
		t.Helper()
		status, text, _ := d.request("POST "+Prefix+route, body, keyHeader, key)
		if status != want {
			t.Errorf("%s with the key %s: got %d %s", route, key, status, text)
		}
		return text
	}
	for range 2 {
		send("/step", `{"campaign":1}`, "a", http.StatusOK)
		d.await(campaign.StatePaused)
	}
	if cycle := d.controller.Status().Cycle; cycle != 1 {
		t.Errorf("one step, sent twice, ran %d cycles", cycle)
	}

	const start = `{"after":1,"paused":true}`
	send("/campaigns", start, "b", http.StatusConflict)
	d.expect("POST /stop", `{"campaign":1}`, http.StatusOK, "finished")
	var (
		senders sync.WaitGroup
		answers [4]string
	)
	for i := range answers {
		senders.Go(func() { answers[i] = send("/campaigns", start, "b", http.StatusOK) })
	}
	senders.Wait()
	if answers[0] != answers[3] || d.controller.Status().Campaign != 2 {
		t.Errorf("got the answers %q", answers)
	}
	send("/campaigns", start, "c", http.StatusConflict)
}

func TestRunningAgainKeepsTheSuiteAndTheKnownFailures(t *testing.T) {
	d := startDaemon(t, Guard{}, withSuite)
	runToEnd := func(body string) search.Settings {
		t.Helper()
		d.expect("POST /campaigns", body, http.StatusOK, "")
		d.await(campaign.StateFinished)
		c, err := d.store.Campaign(d.controller.Status().Campaign)
		check(t, err)
		return c.Search
	}
	d.expect("POST /stop", "", http.StatusOK, "")
	suite := runToEnd(`{}`)
	d.expect("POST /failures", `{"text":"-4025, -300"}`, http.StatusOK, "waiting")
	runToEnd(`{"search":{"strategy":"random"}}`)

	if diff := cmp.Diff(suite, runToEnd(`{"like":2}`), cmpopts.EquateComparable(trial.Point{})); diff != "" || len(suite.Suite.Tests) != 2 {
		t.Errorf("the suite has %d tests, and its repeat differs:\n%s", len(suite.Suite.Tests), diff)
	}
	d.expect("GET /campaigns/3/again", "", http.StatusOK, `"error_hit_set":[{"t_start":-4025,"t_end":-300}]`)
	if again := runToEnd(`{"like":3}`); again.Strategy != search.Random || d.controller.Status().Added != 1 {
		t.Errorf("the repeat is %s, with %d known failures", again.Strategy, d.controller.Status().Added)
	}
}

func TestADaemonGoesFromAConformanceCheckToASearch(t *testing.T) {
	d := startDaemon(t, Guard{})
	d.expect("POST /stop", "", http.StatusOK, "")
	d.expect("POST /campaigns", `{"conformance":{"only":["format"]}}`, http.StatusOK, `"strategy":"conformance"`)
	d.await(campaign.StateFinished)
	if matrix := fetch[studyView](d, "/campaigns/2/study").Matrix; matrix == nil || matrix.Count(trial.Pass) != len(matrix.Clauses) {
		t.Fatalf("got the matrix %+v", matrix)
	}
	d.expect("GET /campaigns/2/again", "", http.StatusOK, `"conformance":{"only":["format"],"allow_locking":false}`)
	d.expect("POST /campaigns", `{"budget":{"trials":2}}`, http.StatusOK, `"strategy":"ea"`)
	d.await(campaign.StateFinished)
	d.expect("GET /status", "", http.StatusOK, `"complete":true`)
}
