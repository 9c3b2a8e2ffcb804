package region

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"edrbench/internal/region/shape"
)

// oval's params are the centre, the stretch along the axes and, if it tilts, that along the diagonals.
type oval struct {
	// stretch is the prior deviation of half the logarithm of the aspect ratio.
	stretch       float64
	tilts, hollow bool
}

func (o oval) guess(e *evidence) gaussian {
	// Few failures say little, and the region probably reaches well beyond them.
	doubt := 1 / float64(e.failures)
	size := math.Sqrt(e.spread.Along * e.spread.Across)
	shift := 0.25*e.spread.Along + 0.03*e.span*doubt
	stretch := shape.Heading(2 * e.spread.Angle).Scale((1 - math.Sqrt(doubt)) * math.Log(e.spread.Along/size))
	mean := params{e.extent.Middle().X, e.extent.Middle().Y, stretch.X, stretch.Y}
	deviation := 0.15 + 0.6*o.stretch*math.Sqrt(doubt)
	switch {
	case o.hollow:
		if centre, ok := circleCentre(e.concave.failures, e.spread.Mean); ok {
			mean = params{centre.X, centre.Y}
		}
		return independent(mean, shift/2, shift/2, 0.1, 0.1)
	case o.tilts:
		return independent(mean, shift, shift, deviation, deviation)
	}
	mean[3] = 0
	return independent(mean, shift, shift, deviation)
}

func (o oval) place(_ *evidence, p *params, into *levels) float64 {
	// The matrix is the exponential of the stretch, so it keeps areas and has no angle to wrap around.
	stretch := math.Sqrt(p[2]*p[2]+p[3]*p[3]) + 1e-12
	grown := math.Exp(stretch)
	even, odd := (grown+1/grown)/2, (grown-1/grown)/2/stretch
	into[0] = shape.Level{
		Kind:   shape.Radial,
		Origin: shape.Vec{X: p[0], Y: p[1]},
		Across: shape.Vec{X: even - odd*p[2], Y: -odd * p[3]},
		Along:  shape.Vec{X: -odd * p[3], Y: even + odd*p[2]},
	}
	density := normalDensity(stretch, o.stretch)
	if o.tilts {
		density *= normalDensity(0, o.stretch)
	}
	return density
}

// circleCentre fits a circle by linear least squares.
func circleCentre(points []shape.Vec, near shape.Vec) (shape.Vec, bool) {
	design, squares := mat.NewDense(len(points), 3, nil), mat.NewVecDense(len(points), nil)
	for i, v := range points {
		d := v.Sub(near)
		design.SetRow(i, []float64{2 * d.X, 2 * d.Y, 1})
		squares.SetVec(i, d.Dot(d))
	}
	var solution mat.VecDense
	if err := solution.SolveVec(design, squares); err != nil {
		return near, false
	}
	return near.Add(shape.Vec{X: solution.AtVec(0), Y: solution.AtVec(1)}), true
}

// turned is one slab, or two at a right angle. Its param is the direction of the first.
type turned struct{ slabs int }

func (t turned) guess(e *evidence) gaussian {
	return independent(params{e.spread.Angle}, min(0.8, 0.7*e.spread.Across/e.spread.Along+0.01*e.span/e.spread.Along))
}

func (t turned) place(e *evidence, p *params, into *levels) float64 {
	// The same shape comes back with every half or quarter turn, and must count once.
	if math.Abs(p[0]-e.spread.Angle) > math.Pi/2/float64(t.slabs) {
		return 0
	}
	along := shape.Heading(p[0])
	into[0], into[1] = shape.Level{Across: along.Left()}, shape.Level{Across: along}
	return float64(t.slabs) / math.Pi
}

// threeSided's params are the directions in which a triangle's sides face.
type threeSided struct{}

