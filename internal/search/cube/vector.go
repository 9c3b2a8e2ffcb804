package cube

import (
	"iter"
	"math"

	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// Vector is a point as numbers in the axes' own units. Axes that the domain lacks are zero.
type Vector [trial.MaxDimensions]float64

// Vector returns a point's numbers, and whether it is in the domain.
func (d Domain) Vector(p trial.Point) (Vector, bool) {
	v, values := Vector{float64(p.Start), float64(p.End)}, p.More.Map()
	for i, parameter := range d.Parameters {
		value, given := values[parameter.Name]
		if !given || value < parameter.Min || value > parameter.Max || parameter.Type == trial.Int && value != math.Trunc(value) {
			return v, false
		}
		v[2+i] = value
	}
	return v, len(values) == len(d.Parameters) && d.Space.Contains(p)
}

// At is the point with these numbers.
func (d Domain) At(v Vector) trial.Point {
	values := make(map[string]float64, len(d.Parameters))
	for i, p := range d.Parameters {
		values[p.Name] = v[2+i]
	}
	return trial.Point{Start: int(v[0]), End: int(v[1]), More: trial.NewValues(values)}
}

// Spread is Place for a vector. It calls unit once for each axis, in order.
func (d Domain) Spread(unit func(axis int) float64) Vector {
	times := sample.Place(d.Space, unit(0), unit(1))
	v := Vector{float64(times.Start), float64(times.End)}
	for i, p := range d.Parameters {
		v[2+i] = spread(p, unit(2+i))
	}
	return v
}

// Snap rounds and clamps a vector into the domain. An event that is too short is stretched at its end.
func (d Domain) Snap(v Vector) Vector {
	shortest, high := float64(d.Space.MinDuration), float64(d.Space.High())
	v[0] = min(max(math.Round(v[0]), float64(d.Space.Low())), high-shortest)
	v[1] = min(max(math.Round(v[1]), v[0]+shortest), high)
	for i, p := range d.Parameters {
		v[2+i] = snap(p, v[2+i])
	}
	return v
}

// From yields every vector that a search can propose, beginning with first and wrapping around.
func (d Domain) From(first Vector) iter.Seq[Vector] {
	return func(yield func(Vector) bool) {
		start := d.Snap(first)
		for v := start; yield(v); {
			if v = d.next(v); v == start {
				return
			}
		}
	}
}

func (d Domain) next(v Vector) Vector {
	for i, p := range d.Parameters {
		// Half a step is tried too, since min may lie off the grid.
		for _, steps := range [...]float64{0.5, 1} {
			if up := snap(p, v[2+i]+steps*Step(p)); up > v[2+i] {
				v[2+i] = up
				return v
			}
		}
		v[2+i] = snap(p, p.Min)
	}
	if v[1]++; int(v[1]) > d.Space.High() {
		if v[0]++; int(v[0])+d.Space.MinDuration > d.Space.High() {
			v[0] = float64(d.Space.Low())
		}
		v[1] = v[0] + float64(d.Space.MinDuration)
	}
	return v
}

// Step is the distance between neighbouring values of a parameter.
func Step(p trial.Parameter) float64 { return 1 / scale(p) }

// scale keeps four digits of a range, which are finer than any rig and keep a replay command short.
func scale(p trial.Parameter) float64 {
	if p.Type == trial.Int {
		return 1
	}
	return math.Pow10(3 - int(math.Floor(math.Log10(p.Max-p.Min))))
}

func snap(p trial.Parameter, value float64) float64 {
	scale := scale(p)
	return min(max(math.Round(value*scale)/scale, p.Min), p.Max)
}

func spread(p trial.Parameter, unit float64) float64 {
	if p.Type == trial.Int {
		return min(p.Min+math.Floor(unit*(p.Max-p.Min+1)), p.Max)
	}
	return snap(p, p.Min+float64(unit*(p.Max-p.Min)))
}
