// Package hook runs the commands that a bench file names, such as a key calculator or a power switch.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// MaxOutput is the most that a command may print on standard output.
const MaxOutput = 1 << 20

// More of standard error is kept than shown, so that a secret at the cut is still found whole.
const stderrShown, stderrKept = 512, 64 << 10

// Why a command was killed, for errors.Is.
var (
	ErrTimeout       = errors.New("timed out")
	ErrTooMuchOutput = errors.New("printed more than 1 MiB")
)

// Error is the failure of a user's program.
type Error struct{ Err error }

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Run executes a program with its arguments, without a shell, and returns its standard output. On
// timeout or cancellation it kills the program and all that it started. What a finished program has
// left running lives until EndLeftovers, or until this process ends in any way.
func Run(ctx context.Context, command []string, timeout time.Duration, extraArgs ...string) ([]byte, error) {
	if err := cmp.Or(findProgram(command), context.Cause(ctx)); err != nil {
		return nil, &Error{err}
	}
	ctx, stop := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w after %v", ErrTimeout, timeout))
	defer stop()
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)

	stdout, stderr := &head{overflow: kill}, &tail{}
	err := runKept(ctx, slices.Concat(command, extraArgs), stdout, stderr)
	if err == nil && !stdout.full {
		return stdout.data, nil
	}
	err = cmp.Or(context.Cause(ctx), err)
	if said := stderr.shown(command[1:]); said != "" {
		err = fmt.Errorf("%w; it said %q", err, said)
	}
	return nil, &Error{fmt.Errorf("command %q: %w", command[0], err)}
}

// hideArguments takes a program's arguments out of what it said, because they can be secrets.
func hideArguments(said string, arguments []string) string {
	// Shorter ones, such as "-c" or "1", are part of too many other words.
	const shortestSecret = 4
	var secrets []string
	for _, argument := range arguments {
		_, value, _ := strings.Cut(argument, "=")
		secrets = append(secrets, argument, value)
	}
	// One secret can be a part of another.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			said = strings.ReplaceAll(said, secret, "(hidden)")
		}
	}
	return said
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
	t.data = slices.Delete(t.data, 0, max(len(t.data)-stderrKept, 0))
	return len(p), nil
}

// shown is the part that goes into a message.
func (t *tail) shown(arguments []string) string {
	said := strings.TrimSpace(hideArguments(string(t.data), arguments))
	return said[max(len(said)-stderrShown, 0):]
}
