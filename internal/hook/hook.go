// Package hook runs the commands that a bench file names, such as a key calculator or a power switch.
package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// MaxOutput is the most that a command may print on standard output.
const MaxOutput = 1 << 20

const (
	stderrTail = 512
	// pipeGrace is how long a child that the command left running may hold its output open.
	pipeGrace = 200 * time.Millisecond
)

// Why a command was killed, for errors.Is.
var (
	ErrTimeout       = errors.New("timed out")
	ErrTooMuchOutput = errors.New("printed more than 1 MiB")
)

// Run executes a program with its arguments, without a shell, and returns its standard output. On
// timeout or cancellation it kills the program's whole process group.
func Run(ctx context.Context, command []string, timeout time.Duration, extraArgs ...string) ([]byte, error) {
	if len(command) == 0 || command[0] == "" {
		return nil, errors.New("the command is empty")
	}
	ctx, stop := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w after %v", ErrTimeout, timeout))
	defer stop()
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)

	stdout, stderr := &head{overflow: kill}, &tail{}
	cmd := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], extraArgs)...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, pipeGrace
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

	err := cmd.Run()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	if err == nil && !stdout.full {
		return stdout.data, nil
	}
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	if said := bytes.TrimSpace(stderr.data); len(said) > 0 {
		return nil, fmt.Errorf("command %q: %w; it said %q", command[0], err, said)
	}
	return nil, fmt.Errorf("command %q: %w", command[0], err)
}

// head keeps output up to MaxOutput.
type head struct {
	data     []byte
	full     bool
	overflow context.CancelCauseFunc
}

func (h *head) Write(p []byte) (int, error) {
	if len(h.data)+len(p) > MaxOutput {
		h.full = true
		h.overflow(ErrTooMuchOutput)
		return 0, ErrTooMuchOutput
	}
	h.data = append(h.data, p...)
	return len(p), nil
}

// tail keeps the end of the output, where a program says why it failed.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	t.data = slices.Delete(t.data, 0, max(len(t.data)-stderrTail, 0))
	return len(p), nil
}
