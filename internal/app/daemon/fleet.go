package daemon

import (
	"context"
	"errors"
	"sync"
	"time"

	"edrbench/internal/app"
	"edrbench/internal/app/version"
	"edrbench/internal/campaign"
	"edrbench/internal/conform"
	"edrbench/internal/fleet"
	"edrbench/internal/store"
	"edrbench/internal/web/metrics"
)

// OpenFleet locks the data folder, and then opens the fleet's hub. It waits for an outside server until ctx ends.
func OpenFleet(ctx context.Context, bench *app.Setup, setup campaign.Setup, options fleet.Options, lease time.Duration,
	progress campaign.Observer,
) (_ *Daemon, err error) {
	setup.Locks = conform.Locks
	d := &Daemon{bench: bench, setup: setup, metrics: metrics.New(version.String()), log: options.Log}
	if d.Store, err = store.Open(bench.Config.Data); err != nil {
		return nil, err
	}
	hub, err := fleet.Open(ctx, options, lease)
	if err != nil {
		return nil, errors.Join(blameRig(err), d.Store.Close())
	}
	d.rigs, d.Controller = hub, campaign.NewFleetController(d.Store, hub, d.log, d.metrics, progress)
	return d, nil
}

// Work runs a fleet's worker until the context ends, and tells systemd how it goes.
func Work(ctx context.Context, w *fleet.Worker) error {
	ctx, cancel := context.WithCancel(ctx)
	var notifier sync.WaitGroup
	defer notifier.Wait()
	defer cancel()
	notifier.Go(func() { supervise(ctx, w.Alive, func() string { return string(w.State().Activity) }, w.Log) })
	return blameRig(w.Run(ctx))
}
