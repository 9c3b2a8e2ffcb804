package diverge

import (
	"bytes"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/symbols"
)

// departure is a stretch of frames in which the failing run's value is further from the passing runs' than noise and
// timing explain.
type departure struct {
	// end is the first frame in which the value is among the passing runs' again.
	start, end int
	// weight, from 0 to 1, grows with the distance and the length.
	weight   float64
	evidence Evidence
	// bothWrite is set if the nearest run writes the variable about then too.
	bothWrite bool
}

// mostDepartures is how many of a variable's first departures are kept.
const mostDepartures = 3

// enoughRuns is how many near runs seldom agree by chance.
const enoughRuns = 4

// noiseOf is how much a variable may differ without meaning, in each frame. A few runs can agree by chance, so it is never
// less than the spread on average, nor than what the runs differ by before any input. The next call
// overwrites the result.
func (c *profiler) noiseOf(k *track, familySpread []float64) []float64 {
	floor := floats.Sum(k.spread) / float64(c.length)
	for t := range c.idle {
		floor = max(floor, k.spread[t]+math.Abs(k.outside[t]))
	}
	noise := c.noise
	scrambled, running := k.isScrambled()
	for t := range noise {
		switch {
		case scrambled && (running || !isZero(around(k.spread, t, c.reach))):
			noise[t] = math.Inf(1)
		case len(k.runs) >= enoughRuns && !k.InArray && (k.nominal || k.passing[0][t] == 0) && isZero(around(k.spread, t, c.reach)):
			// An input has reset the variable in every run, and its noise is gone but for a last digit.
			noise[t] = min(floor, bit(!k.nominal))
		default:
			noise[t] = max(familySpread[t], floor)
		}
	}
	return noise
}

func isZero(spread []float64) bool { return slices.Max(spread) == 0 }

// surprise rises from 0 to 1 as a gap grows from a little more than the noise to eight times as much.
func surprise(gap, noise float64) float64 {
	const least, full = 1.4, 8
	if gap <= least*noise {
		return 0
	}
	return min(1, math.Log(gap/(least*noise))/math.Log(full/least))
}

// surprises rates each frame.
func (c *profiler) surprises(k *track, noise []float64, from int) []float64 {
	// A passing run has the value a little sooner or later, but all of them agree on its time.
	const onlyMoved = 0.3
	rated, excused := c.rated, false
	clear(rated)
	// The gap stays the same while no run changes the variable.
	gap, gapAt := 0.0, from
	for t := from; t < c.length; t++ {
		if surprise(math.Abs(k.outside[t]), noise[t]) == 0 {
			continue
		}
		if k.failing.written(t) || k.passing[0].written(t) {
			excused = c.isTiming(k, t)
		}
		if excused {
			continue
		}
		fixed := c.covered && isZero(around(k.spread, t, c.reach))
		if t == from || k.changes.count(t-c.reach-1, t+c.reach+1) > 0 || gapAt != t-1 {
			gap = k.gap(t, fixed)
		}
		rated[t], gapAt = surprise(gap, noise[t]), t
		if rated[t] == 0 && fixed {
			rated[t] = onlyMoved
		}
	}
	return rated
}

// departures finds the first ones from a frame on.
func (c *profiler) departures(k *track, noise []float64, from int) []departure {
	// A departure has its full weight if it lasts this many frames. One frame alone may be an accident of sampling.
	const lasting, slight = 3, 0.3
	var found []departure
	rated := c.surprises(k, noise, from)
	for t := from; t < c.length && len(found) < mostDepartures; t++ {
		if rated[t] == 0 {
			continue
		}
		start, first := c.onset(k, t, from), t
		for t < c.length && k.outside[t] != 0 {
			t++
		}
		opening := slices.Sorted(slices.Values(rated[first:min(t, first+2*lasting)]))
		weight := floats.Sum(opening[max(0, len(opening)-lasting):]) / float64(min(lasting, c.length-first))
		if c.isSlight(k, first) {
			weight *= slight
		}
		found = append(found, departure{start, t, weight, k.evidence(start), k.passing[0].writtenWithin(start-1, start+1)})
	}
	return found
}

// isSlight recognises a measured time that differs by about as much as the inputs moved. The near runs do not show that
// for a length, if they move both of its ends alike.
func (c *comparison) isSlight(k *track, t int) bool {
	const shareOfValue = 16
	difference := math.Abs(k.outside[t])
	return k.Kind != symbols.Float && difference <= 2*c.near[0].distance && shareOfValue*difference < math.Abs(k.minus(k.failing[t], k.failing[0])) &&
		!k.failing.writtenWithin(t+1, t+soon)
}

