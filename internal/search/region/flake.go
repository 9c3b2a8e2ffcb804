package region

import "math"

// flakeLevel is a probability that a test inside a region passes, and the belief in it.
type flakeLevel struct{ rate, belief float64 }

// flakiness is a distribution over such rates.
type flakiness [4]flakeLevel

// priorFlakiness stops at one in five. Higher rates would let any loose shape explain the verdicts,
// and a region that is flakier still holds together, as its pieces would cost more.
func priorFlakiness() flakiness {
	return flakiness{{0.002, 0.9}, {0.03, 0.04}, {0.1, 0.045}, {0.2, 0.015}}
}

// learnFlakiness is the belief about one region, given the verdicts inside all. Some of the prior
// stays, because one defect may be flaky and another not.
func learnFlakiness(failures, passes float64) flakiness {
	const kept = 0.1
	f := priorFlakiness()
	total := f.logLikelihood(failures, passes)
	for i, level := range f {
		f[i].belief *= kept + (1-kept)*math.Exp(level.logLikelihood(failures, passes)-total)
	}
	return f
}

func (l flakeLevel) logLikelihood(failures, passes float64) float64 {
	return failures*math.Log1p(-l.rate) + passes*math.Log(l.rate)
}

// logLikelihood is that of these verdicts inside one region.
func (f *flakiness) logLikelihood(failures, passes float64) float64 {
	total := math.Inf(-1)
	for _, level := range f {
		total = logAdd(total, math.Log(level.belief)+level.logLikelihood(failures, passes))
	}
	return total
}

func (f *flakiness) mean() float64 {
	mean := 0.0
	for _, level := range f {
		mean += level.rate * level.belief
	}
	return mean
}

// logAdd is log(exp(a) + exp(b)).
func logAdd(a, b float64) float64 {
	low, high := min(a, b), max(a, b)
	if math.IsInf(low, -1) {
		return high
	}
	return high + math.Log1p(math.Exp(low-high))
}
