package rig

import (
	"context"
	"fmt"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/trial"
)

// play sends a script. With readFirst it takes a snapshot before the script's first change.
func (p *performance) play(ctx context.Context, script trial.Script, readFirst bool) error {
	tap, player, phases := p.tap, p.player, &p.recording.Phases
	plan, err := p.layOut(script, p.Grid)
	if err != nil {
		return err
	}
	// The reading shares the lead-in if it has lately taken less than half that time.
	overlap := readFirst && p.watcher == nil && p.readingTime > 0 && 2*p.readingTime < plan.Onset-plan.Begin
	if readFirst && !overlap {
		if err = p.readBeforeScript(ctx); err == nil {
			plan, err = p.layOut(script, p.Grid)
		}
	}
	if err == nil && p.watcher != nil {
		plan, err = p.layOutWatched(ctx, script)
	}
	if err == nil {
		err = p.record(plan)
	}
	if err != nil {
		return err
	}

	player.Arm(plan)
	err = tap.wait(ctx, plan.Begin)
	p.lap(tap, &phases.Prepare)
	if err == nil && overlap {
		// A reading that runs into the stimulus may disturb it, and take its record for an old one.
		err = p.readBeforeScript(ctx)
		if late := tap.Now() - plan.Onset; err == nil && late > 0 {
			err = &trial.Fault{Reason: trial.ReasonLateFrames, Detail: fmt.Sprintf(
				"the ECU's old records were still being read %v into the stimulus", late.Round(time.Millisecond))}
		}
	}
	if err == nil {
		err = p.waitOut(ctx, plan)
	}
	player.Arm(nil)
	if err == nil && p.watcher != nil {
		err = p.watcher.Follow(ctx, tap, tap.events)
	}
	p.lap(tap, &phases.Play)
	return err
}

func (p *performance) layOut(script trial.Script, grid time.Duration) (*stimulus.Plan, error) {
	// Each further script of a Procedure gets a drive of its own, far from those of the next Procedures.
	const stride = 51
	plan, err := p.Stimulus.Plan(script, p.procedure.Variation+p.Salt+p.plays*stride, p.tap.Now(), grid)
	if err != nil {
		return nil, &trial.Fault{Reason: trial.ReasonStimulusLevel, Detail: "the stimulus cannot be sent: " + err.Error()}
	}
	return plan, nil
}

// record starts keeping frames with the first plan, whose origin becomes that of the Recording.
func (p *performance) record(plan *stimulus.Plan) (err error) {
	p.plan, p.plays = plan, p.plays+1
	if p.recorder != nil {
		return nil
	}
	p.origin = plan.Origin
	p.recording.Shift(plan.Millis(0))
	p.tap.events, p.tap.recording = p.tap.events[:0], true
	p.recorder, err = plan.NewRecorder(p.recording, p.Watched)
	return err
}

func (p *performance) readBeforeScript(ctx context.Context) error {
	began := p.tap.Now()
	err := p.poll(ctx, 0)
	// A slow reading is remembered for some trials, so an ECU that is slow now and then spoils few.
	p.readingTime = max(p.tap.Now()-began, p.readingTime-p.readingTime/16)
	return err
}

// waitOut keeps the session open until the plan has been played, and checks what was on the wire.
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
	if err := p.tap.wait(ctx, p.tap.Now()); err != nil {
		return err
	}
	return p.recorder.Finish(plan, p.tap.events)
}
