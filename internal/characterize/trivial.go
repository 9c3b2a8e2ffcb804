package characterize

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

const (
	// proofTime is the length in ms of the trivial event that is shown to keep the ECU awake.
	proofTime = 4800
	// rotatingPeriod is slow enough for the activation window to see one direction.
	rotatingPeriod = 200
)

// waveforms lists the trivial events to try, the most like a car's motion first: one that leaves the
// speed as it is cannot be taken for a sensor's offset.
func (s *study) waveforms() []edr.Trivial {
	model, given := &s.model, s.Given
	var waves []edr.Trivial
	lateral := s.Tester.Rig.Stimulus.Wiring.Lateral()
	if model.Kind == edr.Continuous && lateral {
		waves = append(waves, edr.Trivial{Waveform: edr.Rotating, Period: rotatingPeriod, Boost: 1})
	}
	periods := []int{20, 28, 40, 60, 80, 12}
	if given.HalfPeriod > 0 {
		periods = []int{2 * edr.Millis(given.HalfPeriod)}
	}
	var shapes, periodic []edr.Trivial
	for _, period := range periods {
		shapes = append(shapes, edr.Trivial{Waveform: edr.Alternating, Period: period, Boost: 1})
		// A rotating event never passes through zero, so it also holds an algorithm that resets at once.
		if lateral && model.Kind == edr.WakeUp && given.Waveform == "" {
			shapes = append(shapes, edr.Trivial{Waveform: edr.Rotating, Period: period, Boost: 1})
		}
	}
	costs := map[edr.Trivial]float64{}
	for _, wave := range shapes {
		// Both a high level and a large swing of the speed make an event harsh.
		if level, wakes := model.LeastLevel(wave, proofTime); wakes {
			periodic, costs[wave] = append(periodic, wave), level*float64(wave.Period+40)
		}
	}
	slices.SortStableFunc(periodic, func(a, b edr.Trivial) int { return cmp.Compare(costs[a], costs[b]) })
	waves = append(waves, periodic[:min(len(periodic), 3)]...)
	if len(waves) > 0 {
		stronger := waves[0]
		stronger.Boost = 1.5
		waves = append(waves, stronger)
	}
	// A rectangle has no room between the activation and the recording level for the sensor's accuracy.
	rectangle := edr.Trivial{Waveform: edr.Rectangle, Boost: 1}
	if model.Kind == edr.Continuous {
		rectangle.Boost = s.rules.Activation.DeltaV / model.Level.High
	}
	return append(waves, rectangle)
}

// proveTrivial runs a long trivial event into a marker. If the ECU stayed awake all the time, its record
// starts with the trivial event, and shows nothing of the marker.
func (s *study) proveTrivial(ctx context.Context) error {
	var failures []string
	for _, wave := range s.waveforms() {
		if s.Given.Waveform != "" && s.Given.Waveform != wave.Waveform {
			continue
		}
		s.model.Trivial = wave
		why, err := s.tryTrivial(ctx)
		if why == "" || err != nil {
			return err
		}
		failures = append(failures, fmt.Sprintf("%s: %s", wave.Waveform, why))
	}
	advice := "With injection.acceleration.lateral_signal, a rotating event can be tried"
	if s.Given.Waveform != "" {
		advice = fmt.Sprintf("The bench file sets stimulus.waveform to %s; leave it out to let edrbench choose", s.Given.Waveform)
	} else if s.Tester.Rig.Stimulus.Wiring.Lateral() {
		advice = "A trial would test nothing"
	}
	return refusal("no trivial event can be shown to keep this ECU awake (%s). %s", strings.Join(slices.Compact(failures), "; "), advice)
}

func (s *study) tryTrivial(ctx context.Context) (why string, _ error) {
	if s.model.Trivial.Waveform == edr.Rectangle && s.model.OffsetRate.Low > 0 {
		return "the ECU takes it for an offset of its sensor", nil
	}
	if err := s.adopt(); err != nil {
		return err.Error(), nil
	}
	script := s.parted(nil, 0).script()
	script.Events = []trial.Span{{Start: -proofTime}}
	seen, err := s.play(ctx, script, false)
	switch {
	case err != nil:
		return "", err
	case seen.records == 0:
		return "no record fits it", nil
	case seen.zeros[0] > -edr.Millis(s.rules.Crash.Span):
		return "the ECU was asleep at its end", nil
	}
	return "", nil
}

// findDefects plays the bench's crash alone. A check that a record of that pulse fails twice is a defect of the
// ECU. It is reported once, and left out of later trials.
func (s *study) findDefects(ctx context.Context) error {
	var suspects []string
	for passes := 0; passes < 2; {
		result, err := s.playCrashAlone(ctx, 0)
		switch {
		case err != nil:
			return err
		case result.Verdict == trial.Inconclusive:
			continue
		case result.Verdict == trial.Error:
			return &trial.Fault{Reason: result.Reason, Detail: result.Detail}
		case result.Verdict == trial.Pass:
			passes++
			continue
		case s.read(result.Evidence.Recording).records == 0:
			return &trial.Fault{Reason: trial.ReasonControlFailed, Detail: "the bench's crash alone has no record that follows it: " + result.Detail}
		}
		for _, check := range result.Evidence.Checks {
			switch {
			case check.Passed:
			case slices.Contains(suspects, check.Name):
				s.model.Defects = append(s.model.Defects, edr.Defect{Check: check.Name, Reason: check.Reason, Detail: check.Detail})
			default:
				suspects = append(suspects, check.Name)
			}
		}
		if err := s.adopt(); err != nil {
			return refusal("%v", err)
		}
	}
	return s.adopt()
}
