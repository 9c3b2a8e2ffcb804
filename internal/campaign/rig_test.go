package campaign

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"edrbench/internal/trial"
)

// fakeRig fails a band of t_end, unless its script says otherwise.
type fakeRig struct {
	mu    sync.Mutex
	bench trial.Target
	// script may replace the result of a trial. It runs without the lock.
	script func(ctx context.Context, request trial.Request) (trial.Result, bool)
	// broken is the result of every trial until cure is applied or the test clears it.
	broken     *trial.Result
	cure       trial.Remedy
	configured []trial.Remedy
	requests   []trial.Request
	applied    []trial.Remedy
}

func newRig() *fakeRig {
	return &fakeRig{
		bench:      trial.Target{Bus: trial.BusSim, ECU: "fake 1.0", Simulated: true},
		configured: []trial.Remedy{trial.RemedyErase, trial.RemedyReset, trial.RemedyPowerCycle},
	}
}

func inBand(p trial.Point) bool { return p.End > -900 && p.End < -200 }

func resultOf(verdict trial.Verdict, reason trial.Reason) trial.Result {
	result := trial.Result{
		Verdict: verdict, Reason: reason, Detail: "scripted " + string(reason), Stimulated: verdict != trial.Error,
		Phases:   trial.Phases{Prepare: time.Millisecond, Play: 5 * time.Second, Readback: 100 * time.Millisecond},
		Evidence: trial.Evidence{Record: []byte{1, 2, 3}, Checks: []trial.Check{{Name: "record", Passed: verdict == trial.Pass}}},
	}
	if verdict != trial.Pass {
		result.Trace = func(w io.Writer) error {
			_, err := fmt.Fprintln(w, "(1.000000) sim0 123#00")
			return err
		}
	}
	return result
}

func passed() trial.Result { return resultOf(trial.Pass, trial.ReasonOK) }
func failed() trial.Result { return resultOf(trial.Fail, trial.ReasonNoRecord) }
func silent() trial.Result { return resultOf(trial.Error, trial.ReasonSilent) }

func (r *fakeRig) Run(ctx context.Context, request trial.Request) (trial.Result, error) {
	r.mu.Lock()
	r.requests = append(r.requests, request)
	broken, script := r.broken, r.script
	r.mu.Unlock()
	if broken != nil {
		return *broken, ctx.Err()
	}
	if script != nil {
		if result, ok := script(ctx, request); ok {
			return result, ctx.Err()
		}
	}
	if !request.Control && inBand(request.Point) {
		return failed(), ctx.Err()
	}
	return passed(), ctx.Err()
}

func (r *fakeRig) Apply(_ context.Context, remedy trial.Remedy) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.configured, remedy) {
		return trial.ErrNoRemedy
	}
	if r.applied = append(r.applied, remedy); remedy == r.cure {
		r.broken = nil
	}
	return nil
}

func (r *fakeRig) Identify(context.Context) (trial.Target, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.broken != nil && r.broken.Reason == trial.ReasonSilent {
		return trial.Target{}, errors.New("no answer")
	}
	return r.bench, nil
}

func (r *fakeRig) Health() trial.Health { return trial.Health{State: trial.BusActive, RealTime: true} }

func (r *fakeRig) with(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *fakeRig) breakDown(result trial.Result, cure trial.Remedy) {
	r.with(func() { r.broken, r.cure = &result, cure })
}

func (r *fakeRig) repair() { r.with(func() { r.broken = nil }) }

func (r *fakeRig) runs() (count int) {
	r.with(func() { count = len(r.requests) })
	return count
}

// breakAt breaks the rig just before its nth trial.
func (r *fakeRig) breakAt(n int, result trial.Result, cure trial.Remedy) {
	r.script = func(context.Context, trial.Request) (trial.Result, bool) {
		if r.runs() != n {
			return result, false
		}
		r.breakDown(result, cure)
		return result, true
	}
}

// blockAt holds the rig's nth trial until release is called or the trial is broken off.
func (r *fakeRig) blockAt(n int) (reached <-chan trial.Request, release func()) {
	requests, gate := make(chan trial.Request, 1), make(chan struct{})
	r.script = func(ctx context.Context, request trial.Request) (trial.Result, bool) {
		if r.runs() == n {
			requests <- request
			select {
			case <-gate:
			case <-ctx.Done():
			}
		}
		return trial.Result{}, false
	}
	return requests, func() { close(gate) }
}