// oddWrite finds a write that only the failing run makes, or misses. It serves where the values say nothing, as for an
// index that stands elsewhere in each run. The passing runs must agree on the number of writes.
func (c *comparison) oddWrite(k *track) (departure, bool) {
	const weight, fewestRuns = 0.8, 3
	usual := k.passing[0].writes()
	if len(k.passing) < fewestRuns || k.failing.writes() == usual || slices.ContainsFunc(k.passing, func(values series) bool {
		return values.writes() != usual || values.writtenWithin(0, c.idle-1)
	}) {
		return departure{}, false
	}
	for t := c.idle; t < c.length-c.reach; t++ {
		count := 0
		for _, values := range k.passing {
			count += int(bit(values.writtenWithin(t-c.reach, t+c.reach)))
		}
		missed := k.passing[0].written(t) && count == len(k.passing) && !k.failing.writtenWithin(t-c.reach, t+c.reach)
		if missed || k.failing.written(t) && count == 0 {
			return departure{t, c.length, weight, k.evidence(t), false}, true
		}
	}
	return departure{}, false
}

// onset goes back to the write that made the difference. At first, a missed update looks like a late one.
func (c *comparison) onset(k *track, t, from int) int {
	for start := t; start >= max(from, t-2*c.reach) && k.failing[start] != k.passing[0][start]; start-- {
		if k.failing.written(start) || k.passing[0].written(start) {
			return start
		}
	}
	return t
}

func (k *track) evidence(t int) Evidence {
	switch {
	case !k.failing.written(t):
		return NotWritten
	case k.isNew(t):
		return NewValue
	}
	return OtherValue
}

// isTiming guesses whether a difference comes only from the inputs' times, where the passing runs cannot show that.
func (c *comparison) isTiming(k *track, t int) bool {
	// Without types there are no arrays whose elements could share their noise.
	untyped := k.Kind == symbols.Untyped
	return !c.covered && c.readsClock(k, t) || (untyped || k.InArray && !c.covered) && c.movedAlongBuffer(k, t) || untyped && c.isCarry(k, t)
}

// readsClock recognises a clock that was read a little sooner or later.
func (c *comparison) readsClock(k *track, t int) bool {
	// Small numbers are more likely states and flags than times.
	const largestState = 15
	nearest, shifts := k.passing[0], k.runs[0].shifts
	for other := max(0, t-c.reach); other <= min(t+c.reach, c.length-1); other++ {
		difference := math.Abs(k.minus(k.failing[t], nearest[other]))
		apart := math.Abs(float64(k.failing.lastWrite(t) - nearest.lastWrite(other)))
		if k.Kind != symbols.Float && apart <= float64(c.reach) && difference > 0 && min(k.failing[t], nearest[other]) > largestState &&
			(difference == apart || slices.Contains(shifts, difference) || slices.Contains(shifts, -difference)) {
			return true
		}
	}
	return false
}

// movedAlongBuffer recognises an input's edge that a buffer of samples holds a few places sooner or later:
// soon after an input, the memory around the variable is the nearest run's, shifted.
func (c *comparison) movedAlongBuffer(k *track, t int) bool {
	const furthest, leastContext, fillTime = 64, 8, 32
	if !slices.ContainsFunc(c.failing.Inputs, func(input capture.Input) bool { return max(t-input.Frame, input.Frame-t) <= c.reach+1 }) {
		return false
	}
	for later := t; later < min(t+fillTime, c.length) && k.failing[later] != k.passing[0][later]; later++ {
		failing, nearest := c.layout.Frame(c.failing, later), c.frame(k.runs[0], later)
		for by := -furthest; by <= furthest; by += k.Size {
			context := max(leastContext, by, -by)
			from, to := k.Offset-context, k.Offset+k.Size+context
			if min(from, from+by) >= 0 && max(to, to+by) <= len(failing) && bytes.Equal(failing[from:to], nearest[from+by:to+by]) {
				return true
			}
		}
	}
	return false
}

// isCarry recognises the upper byte of a 16-bit number that differs by less than a byte. The lower byte speaks for both.
func (c *comparison) isCarry(k *track, t int) bool {
	low := k.Offset - 1
	if k.Order == symbols.BigEndian {
		low = k.Offset + 1
	}
	if low < 0 || low >= c.layout.FrameSize() || c.layout.At(low).Kind != symbols.Untyped {
		return false
	}
	ours, theirs := c.layout.Frame(c.failing, t)[low], c.frame(k.runs[0], t)[low]
	return int16(k.failing[t]<<8|uint64(ours))-int16(k.passing[0][t]<<8|uint64(theirs)) == int16(int8(ours-theirs))
}
