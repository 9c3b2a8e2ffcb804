package campaign

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// troubled is a rig whose every result is a pure function of the request: some trials are late or hit
// a bus fault, some failures are flaky, and some points hang the ECU or are never decided.
func troubled(_ context.Context, request trial.Request) (trial.Result, bool) {
	chance := rand.NewPCG(request.Variation, 1).Uint64() % 100
	switch place := -request.Point.Start % 23; {
	case request.Control:
		return passed(), true
	case place == 1:
		result := silent()
		result.Stimulated = true
		return result, true
	case place == 2, chance < 10:
		return resultOf(trial.Inconclusive, trial.ReasonLateFrames), true
	case chance < 15:
		return resultOf(trial.Error, trial.ReasonBusOff), true
	}
	return passed(), chance < 35
}

func troubledArchive(t *testing.T, trials int) (archive []store.Outcome, runs int) {
	b := newBench(t, trials)
	b.rig.script = troubled
	if status := b.run(); status.LeftOut == 0 || len(b.trialsWhere(store.Filter{}, withReason(trial.ReasonHang))) == 0 {
		t.Fatalf("the campaign is too short to meet every kind of trouble: %+v", status.Progress)
	}
	return b.archive(), b.rig.runs()
}

func TestARestartAtAnyStepGivesTheSameArchive(t *testing.T) {
	const trials = 40
	want, runs := troubledArchive(t, trials)
	for step := 1; step <= runs; step++ {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			b := newBench(t, trials)
			ctx, cancel := context.WithCancel(t.Context())
			b.rig.script = func(ctx context.Context, request trial.Request) (trial.Result, bool) {
				if b.rig.runs() == step {
					cancel()
				}
				return troubled(ctx, request)
			}
			if _, err := NewController(b.store, b.worker(), zap.NewNop()).Run(ctx, b.setup); !errors.Is(err, context.Canceled) {
				t.Fatal(err)
			}
			b.run()
			equal(t, "archive", b.archive(), want)
		})
	}
}

const (
	victimDirVariable = "EDRBENCH_TEST_VICTIM"
	victimTrials      = 2000
)

// runVictim is the process that the next test kills. It says when its campaign has come so far.
func runVictim(dir string, tested int) {
	st, rig, said := must(store.Open(dir)), newRig(), false
	rig.script = troubled
	if latest, err := st.Latest(); err == nil && latest.Finished() {
		return
	}
	must(NewController(st, worker.Worker{Bench: rig, Settings: testSetup(victimTrials).Hash()}, zap.NewNop(), ObserverFunc(func(e Event) {
		if !said && e.Status.State == StateRunning && e.Status.Tested >= tested {
			said = true
			fmt.Println("running")
		}
	})).Run(context.Background(), testSetup(victimTrials)))
}

func TestKillsAtRandomMomentsChangeNothing(t *testing.T) {
	kills := 200
	if testing.Short() {
		kills = 20
	}
	b := &testBench{t: t, rig: newRig(), setup: testSetup(victimTrials)}
	dir, chance := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for kill := range kills {
		victim := exec.CommandContext(t.Context(), os.Args[0], fmt.Sprint(kill*victimTrials/kills))
		victim.Env, victim.Stderr = append(os.Environ(), victimDirVariable+"="+dir), os.Stderr
		said := bufio.NewReader(must(victim.StdoutPipe()))
		b.ok(victim.Start())
		// One kill in four falls into the start, with its recovery of the store.
		if chance.IntN(4) > 0 {
			_, _ = said.ReadString('\n')
		}
		time.Sleep(time.Duration(chance.IntN(5000)) * time.Microsecond)
		b.ok(victim.Process.Kill())
		if _ = victim.Wait(); victim.ProcessState.ExitCode() > 0 {
			t.Fatalf("the campaign failed after a kill: %v", victim.ProcessState)
		}
	}
	b.store = must(store.Open(dir))
	defer func() { b.ok(b.store.Close()) }()
	b.rig.script = troubled
	killed := must(b.store.Latest())
	t.Logf("%d kills in the first %d trials", kills, killed.Tested)
	if !killed.Finished() {
		b.run()
	}
	want, _ := troubledArchive(t, victimTrials)
	equal(t, "archive", b.archive(), want)
	decided := len(b.trials(store.Filter{Kind: store.KindSearch, Verdict: trial.Pass})) +
		len(b.trials(store.Filter{Kind: store.KindSearch, Verdict: trial.Fail}))
	equal(t, "decided trials", decided, victimTrials)
}

