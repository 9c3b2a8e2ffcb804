package diverge

import (
	"math"
	"slices"

	"edrbench/internal/localize/memory"
)

// idleBand is the range of all runs' values before any input, counted from the failing run's first. A variable wobbles if it
// does not drift one way then.
func (k *track) idleBand(idle int) (low, high float64, wobbles bool) {
	var drift, way float64
	for t := range k.stretches() {
		if t >= idle {
			break
		}
		for run := range len(k.passing) + 1 {
			values := k.failing
			if run > 0 {
				values = k.passing[run-1]
			}
			height, step := k.minus(values[t], k.failing[0]), k.step(values, t)
			low, high, drift, way = min(low, height), max(high, height), drift+step, way+math.Abs(step)
		}
	}
	return low, high, 2*math.Abs(drift) <= way
}

func (k *track) step(values series, t int) float64 {
	if !values.written(t) {
		return 0
	}
	return k.minus(values[t], values[t-1])
}

// turns reports whether a write goes another way than the step before it, or much further.
func (k *track) turns(values series, t int) bool {
	const muchFurther = 3
	step, before := k.step(values, t), k.step(values, t-1)
	return step != 0 && (step*before <= 0 || math.Abs(step) > muchFurther*math.Abs(before))
}

// counts reports whether two in three of the failing run's steps are the same.
func (k *track) counts(writes int) bool {
	const fewest = 4
	if writes < fewest || k.nominal {
		return false
	}
	sizes := map[float64]int{}
	for t := range k.stretches() {
		if step := k.step(k.failing, t); step != 0 {
			if sizes[step]++; sizes[step] >= fewest && 3*sizes[step] >= 2*writes {
				return true
			}
		}
	}
	return false
}

// isScrambled recognises a checksum or a random number: its steps are as large as its type allows, so the size of a
// difference means nothing. One that is running is written so often that it differs wherever it is stopped.
func (k *track) isScrambled() (scrambled, running bool) {
	const shareOfType = 16
	if k.Size == 1 || !isInteger(k.Variable) {
		return false, false
	}
	var steps, count float64
	for t := range k.stretches() {
		for _, values := range []series{k.failing, k.passing[0]} {
			steps, count = steps+math.Abs(k.step(values, t)), count+bit(values.written(t))
		}
	}
	return count > 2 && steps/count > math.Ldexp(1, 8*k.Size)/shareOfType, count > 2*seldom
}

// isNotRestarted compares the failing run with itself. Its first input shows what a fresh start does to the variable.
func (c *comparison) isNotRestarted(k *track) bool {
	const response = 2
	first := memory.FirstInput(c.failing)
	if first < 1 || c.last <= first+response || !k.failing.writtenWithin(first, first+response) {
		return false
	}
	for !k.failing.written(first) {
		first++
	}
	distance := func(t int) float64 { return math.Abs(k.minus(k.failing[t], k.failing[first])) }
	for t := c.last; t <= min(c.last+response, c.length-1); t++ {
		if distance(t) <= distance(c.last-1)/2 {
			return false
		}
	}
	return true
}

// buildUp looks for a count that rises, frame by frame, higher than any near run ever has it.
func (k *track) buildUp() stretch {
	const shortest = 5
	height := func(value uint64) float64 { return k.minus(value, k.failing[0]) }
	var highest float64
	for t := range k.stretches() {
		for _, values := range k.passing {
			highest = max(highest, height(values[t]))
		}
	}
	end := slices.IndexFunc(k.failing, func(value uint64) bool { return height(value) > highest })
	start := end
	for start > 0 && k.step(k.failing, start) > 0 {
		start--
	}
	if end-start < shortest || k.nominal {
		return stretch{}
	}
	return stretch{start + 1, end}
}
