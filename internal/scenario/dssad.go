package scenario

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/input/suggest"
	"edrbench/internal/trial"
)

const (
	// controlSpacing keeps a control trial's occurrences well apart, in ms.
	controlSpacing = 1500
	// Each variation's crash has a moment of its own after 2030-01-01, so no entry looks like an old one.
	epoch, epochStep, epochCount = 1_893_456_000, 307, 1 << 20
)

// occurrences writes the occurrences of automated driving, and the DSSAD's clock, into a script.
type occurrences struct {
	edr.DSSAD
	parameters trial.Parameters
	// rests holds each occurrence's value at rest.
	rests                   []float64
	clockCycle, crashLength int
}

func newOccurrences(dssad edr.DSSAD, parameters trial.Parameters, stimulus Stimulus) (*occurrences, error) {
	t := &occurrences{DSSAD: dssad, parameters: parameters, crashLength: stimulus.CrashLength()}
	if err := t.Validate(); err != nil {
		return nil, err
	}
	if t.Clock != "" {
		clock, err := stimulus.Settable(t.ClockSignal())
		if err != nil {
			return nil, fmt.Errorf("clock: %w", err)
		}
		t.clockCycle = clock.Cycle
	}
	for i, o := range t.Occurrences {
		rest, err := t.check(o, t.Occurrences[:i], stimulus)
		if err != nil {
			return nil, fmt.Errorf("occurrences[%d]: %w", i, err)
		}
		t.rests = append(t.rests, rest)
	}
	return t, nil
}

func (t *occurrences) check(o edr.Occurrence, others []edr.Occurrence, stimulus Stimulus) (rest float64, _ error) {
	var earlier []string
	for _, other := range others {
		if other.Name == o.Name || other.Flag == o.Flag || other.Signal == o.Signal {
			return 0, fmt.Errorf("it has the name, the flag or the signal of %s", other.Name)
		}
		earlier = append(earlier, other.Name)
	}
	times := append([]string{"t_start", "t_end"}, t.parameters.Names()...)
	switch {
	case o.Name == "":
		return 0, errors.New("it needs a name")
	case o.Signal == "" && o.At+o.After+o.Reason != "":
		return 0, errors.New("without a signal it is the crash's EDR trigger, which has no at, after or reason")
	case o.Signal == "":
		return 0, nil
	case !slices.Contains(times, o.At):
		return 0, fmt.Errorf("at: %w", suggest.Unknown("parameter", o.At, times))
	case o.After != "" && !slices.Contains(earlier, o.After):
		return 0, fmt.Errorf("after: %w", suggest.Unknown("earlier occurrence", o.After, earlier))
	case o.Reason != "" && !slices.Contains(t.parameters.Names(), o.Reason):
		return 0, fmt.Errorf("reason: %w", suggest.Unknown("parameter", o.Reason, t.parameters.Names()))
	case o.Reason != "" && t.Log.Find(edr.FieldReason) == nil:
		return 0, fmt.Errorf("reason: the log's layout has no field %s", edr.FieldReason)
	}
	signal, err := stimulus.Settable(trial.SignalRef{Name: o.Signal})
	if err != nil {
		return 0, fmt.Errorf("signal: %w", err)
	}
	if edr.Millis(t.Hold) < 2*signal.Cycle {
		return 0, fmt.Errorf("its message is sent every %dms, so hold must be %dms at least", signal.Cycle, 2*signal.Cycle)
	}
	return signal.Rest, nil
}

// parameterNames lists the parameters that the occurrences read.
func (t *occurrences) parameterNames() []string {
	var names []string
	for _, o := range t.Occurrences {
		names = append(names, o.At, o.Reason)
	}
	return names
}

func (t *occurrences) signals() []trial.SignalRef {
	signals := []trial.SignalRef{t.ClockSignal()}
	for _, o := range t.Occurrences {
		signals = append(signals, trial.SignalRef{Name: o.Signal})
	}
	return slices.DeleteFunc(signals, func(signal trial.SignalRef) bool { return signal.Name == "" })
}

// Write implements writer. Where the occurrences use t_start or t_end, there is no trivial event.
func (t *occurrences) Write(request trial.Request, script *trial.Script) error {
	point := request.Point
	if used := t.parameterNames(); slices.Contains(used, "t_start") || slices.Contains(used, "t_end") {
		script.Events = slices.DeleteFunc(script.Events, func(event trial.Span) bool { return event == trial.Span{Start: point.Start, End: point.End} })
	}
	values := point.Params.Map()
	values["t_start"], values["t_end"] = float64(point.Start), float64(point.End)
	if request.Control {
		for _, p := range t.parameters {
			values[p.Name] = p.Min
		}
	}
	times, first, last, hold := map[string]int{}, 0, t.crashLength, edr.Millis(t.Hold)
	for i, o := range t.Occurrences {
		if o.Signal == "" {
			continue
		}
		at, value := times[o.After]+int(math.Round(values[o.At])), 1.0
		if request.Control {
			at = (i - len(t.Occurrences)) * controlSpacing
		}
		if o.Reason != "" {
			value = values[o.Reason]
		}
		switch {
		case max(at, -at) > trial.MaxSpan:
			return fmt.Errorf("%s is more than %d ms from the crash", o.Name, trial.MaxSpan)
		case value == t.rests[i]:
			return fmt.Errorf("%s: the signal rests at %g, so that value cannot tell of an occurrence", o.Name, value)
		}
		held := trial.Span{Start: at, End: at + hold}
		script.Overrides = append(script.Overrides, trial.Override{Span: held, Signal: trial.SignalRef{Name: o.Signal}, Value: value})
		times[o.Name], first, last = at, min(first, at), max(last, at)
	}
	if t.Clock != "" {
		running := trial.Span{Start: first - t.clockCycle - edr.Millis(t.Simultaneous), End: last + hold}
		t.writeClock(script, running, epoch+int(request.Variation%epochCount)*epochStep)
	}
	return nil
}

// writeClock lets the clock run for a span, and stand still outside it. At the crash it shows crashTime.
func (t *occurrences) writeClock(script *trial.Script, running trial.Span, crashTime int) {
	show := func(span trial.Span, second int) {
		script.Overrides = append(script.Overrides, trial.Override{Span: span, Signal: t.ClockSignal(), Value: float64(crashTime + second)})
	}
	from := int(math.Floor(float64(running.Start) / 1000))
	show(trial.Always(), from)
	for second := from; 1000*second <= running.End; second++ {
		show(trial.Span{Start: max(1000*second, running.Start), End: running.End}, second)
	}
}
