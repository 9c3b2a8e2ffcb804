package judge

import (
	"fmt"
	"math"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// mainSeries is that of the longitudinal axis, unless the crash is a lateral one.
func (c *crashCase) mainSeries() series {
	if lateral := c.series(trial.Y); lateral.Field != nil && c.size(trial.Y) > 2*c.size(trial.X) && c.size(trial.Y) > leastLateral {
		return lateral
	}
	return c.series(trial.X)
}

// likelyZeros lists, of the time zeros that the ECU's algorithm may give, those that suit the record: the
// best, and then others that a flat series cannot tell from it.
func (c *crashCase) likelyZeros() []int {
	const most = 16
	// The earliest time zero calls for the most samples.
	earliest := *c
	earliest.event.zero = c.event.zeros.Start
	s := earliest.mainSeries()
	best, _ := c.bestZero(s, c.event.zeros.Start, c.event.zeros.End-1)
	likely := []int{best}
	if c.event.zeros.End-c.event.zeros.Start > c.slack() {
		others, _ := s.Zeros(c.motion[s.axis], c.event.zeros, edr.Around(1, c.Rules.Crash.Accuracy))
		for _, zero := range others {
			if len(likely) < most && !slices.ContainsFunc(likely, func(taken int) bool { return max(zero-taken, taken-zero) < c.slack() }) {
				likely = append(likely, zero)
			}
		}
	}
	return likely
}

// checkTimeZero finds the moment of the stimulus that the recorded series starts from. It fails only
// if a moment outside the tolerance explains the series well, and much better than any inside.
func (c *crashCase) checkTimeZero() []trial.Check {
	s, expected, slack := c.mainSeries(), c.event.zero, c.slack()
	step := s.Field.Resolution() * s.Field.Resolution()
	zero, inside := c.bestZero(s, expected-slack, expected+slack)
	check := trial.Check{Name: "time_zero", Unit: "ms", Reason: trial.ReasonTimeZero, Passed: true}
	explained := step
	if c.Rules.Model != nil {
		// A zero-mean trivial event leaves a series that is mostly rounding.
		explained = max(step, float64(len(s.Times))*step/8)
	}
	if inside > explained && !c.showsTrivialEventWell(s) {
		elsewhere, misfit := c.bestZero(s, c.span.Start-edr.Millis(c.Rules.Crash.Span), c.event.end)
		// A gentle pulse at a wrong gain can look like a trivial event, so that explanation competes too.
		const anyGain = 1
		if s.fits(misfit) && inside-misfit > max(misfit, step) && misfit < c.misfit(s, expected, anyGain) {
			zero, check.Passed = elsewhere, false
			check.Detail = fmt.Sprintf("time zero: the delta-V series fits the stimulus from %d ms, expected %d ± %d ms",
				zero, expected, slack)
		}
	}
	check.Samples = []trial.Sample{{
		Expected: float64(expected), Low: float64(expected - slack), High: float64(expected + slack),
		Recorded: new(float64(zero)), Passed: check.Passed,
	}}
	return []trial.Check{check}
}

// fits reports whether a squared error is no more than half a step for each sample.
func (s series) fits(misfit float64) bool {
	step := s.Field.Resolution()
	return misfit <= float64(len(s.Times))*step*step/4
}

// showsTrivialEventWell reports whether a learnt ECU's record ends before the crash, and is accurate. A periodic
// event's series is a few steps high, so among its many periods one fits better than the first by chance.
func (c *crashCase) showsTrivialEventWell(s series) bool {
	return c.Rules.Model != nil && c.event.reached-c.event.zero > edr.Millis(c.Rules.Crash.Span) && c.checkSeries(s.axis)[0].Passed
}

// bestZero is the time zero in a range with the least squared error. Among equals it takes the one
// nearest to the expected.
func (c *crashCase) bestZero(s series, from, to int) (best int, misfit float64) {
	const equal = 1e-6
	distance := func(zero int) int { return max(zero-c.event.zero, c.event.zero-zero) }
	misfit = math.Inf(1)
	for zero := from; zero <= to; zero++ {
		if m := c.misfit(s, zero, c.Rules.Crash.Accuracy); m < misfit-equal || m < misfit+equal && distance(zero) < distance(best) {
			best, misfit = zero, m
		}
	}
	return best, misfit
}

func (c *crashCase) misfit(s series, zero int, accuracy float64) float64 {
	misfit, _ := s.Misfit(c.motion[s.axis], zero, edr.Around(1, accuracy))
	return misfit
}
