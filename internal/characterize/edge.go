package characterize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"edrbench/internal/edr"
)

// noteEdge measures how long the marker takes to fall in the record's acceleration series, if it has one.
// A continuous algorithm sums over a window, so its filter shows nowhere else.
func (s *study) noteEdge(record []byte) {
	field := s.Tester.Judge.Layout.Find(edr.FieldAccelerationX)
	if field == nil || field.Interval <= 0 {
		return
	}
	var sizes []float64
	for _, value := range field.Series(record, edr.Millis(s.rules.Crash.Span)).Values {
		if value != nil {
			sizes = append(sizes, math.Abs(*value))
		}
	}
	const leastSteps = 4
	if len(sizes) == 0 || slices.Max(sizes) < leastSteps*field.Resolution() {
		return
	}
	// A filter overshoots, so the marker's level is the middle one of the high samples.
	high := slices.DeleteFunc(slices.Sorted(slices.Values(sizes)), func(size float64) bool { return size < 0.8*slices.Max(sizes) })
	level, last, width := high[len(high)/2], len(sizes)-1, 0.0
	for sizes[last] < level {
		last--
	}
	for _, size := range sizes[last+1:] {
		if size <= field.Resolution()/2 {
			s.edges = append(s.edges, width)
			return
		}
		width += 4 * size / level * (1 - size/level) * float64(edr.Millis(field.Interval))
	}
}

// lagOfEdges is the filter's delay by the edges that were measured. With too few of them it is any.
func (s *study) lagOfEdges() edr.Range {
	// A second-order low-pass gives an edge this width for each ms of its delay. Samples are 2 ms apart, hence the doubt.
	const widthPerLag, doubt, leastEdges = 1.3, 0.6, 4
	if len(s.edges) < leastEdges {
		return edr.Range{High: math.Inf(1)}
	}
	lag := floats.Sum(s.edges) / float64(len(s.edges)) / widthPerLag
	return edr.Range{Low: 0.75*lag - doubt, High: 1.25*lag + doubt}
}
