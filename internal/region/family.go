package region

import (
	"math"

	"edrbench/internal/region/shape"
)

// Form names a family of shapes.
type Form uint8

// The forms. Everywhere, Band, Box and CutBox are bounded on the axes alone.
const (
	Speck Form = iota
	Everywhere
	Band
	Box
	CutBox
	Ellipse
	CutEllipse
	Ring
	SlantedBand
	TiltedBox
	Triangle
	CurvedBand
	Stripes
)

// role is what a slab does in its shape, which sets the prior of its bounds.
type role uint8

const (
	// width bounds a level on both sides, anywhere in the space.
	width role = iota
	// cut may take a piece off either side of what the other slabs hold.
	cut
	radius
	annulus
	// face is one side of a triangle.
	face
	// stripe bounds a periodic level.
	stripe
)

const maxSlabs = 4

// levels are those of one shape.
type levels [maxSlabs]shape.Level

// family is a kind of shape with a prior.
type family struct {
	form Form
	// weight is the prior probability of the family, and typical the median of its widths or its
	// radius as a share of the space's side.
	weight, typical float64
	roles           []role
	// axes are those of the last slabs. The slabs before them are placed by the pose.
	axes []shape.Axis
	pose pose
	// minFailures keeps a family out until there is enough to tell it from simpler ones.
	minFailures int
	concave     bool
}

// pose turns params into levels.
type pose interface {
	// guess proposes params from the failures alone.
	guess(e *evidence) gaussian
	// place sets the levels, and returns the prior density of the params.
	place(e *evidence, p *params, into *levels) float64
}

// newFamilies lists the families, likeliest first. Firmware compares times with limits, so bounds
// on the axes get most of the weight.
func newFamilies() []family {
	const thinBand, boxSide, patch = 0.02, 0.08, 0.05
	band := func(weight float64, axis shape.Axis) family {
		return family{form: Band, weight: weight, typical: thinBand, roles: []role{width}, axes: []shape.Axis{axis}}
	}
	box := func(weight float64, axes ...shape.Axis) family {
		f := family{form: Box, weight: weight, typical: boxSide, roles: []role{width, width, cut, cut}[:len(axes)], axes: axes}
		if len(axes) > 2 {
			f.form, f.minFailures = CutBox, 4
		}
		return f
	}
	curve := func(along shape.Axis, degree int) family {
		return family{form: CurvedBand, weight: 0.005, typical: thinBand, roles: []role{width}, pose: polynomial{along, degree}, minFailures: degree + 3, concave: true}
	}
	stripes := func(axis shape.Axis) family {
		return family{form: Stripes, weight: 0.005, typical: thinBand, roles: []role{stripe}, axes: []shape.Axis{axis}, pose: periodic{axis}, minFailures: 6, concave: true}
	}
	const start, end, duration, sum = shape.Start, shape.End, shape.Duration, shape.Sum
	return []family{
		band(0.13, start), band(0.13, end), band(0.13, duration), band(0.04, sum),
		box(0.16, start, end), box(0.04, start, duration), box(0.04, end, duration),
		box(0.015, duration, sum), box(0.005, start, sum), box(0.005, end, sum),
		box(0.02, start, end, duration), box(0.01, start, end, duration, sum),
		{form: Everywhere, weight: 0.02, minFailures: 3},
		{form: Ellipse, weight: 0.09, typical: patch, roles: []role{radius}, pose: oval{stretch: 0.4}},
		{form: Ellipse, weight: 0.05, typical: patch, roles: []role{radius}, pose: oval{stretch: 0.55, tilts: true}, minFailures: 2},
		{form: SlantedBand, weight: 0.02, typical: thinBand, roles: []role{width}, pose: turned{slabs: 1}},
		{form: TiltedBox, weight: 0.015, typical: boxSide, roles: []role{width, width}, pose: turned{slabs: 2}, minFailures: 4},
		{form: Triangle, weight: 0.02, typical: patch, roles: []role{face, face, face}, pose: threeSided{}, minFailures: 5},
		{form: CutEllipse, weight: 0.01, typical: 1.5 * patch, roles: []role{radius, cut, cut, cut}, axes: []shape.Axis{start, end, duration}, pose: oval{stretch: 0.4}, minFailures: 10},
		{form: Ring, weight: 0.025, typical: 2 * patch, roles: []role{annulus}, pose: oval{stretch: 0.15, tilts: true, hollow: true}, minFailures: 5, concave: true},
		curve(start, 2), curve(end, 2), curve(sum, 2), curve(duration, 2), curve(start, 4), curve(end, 4),
		stripes(start), stripes(end), stripes(duration), stripes(sum),
	}
}

// place sets all the family's levels and returns the prior density of the params.
func (f *family) place(e *evidence, p *params, into *levels) float64 {
	for i, axis := range f.axes {
		into[len(f.roles)-len(f.axes)+i] = shape.Level{Across: axis.Normal()}
	}
	if f.pose == nil {
		return 1
	}
	return f.pose.place(e, p, into)
}

// sizeDensity is the prior of a length: log-logistic around its median, with a share of far heavier tails.
func sizeDensity(size, median float64) float64 {
	const heavy = 0.35
	z := size / median
	return ((1-heavy)*2*z/((1+z*z)*(1+z*z)) + heavy/((1+z)*(1+z))) / median
}

// roundDensity is the prior of a radius and a centre. A large shape may have its centre far outside the space.
func roundDensity(radius, median, span float64) float64 {
	return sizeDensity(radius, median) / ((span + 2*radius) * (span + 2*radius))
}

// boundsDensity is the prior density of the bounds other than cuts, and of the centre if there is one.
func (f *family) boundsDensity(span float64, at *levels, lo, hi *[maxSlabs]float64) float64 {
	density, typical := 1.0, f.typical*span
	for i, role := range f.roles {
		switch role {
		case width:
			unit := math.Abs(at[i].Across.X) + math.Abs(at[i].Across.Y)
			if at[i].Across == shape.Duration.Normal() {
				unit = 1
			}
			density *= sizeDensity(hi[i]-lo[i], typical*unit) / (span*unit + hi[i] - lo[i])
		case radius:
			density *= roundDensity(hi[i], typical, span)
		case annulus:
			if lo[i] <= 0 {
				return 0
			}
			density *= roundDensity(hi[i], typical, span) / hi[i]
		case face:
			// The three offsets fix the centre and the radius of the inscribed circle.
			a, b, c := at[1].Across.Cross(at[2].Across), at[2].Across.Cross(at[0].Across), at[0].Across.Cross(at[1].Across)
			return roundDensity((a*hi[0]+b*hi[1]+c*hi[2])/(a+b+c), typical, span) / (a + b + c)
		case stripe:
			if max(-lo[i], hi[i]) > at[i].Period/2 {
				return 0
			}
			density *= 2 / (at[i].Period * at[i].Period)
		case cut:
		}
	}
	return density
}
