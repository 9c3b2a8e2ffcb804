package judge

import (
	"math"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

func (c *crashCase) checkPreCrash() []trial.Check {
	var checks []trial.Check
	for _, element := range c.Elements {
		for i := range c.recording.Signals {
			if signal := &c.recording.Signals[i]; signal.Element == element.Field.Name && len(signal.Values) > 0 {
				checks = append(checks, c.checkElement(element, signal))
			}
		}
	}
	return checks
}

// checkElement passes a sample that matches any value sent within its window of time.
func (c *crashCase) checkElement(element edr.Element, signal *trial.Signal) trial.Check {
	field, rules := element.Field, c.Rules.PreCrash
	check := trial.Check{Name: field.Name, Unit: field.Unit, Reason: trial.ReasonPreCrash}
	for i := range field.Count {
		nominal := c.event.zero + field.Time(i)
		// A flat series does not tell which of the possible time zeros the ECU took.
		earliest, latest := c.event.zeros.Start+field.Time(i), c.event.zeros.End-1+field.Time(i)
		first := signal.IndexAt(float64(earliest - edr.Millis(rules.Early) - signal.Cycle - c.slack()))
		// A record cannot hold a value that was sent after it had been read.
		last := signal.IndexAt(float64(min(latest+edr.Millis(rules.Late)+c.slack(), c.readAt)))
		sample := trial.Sample{
			Time: float64(field.Time(i)), Expected: signal.Values[signal.IndexAt(float64(nominal))],
			Low: math.Inf(1), High: math.Inf(-1), Recorded: field.Value(c.record, i),
		}
		for _, value := range signal.Values[first : max(first, last)+1] {
			margin := element.Absolute + element.Relative*math.Abs(value)
			sample.Low, sample.High = min(sample.Low, value-margin), max(sample.High, value+margin)
			sample.Passed = sample.Passed || sample.Recorded != nil && math.Abs(*sample.Recorded-value) <= margin
		}
		check.Samples = append(check.Samples, sample)
	}
	return conclude(check)
}
