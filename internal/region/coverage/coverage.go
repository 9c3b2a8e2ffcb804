// Package coverage measures the largest untested gap of a search space.
package coverage

import (
	"cmp"
	"container/heap"

	"edrbench/internal/region/spatial"
	"edrbench/internal/trial"
)

// smallCell is the side, in gaps, up to which a cell is searched rather than kept in halves.
// It keeps the number of cells near the number of tested tuples.
const smallCell = 3

var even = spatial.NewMetric(trial.Domain{}, spatial.Even)

// Gap is the tuple of the space that is furthest from everything tested. It is exact: no other tuple
// is further, and none that is as far has an earlier t_start, or the same and an earlier t_end.
type Gap struct {
	// Distance is (|Δt_start| + |Δt_end|) / 2 to the nearest tested tuple. With nothing tested it
	// is the largest distance between two tuples of the space.
	Distance float64     `json:"distance_ms"`
	At       trial.Point `json:"at"`
}

func (g Gap) beats(other Gap) bool {
	return cmp.Or(cmp.Compare(other.Distance, g.Distance), g.At.Start-other.At.Start, g.At.End-other.At.End) < 0
}

// LargestGap returns the largest gap that the tested tuples leave in a valid space.
func LargestGap(space trial.Space, tested []trial.Point) Gap {
	tracker := NewTracker(space)
	for _, p := range tested {
		tracker.Add(p)
	}
	return tracker.Largest()
}

// Tracker follows the largest gap while tuples are added. It is not safe for concurrent use.
//
// It covers the space with cells, each with an upper bound of the gap inside it. New tuples only
// shrink gaps, so the bounds stay valid, and only the cell with the highest needs another look.
type Tracker struct {
	space  trial.Space
	tested *spatial.Set
	cells  cellHeap
}

// NewTracker returns a tracker for a valid space in which nothing is tested.
func NewTracker(space trial.Space) *Tracker {
	low, high := int32(space.Low()), int32(space.High())
	whole := cell{firstStart: low, lastStart: high, firstEnd: low, lastEnd: high}.clip(space)
	whole.gap = Gap{Distance: float64(whole.longerSide()), At: whole.first()}
	return &Tracker{space: space, tested: spatial.NewSet(even), cells: cellHeap{whole}}
}

// Add notes a tested tuple.
func (t *Tracker) Add(p trial.Point) { t.tested.Add([]float64{float64(p.Start), float64(p.End)}) }

// Largest returns the largest gap.
func (t *Tracker) Largest() Gap {
	if t.nearest(t.cells[0].first()).At == nil {
		return t.cells[0].gap
	}
	for {
		top := t.cells[0]
		switch {
		case t.gapAt(top.gap.At) == top.gap:
			return top.gap
		case float64(top.longerSide()) <= smallCell*top.gap.Distance:
			best := t.gapAt(top.first())
			t.search(top, &best)
			t.cells[0].gap = best
			heap.Fix(&t.cells, 0)
		default:
			lower, upper := t.halves(top)
			t.cells[0] = lower
			heap.Fix(&t.cells, 0)
			heap.Push(&t.cells, upper)
		}
	}
}

// search improves best to the largest gap in the cell, if that beats it.
func (t *Tracker) search(c cell, best *Gap) {
	switch {
	case !c.gap.beats(*best):
	case c.longerSide() == 0:
		if exact := t.gapAt(c.first()); exact.beats(*best) {
			*best = exact
		}
	default:
		first, second := t.halves(c)
		if second.gap.beats(first.gap) {
			first, second = second, first
		}
		t.search(first, best)
		t.search(second, best)
	}
}

func (t *Tracker) nearest(p trial.Point) spatial.Neighbour {
	return t.tested.Nearest([]float64{float64(p.Start), float64(p.End)}, even)
}

func (t *Tracker) gapAt(p trial.Point) Gap { return Gap{Distance: t.nearest(p).Distance, At: p} }

// halves cuts a cell of several tuples in two. Each half is bounded by how far its corners are from
// the tested tuple nearest its middle.
func (t *Tracker) halves(c cell) (lower, upper cell) {
	bounded := func(half cell) cell {
		half = half.clip(t.space)
		furthest := half.furthestFrom(t.nearest(half.middle()).At)
		half.gap = Gap{Distance: min(c.gap.Distance, furthest), At: half.first()}
		return half
	}
	lower, upper = c.cut()
	return bounded(lower), bounded(upper)
}
