package spatial

import (
	"math"

	"edrbench/internal/trial"
)

// pair is a tuple in half the memory: t_start, then t_end.
type pair [2]int32

func pack(p trial.Point) pair { return pair{int32(p.Start), int32(p.End)} }

func (p pair) point() trial.Point { return trial.Point{Start: int(p[0]), End: int(p[1])} }

// box is a rectangle of tuples, bounds included.
type box struct{ low, high pair }

// emptyBox is further from a space than any two of its tuples are from each other.
func emptyBox() box {
	return box{pair{math.MaxInt32 / 2, math.MaxInt32 / 2}, pair{math.MinInt32 / 2, math.MinInt32 / 2}}
}

func (b *box) include(p pair) {
	b.low = pair{min(b.low[0], p[0]), min(b.low[1], p[1])}
	b.high = pair{max(b.high[0], p[0]), max(b.high[1], p[1])}
}

// distance is never more than the distance from p to any tuple in the box.
func (b *box) distance(p trial.Point, metric Metric) float64 {
	return metric.Weigh(
		max(0, int(b.low[0])-p.Start, p.Start-int(b.high[0])),
		max(0, int(b.low[1])-p.End, p.End-int(b.high[1])),
	)
}

// cut is where the box is halved: the longer axis, and the last value of its lower half.
func (b *box) cut() (axis int, at int32) {
	if b.high[1]-b.low[1] > b.high[0]-b.low[0] {
		axis = 1
	}
	return axis, (b.low[axis] + b.high[axis]) >> 1
}

// narrow shrinks the box to the half that holds p, and returns 0 for the lower half or 1 for the upper.
func (b *box) narrow(p pair) int32 {
	axis, at := b.cut()
	if p[axis] <= at {
		b.high[axis] = at
		return 0
	}
	b.low[axis] = at + 1
	return 1
}
