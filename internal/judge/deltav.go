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

func (s *scene) deltaV(axis trial.Axis, zero, t int) float64 {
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

// checkMaximum checks the maximum delta-V of one axis.
func (c *crashCase) checkMaximum(axis trial.Axis) []trial.Check {
	field := c.Layout.Find(trial.Axes[string]{edr.FieldMaxDeltaV, edr.FieldMaxDeltaVY}[axis])
	if field == nil {
		return nil
	}
	span := edr.Millis(c.Rules.Crash.MaxSpan)
	at := c.timeOfPeak(axis, c.event.zero, span, 0)
	sample := c.band(axis, c.event.zero, at, field.Value(c.record, 0), field)
	for zero := c.event.zero - c.slack(); zero <= c.event.zero+c.slack(); zero++ {
		for _, until := range []int{c.required(span), span} {
			for _, peak := range c.peaks(axis, zero, until, field.Resolution()) {
				other := c.band(axis, zero, peak, sample.Recorded, field)
				sample.Low, sample.High = min(sample.Low, other.Low), max(sample.High, other.High)
				sample.Passed = sample.Passed || other.Passed
			}
		}
	}
	return []trial.Check{conclude(trial.Check{Name: field.Name, Unit: "km/h", Reason: trial.ReasonDeltaV, Samples: []trial.Sample{sample}})}
}

// checkTimeOfMax accepts any time at which delta-V is within one step of its maximum: on a flat top,
// rounding decides which of them an ECU reports.
func (c *crashCase) checkTimeOfMax() []trial.Check {
	field := c.Layout.Find(edr.FieldTimeOfMax)
	if field == nil || c.size(trial.X) == 0 {
		return nil
	}
	zero, span, step := c.event.zero, edr.Millis(c.Rules.Crash.MaxSpan), c.Layout.Find(edr.FieldDeltaV).Resolution()
	peak := c.timeOfPeak(trial.X, zero, span, 0)
	earliest, latest := c.timeOfPeak(trial.X, zero, c.required(span), step), span
	for latest > peak && math.Abs(c.deltaV(trial.X, zero, latest)) < math.Abs(c.deltaV(trial.X, zero, peak))-step {
		latest--
	}
	margin := float64(edr.Millis(c.Rules.Crash.TimeOfMaxTolerance)+c.slack()) + field.Resolution()
	recorded := field.Value(c.record, 0)
	sample := trial.Sample{
		Time: float64(peak), Expected: float64(peak), Low: float64(earliest) - margin, High: float64(latest) + margin,
		Recorded: recorded,
	}
	sample.Passed = recorded != nil && *recorded >= sample.Low && *recorded <= sample.High
	return []trial.Check{conclude(trial.Check{Name: field.Name, Unit: "ms", Reason: trial.ReasonDeltaV, Samples: []trial.Sample{sample}})}
}

// peaks gives the time of the largest delta-V, and that of the largest of the other sign if it is within a step of it.
func (s *scene) peaks(axis trial.Axis, zero, span int, step float64) []int {
	var lowestAt, highestAt int
	var lowest, highest float64
	for t := range span + 1 {
		if value := s.deltaV(axis, zero, t); value < lowest {
			lowest, lowestAt = value, t
		} else if value > highest {
			highest, highestAt = value, t
		}
	}
	switch {
	case highest > step-lowest:
		return []int{highestAt}
	case -lowest > step+highest:
		return []int{lowestAt}
	}
	return []int{lowestAt, highestAt}
}

// timeOfPeak is the first time at which delta-V comes within shortfall of its largest size.
func (s *scene) timeOfPeak(axis trial.Axis, zero, span int, shortfall float64) int {
	peak := 0.0
	for t := range span + 1 {
		peak = max(peak, math.Abs(s.deltaV(axis, zero, t)))
	}
	t := 0
	for t < span && math.Abs(s.deltaV(axis, zero, t)) < peak-shortfall {
		t++
	}
	return t
}
