package trial

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// Domain is every point of a scenario. Its axes are t_start, t_end, and then the parameters.
type Domain struct {
	Space      Space
	Parameters Parameters
}

// Vector is a point as one number for each axis, in the axis's own unit. Axes that the domain lacks are zero.
type Vector [MaxDimensions]float64

// Dimensions counts the axes.
func (d Domain) Dimensions() int { return 2 + len(d.Parameters) }

// Check says why a point is not in the domain.
func (d Domain) Check(p Point) error {
	if err := d.Space.Check(p); err != nil {
		return err
	}
	return d.Parameters.Check(p.Params)
}

// Contains reports whether a point is in the domain.
func (d Domain) Contains(p Point) bool {
	return d.Space.Contains(p) && d.Parameters.Check(p.Params) == nil
}

// Vector returns the numbers of a point of the domain.
func (d Domain) Vector(p Point) Vector {
	v := Vector{float64(p.Start), float64(p.End)}
	for i, parameter := range d.Parameters {
		v[2+i], _ = p.Params.Get(parameter.Name)
	}
	return v
}

// At is the inverse of Vector.
func (d Domain) At(v Vector) Point {
	p := Point{Start: int(v[0]), End: int(v[1])}
	if len(d.Parameters) > 0 {
		values := make(map[string]float64, len(d.Parameters))
		for i, parameter := range d.Parameters {
			values[parameter.Name] = v[2+i]
		}
		p.Params = NewParams(values)
	}
	return p
}

// Place maps the unit cube onto the domain so that every point gets the same volume. It calls unit
// once for each axis, in order.
func (d Domain) Place(unit func(axis int) float64) Vector {
	times := d.Space.Place(unit(0), unit(1))
	v := Vector{float64(times.Start), float64(times.End)}
	for i, p := range d.Parameters {
		v[2+i] = p.Place(unit(2 + i))
	}
	return v
}

// Random draws a point uniformly.
func (d Domain) Random(generator *rand.Rand) Point {
	return d.At(d.Place(func(int) float64 { return generator.Float64() }))
}

// Snap rounds and clamps a vector into the domain. An event that is shorter than d_min is stretched
// at its end, or at its start where the end has no room.
func (d Domain) Snap(v Vector) Vector {
	shortest, high := float64(d.Space.MinDuration), float64(d.Space.High())
	v[0] = min(max(math.RoundToEven(v[0]), float64(d.Space.Low())), high-shortest)
	v[1] = min(max(math.RoundToEven(v[1]), v[0]+shortest), high)
	for i, p := range d.Parameters {
		v[2+i] = p.snap(v[2+i])
	}
	return v
}

// Two points are near if their times differ by at most nearMs, and each further parameter by at most
// one of rangeParts equal parts of its range.
const nearMs, rangeParts = 250, 3

// Near reports whether two points are so alike that a failure at one can stand for a failure at the
// other. A nominal parameter, or a value that the domain does not list, must be the same in both.
func (d Domain) Near(a, b Point) bool {
	if max(a.Start-b.Start, b.Start-a.Start, a.End-b.End, b.End-a.End) > nearMs {
		return false
	}
	for name, value := range a.Params.All {
		p, listed := d.Parameters.named(name)
		other, given := b.Params.Get(name)
		if !given || other != value && (!listed || p.Nominal || math.Abs(other-value) > (p.Max-p.Min)/rangeParts) {
			return false
		}
	}
	return len(a.Params.packed) == len(b.Params.packed)
}

// Cell names the cell of a grid that holds a point. All points of the domain in one cell are Near each
// other. The store counts traces by these names, so they must not change.
func (d Domain) Cell(point Point) string {
	cell := fmt.Appendf(nil, "%.0f %.0f", math.Floor(float64(point.Start)/nearMs), math.Floor(float64(point.End)/nearMs))
	for name, value := range point.Params.All {
		if p, listed := d.Parameters.named(name); listed && !p.Nominal {
			value = min(max(math.Floor((value-p.Min)/(p.Max-p.Min)*rangeParts), 0), rangeParts-1)
		}
		cell = fmt.Appendf(cell, " %g", value)
	}
	return string(cell)
}
