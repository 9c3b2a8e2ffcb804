package cli

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// backgroundPatience only bounds a test that has gone wrong, on a machine that may be very busy.
const backgroundPatience = 2 * time.Minute

// background is a process that runs beside a test, and is killed at its end.
type background struct {
	t       testing.TB
	cmd     *exec.Cmd
	logFile string
	ended   chan struct{}
}

func startBackground(t testing.TB, cmd *exec.Cmd) *background {
	t.Helper()
	p := &background{t: t, cmd: cmd, logFile: filepath.Join(t.TempDir(), "log"), ended: make(chan struct{})}
	log, err := os.Create(p.logFile)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		_ = cmd.Wait() // ProcessState has the result.
	}()
	t.Cleanup(func() { p.stop(syscall.SIGKILL) })
	return p
}

func (p *background) log() string {
	text, _ := os.ReadFile(p.logFile)
	return string(text)
}

// stop sends a signal and returns the exit status, which is -1 if the signal ended the process.
func (p *background) stop(signal syscall.Signal) {
	p.t.Helper()
	_ = p.cmd.Process.Signal(signal) // It may have ended by itself.
	p.wait()
}

func (p *background) wait() int {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(backgroundPatience):
		p.t.Fatalf("the process does not end:\n%s", p.log())
	}
	return p.cmd.ProcessState.ExitCode()
}

// until polls for a condition that must come about while the process runs.
func (p *background) until(what string, holds func() bool) {
	p.t.Helper()
	deadline := time.After(backgroundPatience)
	for !holds() {
		select {
		case <-p.ended:
			p.t.Fatalf("the process ended (%v) before %s:\n%s", p.cmd.ProcessState, what, p.log())
		case <-deadline:
			p.t.Fatalf("gave up waiting until %s:\n%s", what, p.log())
		case <-time.After(10 * time.Millisecond):
		}
	}
}

var listeningLine = regexp.MustCompile(`(?i)listening on.*?(127\.0\.0\.1:[1-9]\d*)\s`)

// address is where a daemon or a Prometheus that was given port 0 listens.
func (p *background) address() string {
	p.t.Helper()
	p.until("it listens", func() bool { return listeningLine.MatchString(p.log()) })
	return listeningLine.FindStringSubmatch(p.log())[1]
}

// get returns the body of a page that the process serves, and whether its status is 200.
func (p *background) get(path string) (string, bool) {
	p.t.Helper()
	response, err := http.Get("http://" + p.address() + path)
	if err != nil {
		p.t.Fatalf("%v\n%s", err, p.log())
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		p.t.Fatal(err)
	}
	return string(body), response.StatusCode == http.StatusOK
}

// series reads /metrics, by name and labels.
func (p *background) series() map[string]float64 {
	p.t.Helper()
	page, _ := p.get("/metrics")
	values := map[string]float64{}
	for lines := bufio.NewScanner(strings.NewReader(page)); lines.Scan(); {
		name, text, _ := strings.Cut(lines.Text(), " ")
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			values[name] = value
		}
	}
	return values
}

// untilTested waits until the campaign has at least this many results.
func (p *background) untilTested(trials float64) {
	p.t.Helper()
	p.until("the campaign has results", func() bool { return p.series()["edrbench_campaign_trials"] >= trials })
}
