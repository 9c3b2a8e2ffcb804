package region

import (
	"math"
	"slices"

	"edrbench/internal/region/shape"
)

// periodic is a band that repeats along an axis, as a clash with a cyclic task does. Its param is the period.
type periodic struct{ axis shape.Axis }

// The space holds from minStripes to maxStripes periods.
const minStripes, maxStripes = 2, 125

// guess scans the periods for the one whose stripes hold the failures and the fewest passes.
func (p periodic) guess(e *evidence) gaussian {
	const step, widest = 0.05, 0.5
	normal, anchor := p.axis.Normal(), e.concave.failures[0]
	phase := func(v shape.Vec, frequency float64) float64 {
		turns := normal.Dot(v.Sub(anchor)) * frequency
		return turns - math.RoundToEven(turns)
	}
	best, lowest := e.span, math.Inf(1)
	for stripes := float64(minStripes); stripes <= maxStripes; stripes += step {
		var lo, hi float64
		for _, v := range e.concave.failures {
			at := phase(v, stripes/e.span)
			lo, hi = min(lo, at), max(hi, at)
			if hi-lo > widest {
				break
			}
		}
		if hi-lo > widest {
			continue
		}
		cost := hi - lo
		for _, v := range e.concave.blockers[:e.concave.foreign] {
			at := phase(v, stripes/e.span)
			cost += float64(bit(at >= lo && at <= hi))
		}
		if cost < lowest {
			best, lowest = e.span/stripes, cost
		}
	}
	return independent(params{best}, step*best*best/e.span)
}

func (p periodic) place(e *evidence, at *params, into *levels) float64 {
	period := at[0]
	if period < e.span/maxStripes || period > e.span/minStripes {
		return 0
	}
	into[0] = shape.Level{Kind: shape.Periodic, Across: p.axis.Normal(), Origin: e.concave.failures[0], Period: period}
	return 1 / (period * math.Log(maxStripes/float64(minStripes)))
}

// mergeIntoStripes makes stripes of the band r and two others on its axis, if that has more evidence.
func (u *update) mergeIntoStripes(r *Region) bool {
	bands := []*Region{r}
	for _, i := range u.rng.Perm(len(u.regions)) {
		other := u.regions[i]
		if len(bands) < 3 && other != r && other.label == r.label && other.Form == Band && other.Fitted > 1 && other.Axes[0] == r.Axes[0] {
			bands = append(bands, other)
		}
	}
	if len(bands) < 3 {
		return false
	}
	whole, apart := u.regionOf(r.label, nil), 0.0
	for _, band := range bands {
		whole.Failures, apart = append(whole.Failures, band.Failures...), apart+band.logEvidence
	}
	fit := u.weigh(whole, &Fit{Form: Stripes, Axes: r.Axes}, apart)
	if fit.logEvidence < apart+1 {
		return false
	}
	u.regions = slices.DeleteFunc(u.regions, func(other *Region) bool { return slices.Contains(bands, other) })
	for _, other := range u.regions {
		// A refit hands over the failures that the stripes explain.
		other.stale = other.stale || other.label == r.label
	}
	u.install(whole, fit)
	return true
}
