package rig

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/rig/stimulus"
	"edrbench/internal/trial"
)

// Until is shown the Recording whenever a reading has brought something new. It may be nil.
type Until = func(*trial.Recording) trial.Next

// Run carries out a Procedure. Whatever goes wrong is the Recording's fault; the error is that of the context.
func (r *Rig) Run(ctx context.Context, procedure trial.Procedure, until Until) (*trial.Recording, error) {
	return r.RunWatched(ctx, procedure, until, nil)
}

// RunWatched is Run with a watcher, which may be nil.
func (r *Rig) RunWatched(ctx context.Context, procedure trial.Procedure, until Until, watcher Watcher) (*trial.Recording, error) {
	p := &performance{Rig: r, procedure: procedure, until: until, watcher: watcher, recording: &trial.Recording{ECU: r.identity}}
	r.traced = nil
	err := p.perform(ctx)
	p.leaveTrail(err)
	if err != nil {
		if err := r.restorePower(ctx); err != nil {
			r.Log.Error("the ECU may have been left without power", zap.Error(err))
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil && p.recording.Fault == nil {
		p.recording.Fault = FaultOf(err)
	}
	return p.recording, nil
}

// performance is one Procedure in progress.
type performance struct {
	*Rig
	procedure trial.Procedure
	until     Until
	watcher   Watcher
	recording *trial.Recording
	// origin is the Recording's time 0 on the bus's clock. recorder and plan are nil until a script is armed.
	origin   time.Duration
	recorder *stimulus.Recorder
	plan     *stimulus.Plan
	plays    uint64
	// willPlay says that the Procedure has a script.
	willPlay bool
	// overran says that the outside rig's program outlasted the last script, and that nothing was read since.
	overran bool
	// The phases have been counted from began up to lapped.
	began, lapped time.Duration
}

// errCalledOff ends a Procedure at the caller's wish.
var errCalledOff = &trial.Fault{Reason: trial.ReasonNotRead, Detail: "the procedure was called off"}

func (p *performance) perform(ctx context.Context) error {
	actions := p.procedure.Actions
	p.willPlay = slices.ContainsFunc(actions, func(a trial.Action) bool { return a.Kind == trial.ActionPlay })
	// A power cycle needs no working bus, since the command may be what brings the adapter back.
	if len(actions) > 0 && actions[0].Kind == trial.ActionPowerCycle && p.Can(trial.ActionPowerCycle) {
		if err := p.powerCycle(ctx); err != nil {
			return p.note(err)
		}
		actions = actions[1:]
	} else if err := p.ready(ctx); err != nil {
		return err
	}
	p.began = p.tap.Now()
	p.lapped = p.began
	var err error
	if p.willPlay {
		err = p.prepare(ctx)
	}
	for ; err == nil && len(actions) > 0; actions = actions[1:] {
		// A single reading before a script can take place during its lead-in.
		if len(actions) > 1 && actions[0].Kind == trial.ActionRead && actions[0].Duration == 0 && actions[1].Kind == trial.ActionPlay {
			actions = actions[1:]
			err = p.play(ctx, actions[0].Script, true)
		} else {
			err = p.act(ctx, actions[0])
		}
	}
	return p.finish(ctx, err)
}

func (p *performance) act(ctx context.Context, action trial.Action) error {
	switch action.Kind {
	case trial.ActionRead:
		p.overran = false
		return p.read(ctx, action.Duration)
	case trial.ActionPlay:
		return p.play(ctx, action.Script, false)
	case trial.ActionWait:
		return p.tap.wait(ctx, p.tap.Now()+action.Duration)
	case trial.ActionPowerOff:
		if p.overran {
			return errCutLate
		}
	default:
	}
	p.recording.Done = append(p.recording.Done, trial.DoneAction{Kind: action.Kind, Time: p.now(), Snapshots: len(p.recording.Snapshots)})
	switch {
	case !p.Can(action.Kind):
		return fmt.Errorf("%s: %w", action.Kind, trial.ErrNoRemedy)
	case action.Kind == trial.ActionPowerCycle:
		return p.powerCycle(ctx)
	case action.Kind == trial.ActionPowerOff:
		return p.powerOff(ctx)
	case action.Kind == trial.ActionPowerOn:
		return p.powerOn(ctx)
	case action.Kind == trial.ActionErase:
		return p.client.Run(ctx, p.Steps.Erase)
	}
	return p.client.Reset(ctx)
}

// prepare waits for the last crash to be written, and runs the user's steps before a trial.
func (p *performance) prepare(ctx context.Context) error {
	if err := p.tap.wait(ctx, p.quietUntil); err != nil {
		return err
	}
	// A record that stayed hidden would turn up after this Procedure's crash, and be taken for its record.
	if p.unread {
		if err := p.revealRecords(ctx); err != nil {
			return err
		}
	}
	if err := p.client.Run(ctx, p.Steps.BeforeTrial); err != nil {
		return fmt.Errorf("steps.before_trial: %w", err)
	}
	if p.Bench.Bus == trial.BusSocketCAN {
		// A collection now makes one unlikely while the frames are timed.
		runtime.GC()
	}
	return nil
}

// finish stops the recording and runs the user's steps after a trial. Their failure cannot undo what was seen.
func (p *performance) finish(ctx context.Context, err error) error {
	tap := p.tap
	if tap == nil {
		return err
	}
	if p.recorder == nil {
		tap.recording = false
		p.lap(tap, &p.recording.Phases.Prepare)
		return p.note(err)
	}
	p.recorder.Decode(tap.events)
	tap.recording, p.traced = false, tap
	if err != nil || p.unread {
		p.quietUntil = tap.Now() + p.WriteTimeout()
	}
	err = p.note(err)
	if p.tap != nil && ctx.Err() == nil && len(p.Steps.AfterTrial) > 0 {
		failure := tap.rideOut(ctx, p.quietUntil)
		if failure == nil {
			failure = p.client.Run(ctx, p.Steps.AfterTrial)
		}
		if p.note(failure) != nil && ctx.Err() == nil {
			p.Log.Warn("steps.after_trial failed", zap.Error(failure))
		}
	}
	p.lap(tap, &p.recording.Phases.Readback)
	return err
}

// lap adds the time since the last lap to a phase.
func (p *performance) lap(clock *tap, phase *time.Duration) {
	now := clock.Now()
	*phase, p.lapped = *phase+now-p.lapped, now
}

// now is the time in the Recording.
func (p *performance) now() float64 { return float64(p.tap.Now()-p.origin) / float64(time.Millisecond) }
