package judge

import (
	"math"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// checkAcceleration passes a sample that matches the acceleration of any moment near its own.
func (c *crashCase) checkAcceleration(axis trial.Axis) []trial.Check {
	field := c.Layout.Find(trial.Axes[string]{edr.FieldAccelerationX, edr.FieldAccelerationY}[axis])
	if field == nil || !c.AllClauses && !c.Rules.Regulates(field) {
		return nil
	}
	s := field.Series(c.record, c.required(edr.Millis(c.Rules.Crash.Span)))
	// The series is optional, so one without any value is not recorded.
	if !slices.ContainsFunc(s.Values, func(value *float64) bool { return value != nil }) {
		return nil
	}
	g := c.acceleration[axis]
	at := func(t int) float64 {
		if i := t - c.span.Start; i >= 0 && i < len(g) {
			return g[i]
		}
		return 0
	}
	check := trial.Check{Name: field.Name, Unit: "g", Reason: trial.ReasonAcceleration}
	// A flat delta-V series does not tell which of the possible time zeros the ECU took.
	from, to := c.event.zero, c.event.zero
	if c.size(axis) < leastLateral {
		from, to = c.event.zeros.Start, c.event.zeros.End
	}
	for i, t := range s.Times {
		near := c.slack() + 3*c.blur(t)
		sent := edr.Exactly(at(c.event.zero + t))
		for k := from + t - near; k <= to+t+near; k++ {
			sent = sent.Join(edr.Exactly(at(k)))
		}
		// A filter rings after a step, and beyond its range a sensor clips.
		const ringing, leastRange = 0.25, 45
		margin := c.Rules.Crash.Accuracy*max(-sent.Low, sent.High) + ringing*(sent.High-sent.Low) + field.Resolution()
		sample := trial.Sample{
			Time: float64(t), Expected: at(c.event.zero + t), Recorded: s.Values[i],
			Low: math.Min(sent.Low-margin, leastRange), High: math.Max(sent.High+margin, -leastRange),
		}
		sample.Passed = sample.Recorded != nil && *sample.Recorded >= sample.Low && *sample.Recorded <= sample.High
		check.Samples = append(check.Samples, sample)
	}
	return []trial.Check{conclude(check)}
}
