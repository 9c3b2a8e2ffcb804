//go:build cankernel

package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/socketcan"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// briefBench is the reference bench with a pre-crash window of one second, since an emulated machine
// needs several seconds for each one of stimulus.
const briefBench = "testdata/brief/bench.yaml"

// process is a program that runs beside a test.
type process struct {
	*exec.Cmd
	output bytes.Buffer
	ended  chan struct{}
}

// launch starts a command and, unless ready is empty, waits until it has printed that.
func launch(t testing.TB, cmd *exec.Cmd, ready string) *process {
	t.Helper()
	p, started := &process{Cmd: cmd, ended: make(chan struct{})}, make(chan struct{})
	pipe, err := cmd.StdoutPipe()
	noError(t, err)
	cmd.Stderr = cmd.Stdout
	noError(t, cmd.Start())
	go func() {
		defer close(p.ended)
		for lines, waiting := bufio.NewScanner(pipe), true; lines.Scan(); {
			p.output.WriteString(lines.Text() + "\n")
			if waiting && strings.Contains(lines.Text(), ready) {
				waiting = false
				close(started)
			}
		}
		_ = cmd.Wait()
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		if <-p.ended; t.Failed() {
			t.Logf("%s printed:\n%s", cmd, &p.output)
		}
	})
	select {
	case <-started:
	case <-p.ended:
		if !strings.Contains(p.output.String(), ready) {
			t.Fatalf("%s ended before it printed %q", cmd, ready)
		}
	}
	return p
}

// expectEnd waits for the process to end with a status, having printed each of the texts.
func (p *process) expectEnd(t testing.TB, status int, texts ...string) string {
	t.Helper()
	<-p.ended
	output := p.output.String()
	if got := p.ProcessState.ExitCode(); got != status {
		t.Fatalf("%s: exit status %d, want %d", p.Cmd, got, status)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("%s did not print %q", p.Cmd, text)
		}
	}
	return output
}

func (p *process) signal(t testing.TB, signal syscall.Signal) {
	t.Helper()
	noError(t, p.Process.Signal(signal))
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// launchLine starts edrbench with the words of a command line.
func launchLine(t testing.TB, line string) *process {
	t.Helper()
	return launch(t, edrbenchCommand(t, strings.Fields(line)...), "")
}

func launchSim(t testing.TB, flags string) *process {
	t.Helper()
	return launch(t, edrbenchCommand(t, strings.Fields("sim "+flags)...), "is listening")
}

// decodeLine runs edrbench and decodes the JSON that it prints.
func decodeLine[T any](t testing.TB, line string) (value T) {
	t.Helper()
	output, err := edrbenchCommand(t, strings.Fields(line)...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		t.Fatalf("edrbench %s: %v\n%s", line, err, exit.Stderr)
	}
	noError(t, errors.Join(err, json.Unmarshal(output, &value)))
	return value
}

// briefBenchWith writes the brief bench with further sections.
func briefBenchWith(t testing.TB, sections string) string {
	t.Helper()
	folder := t.TempDir()
	noError(t, os.CopyFS(folder, os.DirFS(filepath.Dir(briefBench))))
	path := filepath.Join(folder, filepath.Base(briefBench))
	text, err := os.ReadFile(path)
	noError(t, errors.Join(err, os.WriteFile(path, append(text, sections...), 0o666)))
	return path
}

// history is what a data folder holds of its latest campaign.
type history struct {
	store.Campaign
	archive   []trial.Outcome
	trials    []store.Trial
	incidents []trial.Incident
}

func readHistory(t testing.TB, data string) (h history) {
	t.Helper()
	st, err := store.OpenReadOnly(data)
	noError(t, err)
	defer func() { noError(t, st.Close()) }()
	h.Campaign, err = st.Latest()
	noError(t, err)
	archive, err := st.Archive(h.ID)
	noError(t, err)
	h.archive = store.Plain(archive)
	h.trials, err = st.Trials(store.Filter{Campaign: h.ID})
	noError(t, err)
	h.incidents, err = st.Incidents(h.ID)
	noError(t, err)
	return h
}

// expectInProcessArchive runs the campaign again on the in-process bus, where nothing disturbs it.
func (h history) expectInProcessArchive(t testing.TB, flags string) {
	t.Helper()
	data := t.TempDir()
	launchLine(t, "run --bus sim --data "+data+" "+flags).expectEnd(t, exitOK)
	want := readHistory(t, data).archive
	if !slices.Equal(h.archive, want) {
		t.Errorf("the archive is %v on SocketCAN, and %v in process", h.archive, want)
	}
	if !slices.ContainsFunc(want, trial.Outcome.Failed) ||
		!slices.ContainsFunc(want, func(o trial.Outcome) bool { return o.Verdict == trial.Pass }) {
		t.Errorf("the campaign must have both passes and failures to prove anything: %v", want)
	}
}

// The reference bench's messages that the tests watch.
func sensorID() can.ID { return can.ID{Value: 0x080} }
func wheelsID() can.ID { return can.ID{Value: 0x100} }

// watch opens a socket whose frames can be read later, up to about 500 without privileges.
func watch(t testing.TB, name string, ids ...can.ID) *socketcan.Conn {
	t.Helper()
	var filters []can.Filter
	for _, id := range ids {
		filters = append(filters, can.Exactly(id))
	}
	conn, err := socketcan.Open(name, filters...)
	noError(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

// framesUntilEnd returns what a socket has seen once a process has ended.
func framesUntilEnd(t testing.TB, conn *socketcan.Conn, p *process) (events []can.Event) {
	t.Helper()
	for ended := false; !ended; {
		select {
		case <-p.ended:
			ended = true
		case <-time.After(100 * time.Millisecond):
		}
		var event can.Event
		for err := conn.Receive(0, &event); !errors.Is(err, can.ErrTimeout); err = conn.Receive(0, &event) {
			noError(t, err)
			events = append(events, event)
		}
	}
	return events
}

// accelerating reports whether a frame of the reference bench's sensor has an acceleration.
func accelerating(event can.Event) bool { return event.Frame.Data[0] != 0 || event.Frame.Data[1] != 0 }