func TestAResumeThatDiffersIsRefused(t *testing.T) {
	for want, change := range map[string]func(*testBench){
		"seed: was 7, now 8":                          func(b *testBench) { b.setup.Search.Seed = new(uint64(8)) },
		"strategy: was ea, now random":                func(b *testBench) { b.setup.Search.Strategy = "random" },
		"ea.popsize: was 4, now 5":                    func(b *testBench) { b.setup.Search.EA.PopSize = 5 },
		"T_Start: was -5000, now -4000":               func(b *testBench) { b.setup.Search.From = -4000 },
		"error_hit_set: was not set, now [":           func(b *testBench) { b.setup.Search.KnownFailures = []trial.Point{{Start: -9}} },
		"timing resolution: was 1 ms, now 2 ms":       func(b *testBench) { b.setup.ResolutionMs = 2 },
		"judge.tolerance: was 1ms, now not set":       func(b *testBench) { b.setup.Provenance.Settings = nil },
		"dbc file's SHA-256: was aa, now cc":          func(b *testBench) { b.setup.Provenance.Files[0].SHA256 = "cc" },
		"ECU identification: was fake 1.0, now other": func(b *testBench) { b.rig.bench.ECU = "other" },
		"bus: was sim, now socketcan":                 func(b *testBench) { b.rig.bench.Bus = trial.BusSocketCAN },
	} {
		t.Run(want, func(t *testing.T) {
			b := newBench(t, 20)
			b.interrupt(5)
			runs := b.rig.runs()
			change(b)
			_, err := b.try()
			if _, ok := errors.AsType[*MismatchError](err); !ok || !strings.Contains(err.Error(), want) {
				t.Fatalf("got %v", err)
			}
			equal(t, "trials played", b.rig.runs(), runs)
			if _, ok := errors.AsType[*MismatchError](NewController(b.store, b.worker(), zap.NewNop()).Serve(t.Context(), b.setup)); !ok {
				t.Fatal("Serve does not refuse")
			}

			b.setup.New = true
			equal(t, "new campaign", b.run().Campaign, 2)
			equal(t, "old campaign", must(b.store.Campaign(1)).End, store.EndStopped)
		})
	}
}

func TestBudgetNameAndRecoveryMayChangeOnResume(t *testing.T) {
	b := newBench(t, 20)
	b.interrupt(5)
	b.setup.Search.Seed, b.setup.Search.KnownFailures = nil, []trial.Point{}
	b.setup.Settings.Trials, b.setup.Settings.Name, b.setup.Settings.Retries = 30, "longer", 5
	b.setup.Provenance.Version, b.setup.Provenance.Files[0].Path, b.setup.Provenance.Files[1].SHA256 = "newer", "moved.dbc", "cc"
	status := b.run()
	equal(t, "resumed", status.Resumed, true)
	equal(t, "archive", b.archive(), undisturbed(t, 30))
	equal(t, "stored name", must(b.store.Latest()).Name, "longer")

	next := b.run()
	if next.Campaign != 2 || next.Resumed || next.Seed == 7 || must(b.store.Campaign(2)).Seed() != next.Seed {
		t.Fatalf("the next run is not a new campaign with a recorded seed of its own: %+v", next)
	}
	equal(t, "the finished campaign stays", len(must(b.store.Archive(1))), 30)
}
