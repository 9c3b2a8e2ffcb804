// Package cube maps the points of a scenario onto the unit cube, for searches in more than two dimensions.
package cube

import (
	"math"
	"math/rand/v2"

	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// Domain is every point of a scenario. Its axes are t_start, t_end, and then the parameters.
type Domain struct {
	Space      trial.Space
	Parameters trial.Parameters
}

// Dimensions counts the axes.
func (d Domain) Dimensions() int { return 2 + len(d.Parameters) }

// Check says why a point is not in the domain.
func (d Domain) Check(p trial.Point) error {
	if err := d.Space.Check(p); err != nil {
		return err
	}
	return d.Parameters.Check(p.More)
}

// Unit gives a point's coordinates from 0 to 1. A whole number stands in the middle of its share of the axis.
func (d Domain) Unit(p trial.Point) []float64 {
	span := float64(d.Space.High() - d.Space.Low())
	unit := []float64{float64(p.Start-d.Space.Low()) / span, float64(p.End-d.Space.Low()) / span}
	values := p.More.Map()
	for _, parameter := range d.Parameters {
		offset, width := values[parameter.Name]-parameter.Min, parameter.Max-parameter.Min
		if parameter.Type == trial.Int {
			offset, width = offset+0.5, width+1
		}
		unit = append(unit, offset/width)
	}
	return unit
}

// Point is the nearest point to any coordinates: mirrored into the cube, with its times in order and
// at least d_min apart.
func (d Domain) Point(unit []float64) trial.Point {
	span := float64(d.Space.High() - d.Space.Low())
	a, b := int(math.Round(mirror(unit[0])*span)), int(math.Round(mirror(unit[1])*span))
	start := min(d.Space.Low()+min(a, b), d.Space.High()-d.Space.MinDuration)
	point := trial.Point{Start: start, End: max(d.Space.Low()+max(a, b), start+d.Space.MinDuration)}
	point.More = d.values(unit[2:])
	return point
}

// Place maps the cube onto the domain so that every point gets the same volume.
func (d Domain) Place(unit []float64) trial.Point {
	point := sample.Place(d.Space, unit[0], unit[1])
	point.More = d.values(unit[2:])
	return point
}

// Random draws a point uniformly.
func (d Domain) Random(generator *rand.Rand) trial.Point {
	unit := make([]float64, d.Dimensions())
	for i := range unit {
		unit[i] = generator.Float64()
	}
	return d.Place(unit)
}

func (d Domain) values(unit []float64) trial.Values {
	var v Vector
	for i, p := range d.Parameters {
		v[2+i] = spread(p, mirror(unit[i]))
	}
	return d.At(v).More
}

func mirror(x float64) float64 {
	if x >= 0 && x <= 1 {
		return x
	}
	return 1 - math.Abs(math.Mod(math.Abs(x), 2)-1)
}
