package diverge

import (
	"iter"
	"math"
	"slices"

	"edrbench/internal/localize/memory"
)

// track is a variable in the failing run and in a group of passing runs. One track serves all variables in turn.
type track struct {
	*memory.Variable
	failing series
	runs    []reference
	passing []series
	// changes has the frames in which any of the runs changes it.
	changes frameSet
	// spread is the width of the passing runs' values in each frame. outside is how far the failing run's lies above them,
	// or below if it is negative.
	spread, outside []float64
	nominal         bool
}

func (c *comparison) newTrack(runs []reference) *track {
	k := &track{
		failing: make(series, c.length), runs: runs, changes: make(frameSet, c.own.writes.words),
		spread: make([]float64, c.length), outside: make([]float64, c.length),
	}
	for range runs {
		k.passing = append(k.passing, make(series, c.length))
	}
	return k
}

// load turns a track to the variable with this index.
func (c *comparison) load(k *track, index int) {
	k.Variable = &c.layout.Variables[index]
	k.nominal = k.Nominal()
	c.read(k.failing, index, c.own)
	copy(k.changes, c.own.writes.of(index))
	for i, r := range k.runs {
		c.read(k.passing[i], index, r)
		k.changes.addAll(r.writes.of(index))
	}
	c.shareOrigin(k)
	for i, r := range k.runs {
		// A run that is shorter than the first has nothing to add there.
		from, to := min(max(-r.offset, 0), c.length), min(max(c.layout.Frames(r.Run)-r.offset, 0), c.length)
		copy(k.passing[i][:from], k.passing[0])
		copy(k.passing[i][to:], k.passing[0][to:])
		k.changes.add(from % c.length)
		k.changes.add(to % c.length)
	}
	if len(k.runs) == 0 {
		return
	}
	for from, to := range k.stretches() {
		spread, outside := k.measure(from)
		fill(k.spread[from:to], spread)
		fill(k.outside[from:to], outside)
	}
}

// stretches yields the parts of the time in which the variable stands still in every run.
func (k *track) stretches() iter.Seq2[int, int] { return k.changes.stretches(len(k.failing)) }

func (k *track) measure(t int) (spread, outside float64) {
	var low, high float64
	first, matched := k.passing[0][t], false
	for _, values := range k.passing {
		if values[t] != first {
			difference := k.minus(values[t], first)
			low, high = min(low, difference), max(high, difference)
		}
		matched = matched || values[t] == k.failing[t]
	}
	switch {
	case k.nominal && k.InArray:
		return high, bit(!matched)
	case k.nominal:
		return high * disagreement, bit(!matched)
	case matched:
		return high - low, 0
	}
	difference := k.minus(k.failing[t], first)
	return high - low, difference - min(max(difference, low), high)
}

// disagreement is the spread of passing runs that differ in a name, a pointer or flags. It leaves a third value surprising.
const disagreement = 0.1

// minus is finite, so that sums and ratios of differences stay numbers. Any two names are 1 apart.
func (k *track) minus(a, b uint64) float64 {
	const huge = 1e100
	if k.nominal {
		return bit(a != b)
	}
	return min(max(k.Minus(a, b), -huge), huge)
}

// gap is the distance from the failing run's value to the nearest that a passing run has about then. A variable that
// changes from frame to frame also had the values in between. One that is fixed does not follow the inputs that differ.
func (k *track) gap(t int, fixed bool) float64 {
	gap := math.Abs(k.outside[t])
	for i, values := range k.passing {
		early, late := k.runs[i].early, k.runs[i].late
		if fixed {
			early, late = -1, 1
		}
		for other := max(t+early, 0); other <= min(t+late, len(values)-1) && gap > 0; other++ {
			difference := k.minus(k.failing[t], values[other])
			gap = min(gap, math.Abs(difference))
			if values.written(other) && (values.written(other-1) || values.written(other+1)) {
				if step := k.minus(values[other-1], values[other]); difference*step > 0 && math.Abs(difference) < math.Abs(step) {
					return 0
				}
			}
		}
	}
	return gap
}

// isNew reports whether no passing run ever has the failing run's value of frame t.
func (k *track) isNew(t int) bool {
	return !slices.ContainsFunc(k.passing, func(values series) bool { return slices.Contains(values, k.failing[t]) })
}

func around[T any](values []T, t, reach int) []T {
	return values[max(0, t-reach):min(len(values), t+reach+1)]
}
