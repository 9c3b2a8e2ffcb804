package rig

import (
	"context"
	"slices"
	"strings"
	"time"

	"edrbench/internal/diag/uds"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/trial"
)

const (
	// longestIdle is the time between two Procedures after which somebody may have touched the ECU.
	longestIdle = time.Second
	// armingMargin is left for checking the frames so far, where the script could start at once.
	armingMargin = 50 * time.Millisecond
)

// trail is a plan that was played well, and whose drive is still running.
type trail struct {
	plan *stimulus.Plan
	// ended is when its Procedure was over.
	ended time.Duration
}

// CanRunOn reports whether this bench can do without the long lead-in, given an ECU that is ready in time.
// The user's steps between two trials may restart the ECU.
func (r *Rig) CanRunOn() bool {
	mayRestart := func(step uds.Step) bool { return step.Reset || len(step.Command) > 0 }
	return r.Stimulus.CanRunOn() && len(r.Steps.BeforeTrial)+len(r.Steps.AfterTrial)+len(r.Readout.Before) == 0 &&
		!slices.ContainsFunc(r.Readout.Each, mayRestart)
}

// follows reports whether the Procedure's first script may go on with an earlier drive.
func (p *performance) follows() bool {
	// Without a model, only the simulated ECU is known to be ready so soon after a crash.
	ready := strings.Contains(p.identity, p.SimulatedMarker)
	if model := p.Stimulus.Model(); model != nil {
		ready = model.ReadyAgain
	}
	return p.procedure.Follows != 0 && p.plays == 0 && len(p.recording.Done) == 0 && p.watcher == nil && ready && p.CanRunOn()
}

// layOutFollowing takes a snapshot, and lays out a script whose lead-in is the drive since the last trial.
// Where that cannot be had, the plan has a whole lead-in of its own.
func (p *performance) layOutFollowing(ctx context.Context, script trial.Script) (*stimulus.Plan, error) {
	tap, last := p.tap, p.tap.trail
	if last != nil && p.began-last.ended > longestIdle {
		last = nil
	}
	inherited := len(tap.events)
	if err := p.readBeforeScript(ctx); err != nil {
		return nil, err
	}
	plan, err := p.layOut(script, p.Grid)
	if err != nil {
		return nil, err
	}
	// Without a salt, a drive must be the same whenever the campaign is run. It then depends on no time that was measured.
	repeatable, gap := p.Salt == 0, plan.Gap()
	if last != nil && !repeatable {
		gap = max(gap, plan.Begin+armingMargin+plan.Origin-plan.Onset-last.plan.Origin)
	}
	// On a coarse grid, each crash meets the ECU's pre-crash sampler in the same phase.
	step := min(p.Grid, p.Stimulus.SamplingInterval())
	gap = (gap + step - 1) / step * step

	if last != nil && (!repeatable || last.plan.Variation() == p.procedure.Follows) {
		if short := plan.After(last.plan, gap, tap.Now(), tap.events); short != nil {
			tap.events = append(short.Inherit(last.plan, tap.events[:inherited]), tap.events[inherited:]...)
			p.recording.RanOn, p.recording.Drive = true, short.Variation()-uint64(p.Salt)
			return short, nil
		}
	}
	tap.events = slices.Delete(tap.events, 0, inherited)
	if variation, ok := stimulus.RunOn(p.procedure.Follows, gap); ok && repeatable {
		p.recording.Drive = variation
		return p.layOutDrive(script, variation, p.Grid)
	}
	return plan, nil
}

// leaveTrail lets the next Procedure go on with the drive, if this one only played one plain script and read.
func (p *performance) leaveTrail(err error) {
	if p.tap == nil {
		return
	}
	p.tap.trail = nil
	if err == nil && p.plays == 1 && stimulus.Plain(p.plan.Script()) && len(p.recording.Done) == 0 && p.watcher == nil && p.CanRunOn() {
		p.tap.trail = &trail{plan: p.plan, ended: p.tap.Now()}
	}
}
