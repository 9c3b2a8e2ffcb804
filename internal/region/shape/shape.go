package shape

import (
	"math"
	"slices"
)

// Slab is the set of positions whose level is from Lo to Hi. Lo may be minus infinity.
type Slab struct {
	Level
	Lo, Hi float64
}

// Shape is the intersection of its slabs, of which only the first may be other than a Line.
// Without slabs it is the whole plane.
type Shape []Slab

// Contains reports whether v is inside or on the edge.
func (s Shape) Contains(v Vec) bool {
	for i := range s {
		if value := s[i].Of(v); value < s[i].Lo || value > s[i].Hi {
			return false
		}
	}
	return true
}

// Depth estimates how far v is from the edge, in milliseconds. It is negative outside.
func (s Shape) Depth(v Vec) float64 {
	depth := math.Inf(1)
	for i := range s {
		value := s[i].Of(v)
		depth = min(depth, min(value-s[i].Lo, s[i].Hi-value)/s[i].slope(v, value))
	}
	return depth
}

// Outline is the part of the shape inside a convex polygon. A ring's hole is joined to its
// rim by a slit, and stripes to each other along the polygon's edge.
func (s Shape) Outline(within Polygon) Polygon {
	outline := within
	if len(s) > 0 && s[0].Kind != Line {
		outline = s[0].outline(within)
		for i := range within {
			from, step := within.Edge(i)
			outward := step.Left().Scale(-1)
			outline = outline.clip(outward, outward.Dot(from))
		}
		s = s[1:]
	}
	for _, slab := range s {
		outline = outline.clip(slab.Across, slab.Hi).clip(slab.Across.Scale(-1), -slab.Lo)
	}
	return outline
}

// segments is the number of straight pieces that stand for a curved edge.
const segments = 32

// outline covers the slab, at least as far as it is within a polygon.
func (s *Slab) outline(within Polygon) Polygon {
	var outline Polygon
	switch s.Kind {
	case Radial:
		outline = s.radialOutline()
	case Periodic:
		outline = s.periodicOutline(within)
	default:
		outline = s.curveOutline(within)
	}
	if outline.Area() < 0 {
		slices.Reverse(outline)
	}
	return outline
}

func (s *Slab) radialOutline() Polygon {
	outline := make(Polygon, 0, 2*segments+2)
	for i := range segments {
		h := Heading(2 * math.Pi * float64(i) / segments)
		outline = append(outline, s.position(s.Hi*h.X, s.Hi*h.Y))
	}
	if s.Lo > 0 {
		outline = append(outline, outline[0])
		for i := segments; i >= 0; i-- {
			outline = append(outline, s.Origin.Add(outline[i].Sub(s.Origin).Scale(s.Lo/s.Hi)))
		}
	}
	return outline
}

func (s *Slab) curveOutline(within Polygon) Polygon {
	outline := make(Polygon, 0, 2*segments+2)
	first, last := within.reach(s.Along, s.Origin)
	for _, level := range [...]float64{s.Lo, s.Hi} {
		for i := range segments + 1 {
			u := first + (last-first)*float64(i)/segments
			outline = append(outline, s.position(level+s.bend(u), u))
		}
		first, last = last, first
	}
	return outline
}

// periodicOutline is a comb whose back lies outside the polygon.
func (s *Slab) periodicOutline(within Polygon) Polygon {
	frame := Level{Origin: s.Origin, Across: s.Across, Along: s.Across.Left()}
	first, last := within.reach(frame.Across, s.Origin)
	back, tip := within.reach(frame.Along, s.Origin)
	var outline Polygon
	for k := math.Floor(first / s.Period); k <= math.Ceil(last/s.Period); k++ {
		lo, hi := k*s.Period+s.Lo, k*s.Period+s.Hi
		outline = append(outline, frame.position(lo, back-1), frame.position(lo, tip+1), frame.position(hi, tip+1), frame.position(hi, back-1))
	}
	return outline
}

// reach is the range of direction·(v - origin) over the corners.
func (p Polygon) reach(direction, origin Vec) (least, most float64) {
	least, most = math.Inf(1), math.Inf(-1)
	for _, v := range p {
		value := direction.Dot(v.Sub(origin))
		least, most = min(least, value), max(most, value)
	}
	return least, most
}
