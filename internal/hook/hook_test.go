package hook

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestArgumentsStayText(t *testing.T) {
	output, err := Run(t.Context(), []string{"printf", "%s|"}, time.Minute, "a b", "$HOME; *")
	if string(output) != "a b|$HOME; *|" || err != nil {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestFailuresSayWhy(t *testing.T) {
	for want, command := range map[string][]string{
		"the command is empty":      nil,
		"executable file not found": {"edrbench-no-such-program"},
		"exit status 3":             {"sh", "-c", "exit 3"},
		`99999\nrelay stuck"`:       {"sh", "-c", "seq 99999 >&2; echo relay stuck >&2; exit 1"},
		"printed more than 1 MiB":   {"yes"},
	} {
		output, err := Run(t.Context(), command, time.Minute)
		if output != nil || err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 2*stderrTail {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestTimeout(t *testing.T) {
	if _, err := Run(t.Context(), []string{"sleep", "600"}, 10*time.Millisecond); !errors.Is(err, ErrTimeout) {
		t.Error(err)
	}
}

func TestCancellingKillsChildrenToo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() {
		_, err := Run(ctx, []string{"sh", "-c", `sleep 600 >"$0" & wait`, path}, time.Hour)
		done <- err
	}()
	// The pipe opens when the child has started, and ends when it is gone.
	pipe, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = pipe.Close() }()
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	if err := pipe.SetReadDeadline(time.Now().Add(20 * time.Second)); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(pipe); err != nil {
		t.Errorf("the child lives on: %v", err)
	}
}

func TestChildLeftRunningDoesNotHoldUpSuccess(t *testing.T) {
	// The child ends when its output is closed.
	script := "(while echo busy >&2; do sleep 0.1; done) & echo done"
	if output, err := Run(t.Context(), []string{"sh", "-c", script}, time.Minute); string(output) != "done\n" || err != nil {
		t.Errorf("got %q, %v", output, err)
	}
}
