// Package shape is the geometry of failure regions in the plane of t_start and t_end.
package shape

import "edrbench/internal/trial"

// Axis is a quantity of the trivial event that firmware is likely to compare with a limit.
type Axis int

// The axes. Sum is t_start + t_end, twice the middle of the event.
const (
	Start Axis = iota
	End
	Duration
	Sum
	// Axes is their number.
	Axes
)

// String is the axis's key in reports.
func (a Axis) String() string { return [...]string{"t_start", "t_end", "duration", "sum"}[a] }

// Normal is the direction in which the axis grows, scaled so that its product with a position is the value.
func (a Axis) Normal() Vec { return [...]Vec{{1, 0}, {0, 1}, {-1, 1}, {1, 1}}[a] }

// Of is the value of the axis at p.
func (a Axis) Of(p trial.Point) int {
	return [...]int{p.Start, p.End, p.End - p.Start, p.Start + p.End}[a]
}

// Range returns the least and the greatest value of the axis in the space.
func (a Axis) Range(space trial.Space) (lo, hi int) {
	low, high, shortest := space.Low(), space.High(), space.MinDuration
	switch a {
	case Start:
		return low, high - shortest
	case End:
		return low + shortest, high
	case Duration:
		return shortest, high - low
	default:
		return 2*low + shortest, 2*high - shortest
	}
}

// Meet is the position at which axis a has the value u and a different axis b the value v.
func Meet(a Axis, u float64, b Axis, v float64) Vec {
	m, n := a.Normal(), b.Normal()
	return Vec{u*n.Y - v*m.Y, v*m.X - u*n.X}.Scale(1 / m.Cross(n))
}

// Values returns the value of every axis at v.
func Values(v Vec) [Axes]float64 { return [Axes]float64{v.X, v.Y, v.Y - v.X, v.X + v.Y} }

// Extent bounds every axis.
type Extent struct{ Lo, Hi [Axes]float64 }

// ExtentOf is the tightest extent around one point or more.
func ExtentOf(points []Vec) Extent {
	e := Extent{Values(points[0]), Values(points[0])}
	for _, v := range points[1:] {
		e.Include(v)
	}
	return e
}

// Include widens the extent to hold v.
func (e *Extent) Include(v Vec) {
	for a, value := range Values(v) {
		if value < e.Lo[a] {
			e.Lo[a] = value
		} else if value > e.Hi[a] {
			e.Hi[a] = value
		}
	}
}

// Near reports whether v is at most reach beyond every bound.
func (e *Extent) Near(v Vec, reach float64) bool {
	return v.X >= e.Lo[Start]-reach && v.X <= e.Hi[Start]+reach &&
		v.Y >= e.Lo[End]-reach && v.Y <= e.Hi[End]+reach &&
		v.Y-v.X >= e.Lo[Duration]-reach && v.Y-v.X <= e.Hi[Duration]+reach &&
		v.X+v.Y >= e.Lo[Sum]-reach && v.X+v.Y <= e.Hi[Sum]+reach
}

// Gap is the widest separation of two extents on any axis. It is negative if they overlap.
func (e *Extent) Gap(other *Extent) float64 {
	gap := max(e.Lo[0]-other.Hi[0], other.Lo[0]-e.Hi[0])
	for a := End; a < Axes; a++ {
		gap = max(gap, e.Lo[a]-other.Hi[a], other.Lo[a]-e.Hi[a])
	}
	return gap
}

// Middle is halfway along t_start and t_end.
func (e Extent) Middle() Vec {
	return Vec{e.Lo[Start] + e.Hi[Start], e.Lo[End] + e.Hi[End]}.Scale(0.5)
}
