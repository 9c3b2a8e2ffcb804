package metrics

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"go.uber.org/zap"

	"edrbench/internal/campaign"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// sleepyRig fails its second trial with both reruns, and is silent from its sixth until it is power-cycled.
type sleepyRig struct {
	runs   int
	silent bool
}

func (r *sleepyRig) Run(context.Context, trial.Request) (trial.Result, error) {
	result := trial.Result{
		Verdict: trial.Pass, Reason: trial.ReasonOK, Stimulated: true,
		Phases: trial.Phases{Play: 5 * time.Second}, SendError: trial.Spread{P99: 200 * time.Microsecond},
	}
	r.runs++
	if r.silent = r.silent || r.runs == 6; r.silent {
		result = trial.Result{Verdict: trial.Error, Reason: trial.ReasonSilent}
	} else if r.runs >= 2 && r.runs <= 4 {
		result.Verdict, result.Reason = trial.Fail, trial.ReasonDeltaV
	}
	return result, nil
}

func (r *sleepyRig) Apply(_ context.Context, remedy trial.Remedy) error {
	if remedy != trial.RemedyPowerCycle {
		return errors.New("no answer")
	}
	r.silent = false
	return nil
}

func (*sleepyRig) Identify(context.Context) (trial.Target, error) {
	return trial.Target{Bus: trial.BusSim, Simulated: true}, nil
}

func (*sleepyRig) Health() trial.Health { return trial.Health{State: trial.BusWarning, ErrorFrames: 3} }

// scrape lints the page and returns our series, without the prefix.
func scrape(t *testing.T, m *Metrics) map[string]float64 {
	t.Helper()
	response := httptest.NewRecorder()
	m.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	page := response.Body.String()
	if problems, err := promlint.New(strings.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
		t.Fatal(problems, err)
	}
	if !strings.Contains(page, "\ngo_goroutines ") || !strings.Contains(page, "\nprocess_open_fds ") {
		t.Fatal("the Go or process metrics are missing")
	}
	series := map[string]float64{}
	for line := range strings.SplitSeq(page, "\n") {
		if sample, ours := strings.CutPrefix(line, prefix); ours {
			space := strings.LastIndexByte(sample, ' ')
			value, err := strconv.ParseFloat(sample[space+1:], 64)
			if err != nil {
				t.Fatal(err)
			}
			series[sample[:space]] = value
		}
	}
	return series
}

func TestACampaignShowsInTheMetrics(t *testing.T) {
	st, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	m := New("1.2.3")
	before := scrape(t, m)

	setup := campaign.Setup{Settings: campaign.DefaultSettings(), Search: search.DefaultSettings(), ResolutionMs: 1}
	setup.Settings.Trials, setup.Settings.OutlineTrials, setup.Search.Seed = 4, 1, new(uint64(1))
	if _, err := campaign.NewController(st, worker.Worker{Bench: &sleepyRig{}, Settings: setup.Hash()}, zap.NewNop(), m).Run(t.Context(), setup); err != nil {
		t.Fatal(err)
	}
	after := scrape(t, m)
	if diff := cmp.Diff(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after))); diff != "" {
		t.Errorf("some series were not there from the start:\n%s", diff)
	}
	for name, want := range map[string]float64{
		`trials_total{kind="search",reason="ok",verdict="pass"}`:           3,
		`trials_total{kind="rerun",reason="delta_v",verdict="fail"}`:       2,
		`trials_total{kind="control",reason="ecu_silent",verdict="error"}`: 4,
		`failures_total{reason="delta_v"}`:                                 1,
		`recoveries_total{remedy="ecu_reset",result="error"}`:              1,
		`recoveries_total{remedy="power_cycle",result="ok"}`:               1,
		`incidents_total{kind="rig_fault"}`:                                1,
		`trial_phase_duration_seconds_sum{phase="play"}`:                   45,
		`send_error_seconds_bucket{statistic="p99",le="0.0001"}`:           0,
		`send_error_seconds_bucket{statistic="p99",le="0.00025"}`:          9,
		`campaign_state{state="finished"}`:                                 1,
		`campaign_state{state="starting"}`:                                 0,
		`campaign_problem{kind="rig_fault"}`:                               0,
		`campaign_trials`:                                                  4,
		`campaign_outline_trials`:                                          1,
		`campaign_budget_trials`:                                           4,
		`campaign_progress_ratio`:                                          1,
		`campaign_failures`:                                                1,
		`search_sigma_seconds`:                                             0.05,
		`bus_state{state="warning"}`:                                       1,
		`bus_info{bus="sim"}`:                                              1,
		`bus_error_frames_total`:                                           3,
		`simulated`:                                                        1,
	} {
		if got, found := after[name]; !found || got != want {
			t.Errorf("%s is %v (found: %v), want %v", name, got, found, want)
		}
	}
	for _, name := range []string{"last_result_timestamp_seconds", "search_largest_gap_seconds", "disk_free_bytes", "evidence_bytes"} {
		if before[name] != 0 || after[name] <= 0 {
			t.Errorf("%s went from %v to %v", name, before[name], after[name])
		}
	}
}

func TestSendErrorCountsLateTrialsButNotUnplayedOnes(t *testing.T) {
	m, phases := New("1.2.3"), trial.Phases{Prepare: time.Second}
	m.Observe(campaign.Event{Trial: &store.Trial{Phases: phases, SendError: trial.Spread{Max: 4 * time.Millisecond}}})
	m.Observe(campaign.Event{Trial: &store.Trial{Phases: phases}})
	series := scrape(t, m)
	if count, sum := series[`send_error_seconds_count{statistic="max"}`], series[`send_error_seconds_sum{statistic="max"}`]; count != 1 || sum != 0.004 {
		t.Errorf("got %v trials with %v s, want one with 4 ms", count, sum)
	}
}
