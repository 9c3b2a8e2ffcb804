package conform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

const (
	everyElement = "pre_crash."
	sampleTimes  = "pre_crash.sample_times"
	// heldTests is the number of crashes with held values. A signal with more states takes several in each.
	heldTests   = 4
	needsTiming = "injection.rig.marker_id, with marks: start"
)

// takesTurns reports whether a signal must change within a test, to show all its states.
func takesTurns(signal edr.Holdable) bool { return signal.IsState && len(signal.Values) > heldTests }

// preCrashTests hold every element at values across its range, so that no window of time widens its tolerance.
func preCrashTests() (all []test) {
	for number := range heldTests {
		all = append(all, test{
			name: fmt.Sprintf("a crash after held values, %d of %d", number+1, heldTests), clauses: []string{everyElement},
			actions: func(p *play) []trial.Action { return p.crash(p.holdValues(number)) },
			check: func(o *outcome) {
				for _, signal := range o.Signals {
					o.noteElement(everyElement+signal.Element, signal.Element)
				}
			},
		})
	}
	return append(all,
		test{name: "a crash after steps", clauses: []string{sampleTimes}, actions: playSteps, check: func(o *outcome) {
			signal, _ := steppedSignal(o.Bench)
			o.noteElement(sampleTimes, signal.Element)
		}},
		test{
			name: "the record's format", clauses: []string{"format.fields", "format.values"}, check: checkFormat,
			actions: func(p *play) []trial.Action { return p.crash(p.plainCrash()) },
		},
	)
}

func (p *play) holdValues(number int) trial.Script {
	// A value may be off by its accuracy and by rounding, and by no more.
	p.judge.Elements = slices.Clone(p.judge.Elements)
	for i := range p.judge.Elements {
		element := &p.judge.Elements[i]
		if step := element.Field.Resolution(); element.Absolute > step {
			element.Absolute = max(element.Absolute-step/2, step)
		}
	}
	held := p.plainCrash()
	for _, signal := range p.Signals {
		hold := func(span trial.Span, index int) {
			held.Overrides = append(held.Overrides, trial.Override{Span: span, Signal: signal.Signal, Value: signal.Values[index%len(signal.Values)]})
		}
		if !signal.IsState {
			// The two ends of the range are always played. In between, the variation keeps a rerun's record from looking like the first.
			last := len(signal.Values) - 1
			hold(trial.Always(), []int{0, last/3 + int(p.variation%3), 2*last/3 + int(p.variation%3), last}[number])
			continue
		}
		hold(trial.Always(), number)
		turns := (len(signal.Values) + heldTests - 1) / heldTests
		for turn := 1; turn < turns && !p.Untimed; turn++ {
			hold(trial.Span{Start: -edr.Millis(p.Profile.PreCrash.Window) * (turns - turn) / turns, End: edr.Millis(p.Profile.Crash.MaxSpan)}, number+turn*heldTests)
		}
	}
	return held
}

// playSteps gives one signal another value every 100 ms, so that each sample tells when it was taken.
func playSteps(p *play) []trial.Action {
	const stepTime = 100
	signal, _ := steppedSignal(p.Bench)
	stepped, rules := p.plainCrash(), p.Profile.PreCrash
	index := int(p.variation % uint64(len(signal.Values)))
	for t := -edr.Millis(rules.Window + rules.Early); t < edr.Millis(p.Profile.Crash.MaxSpan); t += stepTime {
		index = (index + 1) % len(signal.Values)
		stepped.Overrides = append(stepped.Overrides, trial.Override{Span: trial.Span{Start: t, End: t + stepTime}, Signal: signal.Signal, Value: signal.Values[index]})
	}
	return p.crash(stepped)
}

func (o *outcome) noteElement(id, element string) {
	for _, check := range o.judged.Evidence.Checks {
		if check.Name == element {
			o.note(id, check.Passed, "%s", cmp.Or(check.Detail, "within the tolerance"))
		}
	}
}

func checkFormat(o *outcome) {
	faults := o.Profile.FormatFaults(o.Layout)
	o.note("format.fields", len(faults) == 0, "%s", cmp.Or(strings.Join(faults, "; "), "the layout meets the profile"))
	for _, check := range o.judged.Evidence.Checks {
		if i := slices.IndexFunc(check.Samples, func(sample trial.Sample) bool { return sample.Recorded == nil }); i >= 0 {
			o.note("format.values", false, "%s has no value at %g ms", check.Name, check.Samples[i].Time)
		}
	}
	o.note("format.values", true, "every sample that was checked has a value")
}
