// Package fleettest runs a fleet within a test, on a server of its own.
package fleettest

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"

	"edrbench/internal/fleet"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// Lease is short, so that a test need not wait long for a dead rig's jobs.
const Lease = 2 * time.Second

const token = "the test's token"

// Fleet is a hub with an embedded server on a free loopback port.
type Fleet struct {
	*fleet.Hub
	t testing.TB
}

// Options returns those of a process with a data folder of its own.
func Options(t testing.TB, address string) fleet.Options {
	return fleet.Options{
		Access: fleet.Access{Address: address, Token: token},
		Dir:    t.TempDir(), Version: "1.0.0", Facts: fleet.Facts{"stimulus.margin": "0.15"}, Log: zap.NewNop(),
	}
}

// Start opens a hub until the end of the test.
func Start(t testing.TB) *Fleet {
	t.Helper()
	hub, err := fleet.Open(t.Context(), Options(t, "127.0.0.1:0"), Lease)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { hub.Close() })
	return &Fleet{hub, t}
}

// Server runs one that no hub owns until the end of the test, and returns its host:port.
func Server(t testing.TB, changes ...func(*server.Options)) string {
	t.Helper()
	options := &server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, Authorization: token, JetStream: true, StoreDir: t.TempDir(), NoSigs: true,
	}
	for _, change := range changes {
		change(options)
	}
	s, err := server.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(s.WaitForShutdown)
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server does not start")
	}
	return s.Addr().String()
}

// Join runs a worker until the end of the test. leave ends it sooner, and returns its error.
func (f *Fleet) Join(name string, bench worker.Bench) (leave func() error) {
	return Run(f.t, NewWorker(Options(f.t, f.URL()), name, bench))
}

// NewWorker makes one that can still be changed.
func NewWorker(options fleet.Options, name string, bench worker.Bench) *fleet.Worker {
	return &fleet.Worker{Options: options, Name: name, Rig: rig{bench, options.Facts.Hash()}, StallAfter: time.Minute}
}

// Run is like Join, for any worker.
func Run(t testing.TB, w *fleet.Worker) (leave func() error) {
	ctx, stop := context.WithCancel(context.Background())
	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = w.Run(ctx)
	}()
	leave = func() error {
		stop()
		<-ended
		return err
	}
	t.Cleanup(func() { _ = leave() })
	return leave
}

type rig struct {
	worker.Bench
	settings string
}

func (r rig) Work(ctx context.Context, notice trial.Notice, campaign trial.Dispatcher) error {
	return worker.Worker{Bench: r.Bench, Settings: r.settings}.Work(ctx, notice.Terms, campaign)
}

func (rig) Model() json.RawMessage { return nil }
