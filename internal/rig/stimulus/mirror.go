package stimulus

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/edr"
	"edrbench/internal/input/table"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/trial"
)

// Played is the acceleration of each axis in g, with times in milliseconds from a plan's origin.
type Played = trial.Axes[trial.Signal]

// ParseMirror reads the table of what a rig played. Each row holds until the next, and the last for a millisecond.
func ParseMirror(text []byte, lateral bool) (played Played, _ error) {
	columns := []table.Column{
		{Name: "time_ms", Aliases: []string{"time", "t", "t_ms"}, Unit: "ms", Rank: func(string) int { return 1 }},
		{Name: "acceleration_g", Aliases: accelerationNames, Unit: "g", Rank: rankAxis},
	}
	if lateral {
		columns = append(columns, table.Column{Name: "lateral_g", Aliases: []string{"lateral", "ay", "accel_y", "acceleration_y"}, Unit: "g"})
	}
	rows, err := table.Read(text, columns...)
	if err != nil {
		return played, err
	}
	last := math.Inf(-1)
	for _, row := range rows {
		if row.Values[0] <= last {
			return played, fmt.Errorf("line %d: the time %g ms does not come after the one before", row.Line, row.Values[0])
		}
		if slices.ContainsFunc(row.Values, func(value float64) bool { return math.Abs(value) > absurd }) {
			return played, fmt.Errorf("line %d: a value is too large to be a time or an acceleration", row.Line)
		}
		last = row.Values[0]
		for axis, g := range row.Values[1:] {
			played[axis].Add(last, g)
		}
	}
	for axis := range len(columns) - 1 {
		played[axis].Add(last+1, 0)
	}
	return played, nil
}

// planned stands in for the wire where another rig plays the acceleration and does not mirror it.
func (p *Plan) planned() (played Played) {
	for axis, samples := range p.samples {
		for i, g := range samples {
			played[axis].Add(float64(p.first+i), g)
		}
		if samples != nil {
			played[axis].Add(float64(p.first+len(samples)), 0)
		}
	}
	return played
}

// Played is what an outside rig played, as far as can be known. filed is the content of its mirror file.
// It returns a *trial.Fault unless that is the plan's waveform.
func (p *Plan) Played(events []can.Event, filed Played) (played Played, err error) {
	switch p.stimulus.Wiring.Outside.Mirror {
	case wiring.MirrorOnCAN:
		if played, err = p.mirrored(events); err != nil {
			return played, err
		}
	case wiring.MirrorInFile:
		played = filed
	default:
		return p.planned(), nil
	}
	for axis := range played {
		if detail := p.departure(trial.Axis(axis), &played[axis]); detail != "" {
			return played, &trial.Fault{Reason: trial.ReasonStimulusLevel, Detail: detail}
		}
	}
	return played, nil
}

// mirrored decodes the rig's frames of the acceleration's message.
func (p *Plan) mirrored(events []can.Event) (played Played, _ error) {
	signals := p.stimulus.Wiring.Outside.Mirrored
	message := signals[trial.X].Message
	checker := message.Protection.NewChecker()
	moving := trial.Span{Start: p.waveform.Start + restingRows/2, End: p.waveform.End - restingRows/2}
	var previous time.Duration
	for i := range events {
		e := &events[i]
		if e.Frame.ID != message.ID || e.Echo || e.At < p.Begin || e.At > p.End {
			continue
		}
		t, flaw := p.Millis(e.At), checker.Check(&e.Frame)
		if flaw == nil && !message.Carries(&e.Frame, signals[trial.X].Signal) {
			flaw = errors.New("it lacks the acceleration")
		}
		// An ECU may drop such a frame. At rest that does no harm, and a rig may start its counter anew there.
		if flaw != nil && moving.Holds(t) {
			return played, RigFault(fmt.Errorf("its frame of %s at %.0f ms is not valid: %w", message.Name, t, flaw))
		}
		// Nothing says for how long an ECU holds an acceleration whose frames have stopped.
		if gap := e.At - previous; gap > p.stimulus.MaxLateness && moving.Holds(p.Millis(previous)) && slices.ContainsFunc(played[:], endsInMotion) {
			return played, &trial.Fault{Reason: trial.ReasonLateFrames, Detail: fmt.Sprintf(
				"the rig sent no frame of %s for %v before %.0f ms", message.Name, gap.Round(time.Millisecond), t)}
		}
		previous = e.At
		for axis, signal := range signals {
			if signal != nil && flaw == nil {
				played[axis].Add(t, signal.Read(&e.Frame))
			}
		}
	}
	if len(played[trial.X].Values) == 0 {
		return played, RigFault(fmt.Errorf("it mirrors on CAN, and no valid frame of %s was seen", message.Name))
	}
	return played, nil
}

func endsInMotion(signal trial.Signal) bool {
	return len(signal.Values) > 0 && signal.Values[len(signal.Values)-1] != 0
}

// departure says where an axis as played first differs from the plan, or is empty. It compares the changes of speed in
// each activation window, so that noise and a rig's own filter do not count.
func (p *Plan) departure(axis trial.Axis, played *trial.Signal) string {
	const share, shareOfActivation = 0.15, 0.25
	activation, span := p.stimulus.rules.Activation, p.span()
	window, slack := edr.Millis(activation.Window), p.slack()+1
	wanted, got := edr.Integrate(p.first, p.samples[axis]), edr.Integrate(span.Start, edr.Means(played, span))
	for t := span.Start; t <= span.End; t++ {
		low, high := math.Inf(1), math.Inf(-1)
		for at := t - slack; at <= t+slack; at++ {
			change := wanted.Change(at-window, at)
			low, high = min(low, change), max(high, change)
		}
		margin := share*max(-low, high) + shareOfActivation*activation.DeltaV
		if change := got.Change(t-window, t); change < low-margin || change > high+margin {
			return fmt.Sprintf("the rig did not play the waveform: from %d to %d ms the speed along %s changed by %.2f km/h, and not by %.2f",
				t-window, t, trial.Axes[string]{"X", "Y"}[axis], change, wanted.Change(t-window, t))
		}
	}
	return ""
}

// span runs from Begin to End, in whole milliseconds from the origin.
func (p *Plan) span() trial.Span {
	return trial.Span{Start: int(p.Millis(p.Begin)), End: int(p.Millis(p.End))}
}
