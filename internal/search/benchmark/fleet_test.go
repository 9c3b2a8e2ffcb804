package benchmark

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/app/apptest"
	"edrbench/internal/campaign"
	"edrbench/internal/fleet/fleettest"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

var trialTime = flag.Duration("trial-time", 2*time.Second, "how long each trial of BenchmarkFleetRate takes")

// stopwatch times the trials of all rigs, from the start of the first test to the end of the last trial.
type stopwatch struct {
	mu          sync.Mutex
	first, last time.Time
	trials      int
}

// regionRig fails where the simulated ECU's default defects do, at no cost. Grading a map takes a hundred campaigns.
type regionRig struct{ regions []shape }

func (r regionRig) Run(_ context.Context, request trial.Request) (trial.Result, error) {
	for i, region := range r.regions {
		if !request.Control && region.holds(request.Point) {
			return trial.Result{Verdict: trial.Fail, Reason: trial.Fail.Reasons()[i]}, nil
		}
	}
	return trial.Result{Verdict: trial.Pass, Reason: trial.ReasonOK}, nil
}

func (regionRig) Apply(context.Context, trial.Remedy) error { return trial.ErrNoRemedy }
func (regionRig) Health() trial.Health                      { return trial.Health{State: trial.BusActive} }

func (regionRig) Identify(context.Context) (trial.Target, error) {
	return trial.Target{Bus: trial.BusSim, ECU: "regions", Simulated: true}, nil
}

// slowRig makes each trial take the same time, as on hardware.
type slowRig struct {
	worker.Bench
	*stopwatch
	each time.Duration
}

func (r slowRig) Run(ctx context.Context, request trial.Request) (trial.Result, error) {
	began := time.Now()
	result, err := r.Bench.Run(ctx, request)
	time.Sleep(r.each - time.Since(began))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.first.IsZero() && !request.Control {
		r.first = began
	}
	if !r.first.IsZero() && !began.Before(r.first) {
		r.trials, r.last = r.trials+1, time.Now()
	}
	return result, err
}

// iteration stops a fleet's server and workers before the next begins, and not at the benchmark's end.
type iteration struct {
	testing.TB
	cleanups []func()
}

func (i *iteration) Cleanup(cleanup func()) { i.cleanups = append(i.cleanups, cleanup) }

func (i *iteration) end() {
	for _, cleanup := range slices.Backward(i.cleanups) {
		cleanup()
	}
}

func boundarySearch(seed int) string { return fmt.Sprintf("{strategy: boundary, seed: %d}", seed) }

func openRegions() worker.Bench { return regionRig{defects()} }

// searchOnRigs runs a campaign over NATS or, with one rig, without a fleet.
func searchOnRigs(b *testing.B, rigs, tests int, search string, each time.Duration, open func() worker.Bench) (*stopwatch, MapQuality) {
	b.Helper()
	benchFile := fmt.Sprintf("search: %s\ncampaign: {trials: %d, outline_trials: 0}", search, tests)
	setup, watch := apptest.MustCompile(b, benchFile).Campaign(""), &stopwatch{}
	newRig := func() worker.Bench { return slowRig{open(), watch, each} }
	st, err := store.Open(b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	defer st.Close()
	scope := &iteration{TB: b}
	defer scope.end()
	var controller *campaign.Controller
	if rigs == 1 {
		controller = campaign.NewController(st, worker.Worker{Bench: newRig(), Settings: setup.Hash()}, zap.NewNop())
	} else {
		fleet := fleettest.Start(scope)
		for i := range rigs {
			fleet.Join(fmt.Sprint("rig", i), newRig())
		}
		for len(fleet.Rigs()) < rigs {
			time.Sleep(10 * time.Millisecond)
		}
		controller = campaign.NewFleetController(st, fleet, zap.NewNop())
	}
	status, err := controller.Run(b.Context(), setup)
	if err != nil || status.Tested != tests {
		b.Fatalf("got %+v and %v", status, err)
	}
	strategy, err := campaign.Restore(st, status.Campaign)
	if err != nil {
		b.Fatal(err)
	}
	return watch, newLandscape(setup.Search.Space).judgeMap(strategy)
}

// BenchmarkFleetRate counts every trial, and the tests among them.
// CPU is that of the campaign, the server and all rigs.
func BenchmarkFleetRate(b *testing.B) {
	for _, run := range []struct {
		rigs, tests int
		ecu         string
	}{{1, 120, "sim"}, {8, 960, "sim"}, {64, 3840, "sim"}, {64, 3840, "regions"}} {
		b.Run(fmt.Sprintf("rigs=%d/%s", run.rigs, run.ecu), func(b *testing.B) {
			open := openRegions
			if run.ecu == "sim" {
				open = func() worker.Bench { return apptest.Open(b, "").Opened }
			}
			for b.Loop() {
				before := cpuTime(b)
				watch, _ := searchOnRigs(b, run.rigs, run.tests, boundarySearch(1), *trialTime, open)
				took := watch.last.Sub(watch.first)
				b.ReportMetric(float64(watch.trials)/took.Hours(), "trials/h")
				b.ReportMetric(float64(run.tests)/took.Hours(), "tests/h")
				b.ReportMetric(float64(watch.trials)*trialTime.Seconds()/took.Seconds(), "busy-rigs")
				b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(watch.trials), "cpu-ms/trial")
			}
		})
	}
}

// BenchmarkFleetMap grades the map of one seed to an iteration: run it with -benchtime 100x.
func BenchmarkFleetMap(b *testing.B) {
	for _, tests := range []int{240, 960} {
		for _, rigs := range []int{1, 8, 64} {
			b.Run(fmt.Sprintf("tests=%d/rigs=%d", tests, rigs), func(b *testing.B) {
				var seeds, f1, trials float64
				for b.Loop() {
					seeds++
					// The trials must take long enough for every rig to have one under way.
					each := time.Duration(rigs-1) * 15 * time.Millisecond
					watch, quality := searchOnRigs(b, rigs, tests, boundarySearch(int(seeds)), each, openRegions)
					f1, trials = f1+quality.F1, trials+float64(watch.trials)
					b.Logf("seed %v: F1 %.3f in %d trials", seeds, quality.F1, watch.trials)
				}
				b.ReportMetric(f1/seeds, "F1")
				b.ReportMetric(trials/seeds, "trials")
			})
		}
	}
}

// BenchmarkFleetEA shows how many of eight rigs each popsize keeps at work, and how many at proposed tests.
func BenchmarkFleetEA(b *testing.B) {
	const rigs, tests, each = 8, 384, 500 * time.Millisecond
	for _, size := range []int{4, 8, 16, 32, 64} {
		b.Run(fmt.Sprintf("popsize=%d", size), func(b *testing.B) {
			search := fmt.Sprintf("{strategy: ea, seed: 1, ea: {popsize: %d, lambda_new: %d, explore_slots: %d}}", size, 5*size, size/4)
			for b.Loop() {
				watch, _ := searchOnRigs(b, rigs, tests, search, each, openRegions)
				share := each.Seconds() / watch.last.Sub(watch.first).Seconds()
				b.ReportMetric(float64(watch.trials)*share, "busy-rigs")
				b.ReportMetric(tests*share, "testing-rigs")
			}
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
