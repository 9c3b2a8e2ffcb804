package cli

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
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
	fleetTrials = flag.Int("fleet-trials", 400, "the trials of TestFleetKillsChangeNoResult")
	fleetKills  = flag.Int("fleet-kills", 12, "its kills")
	fleetSeed   = flag.Uint64("fleet-seed", 1, "the seed of its kills and cuts")
	natsProgram = flag.String("nats-server", "nats-server", "its outside server; the default is built from the Go module")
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

func testedIn(data string) int {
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
	trials, kills, lastKillAt := *fleetTrials, *fleetKills, *fleetTrials-200
	bench := writeBench(t, map[string]string{"bench.yaml": "search: {ea: {popsize: 8}}\ncampaign: {outline_trials: 0}"})
	run := func(data string) []string {
		return simulatedCampaign("run", data, "--config", bench, "--trials", strconv.Itoa(trials))
	}
	calm, killed := t.TempDir(), t.TempDir()
	single := startBackground(t, edrbenchCommand(t, run(calm)...))
	f := startFleetUnderFire(t, 3, run(killed))

	chance, counts := rand.New(rand.NewPCG(*fleetSeed, 1)), map[string]int{}
	upTo := func(longest time.Duration) { time.Sleep(time.Duration(chance.Int64N(int64(longest)))) }
	for kill := range kills {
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
		v := []*victim{f.server, f.daemon, f.workers[chance.IntN(len(f.workers))]}[chance.IntN(3)]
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
	expectExit(t, single, exitOK)

	results := func(data string) []string {
		return slices.Sorted(slices.Values(exportedColumns(t, data, "archive", "t_start", "t_end", "verdict", "reason", "cycle")))
	}
	want := results(calm)
	if len(want) != trials || !strings.Contains(strings.Join(want, "\n"), ",fail,") {
		t.Fatalf("the single rig has %d results, or no failure among them", len(want))
	}
	if diff := cmp.Diff(want, results(killed)); diff != "" {
		t.Errorf("the fleet's archive is not the single rig's:\n%s", diff)
	}
	decided := func(data string) []string {
		rows := exportedColumns(t, data, "trials", "kind", "t_start", "t_end", "verdict", "reason")
		return slices.Sorted(slices.Values(slices.DeleteFunc(rows, func(row string) bool {
			return !strings.HasPrefix(row, "search,") || !strings.Contains(row, ",pass,") && !strings.Contains(row, ",fail,")
		})))
	}
	if diff := cmp.Diff(decided(calm), decided(killed)); diff != "" {
		t.Errorf("trials were lost or doubled:\n%s", diff)
	}
	for _, kind := range exportedColumns(t, killed, "trials", "kind") {
		counts[kind+" trial"]++
	}
	t.Log(counts)
}
