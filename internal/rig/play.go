package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/trial"
)

// play sends a script. With readFirst it takes a snapshot before the script's first change.
func (p *performance) play(ctx context.Context, script trial.Script, readFirst bool) error {
	tap, phases := p.tap, &p.recording.Phases
	var (
		plan  *stimulus.Plan
		armed bool
		err   error
	)
	if readFirst && stimulus.Plain(script) && p.follows() {
		plan, err = p.layOutFollowing(ctx, script)
	} else {
		plan, armed, err = p.layOutAfresh(ctx, script, readFirst)
	}
	if err == nil && p.watcher != nil {
		plan, err = p.layOutWatched(ctx, script)
	}
	if err == nil {
		err = p.playPlan(ctx, plan, armed)
	}
	p.player.Arm(nil)
	if err == nil && p.watcher != nil {
		err = p.watcher.Follow(ctx, tap, tap.events)
	}
	p.lap(tap, &phases.Play)
	return err
}

// layOutAfresh gives a script a lead-in of its own. A plan that is armed has begun already.
func (p *performance) layOutAfresh(ctx context.Context, script trial.Script, readFirst bool) (plan *stimulus.Plan, armed bool, err error) {
	if p.recorder == nil {
		p.tap.events, p.tap.trail = p.tap.events[:0], nil
	}
	if plan, err = p.layOut(script, p.Grid); err != nil || !readFirst {
		return plan, false, err
	}
	// The reading shares the lead-in if it has lately taken less than half that time.
	if p.watcher == nil && p.readingTime > 0 && 2*p.readingTime < plan.Onset-plan.Begin {
		armed, err = p.readDuringLeadIn(ctx, plan)
	} else {
		err = p.readBeforeScript(ctx)
	}
	if err == nil && !armed {
		plan, err = p.layOut(script, p.Grid)
	}
	return plan, armed, err
}

// playPlan plays a plan to its end, and checks what was on the wire.
func (p *performance) playPlan(ctx context.Context, plan *stimulus.Plan, armed bool) (err error) {
	outside := p.Stimulus.Wiring.Outside != nil
	if !outside {
		err = p.record(plan)
	}
	if err == nil && !armed {
		err = p.arm(ctx, plan)
	}
	switch {
	case err != nil:
		return err
	case outside:
		return p.playOutside(ctx, plan)
	case p.recording.RanOn && p.tap.Now() > plan.Onset:
		return &trial.Fault{Reason: trial.ReasonLateFrames, Detail: "this machine was held up until the stimulus had to start"}
	}
	if err := p.waitOut(ctx, plan); err != nil {
		return err
	}
	return p.recorder.Finish(plan, p.tap.events)
}

// arm hands a plan to the player, and returns when its lead-in begins.
func (p *performance) arm(ctx context.Context, plan *stimulus.Plan) error {
	p.tap.recording = true
	p.player.Arm(plan)
	err := p.tap.wait(ctx, plan.Begin)
	p.lap(p.tap, &p.recording.Phases.Prepare)
	return err
}

// readDuringLeadIn arms a plan and takes a snapshot. A reading that runs into the stimulus may disturb it, and take
// its record for an old one. So the plan is withdrawn if the reading lasts too long, and must be laid out again.
func (p *performance) readDuringLeadIn(ctx context.Context, plan *stimulus.Plan) (armed bool, err error) {
	tap := p.tap
	// Withdrawing a plan takes as long as arming it.
	lastChance := plan.Onset - (plan.Begin - tap.Now())
	if err := p.arm(ctx, plan); err != nil {
		return false, err
	}
	armed = true
	tap.alarm, tap.onAlarm = lastChance, func() {
		if tap.Now() <= lastChance {
			p.player.Arm(nil)
			armed = false
		}
	}
	err = p.readBeforeScript(ctx)
	tap.onAlarm = nil
	if late := tap.Now() - plan.Onset; armed && late > 0 {
		// This machine was held up past the last chance, so the script is being played.
		err = cmp.Or[error](err, &trial.Fault{Reason: trial.ReasonLateFrames, Detail: fmt.Sprintf(
			"the ECU's old records were still being read %v into the stimulus", late.Round(time.Millisecond))})
		return true, errors.Join(err, p.record(plan))
	}
	return armed, err
}

func (p *performance) layOut(script trial.Script, grid time.Duration) (*stimulus.Plan, error) {
	// Each further script of a Procedure gets a drive of its own, far from those of the next Procedures.
	const stride = 51
	return p.layOutDrive(script, p.procedure.Variation+uint64(p.Salt)+p.plays*stride, grid)
}

func (p *performance) layOutDrive(script trial.Script, variation uint64, grid time.Duration) (*stimulus.Plan, error) {
	plan, err := p.Stimulus.Plan(script, variation, p.tap.Now(), grid)
	if err != nil {
		return nil, &trial.Fault{Reason: trial.ReasonStimulusLevel, Detail: "the stimulus cannot be sent: " + err.Error()}
	}
	return plan, nil
}

// record notes that a plan is played. The first one's origin becomes that of the Recording.
func (p *performance) record(plan *stimulus.Plan) (err error) {
	p.plan, p.plays = plan, p.plays+1
	p.unread = len(p.Readout.Before) > 0
	if p.recorder != nil {
		return nil
	}
	p.origin = plan.Origin
	p.recording.Shift(plan.Millis(0))
	p.recorder, err = plan.NewRecorder(p.recording, p.Watched)
	return err
}

func (p *performance) readBeforeScript(ctx context.Context) error {
	began := p.tap.Now()
	err := p.poll(ctx, 0, false)
	// A slow reading is remembered for some trials, so an ECU that is slow now and then spoils few.
	p.readingTime = max(p.tap.Now()-began, p.readingTime-p.readingTime/16)
	return err
}

// waitOut keeps the session open until the plan has been played.
func (p *performance) waitOut(ctx context.Context, plan *stimulus.Plan) error {
	for now := p.tap.Now(); now < plan.End; now = p.tap.Now() {
		// A keep-alive near a pulse would only compete with it for the bus.
		if !plan.NearPulse(now, 2*can.CancelLatency) {
			if err := p.client.KeepAlive(ctx); err != nil {
				return err
			}
		}
		if err := p.tap.wait(ctx, min(now+can.CancelLatency, plan.End)); err != nil {
			return err
		}
	}
	// The loop may have been held up past the end, with echoes still queued.
	return p.tap.wait(ctx, p.tap.Now())
}
