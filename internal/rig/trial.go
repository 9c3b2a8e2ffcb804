package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/can"
	"edrbench/internal/can/trace"
	"edrbench/internal/can/uds"
	"edrbench/internal/stimulus"
	"edrbench/internal/trial"
)

// Run plays one trial. Whatever goes wrong is in the result; the error is that of the context.
func (r *Rig) Run(ctx context.Context, request trial.Request) (trial.Result, error) {
	return r.RunWatched(ctx, request, nil)
}

// RunWatched is Run with a watcher, which may be nil.
func (r *Rig) RunWatched(ctx context.Context, request trial.Request, watcher Watcher) (trial.Result, error) {
	var result trial.Result
	err := r.ready(ctx)
	if err == nil {
		err = r.perform(ctx, request, watcher, &result)
	}
	if ctx.Err() != nil {
		return trial.Result{}, ctx.Err()
	}
	if err != nil {
		result.Verdict, result.Reason = Classify(err)
		result.Detail = err.Error()
	}
	return result, nil
}

func (r *Rig) perform(ctx context.Context, request trial.Request, watcher Watcher, result *trial.Result) error {
	tap, player := r.tap, r.player
	mark := tap.Now()
	lap := func(phase *time.Duration) {
		now := tap.Now()
		*phase, mark = *phase+now-mark, now
	}

	var (
		plan *stimulus.Plan
		old  []Slot
	)
	err := r.prepare(ctx)
	if r.Bench.Bus == trial.BusSocketCAN {
		// A collection now makes one unlikely while the frames are timed.
		runtime.GC()
	}
	if err == nil {
		plan, err = r.plan(request)
	}
	// The ECU's old records are read during the lead-in, if they have lately been read in half the time.
	overlap := err == nil && watcher == nil && r.surveyTime > 0 && 2*r.surveyTime < plan.Onset-plan.Begin
	if err == nil && !overlap {
		if old, err = r.survey(ctx, plan, result); err == nil && watcher != nil {
			plan, err = r.planWatched(ctx, request, watcher)
		} else if err == nil {
			plan, err = r.plan(request)
		}
	}
	lap(&result.Phases.Prepare)
	if err != nil {
		return r.note(err)
	}

	tap.events, tap.recording = tap.events[:0], true
	player.Arm(plan)
	err = tap.wait(ctx, plan.Begin)
	lap(&result.Phases.Prepare)
	if err == nil && overlap {
		old, err = r.surveyBefore(ctx, plan, result)
	}
	var timing stimulus.Timing
	if err == nil {
		timing, err = r.play(ctx, plan, result)
	}
	player.Arm(nil)
	if err == nil && watcher != nil {
		err = watcher.Follow(ctx, tap, tap.events)
	}
	lap(&result.Phases.Play)
	if err == nil {
		err = r.readBack(ctx, readback{plan: plan, latency: timing.Latency, old: old, control: request.Control}, result)
	}
	if err == nil {
		err = r.inspect(ctx, Played{Request: request, Plan: plan, Latency: timing.Latency}, result)
	}
	tap.recording = false
	if err != nil || result.Verdict != trial.Pass || r.TracePasses {
		result.Trace = r.traceOf(tap)
	}
	if err != nil {
		r.quietUntil = tap.Now() + r.writeTimeout()
	}
	if err = r.note(err); r.tap != nil && ctx.Err() == nil {
		r.tearDown(ctx)
	}
	lap(&result.Phases.Readback)
	return err
}

