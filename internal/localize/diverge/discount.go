package diverge

import (
	"bytes"
	"math"
	"slices"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/memory"
	"edrbench/internal/localize/symbols"
)

// verdict says how far a variable's value in one frame of the failing run is explained by the passing runs.
type verdict uint8

const (
	same verdict = iota
	// tolerated is no further from the passing runs than they are from each other.
	tolerated
	// moved is what a passing run has a little sooner or later.
	moved
	unexplained
)

// allowance is what the passing runs show of a variable, or of all the elements of an array together:
// an input that comes a little later leaves its mark in other elements of a ring buffer.
type allowance struct {
	fresh []float64
	// noise holds in every frame, for what differs between runs even without an input.
	noise float64
}

func (c *comparison) allowanceOf(members []int) allowance {
	a := allowance{fresh: make([]float64, c.length)}
	differsWhenIdle, widest := false, 0.0
	for _, index := range members {
		k := c.track(&c.layout.Variables[index])
		differsWhenIdle, widest = differsWhenIdle || k.differsWhenIdle, max(widest, k.idleGap, slices.Max(k.spread))
		for t, gap := range k.fresh {
			a.fresh[t] = max(a.fresh[t], gap)
		}
	}
	if differsWhenIdle {
		a.noise = widest
	}
	return a
}

// judge gives the verdict on each frame.
func (c *comparison) judge(k *track, a allowance) []verdict {
	verdicts := make([]verdict, c.length)
	reach := c.shift.frames + 1
	// atWrite is the tolerance of the frame in which the two values came about, and holds while they stay.
	atWrite, byTiming := 0.0, false
	for t := range verdicts {
		if k.failing[t] == k.neighbour[t] {
			continue
		}
		if written(k.failing, t) || written(k.neighbour, t) {
			atWrite, byTiming = slices.Max(around(a.fresh, t, reach)), !c.covered && c.looksLikeTiming(k, t)
			// Without types there are no arrays whose elements could share an allowance.
			byTiming = byTiming || (k.Kind == symbols.Untyped || k.InArray && !c.covered) && c.movedAlongBuffer(k, t)
		}
		tolerance := margin * max(a.noise, atWrite, slices.Max(around(k.spread, t, reach)))
		mayMove := !c.covered || slices.Contains(around(k.varies, t, reach), true)
		switch {
		case byTiming || math.Abs(k.Minus(k.failing[t], k.neighbour[t])) <= tolerance:
			verdicts[t] = tolerated
		case k.passingGap(t, 0) <= tolerance || mayMove && k.passingGap(t, c.shift.frames) <= tolerance:
			verdicts[t] = moved
		default:
			verdicts[t] = unexplained
		}
	}
	return verdicts
}

// looksLikeTiming guesses whether a difference comes only from the inputs' times. It is used when no passing run can
// show that. It recognises a clock that was read a little sooner or later, and a value that lies between two of the
// neighbour's.
func (c *comparison) looksLikeTiming(k *track, t int) bool {
	// Small numbers are more likely states and flags than times.
	const largestState = 15
	slack := c.shift.frames
	for other := max(0, t-slack); other <= min(t+slack, c.length-1); other++ {
		difference := math.Abs(k.Minus(k.failing[t], k.neighbour[other]))
		apart := math.Abs(float64(lastWrite(k.failing, t) - lastWrite(k.neighbour, other)))
		readClock := k.Kind != symbols.Float && apart <= float64(slack) && difference > 0 &&
			(difference == apart || slices.Contains(c.shift.inputs, difference) || slices.Contains(c.shift.inputs, -difference))
		onItsWay := written(k.neighbour, other) && written(k.neighbour, other-1) &&
			difference <= math.Abs(k.Minus(k.neighbour[other], k.neighbour[other-1]))
		if onItsWay || readClock && min(k.failing[t], k.neighbour[other]) > largestState {
			return true
		}
	}
	return false
}

// movedAlongBuffer recognises an input's edge that a buffer of samples holds a few places sooner or later:
// soon after an input, the memory around the variable is the neighbour's, shifted.
func (c *comparison) movedAlongBuffer(k *track, t int) bool {
	const furthest, leastContext, fillTime = 64, 8, 32
	frame := c.frameOf(c.failing, t)
	if !slices.ContainsFunc(c.failing.Inputs, func(input capture.Input) bool {
		return max(frame-input.Frame, input.Frame-frame) <= c.shift.frames+1
	}) {
		return false
	}
	for later := t; later < min(t+fillTime, c.length) && k.failing[later] != k.neighbour[later]; later++ {
		failing, neighbour := c.layout.Frame(c.failing, c.frameOf(c.failing, later)), c.layout.Frame(c.neighbour, c.frameOf(c.neighbour, later))
		for by := -furthest; by <= furthest; by += k.Size {
			context := max(leastContext, by, -by)
			from, to := k.Offset-context, k.Offset+k.Size+context
			if min(from, from+by) >= 0 && max(to, to+by) <= len(failing) && bytes.Equal(failing[from:to], neighbour[from+by:to+by]) {
				return true
			}
		}
	}
	return false
}

// tolerateCarries tolerates a byte of no known type where, with the less significant byte beside it, it
// makes a 16-bit number whose difference is small and tolerated.
func (c *comparison) tolerateCarries(k *track, verdicts []verdict) {
	lowOffset := k.Offset - 1
	if k.Order == symbols.BigEndian {
		lowOffset = k.Offset + 1
	}
	if k.Kind != symbols.Untyped || lowOffset < 0 || lowOffset >= c.layout.FrameSize() || c.layout.At(lowOffset).Kind != symbols.Untyped {
		return
	}
	low := c.track(c.layout.At(lowOffset))
	lowVerdicts := c.judge(low, c.allowanceOf([]int{c.layout.Owner(lowOffset)}))
	word := memory.Variable{Variable: symbols.Variable{Range: symbols.Range{Size: 2}}}
	for t := range verdicts {
		difference := word.Minus(k.failing[t]<<8|low.failing[t], k.neighbour[t]<<8|low.neighbour[t])
		if verdicts[t] == unexplained && lowVerdicts[t] != unexplained && difference == low.Minus(low.failing[t], low.neighbour[t]) {
			verdicts[t] = tolerated
		}
	}
}
