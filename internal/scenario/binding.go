package scenario

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"edrbench/internal/input/suggest"
	"edrbench/internal/trial"
)

// Binding says what a parameter sets, if its name does not.
type Binding struct {
	Parameter string `json:"parameter"`
	To        string `json:"to"`
	// Value fixes a target that no parameter sets.
	Value *float64 `json:"value"`
}

// The targets of a binding, besides Message.Signal.
const (
	amplitude   = "amplitude"
	crashDeltaV = "crash_delta_v"
	dipStart    = "dip_start"
	dipDuration = "dip_duration"
	dipVoltage  = "dip_voltage"
)

// groups lists the targets that only make sense together: a start, a duration and perhaps a level.
func groups() [][]string {
	return [][]string{
		{dipStart, dipDuration, dipVoltage},
		{"event2_start", "event2_duration"}, {"event3_start", "event3_duration"}, {"event4_start", "event4_duration"},
	}
}

// binder writes the parameters into the script.
type binder struct {
	parameters trial.Parameters
	supply     trial.SignalRef
	// bindings has one entry for each target that is set.
	bindings []Binding
	// signals lists the targets that are signals.
	signals []trial.SignalRef
}

// newBinder leaves alone the parameters named in taken, which another writer reads.
func newBinder(settings Settings, stimulus Stimulus, taken ...string) (*binder, error) {
	b := &binder{parameters: settings.Parameters, supply: settings.SupplySignal()}
	b.bindings = slices.Clone(settings.Bindings)
	names := settings.Parameters.Names()
	for _, name := range names {
		if !slices.Contains(taken, name) && !slices.ContainsFunc(b.bindings, func(to Binding) bool { return to.Parameter == name }) {
			b.bindings = append(b.bindings, Binding{Parameter: name, To: name})
		}
	}
	targets := slices.Concat(append(groups(), []string{amplitude, crashDeltaV})...)
	for i, binding := range b.bindings {
		var err error
		switch {
		case (binding.Parameter == "") == (binding.Value == nil):
			err = fmt.Errorf("the binding to %s needs either a parameter or a value", binding.To)
		case binding.Value == nil && !slices.Contains(names, binding.Parameter):
			err = suggest.Unknown("parameter", binding.Parameter, names)
		case slices.ContainsFunc(b.bindings[:i], func(other Binding) bool { return other.To == binding.To }):
			err = fmt.Errorf("%s is bound twice", binding.To)
		case strings.Contains(binding.To, "."):
			b.signals = append(b.signals, trial.SignalRef{Name: binding.To})
			_, err = stimulus.Settable(trial.SignalRef{Name: binding.To})
		case !slices.Contains(targets, binding.To):
			err = fmt.Errorf("%w; scenario.bindings can also bind a parameter to Message.Signal", suggest.Unknown("target", binding.To, targets))
		}
		if err != nil {
			return nil, err
		}
	}
	return b, b.checkGroups()
}

func (b *binder) checkGroups() error {
	isBound := func(target string) bool {
		return slices.ContainsFunc(b.bindings, func(binding Binding) bool { return binding.To == target })
	}
	for _, group := range groups() {
		if missing := slices.DeleteFunc(slices.Clone(group), isBound); len(missing) > 0 && len(missing) < len(group) {
			return fmt.Errorf("%s go together; give %s a parameter, or a value in scenario.bindings", strings.Join(group, ", "), missing[0])
		}
	}
	if isBound(dipStart) && b.supply.Name == "" {
		return errors.New("a supply dip needs scenario.supply, the signal that sets the voltage")
	}
	return nil
}

// Write implements writer. A control trial takes no parameter.
func (b *binder) Write(request trial.Request, script *trial.Script) error {
	if request.Control {
		return nil
	}
	if err := b.parameters.Check(request.Point.Params); err != nil {
		return err
	}
	values, set := request.Point.Params.Map(), map[string]float64{}
	for _, binding := range b.bindings {
		set[binding.To] = values[binding.Parameter]
		if binding.Value != nil {
			set[binding.To] = *binding.Value
		}
		if signal := (trial.SignalRef{Name: binding.To}); slices.Contains(b.signals, signal) {
			script.Overrides = append(script.Overrides, trial.Override{Span: trial.Always(), Signal: signal, Value: set[binding.To]})
		}
	}
	if level, bound := set[amplitude]; bound {
		script.Margin = math.Round((level-1)*1e9) / 1e9
		if script.Margin <= 0 {
			return errors.New("amplitude is a multiple of the activation level, such as 1.15")
		}
	}
	if size, bound := set[crashDeltaV]; bound {
		script.Pulses[0].DeltaV = size
		if size <= 0 {
			return errors.New("crash_delta_v is the size of the change of speed, above 0 km/h")
		}
	}
	return b.writeSpans(set, script)
}

func (b *binder) writeSpans(set map[string]float64, script *trial.Script) error {
	for _, group := range groups() {
		start, bound := set[group[0]]
		if !bound {
			continue
		}
		duration := set[group[1]]
		if math.Abs(start) > trial.MaxSpan || duration < 0 || duration > trial.MaxSpan {
			return fmt.Errorf("%s and %s are in ms, within %d, and the duration is not negative", group[0], group[1], trial.MaxSpan)
		}
		span := trial.Span{Start: int(math.Round(start)), End: int(math.Round(start)) + int(math.Round(duration))}
		switch {
		case span.End == span.Start:
		case group[0] != dipStart:
			script.Events = append(script.Events, span)
		default:
			script.Overrides = append(script.Overrides, trial.Override{Span: span, Signal: b.supply, Value: set[dipVoltage]})
		}
	}
	return nil
}