// prepare runs the user's steps before a trial.
func (r *Rig) prepare(ctx context.Context) error {
	if err := r.tap.wait(ctx, r.quietUntil); err != nil {
		return err
	}
	if err := r.client.Run(ctx, r.Steps.BeforeTrial); err != nil {
		return fmt.Errorf("steps.before_trial: %w", err)
	}
	for _, inspector := range r.Inspectors {
		if err := inspector.Prepare(ctx, probe{r}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rig) plan(request trial.Request) (plan *stimulus.Plan, err error) {
	script, err := r.Scenario.Script(request)
	if err == nil {
		plan, err = r.Stimulus.Plan(script, request.Variation+r.Salt, r.tap.Now(), r.Grid)
	}
	if err != nil {
		return nil, &unfairError{trial.ReasonStimulusLevel, fmt.Sprintf("the point %v cannot be sent: %v", request.Point, err)}
	}
	return plan, nil
}

// survey returns the records that the ECU holds already.
func (r *Rig) survey(ctx context.Context, plan *stimulus.Plan, result *trial.Result) ([]Slot, error) {
	began := r.tap.Now()
	slots, err := r.readSlots(ctx)
	// A slow reading is remembered for some trials, so an ECU that is slow now and then spoils few.
	r.surveyTime = max(r.tap.Now()-began, r.surveyTime-r.surveyTime/16)
	if err != nil {
		return nil, err
	}
	slots = slices.DeleteFunc(slots, func(slot Slot) bool { return slot.Empty != "" })
	result.SlotsFull = len(slots) == len(r.Judge.Layout.DIDs)
	return slots, r.checkOldLocks(slots, plan)
}

// surveyBefore gives the trial up if the reading ran into the stimulus, which it may have disturbed,
// and whose own record it may have taken for an old one.
func (r *Rig) surveyBefore(ctx context.Context, plan *stimulus.Plan, result *trial.Result) ([]Slot, error) {
	old, err := r.survey(ctx, plan, result)
	if late := r.tap.Now() - plan.Onset; err == nil && late > 0 {
		err = &unfairError{trial.ReasonLateFrames, fmt.Sprintf("the ECU's old records were still being read %v into the stimulus",
			late.Round(time.Millisecond))}
	}
	return old, err
}

func (r *Rig) play(ctx context.Context, plan *stimulus.Plan, result *trial.Result) (stimulus.Timing, error) {
	for now := r.tap.Now(); now < plan.End; now = r.tap.Now() {
		// A keep-alive near the crash would only compete with it for the bus.
		if now < plan.Origin-2*can.CancelLatency {
			if err := r.client.KeepAlive(ctx); err != nil {
				return stimulus.Timing{}, err
			}
		}
		if err := r.tap.wait(ctx, min(now+can.CancelLatency, plan.End)); err != nil {
			return stimulus.Timing{}, err
		}
	}
	// The loop may have been held up past the end, with echoes still queued.
	if err := r.tap.wait(ctx, r.tap.Now()); err != nil {
		return stimulus.Timing{}, err
	}
	timing := plan.Timing(r.tap.events)
	if result.SendError = timing.SendError; timing.Reason != "" {
		return timing, &unfairError{timing.Reason, timing.Detail}
	}
	result.Stimulated = true
	return timing, nil
}

// tearDown runs the steps after a trial. Their failure cannot undo a verdict that has been reached.
func (r *Rig) tearDown(ctx context.Context) {
	if len(r.Steps.AfterTrial) == 0 {
		return
	}
	err := r.tap.rideOut(ctx, r.quietUntil)
	if err == nil {
		err = r.client.Run(ctx, r.Steps.AfterTrial)
	}
	if r.note(err) != nil && ctx.Err() == nil {
		r.Log.Warn("steps.after_trial failed", zap.Error(err))
	}
}

func (r *Rig) traceOf(t *tap) func(io.Writer) error {
	events, epoch := slices.Clone(t.events), time.Now().Add(-t.Now())
	channel := cmp.Or(r.Bench.Interface, "sim0")
	return func(w io.Writer) error {
		slices.SortStableFunc(events, func(a, b can.Event) int { return cmp.Compare(a.At, b.At) })
		trace.BlankKeys(events, r.KeyIDs)
		return trace.WriteLog(w, channel, epoch, events)
	}
}

// unfairError means that the stimulus on the wire was not the one asked for.
type unfairError struct {
	reason trial.Reason
	detail string
}

func (e *unfairError) Error() string { return e.detail }

// Classify turns an error into a verdict, which is never one about the ECU.
func Classify(err error) (trial.Verdict, trial.Reason) {
	if unfair, ok := errors.AsType[*unfairError](err); ok {
		if slices.Contains(trial.Inconclusive.Reasons(), unfair.reason) {
			return trial.Inconclusive, unfair.reason
		}
		return trial.Error, unfair.reason
	}
	if _, ok := errors.AsType[*ForeignSenderError](err); ok {
		return trial.Error, trial.ReasonForeignSender
	}
	if fault, ok := errors.AsType[*can.Fault](err); ok {
		return trial.Error, cmp.Or(map[can.FaultKind]trial.Reason{
			can.FaultBusOff:       trial.ReasonBusOff,
			can.FaultErrorPassive: trial.ReasonErrorPassive,
			can.FaultNoAck:        trial.ReasonNoAck,
			can.FaultQueueFull:    trial.ReasonQueueFull,
			can.FaultOverflow:     trial.ReasonOverflow,
			can.FaultClockStep:    trial.ReasonClockStep,
		}[fault.Kind], trial.ReasonLinkDown)
	}
	if errors.Is(err, uds.ErrSilent) {
		return trial.Error, trial.ReasonSilent
	}
	return trial.Error, trial.ReasonDiagnostics
}
