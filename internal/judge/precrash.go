package judge

import (
	"math"
	"slices"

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

// earliestSample is the first moment at which the ECU may have taken the sample of a time.
func (c *crashCase) earliestSample(t int) int {
	return c.event.zeros.Start + t - edr.Millis(c.Rules.PreCrash.Early) - c.slack()
}

// doubtInherited keeps a failure from standing only on samples from the time of the trial before. An ECU
// may stop its pre-crash buffer while it writes a record or is read, which says nothing about this trial's point.
func (c *crashCase) doubtInherited() {
	own := func(sample trial.Sample) bool {
		return !sample.Passed && c.earliestSample(int(sample.Time)) >= c.recording.Played.Start
	}
	for i, f := range c.findings {
		failed := f.failedCheck()
		if !c.recording.RanOn || failed == nil || failed.Reason != trial.ReasonPreCrash {
			continue
		}
		if !slices.ContainsFunc(f.checks, func(check trial.Check) bool { return slices.ContainsFunc(check.Samples, own) }) {
			c.findings[i].doubt = &trial.Fault{
				Reason: trial.ReasonShortLeadIn, Detail: "only samples from the time of the trial before are wrong: " + failed.Detail,
			}
		}
	}
}

// checkElement passes a sample that matches any value sent within its window of time.
func (c *crashCase) checkElement(element edr.Element, signal *trial.Signal) trial.Check {
	field, rules := element.Field, c.Rules.PreCrash
	check := trial.Check{Name: field.Name, Unit: field.Unit, Reason: trial.ReasonPreCrash}
	for i := range field.Count {
		nominal := c.event.zero + field.Time(i)
		// A flat series does not tell which of the possible time zeros the ECU took.
		earliest, latest := c.earliestSample(field.Time(i)), c.event.zeros.End-1+field.Time(i)
		first := signal.IndexAt(float64(earliest - signal.Cycle))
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
