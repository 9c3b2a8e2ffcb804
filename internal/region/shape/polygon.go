package shape

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/trial"
)

// Vec is a position or a direction in the plane: X is t_start and Y is t_end, in milliseconds.
type Vec struct{ X, Y float64 }

// At is the position of a test.
func At(p trial.Point) Vec { return Vec{float64(p.Start), float64(p.End)} }

// Point is the nearest test.
func (v Vec) Point() trial.Point {
	return trial.Point{Start: int(math.Round(v.X)), End: int(math.Round(v.Y))}
}

// Add is v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// Sub is v - w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y} }

// Scale is k times v.
func (v Vec) Scale(k float64) Vec { return Vec{k * v.X, k * v.Y} }

// Dot is the scalar product.
func (v Vec) Dot(w Vec) float64 { return v.X*w.X + v.Y*w.Y }

// Cross is positive if w points to the left of v.
func (v Vec) Cross(w Vec) float64 { return v.X*w.Y - v.Y*w.X }

// Left is v turned a quarter counter-clockwise.
func (v Vec) Left() Vec { return Vec{-v.Y, v.X} }

// Length is the Euclidean norm.
func (v Vec) Length() float64 { return math.Sqrt(v.Dot(v)) }

// Heading is the unit vector at an angle in radians.
func Heading(angle float64) Vec {
	sin, cos := math.Sincos(angle)
	return Vec{cos, sin}
}

// Polygon lists corners counter-clockwise.
type Polygon []Vec

// Triangle is the search space, widened by less than half a millisecond so that it never lacks area.
func Triangle(space trial.Space) Polygon {
	const rim = 0.25
	low, high := float64(space.Low())-rim, float64(space.High())+rim
	shortest := float64(space.MinDuration) - rim
	return Polygon{{low, low + shortest}, {high - shortest, high}, {low, high}}
}

// Edge returns the corner i and the step from it to the next.
func (p Polygon) Edge(i int) (from, step Vec) {
	if i == len(p)-1 {
		return p[i], p[0].Sub(p[i])
	}
	return p[i], p[i+1].Sub(p[i])
}

// Area is in square milliseconds.
func (p Polygon) Area() float64 {
	twice := 0.0
	for i := range p {
		from, step := p.Edge(i)
		twice += from.Sub(p[0]).Cross(step)
	}
	return twice / 2
}

// Encloses reports whether v is in a convex polygon or on its edge. One without area encloses nothing.
func (p Polygon) Encloses(v Vec) bool {
	for i := range p {
		if from, step := p.Edge(i); step.Cross(v.Sub(from)) < 0 {
			return false
		}
	}
	return len(p) > 2
}

// EnclosesBy reports whether v is in a convex polygon and at least margin from its edge.
func (p Polygon) EnclosesBy(v Vec, margin float64) bool {
	for i := range p {
		if from, step := p.Edge(i); step.Cross(v.Sub(from)) < margin*step.Length() {
			return false
		}
	}
	return len(p) > 2
}

// clip keeps the part where normal·v is at most limit.
func (p Polygon) clip(normal Vec, limit float64) Polygon {
	if !slices.ContainsFunc(p, func(v Vec) bool { return normal.Dot(v) > limit }) {
		return p
	}
	kept := make(Polygon, 0, len(p)+2)
	for i := range p {
		from, step := p.Edge(i)
		here, next := normal.Dot(from)-limit, normal.Dot(p[(i+1)%len(p)])-limit
		if here <= 0 {
			kept = append(kept, from)
		}
		if here*next < 0 {
			kept = append(kept, from.Add(step.Scale(here/(here-next))))
		}
	}
	return kept
}

// Hull is the convex hull of the points. It has one or two corners if they are in a line.
func Hull(points []Vec) Polygon {
	sorted := outerPoints(points)
	slices.SortFunc(sorted, func(a, b Vec) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
	if len(sorted) < 3 {
		return sorted
	}
	hull := make(Polygon, 0, 16)
	for range 2 {
		base := len(hull)
		for _, v := range sorted {
			for n := len(hull); n >= base+2 && hull[n-1].Sub(hull[n-2]).Cross(v.Sub(hull[n-2])) <= 0; n-- {
				hull = hull[:n-1]
			}
			hull = append(hull, v)
		}
		hull = hull[:len(hull)-1]
		slices.Reverse(sorted)
	}
	return hull
}

// outerPoints copies the points, less those that the hull of a sample shows to be no corners.
func outerPoints(points []Vec) []Vec {
	const stride = 16
	if len(points) < 16*stride {
		return slices.Clone(points)
	}
	sample := make([]Vec, 0, len(points)/stride+1)
	for i := 0; i < len(points); i += stride {
		sample = append(sample, points[i])
	}
	inner := Hull(sample)
	outer := slices.Clone(inner)
	for _, v := range points {
		if !inner.Encloses(v) {
			outer = append(outer, v)
		}
	}
	return outer
}
