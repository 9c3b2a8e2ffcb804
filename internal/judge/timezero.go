package judge

import (
	"fmt"
	"math"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// checkTimeZero finds the moment of the stimulus that the recorded series starts from. It fails only
// if a moment outside the tolerance explains the series well, and much better than any inside.
func (c *crashCase) checkTimeZero() []trial.Check {
	s := c.series(trial.X)
	if lateral := c.series(trial.Y); lateral.field != nil && !c.moves(trial.X) {
		s = lateral
	}
	expected, slack := c.event.zero, c.slack()
	step := s.field.Resolution() * s.field.Resolution()
	zero, inside := c.bestZero(s, expected-slack, expected+slack)
	check := trial.Check{Name: "time_zero", Unit: "ms", Reason: trial.ReasonTimeZero, Passed: true}
	if inside > step {
		elsewhere, misfit := c.bestZero(s, c.span.Start-edr.Millis(c.Rules.Crash.Span), c.event.end)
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
	return []trial.Check{check}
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

// misfit leaves out what is no error of time: a gain within the accuracy, and an ECU that rounds
// down or up instead of to the nearest.
func (c *crashCase) misfit(s series, zero int, accuracy float64) float64 {
	var n, e, r, ee, er, rr float64
	for i, t := range s.times {
		if s.values[i] != nil {
			expected, recorded := c.deltaV(s.axis, zero, t), *s.values[i]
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
