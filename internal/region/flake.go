package region

import (
	"math"
	"slices"

	"edrbench/internal/region/shape"
)

// noticeable is the least flakiness, or change of it, that alters how a region is fitted.
const noticeable = 0.08

// flakeLevel is a probability that a test inside a region passes, and the belief in it.
type flakeLevel struct{ rate, belief float64 }

// flakiness is a distribution over such rates.
type flakiness [6]flakeLevel

// priorFlakiness doubts flakiness until a twin has shown it, because it would let a wrong shape explain the verdicts.
func priorFlakiness(t twins) flakiness {
	const rarely = 0.2
	f := flakiness{{0.002, 0.8}, {0.03, 0.03}, {0.1, 0.04}, {0.25, 0.04}, {0.5, 0.07}, {0.7, 0.002}}
	total := f[0].belief
	for i := 1; i < len(f); i++ {
		// A few failures rule out the high rates anyway, and a twin may well pass at those.
		if passed := float64(min(t.passed, 4)); t.failed == 0 && f[i].rate < rarely {
			f[i].belief *= math.Exp(-2 - 6*passed)
		} else if t.failed == 0 {
			f[i].belief *= math.Exp(-2 * passed)
		}
		total += f[i].belief
	}
	for i := range f {
		f[i].belief /= total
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

// allowHalf moves a share of the belief to the level at which half of the tests pass.
func (f *flakiness) allowHalf(share float64) {
	for i := range f {
		f[i].belief *= 1 - share
		if f[i].rate == 0.5 {
			f[i].belief += share
		}
	}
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
	if !(high-low < 20) {
		return high
	}
	return high + math.Log1p(math.Exp(low-high))
}

// twins counts the verdicts of tests right beside a pass that lies deep in a region. If such a test fails, the pass
// was flaky. If it passes, the region's shape is wrong.
type twins struct{ failed, passed int }

// deep is a depth, in milliseconds, that neither an edge test nor a rig's timing error reaches.
const deep = 6

// countTwin notes an entry that is a twin.
func (u *update) countTwin(e entry) {
	for _, r := range u.regions {
		if !slices.ContainsFunc(r.Suspects, func(v shape.Vec) bool { return v.Sub(e.at).Length() == 1 }) {
			continue
		}
		if e.label == passed {
			u.twins.passed++
		} else {
			u.twins.failed++
		}
		return
	}
}

// WantsTwins reports whether it is still worth testing right beside a region's suspects.
func (m *Map) WantsTwins() bool { return m.twins.failed == 0 && m.twins.passed < 3+m.seen/200 }

// suspects returns a few of the passes deep inside a shape.
func suspects(s shape.Shape, v *view, blur float64) []shape.Vec {
	const most = 4
	var found []shape.Vec
	for _, pass := range v.blockers[:v.foreign] {
		if len(found) < most && s != nil && s.Depth(pass) > deep+blur {
			found = append(found, pass)
		}
	}
	return found
}
