package daemon

import (
	"context"
	"net"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/campaign"
	"edrbench/internal/store"
)

// fakeLoop counts its snapshots as trials, so that a message shows when it was made.
type fakeLoop struct {
	opened    chan struct{}
	snapshots atomic.Int64
	// It is wedged at the snapshots from wedgedFrom to wedgedTo.
	wedgedFrom, wedgedTo int64
}

func (l *fakeLoop) Opened() <-chan struct{} { return l.opened }

func (l *fakeLoop) Alive() bool {
	at := l.snapshots.Load()
	return at < l.wedgedFrom || at > l.wedgedTo
}

func (l *fakeLoop) Status() campaign.Status {
	return campaign.Status{State: campaign.StateRunning, Progress: store.Progress{Tested: int(l.snapshots.Add(1))}}
}

// listen stands in for systemd, and returns a function that waits for the next message.
func listen(t *testing.T) (next func(patience time.Duration) string) {
	path := filepath.Join(t.TempDir(), "s")
	socket, err := net.ListenPacket("unixgram", path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	t.Setenv("NOTIFY_SOCKET", path)
	t.Setenv("WATCHDOG_USEC", "30000")
	t.Setenv("WATCHDOG_PID", "")
	return func(patience time.Duration) string {
		if err := socket.SetReadDeadline(time.Now().Add(patience)); err != nil {
			t.Fatal(err)
		}
		message := make([]byte, 1024)
		n, _, _ := socket.ReadFrom(message)
		return string(message[:n])
	}
}

func TestReadyThenWatchdogWhileAliveThenStopping(t *testing.T) {
	next := listen(t)
	loop := &fakeLoop{opened: make(chan struct{}), wedgedFrom: 2, wedgedTo: 3}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go Notify(ctx, loop, zap.NewNop())

	if early := next(50 * time.Millisecond); early != "" {
		t.Fatalf("%q came before the campaign was chosen", early)
	}
	close(loop.opened)
	for _, want := range []string{
		"READY=1",
		"STATUS=running: 1 trials, 0 failures\nWATCHDOG=1",
		"STATUS=running: 2 trials, 0 failures",
		"STATUS=running: 3 trials, 0 failures",
		"STATUS=running: 4 trials, 0 failures\nWATCHDOG=1",
	} {
		// Waiting less than statusInterval shows that the watchdog's period sets the pace.
		if got := next(statusInterval - time.Second); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	stop()
	last := next(time.Minute)
	for strings.HasPrefix(last, "STATUS=") {
		last = next(time.Minute)
	}
	if last != "STOPPING=1" {
		t.Errorf("the last message is %q", last)
	}
}

func TestNeverReadyIfTheStartFails(t *testing.T) {
	next := listen(t)
	ctx, stop := context.WithCancel(t.Context())
	stop()
	Notify(ctx, &fakeLoop{}, zap.NewNop())
	if message := next(10 * time.Millisecond); message != "" {
		t.Errorf("got %q", message)
	}
}

func TestReturnsAtOnceOutsideSystemd(t *testing.T) {
	t.Setenv("NOTIFY_SOCKET", "")
	loop := &fakeLoop{opened: make(chan struct{})}
	close(loop.opened)
	Notify(t.Context(), loop, zap.NewNop())
	if loop.snapshots.Load() != 0 {
		t.Error("it read the status for nobody")
	}
}
