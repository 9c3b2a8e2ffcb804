package cli

import (
	"bufio"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"edrbench/internal/campaign"
	"edrbench/internal/config"
	"edrbench/internal/search"
	"edrbench/internal/store"
)

// servePaused starts a daemon on a free port of loopback, and returns its address once it is paused.
func servePaused(t *testing.T, dir string) string {
	t.Helper()
	serve := edrbenchCommand(t, "serve", "--bus", "sim", "--data", dir, "--listen", "127.0.0.1:0", "--paused", "--trials", "0")
	log, err := serve.StderrPipe()
	if err == nil {
		err = serve.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = serve.Wait() }) // the end of the test has killed it
	lines, listening := bufio.NewScanner(log), regexp.MustCompile(`listening on http://(\S+)`)
	for lines.Scan() {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			awaitDaemonState(t, match[1], campaign.StatePaused)
			return match[1]
		}
	}
	t.Fatal("the daemon did not listen")
	return ""
}

func awaitDaemonState(t *testing.T, address string, want campaign.State) {
	t.Helper()
	var status campaign.Status
	for deadline := time.Now().Add(time.Minute); status.State != want; time.Sleep(10 * time.Millisecond) {
		text := expectLine(t, "", exitOK, "state", "status", "--json", "--listen", address)
		if err := json.Unmarshal([]byte(text), &status); err != nil || time.Now().After(deadline) {
			t.Fatalf("got %s (%v), want the state %s", text, err, want)
		}
	}
}

// expectLine runs a command line, and checks its exit status and a part of what it writes.
func expectLine(t *testing.T, stdin string, status int, part string, args ...string) string {
	t.Helper()
	var out strings.Builder
	if got := execute(t.Context(), args, strings.NewReader(stdin), &out, &out); got != status || !strings.Contains(out.String(), part) {
		t.Errorf("%q: got status %d and %.600q, want %d and %q", args, got, out.String(), status, part)
	}
	return out.String()
}

func TestCommandsSteerADaemon(t *testing.T) {
	t.Setenv(config.EnvToken, "secret")
	dir := t.TempDir()
	address := servePaused(t, dir)
	expectLine(t, "", exitOK, "SIMULATED", "status", "--addr", address)
	expectLine(t, "-4025, -300", exitOK, "1 added", "failures", "add", "-", "--data", dir, "--listen", address)
	expectLine(t, "-4025, -300", exitOK, "1 already known", "failures", "add", "-", "--addr", address)
	expectLine(t, "-9, -8\n-9000, -8", exitUsage, "line 2: (-9000, -8)", "failures", "add", "-", "--addr", address)
	expectLine(t, "-9, -8", exitUsage, "the daemon that answers holds", "failures", "add", "-", "--data", folderInUse(t), "--addr", address)
	expectLine(t, "", exitOK, "State:", "resume", "--addr", address)
	awaitDaemonState(t, address, campaign.StateRunning)
	expectLine(t, "", exitOK, "1 added by hand", "pause", "--addr", address)
	awaitDaemonState(t, address, campaign.StatePaused)
	expectLine(t, "", exitOK, "<svg", "report", "--data", dir)
	expectLine(t, "", exitOK, `errors="1"`, "report", "--data", dir, "--format", "junit")

	t.Setenv(config.EnvToken, "")
	t.Setenv("EDRBENCH_LISTEN", address)
	expectLine(t, "", exitOK, "paused", "status")
	expectLine(t, "", exitUsage, config.EnvToken, "resume")
}

func TestFailuresWaitWithoutADaemon(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/known.csv", []byte("t_start;t_end\r\n-4025;-300\r\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	expectLine(t, "", exitOK, "1 kept for the next campaign", "failures", "add", dir+"/known.csv", "--data", dir)
	expectLine(t, "", exitOK, "", "run", "--bus", "sim", "--trials", "4", "--data", dir)
	exported := expectLine(t, "", exitOK, "-4025,-300,fail,0,manual", "export", "--data", dir)
	expectLine(t, exported, exitOK, "kept for the next campaign", "failures", "add", "-", "--data", t.TempDir())
}

func TestReportDoesNotHideACampaignThatNeverStarted(t *testing.T) {
	dir := t.TempDir()
	expectLine(t, "", exitOK, "", "run", "--bus", "sim", "--fault", "none", "--trials", "2", "--data", dir)
	st, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	if _, err := st.Create(store.Plan{Search: search.DefaultSettings()}, false); err != nil {
		t.Fatal(err)
	}
	expectLine(t, "", exitOK, `errors="1"`, "report", "--format", "junit", "--data", dir)
	expectLine(t, "", exitOK, `failures="0" errors="0"`, "report", "--format", "junit", "--campaign", "1", "--data", dir)
}
