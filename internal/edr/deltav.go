package edr

import (
	"fmt"
	"math"

	"edrbench/internal/trial"
)

// series is the part of a record's delta-V series that the regulation requires.
type series struct {
	field   *Field
	reading event
	times   []int
	values  []*float64
}

// slack is how far the ECU's time zero may be from the expected one, in milliseconds.
func (c *Case) slack() int { return Millis(c.Rules.TimeZeroTolerance) + Millis(c.Timing) }

// required is how far past time zero the data must reach, for any time zero and end within the slack.
func (c *Case) required(reading event, span int) int {
	return min(span, reading.end+Millis(c.Rules.Crash.AfterEnd)-reading.zero-2*c.slack())
}

// series picks the required samples of a record, which may be nil.
func (c *Case) series(record []byte, reading event) series {
	s := series{field: c.Layout.Find(FieldDeltaV), reading: reading}
	for i := range s.field.Count {
		if t := s.field.Time(i); t <= c.required(reading, Millis(c.Rules.Crash.Span)) {
			s.times, s.values = append(s.times, t), append(s.values, nil)
			if record != nil {
				s.values[len(s.values)-1] = s.field.Value(record, i)
			}
		}
	}
	return s
}

func (c *Case) deltaV(zero, t int) float64 { return c.sent.Motion.At(zero+t) - c.sent.Motion.At(zero) }

// band is a sample of delta-V with the regulation's accuracy, plus one step of the record's resolution.
func (c *Case) band(t int, expected float64, recorded *float64, field *Field) trial.Sample {
	margin := math.Abs(expected)*c.Rules.Crash.Accuracy + field.Resolution()
	return trial.Sample{
		Time: float64(t), Expected: expected, Low: expected - margin, High: expected + margin, Recorded: recorded,
		Passed: recorded != nil && math.Abs(*recorded-expected) <= margin,
	}
}

// checkSeries passes a series that is accurate for some time zero within the tolerance.
func (c *Case) checkSeries(s series) trial.Check {
	var nominal trial.Check
	for step := range 2*c.slack() + 1 {
		// Shifts go 0, -1, +1, -2 and so on, so that the evidence shows the nearest that passes.
		zero := s.reading.zero + (step+1)/2*(1-2*(step%2))
		check := trial.Check{Name: FieldDeltaV, Unit: "km/h", Reason: trial.ReasonDeltaV, Passed: true}
		for i, t := range s.times {
			sample := c.band(t, c.deltaV(zero, t), s.values[i], s.field)
			check.Samples, check.Passed = append(check.Samples, sample), check.Passed && sample.Passed
		}
		if check.Passed {
			return check
		}
		if step == 0 {
			nominal = check
		}
	}
	return conclude(nominal)
}

// checkTimeZero finds the moment of the stimulus that the recorded series starts from. It fails only
// if a moment outside the tolerance explains the series well, and much better than any inside.
func (c *Case) checkTimeZero(s series) trial.Check {
	expected, slack := s.reading.zero, c.slack()
	step := s.field.Resolution() * s.field.Resolution()
	zero, inside := c.bestZero(s, expected-slack, expected+slack)
	check := trial.Check{Name: "time_zero", Unit: "ms", Reason: trial.ReasonTimeZero, Passed: true}
	if inside > step {
		from := min(c.sent.Trivial.First, 0) - Millis(c.Rules.Crash.Span)
		elsewhere, misfit := c.bestZero(s, from, s.reading.end)
		// A gentle pulse at a wrong gain can look like a trivial event, so that explanation competes too.
		const anyGain = 1
		if misfit <= float64(len(s.times))*step/4 && inside-misfit > max(misfit, step) && misfit < c.misfit(s, expected, anyGain) {
			zero, check.Passed = elsewhere, false
			check.Detail = fmt.Sprintf("time zero: the delta-V series fits the stimulus from %d ms, expected %d ± %d ms",
				zero, expected, slack)
		}
	}
	check.Samples = []trial.Sample{{
		Expected: float64(expected), Low: float64(expected - slack), High: float64(expected + slack),
		Recorded: new(float64(zero)), Passed: check.Passed,
	}}
	return check
}

