package stimulus

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/trial"
)

const (
	// restingRows is the number of rows at rest at each end of a waveform.
	restingRows = 20
	// reactionTime is enough to see a marker frame and to arm the plan anew.
	reactionTime = 100 * time.Millisecond
)

// layOutWaveform finds the rows that an outside rig is to play. They also cover the bench's own timed signals,
// so that a marker at the first row comes in time for those.
func (p *Plan) layOutWaveform(moving trial.Span) error {
	s, outside := p.stimulus, p.stimulus.Wiring.Outside
	p.unplaced, p.waveform = true, trial.Span{Start: moving.Start - restingRows, End: moving.End + restingRows}
	for _, o := range p.overrides {
		if o.Span == trial.Always() {
			continue
		}
		if !outside.Announces() {
			return errors.New("signals are changed at set times around the crash, so the bench must know its moment beforehand; " +
				"give injection.rig a marker_id and `marks: start`")
		}
		p.waveform.Start = min(p.waveform.Start, o.Start-edr.Millis(s.shortestCycle()+reactionTime))
	}
	for axis, signal := range outside.Mirrored {
		if signal == nil {
			continue
		}
		if _, err := encode(signal, p.samples[axis]); err != nil {
			return err
		}
	}
	return nil
}

// Waveform is the CSV file for an outside rig, with one row for each millisecond.
func (p *Plan) Waveform() []byte {
	text := []byte("time_ms,acceleration_g,lateral_g\n")
	for t := p.waveform.Start; t < p.waveform.End; t++ {
		text = strconv.AppendInt(text, int64(t), 10)
		for _, samples := range p.samples {
			g := 0.0
			if i := t - p.first; i >= 0 && i < len(samples) {
				g = samples[i]
			}
			text = strconv.AppendFloat(append(text, ','), g, 'f', 6, 64)
		}
		text = append(text, '\n')
	}
	return text
}

// Rows gives the times of the waveform's start and end on the bus's clock.
func (p *Plan) Rows() (start, end time.Duration) {
	return p.Origin + time.Duration(p.waveform.Start)*time.Millisecond, p.Origin + time.Duration(p.waveform.End)*time.Millisecond
}

// Place returns the plan as an outside rig plays it, which marked its moment at a time on the bus's clock. A rig that
// was called at the planned start of the rows can be late by any time, but never early.
func (p *Plan) Place(marked, uncertainty time.Duration) (*Plan, error) {
	outside, placed := p.stimulus.Wiring.Outside, *p
	placed.delay = marked - p.Origin
	if start, _ := p.Rows(); outside.Marks == wiring.AtStart {
		placed.delay = marked - start
	}
	placed.unplaced, placed.uncertainty = false, max(uncertainty, outside.Uncertainty)
	switch {
	case placed.uncertainty > wiring.MostUncertainty:
		return nil, &trial.Fault{Reason: trial.ReasonLateFrames, Detail: fmt.Sprintf(
			"the rig knows its moment only to %v; at most %v is allowed", placed.uncertainty, wiring.MostUncertainty)}
	case placed.delay < -placed.uncertainty:
		return nil, RigFault(fmt.Errorf("it marked the %s %v before it can have played the waveform that far; check injection.rig.marks",
			outside.Marks, -placed.delay.Round(time.Millisecond)))
	}
	placed.Origin += placed.delay
	placed.Quiet += placed.delay + placed.uncertainty
	placed.End += placed.delay + placed.uncertainty
	if outside.Mirror != wiring.NoMirror {
		// What was really played can have noise or ringing until the end.
		placed.Quiet = placed.End
	}
	return &placed, nil
}

// CheckNotice returns a fault if the plan, armed now, is too late for a signal that it times.
func (p *Plan) CheckNotice(now time.Duration) error {
	soonest := p.Millis(now + p.stimulus.shortestCycle() + armingTime)
	if slices.ContainsFunc(p.overrides, func(o override) bool { return o.Span != trial.Always() && float64(o.Start) < soonest }) {
		return &trial.Fault{Reason: trial.ReasonLateFrames, Detail: "the rig's marker was seen too late to change the signals in time"}
	}
	return nil
}

// slack is the uncertainty of a placed plan in whole milliseconds.
func (p *Plan) slack() int { return int(math.Ceil(float64(p.uncertainty) / float64(time.Millisecond))) }

// RigFault blames the outside rig for an error, so that nothing is done to the ECU.
func RigFault(err error) error {
	return &trial.Fault{Reason: trial.ReasonRigCommand, Detail: "injection.rig: " + err.Error()}
}
