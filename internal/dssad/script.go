package dssad

import (
	"fmt"
	"math"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/stimulus"
	"edrbench/internal/trial"
)

const (
	// controlSpacing keeps a control trial's occurrences well apart, in ms.
	controlSpacing = 1500
	// Each variation's crash has a moment of its own after 2030-01-01, so no entry looks like an old one.
	epoch, epochStep, epochCount = 1_893_456_000, 307, 1 << 20
)

// planned is an occurrence's time in ms from the crash, and its signal's value.
type planned struct {
	at    int
	value float64
}

func (t *Test) plan(request trial.Request) []planned {
	values := request.Point.More.Map()
	values["t_start"], values["t_end"] = float64(request.Point.Start), float64(request.Point.End)
	if request.Control {
		for _, p := range t.parameters {
			values[p.Name] = p.Min
		}
	}
	plans := make([]planned, len(t.Occurrences))
	for i, o := range t.Occurrences {
		switch earlier := slices.IndexFunc(t.Occurrences, func(other Wired) bool { return other.Name == o.After }); {
		case o.Tap == nil:
			continue
		case request.Control:
			plans[i].at = (i - len(plans)) * controlSpacing
		case earlier >= 0:
			plans[i].at = plans[earlier].at + int(math.Round(values[o.At]))
		default:
			plans[i].at = int(math.Round(values[o.At]))
		}
		if plans[i].value = 1; o.Reason != "" {
			plans[i].value = values[o.Reason]
		}
	}
	return plans
}

// crashTime is what the clock shows at the crash, in seconds.
func crashTime(request trial.Request) float64 {
	return float64(epoch + request.Variation%epochCount*epochStep)
}

// Write adds the occurrences and the clock. Where they use t_start or t_end, there is no trivial event.
func (t *Test) Write(request trial.Request, script *stimulus.Script) error {
	if used := t.Parameters(); slices.Contains(used, "t_start") || slices.Contains(used, "t_end") {
		script.Events = slices.DeleteFunc(script.Events, func(event stimulus.Span) bool {
			return event == stimulus.Span{Start: request.Point.Start, End: request.Point.End}
		})
	}
	first, last, hold := 0, t.crashLength, edr.Millis(t.Hold)
	for i, plan := range t.plan(request) {
		o := t.Occurrences[i]
		if o.Tap == nil {
			continue
		}
		if max(plan.at, -plan.at) > trial.MaxSpan {
			return fmt.Errorf("%s is more than %d ms from the crash", o.Name, trial.MaxSpan)
		}
		if err := script.Override(o.Tap, stimulus.Span{Start: plan.at, End: plan.at + hold}, plan.value); err != nil {
			return err
		}
		if script.Overrides[len(script.Overrides)-1].Raw == o.Tap.Signal.Get(&o.Tap.Sent.Template) {
			return fmt.Errorf("%s: the signal rests at %g, so that value cannot tell of an occurrence", o.Name, plan.value)
		}
		first, last = min(first, plan.at), max(last, plan.at)
	}
	if t.Clock == nil {
		return nil
	}
	// The clock runs from a frame before the first occurrence until the last, and stands still outside.
	start := first - edr.Millis(t.Clock.Sent.Cycle+t.Simultaneous)
	from := int(math.Floor(float64(start) / 1000))
	err := script.Override(t.Clock, stimulus.WholeTrial(), crashTime(request)+float64(from))
	for second := from; err == nil && 1000*second <= last+hold; second++ {
		span := stimulus.Span{Start: max(1000*second, start), End: last + hold}
		err = script.Override(t.Clock, span, crashTime(request)+float64(second))
	}
	return err
}