// bestZero is the time zero in a range with the least squared error. Among equals it takes the one
// nearest to the expected.
func (c *Case) bestZero(s series, from, to int) (best int, misfit float64) {
	const equal = 1e-6
	misfit = math.Inf(1)
	for zero := from; zero <= to; zero++ {
		m := c.misfit(s, zero, c.Rules.Crash.Accuracy)
		nearer := abs(zero-s.reading.zero) < abs(best-s.reading.zero)
		if m < misfit-equal || m < misfit+equal && nearer {
			best, misfit = zero, m
		}
	}
	return best, misfit
}

// misfit leaves out what is no error of time: a gain within the accuracy, and an ECU that rounds
// down or up instead of to the nearest.
func (c *Case) misfit(s series, zero int, accuracy float64) float64 {
	var n, e, r, ee, er, rr float64
	for i, t := range s.times {
		if s.values[i] != nil {
			expected, recorded := c.deltaV(zero, t), *s.values[i]
			n, e, r = n+1, e+expected, r+recorded
			ee, er, rr = ee+expected*expected, er+expected*recorded, rr+recorded*recorded
		}
	}
	least, half := math.Inf(1), s.field.Resolution()/2
	for _, bias := range []float64{0, -half, half} {
		cross, square := er-bias*e, rr-2*bias*r+n*bias*bias
		gain := 1.0
		if ee > 0 {
			gain = min(max(cross/ee, 1-accuracy), 1+accuracy)
		}
		least = min(least, square-2*gain*cross+gain*gain*ee)
	}
	return least
}

// checkMaximum checks the maximum delta-V and its time, where the layout has them.
func (c *Case) checkMaximum(record []byte, reading event) []trial.Check {
	span := Millis(c.Rules.Crash.MaxSpan)
	var checks []trial.Check
	if field := c.Layout.Find(FieldMaxDeltaV); field != nil {
		at := c.timeOfPeak(reading.zero, span, 0)
		sample := c.band(at, c.deltaV(reading.zero, at), field.Value(record, 0), field)
		for zero := reading.zero - c.slack(); zero <= reading.zero+c.slack(); zero++ {
			for _, until := range []int{c.required(reading, span), span} {
				other := c.band(at, c.deltaV(zero, c.timeOfPeak(zero, until, 0)), sample.Recorded, field)
				sample.Low, sample.High = min(sample.Low, other.Low), max(sample.High, other.High)
				sample.Passed = sample.Passed || other.Passed
			}
		}
		checks = append(checks, conclude(trial.Check{
			Name: field.Name, Unit: "km/h", Reason: trial.ReasonDeltaV, Samples: []trial.Sample{sample},
		}))
	}
	if field := c.Layout.Find(FieldTimeOfMax); field != nil {
		checks = append(checks, c.checkTimeOfMax(field, field.Value(record, 0), reading))
	}
	return checks
}

// checkTimeOfMax accepts any time at which delta-V is within one step of its maximum: on a flat top,
// rounding decides which of them an ECU reports.
func (c *Case) checkTimeOfMax(field *Field, recorded *float64, reading event) trial.Check {
	span, step := Millis(c.Rules.Crash.MaxSpan), c.Layout.Find(FieldDeltaV).Resolution()
	peak := c.timeOfPeak(reading.zero, span, 0)
	earliest, latest := c.timeOfPeak(reading.zero, c.required(reading, span), step), span
	for latest > peak && math.Abs(c.deltaV(reading.zero, latest)) < math.Abs(c.deltaV(reading.zero, peak))-step {
		latest--
	}
	margin := float64(Millis(c.Rules.Crash.TimeOfMaxTolerance)+c.slack()) + field.Resolution()
	sample := trial.Sample{
		Time: float64(peak), Expected: float64(peak), Low: float64(earliest) - margin, High: float64(latest) + margin,
		Recorded: recorded,
	}
	sample.Passed = recorded != nil && *recorded >= sample.Low && *recorded <= sample.High
	return conclude(trial.Check{Name: field.Name, Unit: "ms", Reason: trial.ReasonDeltaV, Samples: []trial.Sample{sample}})
}

// timeOfPeak is the first time at which delta-V comes within shortfall of its largest size.
func (c *Case) timeOfPeak(zero, span int, shortfall float64) int {
	peak := 0.0
	for t := range span + 1 {
		peak = max(peak, math.Abs(c.deltaV(zero, t)))
	}
	t := 0
	for t < span && math.Abs(c.deltaV(zero, t)) < peak-shortfall {
		t++
	}
	return t
}

func abs(n int) int { return max(n, -n) }
