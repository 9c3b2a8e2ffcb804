package judge

import (
	"math"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// checkMaximum checks the maximum delta-V of one axis.
func (c *crashCase) checkMaximum(axis trial.Axis) []trial.Check {
	field := c.Layout.Find(trial.Axes[string]{edr.FieldMaxDeltaV, edr.FieldMaxDeltaVY}[axis])
	if field == nil {
		return nil
	}
	span := edr.Millis(c.Rules.Crash.MaxSpan)
	at := c.timeOfPeak(axis, c.event.zero, span, 0)
	sample := c.band(axis, c.event.zero, at, field.Value(c.record, 0), field)
	shortest := min(span, max(c.required(span), c.claimed(axis)))
	for zero := c.event.zero - c.slack(); zero <= c.event.zero+c.slack(); zero++ {
		for _, until := range []int{shortest, span} {
			for _, peak := range c.peaks(axis, zero, until, field.Resolution()) {
				other := c.band(axis, zero, peak, sample.Recorded, field)
				sample.Low, sample.High = min(sample.Low, other.Low), max(sample.High, other.High)
				sample.Passed = sample.Passed || other.Passed
			}
		}
	}
	return []trial.Check{conclude(trial.Check{Name: field.Name, Unit: "km/h", Reason: trial.ReasonDeltaV, Samples: []trial.Sample{sample}})}
}

// timeOfMax is the layout's field for the time of one axis's maximum, or nil.
func (s *scene) timeOfMax(axis trial.Axis) *edr.Field {
	return s.Layout.Find([]string{edr.FieldTimeOfMax, edr.FieldTimeOfMaxY, edr.FieldTimeOfResultant}[axis])
}

// claimed is how far past time zero the record says that it has looked for the maximum: up to the time that it gives for it.
func (c *crashCase) claimed(axis trial.Axis) int {
	if field := c.timeOfMax(axis); field != nil {
		if at := field.Value(c.record, 0); at != nil {
			return int(*at-field.Resolution()) - edr.Millis(c.Rules.Crash.TimeOfMaxTolerance)
		}
	}
	return 0
}

// checkResultant checks the largest resultant, which the record holds squared.
func (c *crashCase) checkResultant(trial.Axis) []trial.Check {
	field := c.Layout.Find(edr.FieldResultant)
	if field == nil {
		return nil
	}
	at := c.timeOfPeak(resultant, c.event.zero, edr.Millis(c.Rules.Crash.MaxSpan), 0)
	sample := c.band(resultant, c.event.zero, at, nil, c.Layout.Find(edr.FieldDeltaV))
	sample.Expected, sample.Low, sample.High = sample.Expected*sample.Expected, sample.Low*sample.Low, sample.High*sample.High
	sample.Recorded = field.Value(c.record, 0)
	return []trial.Check{checkOne(field, trial.ReasonDeltaV, sample)}
}

// checkOne holds a single value against its bounds.
func checkOne(field *edr.Field, reason trial.Reason, sample trial.Sample) trial.Check {
	sample.Passed = sample.Recorded != nil && *sample.Recorded >= sample.Low && *sample.Recorded <= sample.High
	return conclude(trial.Check{Name: field.Name, Unit: field.Unit, Reason: reason, Samples: []trial.Sample{sample}})
}

// checkTimeOfMax accepts any time at which delta-V is within one step of its maximum: on a flat top,
// rounding decides which of them an ECU reports. A sharp top leaves only the regulation's accuracy.
func (c *crashCase) checkTimeOfMax(axis trial.Axis) []trial.Check {
	field := c.timeOfMax(axis)
	if field == nil || c.size(axis) == 0 {
		return nil
	}
	zero, span, step := c.event.zero, edr.Millis(c.Rules.Crash.MaxSpan), c.Layout.Find(edr.FieldDeltaV).Resolution()
	peak := c.timeOfPeak(axis, zero, span, 0)
	earliest, latest := c.timeOfPeak(axis, zero, c.required(span), step), span
	for latest > peak && math.Abs(c.deltaV(axis, zero, latest)) < c.size(axis)-step {
		latest--
	}
	tolerance := float64(edr.Millis(c.Rules.Crash.TimeOfMaxTolerance))
	margin := tolerance + float64(c.slack()) + field.Resolution()
	const sharpWithin = 12
	if latest-earliest <= sharpWithin && c.size(axis) >= c.Rules.Recording.DeltaV/2 {
		// The record's own series tells its time zero more closely than the slack does.
		s, near := c.mainSeries(), trial.Span{Start: zero - c.slack(), End: zero + c.slack() + 1}
		if zeros, _ := s.Zeros(c.motion[s.axis], near, edr.Around(1, c.Rules.Crash.Accuracy)); len(zeros) > 0 {
			earliest, latest = zero+peak-zeros[len(zeros)-1], zero+peak-zeros[0]
			margin = tolerance + float64(c.blur(peak)+c.recording.Uncertainty) + field.Resolution()/2
		}
	}
	check := checkOne(field, trial.ReasonDeltaV, trial.Sample{
		Time: float64(peak), Expected: float64(peak), Low: float64(earliest) - margin, High: float64(latest) + margin,
		Recorded: field.Value(c.record, 0),
	})
	return []trial.Check{check}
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
