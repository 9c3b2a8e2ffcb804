// Package coverage measures the largest untested gap of a search space.
package coverage

import (
	"container/heap"

	"edrbench/internal/search/spatial"
	"edrbench/internal/trial"
)

// Gap is the tuple of the space that is furthest from everything tested. It is exact: no other tuple
// is further, and none that is as far has an earlier t_start, or the same and an earlier t_end.
type Gap struct {
	// Distance is (|Δt_start| + |Δt_end|) / 2 to the nearest tested tuple. With nothing tested it
	// is the largest distance between two tuples of the space.
	Distance float64     `json:"distance_ms"`
	At       trial.Point `json:"at"`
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
	whole.bound = float32(whole.lastStart - whole.firstStart)
	return &Tracker{space: space, tested: spatial.NewSet(space), cells: cellHeap{whole}}
}

// Add notes a tested tuple.
func (t *Tracker) Add(p trial.Point) { t.tested.Add(p) }

// Largest returns the largest gap.
func (t *Tracker) Largest() Gap {
	if t.tested.Len() == 0 {
		return t.cells[0].gap()
	}
	for {
		top := t.cells[0]
		switch fresh := t.tighten(top); {
		case fresh.bound < top.bound:
			t.cells[0] = fresh
			heap.Fix(&t.cells, 0)
		case top.single():
			return top.gap()
		default:
			lower, upper := top.halves(t.space)
			t.cells[0] = t.tighten(lower)
			heap.Fix(&t.cells, 0)
			heap.Push(&t.cells, t.tighten(upper))
		}
	}
}

// tighten lowers a cell's bound to its furthest corner's distance from the tuple nearest its middle.
func (t *Tracker) tighten(c cell) cell {
	c.bound = min(c.bound, c.furthestFrom(t.tested.Nearest(c.middle(), spatial.Even).Point))
	return c
}
