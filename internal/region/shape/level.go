package shape

import "math"

// Kind says what the contours of a level look like.
type Kind uint8

// Contours are parallel lines, concentric ellipses, shifted copies of a polynomial, or lines that repeat.
const (
	Line Kind = iota
	Radial
	Curve
	Periodic
)

// Level gives every position a value. With d = v - Origin, the value of v is
//
//	Line      Across·v
//	Radial    the length of (Across·d, Along·d)
//	Curve     Across·d - (Bend[0] u + Bend[1] u² + ...), where u = Along·d
//	Periodic  Across·d, less the nearest multiple of Period
type Level struct {
	Kind          Kind
	Across, Along Vec
	Origin        Vec
	Bend          [4]float64
	Period        float64
}

// Of is the value at v.
func (l *Level) Of(v Vec) float64 {
	if l.Kind == Line {
		return l.Across.Dot(v)
	}
	d := v.Sub(l.Origin)
	across, along := l.Across.Dot(d), l.Along.Dot(d)
	if l.Kind == Radial {
		return math.Sqrt(across*across + along*along)
	}
	if l.Kind == Periodic {
		return across - l.Period*math.RoundToEven(across/l.Period)
	}
	return across - l.bend(along)
}

// Fill stores the value of each point.
func (l *Level) Fill(values []float64, points []Vec) {
	values = values[:len(points)]
	if l.Kind != Line {
		for i, v := range points {
			values[i] = l.Of(v)
		}
		return
	}
	for i, v := range points {
		values[i] = l.Across.Dot(v)
	}
}

func (l *Level) bend(u float64) float64 {
	return u * (l.Bend[0] + u*(l.Bend[1]+u*(l.Bend[2]+u*l.Bend[3])))
}

// slope is the length of the gradient at v, given the value there.
func (l *Level) slope(v Vec, value float64) float64 {
	d := v.Sub(l.Origin)
	u := l.Along.Dot(d)
	switch {
	case l.Kind == Curve:
		rise := l.Bend[0] + u*(2*l.Bend[1]+u*(3*l.Bend[2]+u*4*l.Bend[3]))
		return l.Across.Sub(l.Along.Scale(rise)).Length()
	case l.Kind == Radial && value > 0:
		return l.Across.Scale(l.Across.Dot(d)).Add(l.Along.Scale(u)).Length() / value
	}
	return l.Across.Length()
}

// position solves Across·d = across and Along·d = along.
func (l *Level) position(across, along float64) Vec {
	m, n := l.Across, l.Along
	return l.Origin.Add(Vec{across*n.Y - along*m.Y, along*m.X - across*n.X}.Scale(1 / m.Cross(n)))
}
