package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"edrbench/internal/trial"
)

// ErrNeedsPerson ends a worker whose rig must play nothing more until a person has looked at it.
var ErrNeedsPerson = errors.New("the rig needs a person, so start the worker again when it is mended")

var rigName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// CheckName says why a rig cannot have a name.
func CheckName(name string) error {
	if !rigName.MatchString(name) {
		return fmt.Errorf("%q is no name for a rig: use up to 64 letters, digits, - and _, and begin with a letter or digit", name)
	}
	return nil
}

// Rig is the bench that a Worker brings to a fleet. Health is called from any goroutine, the rest from one at a time.
type Rig interface {
	// Work runs the jobs of one campaign.
	Work(ctx context.Context, notice trial.Notice, campaign trial.Dispatcher) error
	Identify(ctx context.Context) (trial.Target, error)
	Health() trial.Health
	// Model is the ECU's model in use, or nil.
	Model() json.RawMessage
}

// Worker is one rig's end of a fleet.
type Worker struct {
	Options
	Name          string
	Rig           Rig
	AllowsLocking bool
	// StallAfter is how long one trial or remedy may take. After that, the rig's jobs go to others.
	StallAfter time.Duration

	// settings is the hash of the facts.
	settings string
	link     *link
	outbox   *outbox
	roster   jetstream.KeyValue
	place    place
	changed  chan struct{}

	mu    sync.Mutex
	state trial.RigState
	// busySince is zero while the worker waits on purpose.
	busySince time.Time
	lease     time.Duration
	// placed is set while the rig's name is this worker's.
	placed bool
	// current is the campaign that is being worked for, or nil.
	current *dispatcher
}

