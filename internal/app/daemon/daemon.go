// Package daemon joins a store, a rig and a campaign controller, and serves them over HTTP.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/app/version"
	"edrbench/internal/campaign"
	"edrbench/internal/config"
	"edrbench/internal/fleet"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/web"
	"edrbench/internal/web/metrics"
)

// DefaultAddress is where serve listens, and where the commands that steer it look.
const DefaultAddress = "127.0.0.1:9732"

// Daemon is what the commands run and serve have in common.
type Daemon struct {
	Store      *store.Store
	Controller *campaign.Controller
	bench      *app.Setup
	setup      campaign.Setup
	// rigs is the daemon's own rig, or the hub of its fleet.
	rigs io.Closer
	// simulated is set if its own rig is known to be simulated.
	simulated bool
	metrics   *metrics.Metrics
	log       *zap.Logger
	// stopListening is nil until Listen succeeds.
	stopListening func()
}

// Open locks the data folder, and then opens the rig.
func Open(bench *app.Setup, setup campaign.Setup, openRig func() (*app.Opened, error), log *zap.Logger, progress campaign.Observer) (_ *Daemon, err error) {
	d := &Daemon{bench: bench, setup: setup, metrics: metrics.New(version.String()), log: log}
	if d.Store, err = store.Open(bench.Config.Data); err != nil {
		return nil, err
	}
	rig, err := openRig()
	if err != nil {
		return nil, errors.Join(err, d.Store.Close())
	}
	own := app.NewOwnRig(rig, setup.Hash())
	d.rigs, d.simulated, d.setup.Learner = rig, rig.Rig.Bench.Simulated, own
	d.Controller = campaign.NewController(d.Store, own, log, d.metrics, progress, d.realTimeWarning(rig))
	return d, nil
}

// realTimeWarning says once, when the rig has connected, what it costs to have no real-time priority.
func (d *Daemon) realTimeWarning(rig *app.Opened) campaign.Observer {
	warn := sync.OnceFunc(func() {
		d.log.Warn("no real-time priority: on a busy machine frames leave late, and such trials are inconclusive and "+
			"run again, which costs rig time but no verdict", zap.String("remedy", "LimitRTPRIO in the unit, or rtprio in limits.conf"))
	})
	return campaign.ObserverFunc(func(event campaign.Event) {
		if event.Trial != nil && event.Trial.Phases.Play > 0 && !rig.Health().RealTime {
			warn()
		}
	})
}

// Run does one campaign, and gives up on a rig that stays broken.
func (d *Daemon) Run(ctx context.Context) (campaign.Status, error) {
	status, err := d.Controller.Run(ctx, d.setup)
	return status, blameRig(err)
}

// Serve does campaigns until the context ends, and tells systemd how they go.
func (d *Daemon) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var notifier sync.WaitGroup
	defer notifier.Wait()
	defer cancel()
	notifier.Go(func() { Notify(ctx, d.Controller, d.log) })
	return blameRig(d.Controller.Serve(ctx, d.setup))
}

// blameRig marks an error as the rig's, unless the user can mend it in the settings.
func blameRig(err error) error {
	_, mismatch := errors.AsType[*campaign.MismatchError](err)
	_, input := errors.AsType[*campaign.InputError](err)
	_, refused := errors.AsType[*fleet.RefusedError](err)
	if err == nil || mismatch || input || refused {
		return err
	}
	return &app.RigError{Err: err}
}

// Close stops the HTTP server, and lets go of the rig and the data folder.
func (d *Daemon) Close() error {
	if d.stopListening != nil {
		d.stopListening()
	}
	return errors.Join(d.rigs.Close(), d.Store.Close())
}

// Listen serves HTTP in the background until Close.
func (d *Daemon) Listen(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	guard := web.Guard{Exposed: !listener.Addr().(*net.TCPAddr).IP.IsLoopback(), Names: hostNames(address), Token: Token()}
	handler := web.NewHandler(web.Options{
		Controller: d.Controller, Store: d.Store, Metrics: d.metrics.Handler(), Setup: d.setup,
		CheckSpace: d.checkSpace, Checker: app.Checker{Bench: d.bench}, Simulated: d.simulated, Guard: guard,
	})
	server := &http.Server{
		Handler: handler, ErrorLog: zap.NewStdLog(d.log), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 5 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.log.Error("the HTTP server stopped", zap.Error(err))
		}
	}()
	d.log.Info("listening on http://" + listener.Addr().String())
	if guard.Access() == web.AccessReadOnly {
		d.log.Warn("the console and the API are read-only, because the address is not loopback and " + config.EnvToken + " is not set")
	}
	d.stopListening = func() {
		server.Close()
		<-done
		handler.Close()
	}
	return nil
}

func (d *Daemon) checkSpace(space trial.Space) error {
	settings := *d.bench.Config
	settings.Search.Space, settings.Search.KnownFailures = space, nil
	_, err := app.Compile(&settings)
	return err
}

// Token is the secret that a change through the API needs, or empty.
func Token() string { return strings.TrimSpace(os.Getenv(config.EnvToken)) }

// hostNames lists the names under which the console may be opened. One that cannot be learnt is empty.
func hostNames(address string) []string {
	given, _, _ := net.SplitHostPort(address)
	own, _ := os.Hostname()
	short, _, _ := strings.Cut(own, ".")
	return []string{given, own, short, short + ".local"}
}
