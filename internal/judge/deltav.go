package judge

import (
	"math"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// series is the part of one axis's delta-V that the regulation requires.
type series struct {
	edr.Series
	axis trial.Axis
}

// slack is how far the ECU's time zero may be from the expected one, in milliseconds.
func (s *scene) slack() int { return edr.Millis(s.Rules.TimeZeroTolerance) + s.recording.Uncertainty }

// required is how far past time zero the data must reach, for any time zero and end within the slack.
func (c *crashCase) required(span int) int {
	return min(span, c.event.end+edr.Millis(c.Rules.Crash.AfterEnd)-c.event.zero-2*c.slack())
}

// series picks the required samples of one axis. Its Field is nil if the layout has none.
func (c *crashCase) series(axis trial.Axis) series {
	field, record := c.Layout.Find(trial.Axes[string]{edr.FieldDeltaV, edr.FieldDeltaVY}[axis]), c.record
	if field == nil {
		return series{}
	}
	if !c.complete {
		record = nil
	}
	return series{field.Series(record, c.required(edr.Millis(c.Rules.Crash.Span))), axis}
}

// resultant stands for the size of delta-V over both axes.
const resultant = trial.Y + 1

func (s *scene) deltaV(axis trial.Axis, zero, t int) float64 {
	if axis == resultant {
		return math.Hypot(s.motion[trial.X].Change(zero, zero+t), s.motion[trial.Y].Change(zero, zero+t))
	}
	return s.motion[axis].Change(zero, zero+t)
}

// band is the delta-V of one moment with the regulation's accuracy, plus one step of the record's resolution.
func (s *scene) band(axis trial.Axis, zero, t int, recorded *float64, field *edr.Field) trial.Sample {
	expected := s.deltaV(axis, zero, t)
	sample := trial.Sample{Time: float64(t), Expected: expected, Low: expected, High: expected, Recorded: recorded}
	blur := s.blur(t)
	for at := t - blur; at <= t+blur; at++ {
		value := s.deltaV(axis, zero, at)
		margin := math.Abs(value)*s.Rules.Crash.Accuracy + field.Resolution()
		sample.Low, sample.High = min(sample.Low, value-margin), max(sample.High, value+margin)
	}
	sample.Passed = recorded != nil && *recorded >= sample.Low && *recorded <= sample.High
	return sample
}

// blur is how many ms a sample may lie from its nominal time in a learnt ECU, by its filter and by the error of its clock.
func (s *scene) blur(t int) int {
	const clockError = 0.01
	if s.Rules.Model == nil {
		return 0
	}
	return int(math.Round(s.Rules.Model.Lag.High/2 + clockError*float64(t)))
}

// checkSeries passes a series that is accurate for some time zero within the tolerance.
func (c *crashCase) checkSeries(axis trial.Axis) []trial.Check {
	s := c.series(axis)
	if s.Field == nil {
		return nil
	}
	var nominal trial.Check
	for step := range 2*c.slack() + 1 {
		// Shifts go 0, -1, +1, -2 and so on, so that the evidence shows the nearest that passes.
		zero := c.event.zero + (step+1)/2*(1-2*(step%2))
		check := trial.Check{Name: s.Field.Name, Unit: "km/h", Reason: trial.ReasonDeltaV, Passed: true}
		for i, t := range s.Times {
			sample := c.band(axis, zero, t, s.Values[i], s.Field)
			check.Samples, check.Passed = append(check.Samples, sample), check.Passed && sample.Passed
		}
		if check.Passed {
			return []trial.Check{check}
		}
		if step == 0 {
			nominal = check
		}
		if !c.complete {
			break
		}
	}
	return []trial.Check{conclude(nominal)}
}