// Run works for one campaign after another until ctx ends, and then returns nil. It outwaits the server and the
// daemon. Its error is a *RefusedError, ErrNeedsPerson, or a fault of the rig or the data folder.
func (w *Worker) Run(ctx context.Context) (err error) {
	if err := CheckName(w.Name); err != nil {
		return &RefusedError{err.Error()}
	}
	if w.outbox, err = openOutbox(filepath.Join(w.Dir, "outbox", w.Name)); err != nil {
		return err
	}
	defer w.outbox.lock.Close()
	w.settings = w.Facts.Hash()
	if w.link, err = dial(ctx, w.Access, w.Log); err == nil {
		defer w.link.Conn().Close()
		err = w.join(ctx)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (w *Worker) join(ctx context.Context) error {
	w.Log.Info("waiting for a campaign", zap.String("rig", w.Name))
	for w.link.call(ctx, callTimeout, w.findRoster) != nil {
		if !sleep(ctx, idlePause) {
			return ctx.Err()
		}
	}
	w.place, w.changed = place{key: rigKeyPrefix + w.Name, owner: newHolder(w.Dir, w.Version).Owner}, make(chan struct{}, 1)
	w.update(func(state *trial.RigState) {
		w.lease, *state = DefaultLease, trial.RigState{Name: w.Name, Activity: trial.RigStarting, AllowsLocking: w.AllowsLocking}
	})
	working, stop := context.WithCancelCause(ctx)
	var beating sync.WaitGroup
	beating.Go(func() { stop(w.keepPlace(working)) })
	stop(w.work(working))
	beating.Wait()

	err := context.Cause(working)
	if _, refused := errors.AsType[*RefusedError](err); refused {
		// The entry stays until it expires, so that the daemon can say why.
		w.update(func(state *trial.RigState) { state.Activity, state.Detail = trial.RigRefused, err.Error() })
		_ = w.link.call(ctx, callTimeout, w.report)
	} else {
		w.place.leave(w.link, w.roster)
		_ = w.link.Conn().Publish(changeSubject, []byte(w.place.key))
	}
	return err
}

func (w *Worker) findRoster(ctx context.Context) (err error) {
	w.roster, err = w.link.KeyValue(ctx, rosterBucket)
	return err
}

func (w *Worker) work(ctx context.Context) error {
	for {
		if err := w.outbox.sendKept(ctx, w.link); err != nil {
			return err
		}
		notice, err := w.notice(ctx)
		if err == nil && notice != nil && notice.Campaign != "" {
			err = w.workFor(ctx, *notice)
		}
		if err != nil {
			return err
		}
		if !sleep(ctx, idlePause) {
			return ctx.Err()
		}
	}
}

func (w *Worker) workFor(ctx context.Context, notice trial.Notice) error {
	w.Log.Info("working for a campaign", zap.String("rig", w.Name))
	working, stop := context.WithCancel(ctx)
	defer stop()
	d := &dispatcher{Worker: w, latest: notice, campaign: notice.Campaign, interrupt: stop, loans: map[string]*loan{}}
	w.update(func(*trial.RigState) { w.current = d })
	defer d.giveBack()
	defer w.update(func(state *trial.RigState) {
		w.current, w.busySince = nil, time.Time{}
		state.Activity, state.Detail, state.Held = trial.RigStarting, "", 0
	})
	// An ECU that does not answer is left to the control trial, which can say why and recover it.
	d.Beat()
	if bench, err := w.Rig.Identify(working); err == nil {
		if err := checkFirmware(bench, notice.Terms.Bench); err != nil {
			return err
		}
	}
	// Each rig keeps to its own ECU, and never gives up.
	notice.Terms.Rig, notice.Terms.Bench, notice.Terms.Serving = w.Name, trial.Target{}, true
	err := w.Rig.Work(working, notice, d)
	if ctx.Err() == nil && (err == nil || working.Err() != nil) {
		w.Log.Info("the campaign has ended")
		return nil
	}
	return err
}

// notice is nil while no daemon is heard, or the rig's name is not this worker's. Its error is a refusal.
func (w *Worker) notice(ctx context.Context) (*trial.Notice, error) {
	var heard announcement
	var facts Facts
	err := w.link.call(ctx, callTimeout, func(ctx context.Context) error {
		err := readEntry(ctx, w.roster, daemonKey, json.Unmarshal, &heard)
		if err == nil && heard.Settings != w.settings {
			err = readEntry(ctx, w.roster, factsKey, unpack, &facts)
		}
		return err
	})
	switch {
	case heard.Owner != "" && heard.Version != w.Version:
		return nil, &RefusedError{otherVersion(w.Version, heard.Version)}
	case err != nil, facts != nil && facts.Hash() != heard.Settings:
		return nil, nil
	case facts != nil:
		return nil, otherBench(w.Facts.differences(facts))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lease != heard.Lease && heard.Lease > 0 {
		w.lease = heard.Lease
		signal(w.changed)
	}
	if d := w.current; d != nil && heard.Notice != nil && heard.Notice.Campaign != d.campaign {
		d.interrupt()
	}
	if !w.placed {
		return nil, nil
	}
	return heard.Notice, nil
}

func otherVersion(worker, daemon string) string {
	return fmt.Sprintf("the worker is edrbench %s and the daemon %s; two versions may judge differently, so install the same on both", worker, daemon)
}

func otherBench(differences []string) error {
	return refuse("the rig is refused, because its bench is not the campaign's:\n  %s", strings.Join(differences, "\n  "))
}

// checkFirmware passes while either bench is unknown.
func checkFirmware(own, campaign trial.Target) error {
	if own == (trial.Target{}) || campaign == (trial.Target{}) || own.SameFirmware(campaign) {
		return nil
	}
	facts := func(t trial.Target) Facts {
		return Facts{"bus": string(t.Bus), "simulated ECU": strconv.FormatBool(t.Simulated), "firmware": t.FirmwareName()}
	}
	return otherBench(facts(own).differences(facts(campaign)))
}

// keepPlace renews the rig's entry and its jobs until ctx ends. It also notices the end of a campaign during a trial.
func (w *Worker) keepPlace(ctx context.Context) error {
	for beaten := (time.Time{}); ; {
		w.mu.Lock()
		lease, current := w.lease, w.current
		w.mu.Unlock()
		if time.Since(beaten) >= lease/beatsPerLease {
			beaten = time.Now()
			if current != nil && w.Alive() {
				current.renew()
			}
			if _, err := w.notice(ctx); err != nil {
				return err
			}
		}
		wait := time.Until(beaten.Add(lease / beatsPerLease))
		if err := w.link.call(ctx, callTimeout, w.report); w.place.contested(lease) {
			return refuse("another worker has the name %s; give each its own --rig", w.Name)
		} else if err != nil {
			w.link.complain("the rig cannot be entered in the fleet yet", err)
			wait = retryPause
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-w.changed:
		case <-time.After(wait):
		}
	}
}

func (w *Worker) report(ctx context.Context) error {
	err := w.place.renew(ctx, w.roster, presence{holder{w.place.owner, w.Version}, w.State()})
	if err == nil || errors.Is(err, errTaken) {
		w.mu.Lock()
		w.placed = err == nil
		w.mu.Unlock()
	}
	if err != nil {
		return err
	}
	return w.link.Conn().Publish(changeSubject, []byte(w.place.key))
}

// update changes what mu guards, and tells the daemon if the rig's state is another.
func (w *Worker) update(change func(*trial.RigState)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.state
	if change(&w.state); w.state != before {
		signal(w.changed)
	}
}

// State is what the daemon is told of the rig.
func (w *Worker) State() trial.RigState {
	w.mu.Lock()
	state := w.state
	w.mu.Unlock()
	state.Activity = cmp.Or(state.Activity, trial.RigStarting)
	if state.Health = w.Rig.Health(); !w.Alive() {
		state.Activity, state.Detail = trial.RigOutage, fmt.Sprintf("one step has taken longer than stall_after (%v)", w.StallAfter)
	}
	return state
}

// Alive reports whether the worker is at work or waiting on purpose, rather than stuck.
func (w *Worker) Alive() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.busySince.IsZero() || time.Since(w.busySince) < w.StallAfter
}
