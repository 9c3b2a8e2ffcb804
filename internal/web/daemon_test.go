package web

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/campaign"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/web/metrics"
)

// hostileName is a spreadsheet formula and markup at once.
const hostileName = `=1+1 <img src=x onerror="alert(1)"> & ]]></title>`

// testDaemon is the real bench with its simulated ECU, behind a server on loopback.
type testDaemon struct {
	testing.TB
	*httptest.Server
	controller *campaign.Controller
	store      *store.Store
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startDaemon returns once the configured campaign is paused before its first test.
func startDaemon(t testing.TB, guard Guard, adjust ...func(*app.Config)) *testDaemon {
	t.Helper()
	settings, err := app.Load("", nil)
	check(t, err)
	settings.Bus.Kind, settings.Search.Seed, settings.Data = app.BusSim, new(uint64(7)), t.TempDir()
	for _, change := range adjust {
		change(settings)
	}
	compiled, err := app.Compile(settings)
	check(t, err)
	rig, err := compiled.Open(app.Use{Log: zap.NewNop()})
	check(t, err)
	st, err := store.Open(settings.Data)
	check(t, err)
	check(t, st.SetDurable(false))
	meters, setup := metrics.New("test"), compiled.Campaign("test")
	own := app.NewOwnRig(rig, setup.Hash())
	setup.Paused, setup.Learner = true, own
	controller := campaign.NewController(st, own, zap.NewNop(), meters)
	handler := NewHandler(Options{
		Controller: controller, Store: st, Metrics: meters.Handler(), Setup: setup, Simulated: true, Guard: guard, Checker: app.Checker{Bench: compiled},
		CheckSpace: func(space trial.Space) error {
			if space.Low() < -100_000 {
				return errors.New("it is too long")
			}
			return nil
		},
	})
	d := &testDaemon{t, httptest.NewServer(handler), controller, st}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- controller.Serve(ctx, setup) }()
	t.Cleanup(func() {
		d.Close()
		handler.Close()
		cancel()
		check(t, errors.Join(<-served, rig.Close(), st.Close()))
	})
	d.await(campaign.StatePaused)
	return d
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func (d *testDaemon) await(state campaign.State) {
	d.Helper()
	eventually(d, string(state), func() bool { return d.controller.Status().State == state })
}

// request sends "METHOD /path" with pairs of header names and values.
func (d *testDaemon) request(route, body string, headers ...string) (int, string, http.Header) {
	d.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, d.URL+path, strings.NewReader(body))
	check(d, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := d.Client().Do(request)
	check(d, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(d, err)
	return response.StatusCode, string(text), response.Header
}

// expect calls the API, and checks the status and a part of the answer.
func (d *testDaemon) expect(route, body string, status int, part string) string {
	d.Helper()
	got, text, _ := d.request(strings.Replace(route, " ", " "+Prefix, 1), body)
	if got != status || !strings.Contains(text, part) {
		d.Errorf("%s %.80s: got %d %.300s, want %d with %q", route, body, got, text, status, part)
	}
	return text
}

func fetch[T any](d *testDaemon, path string) (view T) {
	d.Helper()
	check(d, json.Unmarshal([]byte(d.expect("GET "+path, "", http.StatusOK, "")), &view))
	return view
}

// withLongCampaign stores campaign 1, with that many tests spread over the space, before the daemon starts.
func withLongCampaign(t testing.TB, tests int) func(*app.Config) {
	return func(settings *app.Config) {
		st, err := store.Open(settings.Data)
		check(t, err)
		check(t, st.SetDurable(false))
		plan := settings.Search
		plan.Strategy = search.Random
		c, err := st.Create(store.Plan{Mode: store.ModeRig, Search: plan, ResolutionMs: 1}, false)
		check(t, err)
		check(t, st.Bind(c.ID, trial.Target{Bus: trial.BusSim, Simulated: true}))
		const perCycle = 100
		draw, seen := rand.New(rand.NewPCG(1, 2)), map[trial.Point]bool{}
		for cycle := 1; len(seen) < tests; cycle++ {
			var entries []*store.Entry
			for len(entries) < perCycle {
				p := trial.Point{Start: -draw.IntN(5000), End: -draw.IntN(5000)}
				if seen[p] || !plan.Contains(p) {
					continue
				}
				run := store.Trial{Campaign: c.ID, Cycle: cycle, Kind: store.KindSearch, Point: p, Verdict: trial.Pass, Reason: trial.ReasonOK}
				if p.End >= -88 && p.End <= -21 {
					run.Verdict, run.Reason = trial.Fail, trial.ReasonNoRecord
				}
				seen[p], entries = true, append(entries, &store.Entry{Trial: run, Concludes: true})
			}
			check(t, st.AddCycle(c.ID, store.Cycle{Number: cycle}))
			check(t, st.Commit(c.ID, 0, entries))
		}
		check(t, errors.Join(st.Finish(c.ID, store.EndTrials, time.Now()), st.Close()))
	}
}
