package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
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
		if output != nil || err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 2*stderrShown {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestTimeout(t *testing.T) {
	if _, err := Run(t.Context(), []string{"sleep", "600"}, 10*time.Millisecond); !errors.Is(err, ErrTimeout) {
		t.Error(err)
	}
}

func TestErrorsHideTheArguments(t *testing.T) {
	for _, command := range [][]string{
		{"sh", "-c", `echo "bad option $0, key ${0#*=}" >&2; exit 1`, "--key=hunter2"},
		{"sh", "-c", `printf "$0%509s" . >&2; exit 1`, "hunter2"},
		{"cat", "/no/such/hunter2"},
		{"keytool --key hunter2"},
	} {
		if _, err := Run(t.Context(), command, time.Minute); err == nil || strings.Contains(err.Error(), "er2") {
			t.Errorf("%q gave %v", command, err)
		}
	}
}

func TestTheTokenIsNotInherited(t *testing.T) {
	t.Setenv("EDRBENCH_TOKEN", "hunter2")
	t.Setenv("EDRBENCH_FLEET_TOKEN", "hunter3")
	t.Setenv("RELAY_PORT", "3")
	output, err := Run(t.Context(), []string{"sh", "-c", `echo "$EDRBENCH_TOKEN$EDRBENCH_FLEET_TOKEN,$RELAY_PORT"`}, time.Minute)
	if string(output) != ",3\n" || err != nil {
		t.Errorf("got %q, %v", output, err)
	}
}

// leaveChildren is a shell script that holds the pipe $0 open in a child, and in one that leaves the session.
const leaveChildren = `exec 3>"$0"; sleep 600 & setsid sh -c 'echo >&3; exec sleep 600' & `

// expectChildrenEnd calls start with the path of a pipe, and end once the children of leaveChildren run.
func expectChildrenEnd(t *testing.T, start func(pipe string), end func()) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	start(path)
	pipe, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	if _, err := pipe.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	end()
	if err := pipe.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(pipe); err != nil {
		t.Errorf("a child lives on: %v", err)
	}
}

func TestCancellingKillsChildrenToo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	expectChildrenEnd(t, func(pipe string) {
		go func() {
			_, err := Run(ctx, []string{"sh", "-c", leaveChildren + "wait", pipe}, time.Hour)
			done <- err
		}()
	}, cancel)
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestChildrenOfAFinishedCommandRunUntilTheyAreEnded(t *testing.T) {
	output, err := Run(t.Context(), []string{"sh", "-c", "sleep 600 >/dev/null 2>&1 & printf $!"}, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat("/proc/" + string(output)); err != nil {
		t.Errorf("the child ended with its command: %v", err)
	}
	EndLeftovers()
	if _, err := os.Stat("/proc/" + string(output)); err == nil {
		t.Error("the child lives on")
	}
}

func TestChildrenEndWhenTheDaemonIsKilled(t *testing.T) {
	if pipe := os.Getenv("HOOK_PIPE"); pipe != "" {
		_, _ = Run(t.Context(), []string{"sh", "-c", os.Getenv("HOOK_SCRIPT"), pipe}, time.Hour)
		fmt.Println("finished")
		time.Sleep(time.Hour)
	}
	for _, running := range []bool{true, false} {
		daemon, script := exec.Command(os.Args[0], "-test.run", t.Name()), leaveChildren
		if running {
			script += "wait"
		}
		output, _ := daemon.StdoutPipe()
		expectChildrenEnd(t, func(pipe string) {
			daemon.Env = append(os.Environ(), "HOOK_PIPE="+pipe, "HOOK_SCRIPT="+script)
			if err := daemon.Start(); err != nil {
				t.Fatal(err)
			}
		}, func() {
			if !running {
				_, _ = output.Read(make([]byte, 1))
			}
			_, _ = daemon.Process.Kill(), daemon.Wait()
		})
	}
}

func TestCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"sound": "#!/bin/sh -e\n", "by-env": "#!/usr/bin/env sh\n", "windows": "#!/bin/sh\r\n", "bare": "echo on\n",
		"lost": "#! /no/such/python\n", "lost-by-env": "#!/usr/bin/env no-such-python\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile("plain", []byte("#!/bin/sh\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"./sound": "", "./by-env": "", "true missing": "", "sh -c true": "", "sh plain": "",
		"./missing": "no such file", "no-such-relay": "not found", "./plain": "permission denied", "/": "directory",
		"./windows": "CRLF", "./bare": "#!", "./lost": "/no/such/python", "./lost-by-env": "no-such-python", "sh -u relay.sh": "relay.sh",
	} {
		if err := Check(strings.Fields(line)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestChildLeftRunningDoesNotHoldUpSuccess(t *testing.T) {
	// The child ends when its output is closed.
	script := "(while echo busy >&2; do sleep 0.1; done) & echo done"
	if output, err := Run(t.Context(), []string{"sh", "-c", script}, time.Minute); string(output) != "done\n" || err != nil {
		t.Errorf("got %q, %v", output, err)
	}
}
