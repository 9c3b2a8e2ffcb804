package diverge

import (
	"math"
	"slices"

	"edrbench/internal/localize/memory"
	"edrbench/internal/localize/symbols"
)

// findClocks lists counters that take the same step in every frame and start elsewhere in the nearest run.
func (c *comparison) findClocks() (clocks []*memory.Variable) {
	const most, smallest = 4, 2
	k, steps := c.newTrack(nil), map[float64]bool{}
	for index := range c.layout.Variables {
		v := &c.layout.Variables[index]
		if v.Size < smallest || !isInteger(v) || c.own.writes.of(index).count(0, c.length) < c.length-1 || c.headStart(v, c.near[0]) == 0 {
			continue
		}
		c.load(k, index)
		step, steady := k.step(k.failing, 1), true
		for t := 2; t < c.length; t++ {
			steady = steady && k.step(k.failing, t) == step
		}
		if steady && !steps[step] && len(clocks) < most {
			clocks, steps[step] = append(clocks, v), true
		}
	}
	return clocks
}

func isInteger(v *memory.Variable) bool { return v.Kind != symbols.Float && !v.Nominal() }

// headStart is how much higher a variable starts in the failing run than in another.
func (c *comparison) headStart(v *memory.Variable, r reference) uint64 {
	return uint64(int64(v.Minus(v.Bits(c.frame(c.own, 0)), v.Bits(c.frame(r, 0)))))
}

// shareOrigin moves the passing runs' values to the failing run's origin, if that makes them agree far better in the end.
// An event counter starts where earlier runs left it, and a time stamp depends on the time since power-on.
func (c *comparison) shareOrigin(k *track) {
	const farBetter, fewestRuns = 8, 3
	if len(k.runs) == 0 || !isInteger(k.Variable) {
		return
	}
	end := c.length - 1
	width := func(origin *memory.Variable) float64 {
		low, high := math.Inf(1), math.Inf(-1)
		if len(k.runs) < fewestRuns {
			low, high = 0, 0
		}
		for i, values := range k.passing {
			value := values[end]
			if origin != nil {
				value += c.headStart(origin, k.runs[i])
			}
			difference := k.minus(value, k.failing[end])
			low, high = min(low, difference), max(high, difference)
		}
		return high - low
	}
	var best *memory.Variable
	narrowest := width(nil) / farBetter
	for i := 0; i <= len(c.clocks) && narrowest > 0; i++ {
		origin := k.Variable
		if i > 0 {
			origin = c.clocks[i-1]
		}
		// A counter that runs before any input may wrap anywhere.
		if w := width(origin); w < narrowest && (i > 0 || !k.failing.writtenWithin(0, c.idle-1)) {
			best, narrowest = origin, w
		}
	}
	if best == nil {
		return
	}
	mask := uint64(math.MaxUint64) >> (wordSize - 8*k.Size)
	for i, values := range k.passing {
		by := c.headStart(best, k.runs[i])
		// A stamp that is not yet taken has the same value in all runs.
		for t := max(0, slices.IndexFunc(values, func(value uint64) bool { return value != k.failing[0] })); t < len(values); t++ {
			values[t] = (values[t] + by) & mask
		}
	}
}
