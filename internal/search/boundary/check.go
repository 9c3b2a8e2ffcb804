package boundary

import (
	"math"
	"math/rand/v2"

	"edrbench/internal/region"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// checks are points on which all of a region's shapes agree, tested in case all are wrong. A core point lies inside
// and may show a hole, or a gap between two regions. A halo point lies outside and may show that the region reaches
// further.
type checks struct {
	core, halo []trial.Point
	spread     shape.Spread
	// area is the region's, in the frame in which it looks round.
	area float64
}

func newChecks(fit *region.Fit, space trial.Space, rng *rand.Rand) checks {
	const draws, formed = 24, 4
	outline := fit.Best.Outline(shape.Triangle(space))
	if fit.Fitted < formed || len(outline) < 3 || fit.Form == region.Stripes {
		return checks{}
	}
	c := checks{spread: shape.SpreadOf(outline)}
	c.area = outline.Area() / (c.spread.Along * c.spread.Across)
	for range draws {
		from, inward, perimeter := onEdge(outline, rng)
		to, _, _ := onEdge(outline, rng)
		if p := from.Add(to.Sub(from).Scale(0.3 + 0.4*rng.Float64())).Point(); fit.Votes(shape.At(p)).Share() > 0.8 {
			c.core = append(c.core, p)
		}
		if p := from.Sub(inward.Scale(0.6 * outline.Area() / perimeter)).Point(); fit.Form > region.Band && fit.Votes(shape.At(p)).Share() < 0.2 {
			c.halo = append(c.halo, p)
		}
	}
	return c
}

// bestCheck is the check that is furthest from the tests, measured by the region's own size.
func (p *plan) bestCheck(r *region.Region, c *checks) scored {
	const enoughFailures, rings, near, far = 150, 2, 0.02, 0.2
	var best scored
	if len(r.Failures) > enoughFailures {
		return best
	}
	consider := func(point trial.Point, tests []shape.Vec) {
		for _, planned := range p.Points {
			tests = append(tests, shape.At(planned))
		}
		at, clearance := c.spread.Whiten(shape.At(point)), far
		for _, test := range tests {
			d := c.spread.Whiten(test).Sub(at)
			clearance = min(clearance, d.Dot(d)/c.area)
		}
		if worth := doubtFactor(r.Fit) * clearance * clearance; clearance > near && worth > best.worth && p.open(point) {
			best = scored{point, worth}
		}
	}
	var tests []shape.Vec
	for _, point := range c.core {
		tests = p.explorer.tested.around(append(tests[:0], r.Failures...), shape.At(point), 1)
		consider(point, tests)
	}
	// The grid looks only a few cells far, which is too little to judge the halo of a region that spans many.
	if math.Sqrt(c.area*near)*c.spread.Along > rings*p.explorer.tested.pitch() {
		return best
	}
	for _, point := range c.halo {
		if !likelyIn(p.fits, shape.At(point)) {
			tests = p.explorer.tested.around(tests[:0], shape.At(point), rings)
			consider(point, tests)
		}
	}
	return best
}

// addTwin plans a test right beside a pass that a region's shape does not allow for, unless there is one.
func (p *plan) addTwin() {
	for _, fit := range p.fits {
		for _, suspect := range fit.Suspects {
			before, after := suspect.Point(), suspect.Point()
			before.Start--
			after.Start++
			if p.open(before) && p.open(after) {
				p.Add(after)
				return
			}
		}
	}
}
