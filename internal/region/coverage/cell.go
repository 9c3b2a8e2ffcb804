package coverage

import "edrbench/internal/trial"

// cell is a rectangle of tuples, bounds included.
type cell struct {
	firstStart, lastStart, firstEnd, lastEnd int32
	// gap is a bound: no tuple of the cell beats it.
	gap Gap
}

// clip drops the rows and columns that hold no tuple of the space.
func (c cell) clip(space trial.Space) cell {
	c.lastStart = min(c.lastStart, c.lastEnd-int32(space.MinDuration))
	c.firstEnd = max(c.firstEnd, c.firstStart+int32(space.MinDuration))
	return c
}

// cut halves a clipped cell across its longer side. Both halves hold a tuple of the space.
func (c cell) cut() (lower, upper cell) {
	lower, upper = c, c
	if middle := c.middle(); c.lastStart-c.firstStart >= c.lastEnd-c.firstEnd {
		lower.lastStart, upper.firstStart = int32(middle.Start), int32(middle.Start+1)
	} else {
		lower.lastEnd, upper.firstEnd = int32(middle.End), int32(middle.End+1)
	}
	return lower, upper
}

func (c cell) longerSide() int32 { return max(c.lastStart-c.firstStart, c.lastEnd-c.firstEnd) }

func (c cell) first() trial.Point { return trial.Point{Start: int(c.firstStart), End: int(c.firstEnd)} }

func (c cell) middle() trial.Point {
	return trial.Point{Start: int(c.firstStart+c.lastStart) >> 1, End: int(c.firstEnd+c.lastEnd) >> 1}
}

// furthestFrom is the distance from a tuple to the furthest corner of the cell.
func (c cell) furthestFrom(at []float64) float64 {
	start, end := int32(at[0]), int32(at[1])
	return float64(max(start-c.firstStart, c.lastStart-start)+max(end-c.firstEnd, c.lastEnd-end)) / 2
}

// cellHeap has the cell whose bound beats all others on top.
type cellHeap []cell

func (h cellHeap) Len() int      { return len(h) }
func (h cellHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h cellHeap) Less(i, j int) bool {
	return h[i].gap.beats(h[j].gap)
}

func (h *cellHeap) Push(c any) { *h = append(*h, c.(cell)) }

func (h *cellHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
