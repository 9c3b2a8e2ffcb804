package cli

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"edrbench/internal/store"
)

const fleetToken = "the-fleets-secret"

// fleetCommand is edrbench with the fleet's token.
func fleetCommand(t testing.TB, args ...string) *exec.Cmd {
	cmd := edrbenchCommand(t, args...)
	cmd.Env = append(os.Environ(), "EDRBENCH_FLEET_TOKEN="+fleetToken)
	return cmd
}

func workerCommand(t testing.TB, url, name, data string, more ...string) *exec.Cmd {
	return fleetCommand(t, append([]string{"worker", "--fleet", url, "--rig", name, "--data", data}, more...)...)
}

// said waits until the process has logged a match, and returns its first group.
func (p *background) said(pattern string) string {
	p.t.Helper()
	line := regexp.MustCompile(pattern)
	p.until("it says "+pattern, func() bool { return line.MatchString(p.log()) })
	return append(line.FindStringSubmatch(p.log()), "")[1]
}

// startHub starts a command that embeds the fleet's server.
func startHub(t testing.TB, args ...string) (daemon *background, url string) {
	t.Helper()
	daemon = startBackground(t, fleetCommand(t, append(args, "--fleet", "127.0.0.1:0")...))
	return daemon, daemon.said(`workers join at (\S+)\s`)
}

func writeBench(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "bench.yaml")
}

// playedOn lists the trials of one kind as "rig verdict".
func playedOn(t *testing.T, data string, kind store.Kind) (rows []string) {
	t.Helper()
	st, err := store.OpenReadOnly(data)
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	trials, err := st.Trials(store.Filter{Campaign: 1, Kind: kind})
	if err != nil {
		t.Fatal(err)
	}
	for _, played := range trials {
		rows = append(rows, played.Rig+" "+string(played.Verdict))
	}
	return rows
}

func TestAFleetRefusesAWrongTokenAndAnotherBench(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	expectExit(t, startBackground(t, edrbenchCommand(t, "run", "--data", data, "--fleet", "127.0.0.1:0")), exitUsage, "never runs open")
	daemon, url := startHub(t, "serve", "--data", data, "--listen", "127.0.0.1:0", "--trials", "8", "--paused", "--log-level", "debug")
	join := func(name string, more ...string) *background {
		return startBackground(t, workerCommand(t, url, name, t.TempDir(), append(more, "--bus", "sim")...))
	}

	dbc, err := os.ReadFile("../../dbc/reference.dbc")
	if err != nil {
		t.Fatal(err)
	}
	// Interfaces, hooks, line ends and the names of files may differ.
	alike := join("alike", "--config", writeBench(t, map[string]string{
		"own.dbc": strings.ReplaceAll(string(dbc), "\n", "\r\n"),
		"bench.yaml": "dbc: own.dbc\ninjection: {acceleration: {lateral_signal: AccelY}}\nbus: {diagnostics_interface: can5}\necu: {power_cycle: {command: [\"true\", relay-secret]}}\n" +
			"steps: {before_trial: [{command: [\"true\", relay-secret]}, {wait: 10ms}]}\ndiagnostics: {security: {key_command: [\"true\"]}}\n",
	}))
	alike.said("the rig takes jobs")
	daemon.until("the campaign is bound", func() bool { return daemon.series()["edrbench_simulated"] == 1 })

	wrongToken := workerCommand(t, url, "stranger", t.TempDir(), "--bus", "sim")
	wrongToken.Env = append(wrongToken.Env, "EDRBENCH_FLEET_TOKEN=wrong-secret")
	logs := ""
	for said, refused := range map[string]*background{
		"refuses the token":                  startBackground(t, wrongToken),
		"profile file's SHA-256: ":           join("profile", "--profile", "r160"),
		"stimulus.crash.delta_v: 10 here, 9": join("stimulus", "--config", writeBench(t, map[string]string{"bench.yaml": "stimulus: {crash: {delta_v: 10}}"})),
		"steps.before_trial[0].reset: true":  join("steps", "--config", writeBench(t, map[string]string{"bench.yaml": "steps: {before_trial: [{reset: true}]}"})),
		"firmware: ":                         join("firmware", "--config", writeBench(t, map[string]string{"bench.yaml": "sim: {variant: 3}"})),
		"dbc file's SHA-256: ": join("dbc", "--config", writeBench(t, map[string]string{
			"bench.yaml": "dbc: own.dbc", "own.dbc": string(dbc) + "\nBO_ 1999 Other: 8 Vector__XXX\n",
		})),
	} {
		expectExit(t, refused, exitUsage, said)
		logs += refused.log()
	}
	daemon.said(`a rig is refused.*stimulus\.crash\.delta_v`)

	expectExit(t, startBackground(t, edrbenchCommand(t, "resume", "--listen", daemon.address())), exitOK)
	daemon.untilTested(8)
	for _, p := range []*background{alike, daemon} {
		p.stop(syscall.SIGTERM)
		expectExit(t, p, exitOK)
		logs += p.log()
	}
	if rigs := slices.Compact(playedOn(t, data, store.KindControl)); !slices.Equal(rigs, []string{"alike pass"}) {
		t.Errorf("the trials were played on %v", rigs)
	}
	err = filepath.WalkDir(data, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("-secret")) {
			t.Errorf("%s holds a secret", path)
		}
		return err
	})
	if err != nil || strings.Contains(logs, "-secret") {
		t.Errorf("error %v, or a secret was logged:\n%s", err, logs)
	}
}

func TestAFleetChecksConformanceAndLocksOnlyWhereThatIsAllowed(t *testing.T) {
	t.Parallel()
	data, bench := t.TempDir(), writeBench(t, map[string]string{"bench.yaml": "bus: {kind: sim}\nsim: {faults: [none]}\necu: {characterize: never}"})
	daemon, url := startHub(t, "conform", "--config", bench, "--data", data, "--only", "trigger", "--only", "locking", "--allow-locking")
	startBackground(t, workerCommand(t, url, "spared", t.TempDir(), "--config", bench))
	daemon.until("all but the locking test have run", func() bool { return testedIn(data) == 9 })
	startBackground(t, workerCommand(t, url, "spent", t.TempDir(), "--config", bench, "--allow-locking"))
	expectExit(t, daemon, exitOK, "7 pass, 0 fail, 0 inconclusive")
	rows := playedOn(t, data, store.KindSearch)
	if want := append(slices.Repeat([]string{"spared pass"}, 9), "spent pass"); !slices.Equal(rows, want) {
		t.Errorf("the tests were played on %v", rows)
	}
}
