// Package campaign asks a search for points, hands them to a worker as jobs, commits the results and
// tells the search.
package campaign

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Worker runs a campaign's jobs on one rig. Health is called from any goroutine, the rest from one at a time.
type Worker interface {
	Work(ctx context.Context, terms trial.Assignment, campaign trial.Dispatcher) error
	Identify(ctx context.Context) (trial.Target, error)
	Health() trial.Health
}

// Controller drives the campaigns of one store with one worker, or with a fleet. While Run or Serve is in progress, its
// other methods may be called from any goroutine, and none of them waits for a trial.
type Controller struct {
	store     *store.Store
	worker    Worker
	fleet     trial.Fleet
	log       *zap.Logger
	observers []Observer

	published atomic.Pointer[Status]
	// deadline is when the loop must next call beat, or nil while it waits on purpose.
	deadline  atomic.Pointer[time.Time]
	wake      chan struct{}
	opened    chan struct{}
	open      sync.Once
	predictor predictor

	mu      sync.Mutex
	driving bool
	serving bool
	setup   Setup
	bench   trial.Target
	current *liveCampaign
	// clearedBefore is the campaign at which the history was last cleared.
	clearedBefore int64
}

// NewController returns an idle controller.
func NewController(st *store.Store, worker Worker, log *zap.Logger, observers ...Observer) *Controller {
	c := &Controller{
		store: st, worker: worker, log: log, observers: observers,
		wake: make(chan struct{}, 1), opened: make(chan struct{}),
	}
	c.published.Store(&Status{State: StateStarting})
	for _, observer := range observers {
		if watcher, ok := observer.(interface{ Watch(status func() Status) }); ok {
			watcher.Watch(c.Status)
		}
	}
	return c
}

// Run resumes the unfinished campaign or starts the configured one, and returns when it has ended.
// Its error is the worker's, a *MismatchError, store.ErrDiskFull, ctx.Err(), or a fault of the
// settings or the store.
func (c *Controller) Run(ctx context.Context, setup Setup) (Status, error) {
	err := c.drive(ctx, setup, false, func() error { return c.runCampaign(ctx, c.unfinished()) })
	return c.Status(), err
}

// Serve resumes the unfinished campaign, or starts the configured one unless that has finished before.
// It then runs what Start asks for, waits out every outage, and returns nil when ctx ends. Its error is
// a *MismatchError, or a fault of the settings or the store.
func (c *Controller) Serve(ctx context.Context, setup Setup) error {
	err := c.drive(ctx, setup, true, func() error {
		for {
			next := c.unfinished()
			if err := c.runCampaign(ctx, next); err != nil {
				return err
			}
			if next == nil {
				if err := c.sleep(ctx, nil); err != nil {
					return err
				}
			}
		}
	})
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

// Opened is closed once Run or Serve has chosen its campaign, and commands are taken.
func (c *Controller) Opened() <-chan struct{} { return c.opened }

// Alive reports whether the loop is at work or waiting on purpose, rather than stuck.
func (c *Controller) Alive() bool {
	deadline := c.deadline.Load()
	return deadline == nil || time.Now().Before(*deadline)
}

func (c *Controller) drive(ctx context.Context, setup Setup, serving bool, body func() error) error {
	if err := errors.Join(setup.Settings.Validate(), setup.Search.Validate()); err != nil {
		return err
	}
	defer c.deadline.Store(nil)
	c.deadline.Store(new(time.Now().Add(setup.Settings.StallAfter)))
	c.store.SetEvidenceCap(int64(setup.Settings.EvidenceMB) * store.MB)
	var bench trial.Target
	if c.fleet == nil {
		// An ECU that does not answer is left to the control trial, which can say why and recover it.
		if found, err := c.worker.Identify(ctx); err == nil {
			bench = found
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	err := c.change(func() error {
		c.setup, c.bench, c.serving = setup, bench, serving
		err := c.choose()
		c.driving = err == nil
		return err
	})
	if err != nil {
		return err
	}
	c.open.Do(func() { close(c.opened) })
	defer c.update(func() {
		c.driving = false
		if c.current != nil {
			c.current.activity = StateIdle
		}
	})
	return body()
}

func (c *Controller) unfinished() *liveCampaign {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil || c.current.Finished() {
		return nil
	}
	return c.current
}

// change runs body under the lock and publishes the result.
func (c *Controller) change(body func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.publish(Event{})
	return body()
}

// update is like change, for a body that cannot fail.
func (c *Controller) update(body func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	body()
	c.publish(Event{})
}

func (c *Controller) announce(event Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.publish(event)
}

// beat tells the watchdog that the loop is alive. Only the loop calls it.
func (c *Controller) beat() { c.deadline.Store(new(time.Now().Add(c.setup.Settings.StallAfter))) }

// sleep waits for a command, the timer or the end of ctx.
func (c *Controller) sleep(ctx context.Context, timer <-chan time.Time) error {
	c.deadline.Store(nil)
	defer c.beat()
	select {
	case <-ctx.Done():
	case <-c.wake:
	case <-timer:
	}
	return ctx.Err()
}
