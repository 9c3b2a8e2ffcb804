package campaign

import (
	"context"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// The tests of this package run a campaign with a real worker. These are the worker's documented limits.
const (
	maxUnwitnessed  = 4
	maxAttempts     = 10
	maxLeftOutInRow = 8
	storedProbes    = 20
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(victimDirVariable); dir != "" {
		runVictim(dir, must(strconv.Atoi(os.Args[1])))
		return
	}
	goleak.VerifyTestMain(m)
}

// testBench is a store, a fake rig and the setup of a short campaign.
type testBench struct {
	t     testing.TB
	store *store.Store
	rig   *fakeRig
	setup Setup
}

func testSetup(trials int) Setup {
	setup := Setup{Settings: DefaultSettings(), Search: search.DefaultSettings(), ResolutionMs: 1}
	setup.Settings.Trials, setup.Settings.MaxBackoff, setup.Search.Seed = trials, time.Millisecond, new(uint64(7))
	setup.Settings.OutlineTrials = 0
	setup.Provenance = store.Provenance{
		Version:  "test",
		Files:    []store.File{{Role: "dbc", Path: "a.dbc", SHA256: "aa"}, {Role: "bench", Path: "b.yaml", SHA256: "bb"}},
		Settings: []store.Setting{{Key: "judge.tolerance", Value: "1ms"}},
	}
	return setup
}

func newBench(t testing.TB, trials int) *testBench {
	b := &testBench{t: t, rig: newRig(), setup: testSetup(trials)}
	b.store = must(store.Open(t.TempDir()))
	t.Cleanup(func() { b.ok(b.store.Close()) })
	return b
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (b *testBench) ok(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(trial.Point{})); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (b *testBench) worker() worker.Worker {
	return worker.Worker{Bench: b.rig, Settings: b.setup.Hash()}
}

func (b *testBench) try(observers ...Observer) (Status, error) {
	return NewController(b.store, b.worker(), zap.NewNop(), observers...).Run(b.t.Context(), b.setup)
}

func (b *testBench) run(observers ...Observer) Status {
	b.t.Helper()
	status, err := b.try(observers...)
	b.ok(err)
	return status
}

// interrupt runs the campaign until that many tests have their verdict.
func (b *testBench) interrupt(tested int) {
	b.t.Helper()
	ctx, cancel := context.WithCancel(b.t.Context())
	defer cancel()
	_, err := NewController(b.store, b.worker(), zap.NewNop(), ObserverFunc(func(e Event) {
		if e.Status.Tested >= tested {
			cancel()
		}
	})).Run(ctx, b.setup)
	if err != context.Canceled { //nolint:errorlint // Run promises ctx.Err() itself
		b.t.Fatalf("an interrupted run returned %v", err)
	}
}

// daemon is a serving controller.
type daemon struct {
	*Controller
	t    testing.TB
	stop func()
}

func (b *testBench) serve() daemon {
	b.t.Helper()
	d := daemon{Controller: NewController(b.store, b.worker(), zap.NewNop()), t: b.t}
	ctx, cancel := context.WithCancel(context.Background())
	done, setup := make(chan struct{}), b.setup
	go func() {
		defer close(done)
		if err := d.Serve(ctx, setup); err != nil {
			b.t.Errorf("Serve: %v", err)
		}
	}()
	d.stop = func() { cancel(); <-done }
	b.t.Cleanup(d.stop)
	select {
	case <-d.Opened():
	case <-done:
		b.t.FailNow()
	}
	return d
}

func (d daemon) until(reached func(Status) bool) Status {
	d.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Microsecond) {
		if status := d.Status(); reached(status) {
			return status
		}
	}
	d.t.Fatalf("stuck at %+v", d.Status())
	return Status{}
}

func (d daemon) await(state State) Status {
	d.t.Helper()
	return d.until(func(s Status) bool { return s.State == state })
}

// archive is the latest campaign's, without the trial ids, which depend on the control trials.
func (b *testBench) archive() []store.Outcome {
	archive := must(b.store.Archive(must(b.store.Latest()).ID))
	for i := range archive {
		archive[i].Trial = 0
	}
	return archive
}

func (b *testBench) trials(filter store.Filter) []store.Trial {
	filter.Campaign = must(b.store.Latest()).ID
	return must(b.store.Trials(filter))
}

func (b *testBench) incidents() []trial.Incident {
	return must(b.store.Incidents(must(b.store.Latest()).ID))
}

// undisturbed is the archive that a healthy rig gives.
func undisturbed(t testing.TB, trials int) []store.Outcome {
	b := newBench(t, trials)
	b.run()
	return b.archive()
}

func firstWith(archive []store.Outcome, verdict trial.Verdict) store.Outcome {
	for _, outcome := range archive {
		if outcome.Verdict == verdict {
			return outcome
		}
	}
	panic("no " + verdict + " in the archive")
}

// trialsWhere lists the latest campaign's trials that match.
func (b *testBench) trialsWhere(filter store.Filter, matches func(store.Trial) bool) []store.Trial {
	return slices.DeleteFunc(b.trials(filter), func(t store.Trial) bool { return !matches(t) })
}

func atPoint(point trial.Point) func(store.Trial) bool {
	return func(t store.Trial) bool { return t.Point == point }
}

func withReason(reason trial.Reason) func(store.Trial) bool {
	return func(t store.Trial) bool { return t.Reason == reason }
}

// rerunFailures lists the failures that were run again.
func (b *testBench) rerunFailures() []store.Outcome {
	return slices.DeleteFunc(must(b.store.Archive(1)), func(o store.Outcome) bool { return o.Reruns == 0 })
}
