package cli

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var (
	killStrategy = flag.String("kill-strategy", "ea", "the search of TestKillsChangeNoResult")
	killTrials   = flag.Int("kill-trials", 450, "its trials")
	killCount    = flag.Int("kills", 30, "its kills")
)

func simulatedCampaign(verb, data string, more ...string) []string {
	return append([]string{verb, "--bus", "sim", "--data", data, "--seed", "7"}, more...)
}

func serveSimulated(t *testing.T, data string, more ...string) *background {
	t.Helper()
	return startBackground(t, edrbenchCommand(t, simulatedCampaign("serve", data, append(more, "--listen", "127.0.0.1:0")...)...))
}

// expectExit waits for a process, and checks its status and what it said.
func expectExit(t *testing.T, p *background, status int, said ...string) {
	t.Helper()
	if got := p.wait(); got != status {
		t.Fatalf("the exit status is %d, want %d:\n%s", got, status, p.log())
	}
	for _, text := range said {
		if !strings.Contains(p.log(), text) {
			t.Errorf("the output lacks %q:\n%s", text, p.log())
		}
	}
}

// exportedColumns returns some columns of a table, one string for each row.
func exportedColumns(t *testing.T, data, table string, columns ...string) []string {
	t.Helper()
	output, err := edrbenchCommand(t, "export", "--data", data, "--table", table).Output()
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, record := range records[1:] {
		var row []string
		for _, column := range columns {
			row = append(row, record[slices.Index(records[0], column)])
		}
		rows = append(rows, strings.Join(row, ","))
	}
	return rows
}

// exportedResults leaves out the trials' ids, since each start adds a control trial.
func exportedResults(t *testing.T, data string) []string {
	t.Helper()
	return exportedColumns(t, data, "archive", "t_start", "t_end", "verdict", "reason", "cycle", "source", "reruns", "reproduced")
}

// killDuring starts a run and kills it a delay after its log shows that it has got as far as a number
// of results, or a delay after its start if that is 0. It returns how long the start-up took.
func killDuring(t *testing.T, args []string, results int, delay time.Duration) (untilFirstTrial time.Duration) {
	t.Helper()
	cmd := edrbenchCommand(t, append(args, "--log-level", "debug", "--log-format", "json")...)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var last string
	lines := bufio.NewScanner(stderr)
	for tested := 0; results > 0 && lines.Scan(); {
		var line struct {
			Kind   string
			Tested int
		}
		if last = lines.Text(); json.Unmarshal([]byte(last), &line) != nil {
			continue
		}
		tested = max(tested, line.Tested)
		if line.Kind != "" && untilFirstTrial == 0 {
			untilFirstTrial = time.Since(began)
		}
		if line.Kind == "search" {
			tested++
		}
		if line.Kind != "" && tested >= results {
			break
		}
	}
	time.Sleep(delay)
	_ = cmd.Process.Kill() // Wait tells whether it was still running.
	if err := cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		t.Fatalf("the run ended before its kill (%v): %s", err, last)
	}
	return untilFirstTrial
}

func TestKillsChangeNoResult(t *testing.T) {
	t.Parallel()
	// longestDelay spans a few trials, so that kills meet every part of one, and the commit.
	const longestDelay = 8 * time.Millisecond
	// The last trials are left as room for a kill that comes late on a busy machine.
	trials, kills, lastKillAt := *killTrials, *killCount, *killTrials-150
	run := func(data string) []string {
		return simulatedCampaign("run", data, "--trials", strconv.Itoa(trials), "--strategy", *killStrategy)
	}
	calm, killed := t.TempDir(), t.TempDir()
	uninterrupted := startBackground(t, edrbenchCommand(t, run(calm)...))

	chance := rand.New(rand.NewPCG(1, 1))
	share := func(d time.Duration) time.Duration { return time.Duration(chance.Float64() * float64(d)) }
	startUp := 50 * time.Millisecond
	for kill := range kills {
		// The first kills meet the creation of the store.
		if kill < 5 || chance.IntN(6) == 0 {
			killDuring(t, run(killed), 0, share(startUp))
			continue
		}
		startUp = killDuring(t, run(killed), (kill+1)*lastKillAt/kills-chance.IntN(9), share(longestDelay))
	}
	expectExit(t, startBackground(t, edrbenchCommand(t, run(killed)...)), exitOK, "resuming the campaign")
	expectExit(t, uninterrupted, exitOK)

	want := exportedResults(t, calm)
	if len(want) != trials || !strings.Contains(strings.Join(want, "\n"), ",fail,") {
		t.Fatalf("the uninterrupted campaign has %d results, or no failure among them", len(want))
	}
	if diff := cmp.Diff(want, exportedResults(t, killed)); diff != "" {
		t.Errorf("the kills changed the archive:\n%s", diff)
	}
	runs := func(data string) []string {
		rows := exportedColumns(t, data, "trials", "kind", "t_start", "t_end", "verdict", "variation")
		return slices.DeleteFunc(rows, func(row string) bool { return strings.HasPrefix(row, "control,") })
	}
	if diff := cmp.Diff(runs(calm), runs(killed)); diff != "" {
		t.Errorf("trials were lost or doubled:\n%s", diff)
	}
}

func TestServeEndsWellOnSIGTERM(t *testing.T) {
	t.Parallel()
	daemon := serveSimulated(t, t.TempDir(), "--trials", "0")
	daemon.untilTested(5)
	daemon.stop(syscall.SIGTERM)
	expectExit(t, daemon, exitOK)
}

func TestRunResumesAfterSIGTERMUnlessSettingsDiffer(t *testing.T) {
	t.Parallel()
	data, calm := t.TempDir(), t.TempDir()
	run := func(data string, more ...string) *background {
		return startBackground(t, edrbenchCommand(t, simulatedCampaign("run", data, more...)...))
	}
	first := run(data, "--trials", "0", "--listen", "127.0.0.1:0")
	first.untilTested(5)
	first.stop(syscall.SIGTERM)
	expectExit(t, first, exitInterrupted, "the same command resumes")

	expectExit(t, run(data, "--strategy", "random"), exitUsage, "strategy: was ea, now random")
	expectExit(t, run(data, "--seed", "8"), exitUsage, "seed: was 7, now 8")
	expectExit(t, serveSimulated(t, data, "--profile", "r160"), exitUsage, "cannot be resumed", "profile")

	budget := strconv.Itoa(len(exportedResults(t, data)) + 30)
	expectExit(t, run(data, "--trials", budget), exitOK, "resuming the campaign")
	expectExit(t, run(calm, "--trials", budget), exitOK)
	if diff := cmp.Diff(exportedResults(t, calm), exportedResults(t, data)); diff != "" {
		t.Errorf("the interruption changed the archive:\n%s", diff)
	}
}

func TestDataFolderLockDiesWithTheDaemon(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	first := serveSimulated(t, data, "--trials", "0")
	first.untilTested(5)
	expectExit(t, serveSimulated(t, data, "--trials", "0"), exitUsage, data, "another edrbench")

	first.stop(syscall.SIGKILL)
	stored := len(exportedResults(t, data))
	serveSimulated(t, data, "--trials", "0").untilTested(float64(stored + 1))
}
