package cli

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats-server/v2/server"

	"edrbench/internal/fleet/fleettest"
	"edrbench/internal/store"
)

var (
	fleetTrials   = flag.Int("fleet-trials", 300, "the trials of TestFleetKillsChangeNoResult")
	fleetKills    = flag.Int("fleet-kills", 9, "its kills")
	fleetSeed     = flag.Uint64("fleet-seed", 1, "the seed of its kills and cuts")
	fleetStrategy = flag.String("fleet-strategy", "boundary", "its search")
	natsProgram   = flag.String("nats-server", "nats-server", "its outside server; the default is built from the Go module")
)

// natsServerMain is the NATS server as a program of its own.
func natsServerMain() {
	nothing := func() {}
	options, err := server.ConfigureOptions(flag.NewFlagSet("nats-server", flag.ExitOnError), os.Args[1:], nothing, nothing, nothing)
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.NewServer(options)
	if err != nil {
		log.Fatal(err)
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
}

// victim is a process that is started again after each kill.
type victim struct {
	*background
	kind  string
	start func() *background
}

// fleetUnderFire is a daemon and workers that each reach an outside server through a proxy of their own.
type fleetUnderFire struct {
	server, daemon *victim
	workers        []*victim
	proxies        []*fleettest.Proxy
	serverAddress  string
}

func startFleetUnderFire(t *testing.T, workers int, campaign []string) *fleetUnderFire {
	f, queues := &fleetUnderFire{}, t.TempDir()
	for range workers + 1 {
		f.proxies = append(f.proxies, fleettest.NewProxy(t, ""))
	}
	started := func(kind string, start func() *background) *victim { return &victim{start(), kind, start} }
	f.server = started("server", func() *background {
		f.route("")
		p := startBackground(t, exec.Command(*natsProgram, "--addr", "127.0.0.1", "--port", "-1", "--jetstream", "--store_dir", queues, "--auth", fleetToken))
		f.route(p.said(`client connections on (\S+)\s`))
		return p
	})
	f.daemon = started("daemon", func() *background {
		return startBackground(t, fleetCommand(t, append(campaign, "--fleet", f.proxies[workers].URL(), "--fleet-lease", "1s")...))
	})
	for i := range workers {
		data := t.TempDir()
		f.workers = append(f.workers, started("worker", func() *background {
			return startBackground(t, workerCommand(t, f.proxies[i].URL(), fmt.Sprint("rig", i), data, "--bus", "sim"))
		}))
	}
	t.Cleanup(func() {
		for _, v := range append(f.workers, f.server) {
			if t.Failed() {
				t.Logf("a %s said:\n%s", v.kind, v.log())
			}
		}
	})
	return f
}

func (f *fleetUnderFire) route(address string) {
	f.serverAddress = address
	for _, proxy := range f.proxies {
		proxy.Route(address)
	}
}

// testedIn is for polling. It pauses, since opening a store is slow.
func testedIn(data string) int {
	time.Sleep(100 * time.Millisecond)
	st, err := store.OpenReadOnly(data)
	if err != nil {
		return 0
	}
	defer st.Close()
	latest, _ := st.Latest() // until there is a campaign, it has tested nothing
	return latest.Tested
}

func TestFleetKillsChangeNoResult(t *testing.T) {
	t.Parallel()
	// The last trials are left as room for a kill that comes late on a busy machine.
	trials, kills, lastKillAt := *fleetTrials, *fleetKills, *fleetTrials-max(150, *fleetTrials/5)
	killed := t.TempDir()
	f := startFleetUnderFire(t, 3, simulatedCampaign("run", killed, "--trials", strconv.Itoa(trials), "--strategy", *fleetStrategy, "--config", noOutline(t)))

	chance, counts := rand.New(rand.NewPCG(*fleetSeed, 1)), map[string]int{}
	upTo := func(longest time.Duration) { time.Sleep(time.Duration(chance.Int64N(int64(longest)))) }
	for kill, draw := range chance.Perm(kills) {
		// Some kills follow the last at once, and so meet a process that is starting or recovering.
		if chance.IntN(5) > 0 {
			f.daemon.until("the campaign goes on", func() bool { return testedIn(killed) >= (kill+1)*lastKillAt/kills })
		}
		var cut *fleettest.Proxy
		if chance.IntN(2) == 0 {
			cut = f.proxies[chance.IntN(len(f.proxies))]
			cut.Route("")
			counts["cut"]++
		}
		upTo(50 * time.Millisecond)
		v := []*victim{f.server, f.daemon, f.workers[chance.IntN(len(f.workers))]}[draw%3]
		if v.stop(syscall.SIGKILL); v.cmd.ProcessState.Exited() {
			t.Fatalf("a %s ended before kill %d:\n%s", v.kind, kill, v.log())
		}
		counts[v.kind]++
		v.background = v.start()
		if cut != nil {
			// Some cuts outlast the lease.
			upTo(1500 * time.Millisecond)
			cut.Route(f.serverAddress)
		}
	}
	expectExit(t, f.daemon.background, exitOK)
	for _, kind := range exportedColumns(t, killed, "trials", "kind") {
		counts[kind+" trial"]++
	}
	t.Log(counts)
	expectOneRigsResults(t, killed, trials)
}

func noOutline(t *testing.T) string {
	return writeBench(t, map[string]string{"bench.yaml": "campaign: {outline_trials: 0}"})
}

// expectOneRigsResults checks that each tuple that was proposed has one result, and that a single rig finds the same.
func expectOneRigsResults(t *testing.T, data string, trials int) {
	sorted := func(data, table string, columns ...string) []string {
		return slices.Sorted(slices.Values(exportedColumns(t, data, table, columns...)))
	}
	tuples := sorted(data, "archive", "t_start", "t_end")
	if distinct := len(slices.Compact(slices.Clone(tuples))); len(tuples) != trials || distinct != trials {
		t.Fatalf("%d results for %d tuples, want %d of each", len(tuples), distinct, trials)
	}
	// The budget ends the last cycle early, so only the first proposals count.
	proposed := exportedColumns(t, data, "cycles", "t_start", "t_end")
	if diff := cmp.Diff(slices.Sorted(slices.Values(proposed[:trials])), tuples); diff != "" {
		t.Errorf("the tuples with a result are not those that were proposed:\n%s", diff)
	}

	alone, suite := t.TempDir(), filepath.Join(t.TempDir(), "suite.csv")
	if err := os.WriteFile(suite, []byte("t_start,t_end\n"+strings.Join(tuples, "\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	if output, err := edrbenchCommand(t, simulatedCampaign("run", alone, "--suite", suite)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	columns := []string{"t_start", "t_end", "verdict", "reason"}
	want := sorted(alone, "archive", columns...)
	if diff := cmp.Diff(want, sorted(data, "archive", columns...)); diff != "" || !strings.Contains(strings.Join(want, "\n"), ",fail,") {
		t.Errorf("the single rig has no failure, or other verdicts:\n%s", diff)
	}
	var decided []string
	for _, row := range sorted(data, "trials", append(columns, "kind")...) {
		if row, search := strings.CutSuffix(row, ",search"); search && (strings.Contains(row, ",pass,") || strings.Contains(row, ",fail,")) {
			decided = append(decided, row)
		}
	}
	if diff := cmp.Diff(want, decided); diff != "" {
		t.Errorf("trials were lost or doubled:\n%s", diff)
	}
}
