package judge

import (
	"math"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// series is the part of a record's delta-V series that the regulation requires.
type series struct {
	axis   trial.Axis
	field  *edr.Field
	times  []int
	values []*float64
}

// slack is how far the ECU's time zero may be from the expected one, in milliseconds.
func (s *scene) slack() int { return edr.Millis(s.Rules.TimeZeroTolerance) + s.recording.Uncertainty }

// required is how far past time zero the data must reach, for any time zero and end within the slack.
func (c *crashCase) required(span int) int {
	return min(span, c.event.end+edr.Millis(c.Rules.Crash.AfterEnd)-c.event.zero-2*c.slack())
}

// series picks the required samples of one axis. Its field is nil if the layout has none.
func (c *crashCase) series(axis trial.Axis) series {
	s := series{axis: axis, field: c.Layout.Find(trial.Axes[string]{edr.FieldDeltaV, edr.FieldDeltaVY}[axis])}
	for i := 0; s.field != nil && i < s.field.Count; i++ {
		if t := s.field.Time(i); t <= c.required(edr.Millis(c.Rules.Crash.Span)) {
			var value *float64
			if c.complete {
				value = s.field.Value(c.record, i)
			}
			s.times, s.values = append(s.times, t), append(s.values, value)
		}
	}
	return s
}

func (s *scene) deltaV(axis trial.Axis, zero, t int) float64 {
	return s.motion[axis].Change(zero, zero+t)
}

// band is a sample of delta-V with the regulation's accuracy, plus one step of the record's resolution.
func (s *scene) band(t int, expected float64, recorded *float64, field *edr.Field) trial.Sample {
	margin := math.Abs(expected)*s.Rules.Crash.Accuracy + field.Resolution()
	return trial.Sample{
		Time: float64(t), Expected: expected, Low: expected - margin, High: expected + margin, Recorded: recorded,
		Passed: recorded != nil && math.Abs(*recorded-expected) <= margin,
	}
}

// checkSeries passes a series that is accurate for some time zero within the tolerance.
func (c *crashCase) checkSeries(axis trial.Axis) []trial.Check {
	s := c.series(axis)
	if s.field == nil {
		return nil
	}
	var nominal trial.Check
	for step := range 2*c.slack() + 1 {
		// Shifts go 0, -1, +1, -2 and so on, so that the evidence shows the nearest that passes.
		zero := c.event.zero + (step+1)/2*(1-2*(step%2))
		check := trial.Check{Name: s.field.Name, Unit: "km/h", Reason: trial.ReasonDeltaV, Passed: true}
		for i, t := range s.times {
			sample := c.band(t, c.deltaV(axis, zero, t), s.values[i], s.field)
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
	sample := c.band(at, c.deltaV(axis, c.event.zero, at), field.Value(c.record, 0), field)
	for zero := c.event.zero - c.slack(); zero <= c.event.zero+c.slack(); zero++ {
		for _, until := range []int{c.required(span), span} {
			other := c.band(at, c.deltaV(axis, zero, c.timeOfPeak(axis, zero, until, 0)), sample.Recorded, field)
			sample.Low, sample.High = min(sample.Low, other.Low), max(sample.High, other.High)
			sample.Passed = sample.Passed || other.Passed
		}
	}
	return []trial.Check{conclude(trial.Check{Name: field.Name, Unit: "km/h", Reason: trial.ReasonDeltaV, Samples: []trial.Sample{sample}})}
}

// checkTimeOfMax accepts any time at which delta-V is within one step of its maximum: on a flat top,
// rounding decides which of them an ECU reports.
func (c *crashCase) checkTimeOfMax() []trial.Check {
	field := c.Layout.Find(edr.FieldTimeOfMax)
	if field == nil || !c.moves(trial.X) {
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
