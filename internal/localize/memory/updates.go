package memory

import (
	"bytes"
	"slices"
	"sort"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/symbols"
)

// Updated lists, in order, the offsets of the bytes that differ from the frame before. Frame 0 has none.
func (l *Layout) Updated(run *capture.Run, frame int) []int {
	if frame == 0 {
		return nil
	}
	return Differing(l.Frame(run, frame-1), l.Frame(run, frame))
}

// Differing lists, in order, the offsets at which two frames differ.
func Differing(a, b []byte) []int {
	// Most of a frame stays as it is, and whole stretches compare faster than bytes.
	const stretch = 64
	var offsets []int
	for from := 0; from < len(a); from += stretch {
		to := min(from+stretch, len(a))
		if bytes.Equal(a[from:to], b[from:to]) {
			continue
		}
		for i := from; i < to; i++ {
			if a[i] != b[i] {
				offsets = append(offsets, i)
			}
		}
	}
	return offsets
}

// Unstable marks, by index, the variables that any of the runs lists as unstable.
func (l *Layout) Unstable(runs ...*capture.Run) []bool {
	var ranges []symbols.Range
	for _, run := range runs {
		ranges = append(ranges, run.Unstable...)
	}
	ranges = symbols.Join(ranges)
	marked := make([]bool, len(l.Variables))
	for i, v := range l.Variables {
		before := sort.Search(len(ranges), func(j int) bool { return ranges[j].Address >= v.End() })
		marked[i] = before > 0 && ranges[before-1].End() > v.Address
	}
	return marked
}

// FirstInput is the frame of a run's earliest input, before which it is idle. It is 0 if the run lists none.
func FirstInput(run *capture.Run) int {
	if len(run.Inputs) == 0 {
		return 0
	}
	return slices.MinFunc(run.Inputs, func(a, b capture.Input) int { return a.Frame - b.Frame }).Frame
}
