package shape

import "math"

// Spread is the mean and covariance of some points: the direction in which they scatter most,
// and the deviation along and across it.
type Spread struct {
	Mean          Vec
	Angle         float64
	Along, Across float64

	heading Vec
}

// SpreadOf measures one point or more. Neither deviation is zero.
func SpreadOf(points []Vec) Spread {
	var mean Vec
	n := float64(len(points))
	for _, v := range points {
		mean = mean.Add(v.Scale(1 / n))
	}
	var xx, xy, yy float64
	for _, v := range points {
		d := v.Sub(mean)
		xx, xy, yy = xx+d.X*d.X/n, xy+d.X*d.Y/n, yy+d.Y*d.Y/n
	}
	half, skew := (xx+yy)/2, math.Hypot((xx-yy)/2, xy)
	floor, angle := 0.25+half/5000, math.Atan2(2*xy, xx-yy)/2
	return Spread{mean, angle, math.Sqrt(half + skew + floor), math.Sqrt(half - skew + floor), Heading(angle)}
}

// Whiten maps v to a frame in which the points look round and of unit size.
func (s *Spread) Whiten(v Vec) Vec {
	d := v.Sub(s.Mean)
	return Vec{s.heading.Dot(d) / s.Along, s.heading.Cross(d) / s.Across}
}

// Thin keeps at most limit points, evenly spaced in the list.
func Thin[T any](points []T, limit int) []T {
	if len(points) <= limit {
		return points
	}
	kept := make([]T, limit)
	for i := range kept {
		kept[i] = points[i*len(points)/limit]
	}
	return kept
}