// guess takes the sides of a large triangle between the hull's corners.
func (threeSided) guess(e *evidence) gaussian {
	n := len(e.hull)
	corners := []int{0, n / 3, 2 * n / 3}
	for step := range 6 {
		from, to := e.hull[corners[(step+1)%3]], e.hull[corners[(step+2)%3]]
		for i, v := range e.hull {
			if to.Sub(from).Cross(v.Sub(e.hull[corners[step%3]])) > 0 {
				corners[step%3] = i
			}
		}
	}
	slices.Sort(corners)
	var mean params
	for i, corner := range corners {
		side := e.hull[corners[(i+1)%3]].Sub(e.hull[corner])
		mean[i] = math.Atan2(-side.X, side.Y)
		if i > 0 {
			mean[i] = mean[i-1] + math.Mod(mean[i]-mean[i-1]+4*math.Pi, 2*math.Pi)
		}
	}
	return independent(mean, 0.2, 0.2, 0.2)
}

func (threeSided) place(_ *evidence, p *params, into *levels) float64 {
	for i := range 3 {
		into[i] = shape.Level{Across: shape.Heading(p[i])}
	}
	for _, turn := range [...]float64{p[1] - p[0], p[2] - p[1], p[0] + 2*math.Pi - p[2]} {
		if turn < 0.05 || turn > math.Pi-0.05 || math.Abs(p[0]) > 1.5*math.Pi {
			return 0
		}
	}
	// Three directions come in six orders, and enclose something one time in four.
	return 24 / (8 * math.Pi * math.Pi * math.Pi)
}

// polynomial's params are the coefficients of a curve over an axis, in a frame where the space reaches from -1 to 1.
type polynomial struct {
	over   shape.Axis
	degree int
}

const coefficientDeviation = 2.0

func (c polynomial) frame(e *evidence) shape.Level {
	along := c.over.Normal().Scale(1 / c.over.Normal().Length())
	return shape.Level{Kind: shape.Curve, Origin: e.centre, Across: along.Left(), Along: along.Scale(2 / e.span)}
}

// guess is a Bayesian regression through the failures, repeated to learn their scatter.
func (c polynomial) guess(e *evidence) gaussian {
	frame, points, terms := c.frame(e), e.concave.failures, c.degree+1
	design, heights := mat.NewDense(len(points), terms, nil), mat.NewVecDense(len(points), nil)
	for i, v := range points {
		d := v.Sub(frame.Origin)
		heights.SetVec(i, frame.Across.Dot(d)*2/e.span)
		for j, power := 0, 1.0; j < terms; j, power = j+1, power*frame.Along.Dot(d) {
			design.Set(i, j, power)
		}
	}
	var precision, inverse mat.Dense
	var projected, solution, residuals mat.VecDense
	projected.MulVec(design.T(), heights)
	variance := 1e-3
	for range 2 {
		precision.Mul(design.T(), design)
		for j := range terms {
			precision.Set(j, j, precision.At(j, j)+variance/(coefficientDeviation*coefficientDeviation))
		}
		if err := inverse.Inverse(&precision); err != nil {
			return independent(params{}, slices.Repeat([]float64{coefficientDeviation}, c.degree)...)
		}
		solution.MulVec(&inverse, &projected)
		residuals.MulVec(design, &solution)
		residuals.SubVec(&residuals, heights)
		variance = mat.Dot(&residuals, &residuals)/float64(len(points)-terms) + 1e-7
	}
	var mean params
	var covariance matrix
	for i := range c.degree {
		mean[i] = solution.AtVec(i + 1)
		for j := range c.degree {
			covariance[i][j] = variance * inverse.At(i+1, j+1)
		}
	}
	return newGaussian(c.degree, mean, covariance)
}

func (c polynomial) place(e *evidence, p *params, into *levels) float64 {
	into[0] = c.frame(e)
	density := 1.0
	for i := range c.degree {
		into[0].Bend[i] = p[i] * e.span / 2
		density *= normalDensity(p[i], coefficientDeviation)
	}
	return density
}
