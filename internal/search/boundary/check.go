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

// Below rareStrays, as a share of all tests, a stray failure is doubted for longer. Above commonStrays, even one test
// beside each would take too many trials.
const rareStrays, commonStrays = 0.015, 0.1

// besides lists the steps from a lone failure to the tests that may confirm it. Each keeps t_start, t_end or the
// duration, so that even the thinnest band is hit again. The longer ones get past a blurred edge.
var besides = [...]shape.Vec{{Y: 1}, {X: 2}, {X: -4, Y: -4}, {Y: -6}, {X: -8}, {X: 8, Y: 8}}

// beside returns the next of the first few tests beside a failure, if one is untried.
func (b *base) beside(failure trial.Point, few int) (trial.Point, bool) {
	for _, step := range besides[:few] {
		next := failure
		next.Start, next.End = next.Start+int(step.X), next.End+int(step.Y)
		if b.domain.Contains(next) && b.history.State(next) == trial.Untried {
			return next, true
		}
	}
	return failure, false
}

// nextBeside returns the next test that may confirm a lone failure, and whether its region must wait for that.
func (s *planar) nextBeside(r *region.Region) (next trial.Point, waits bool) {
	if !r.Lone() {
		return next, false
	}
	return s.beside(r.Failures[0].Point(), len(besides))
}

// addConfirmation plans a test beside a lone failure, and reports whether one was due.
func (p *plan) addConfirmation(m *region.Map) bool {
	for _, r := range m.Regions() {
		if next, waits := p.nextBeside(r); waits && p.Add(next) {
			return true
		}
	}
	// A stray gets a few tests whatever the fit says, since a thin or flaky region looks the same at first.
	rate := m.StrayRate()
	if rate >= commonStrays {
		return false
	}
	tests := 1
	if rate < rareStrays {
		tests = len(besides) - 2
	}
	for failure, stray := range m.Loose {
		if !stray || p.plane.WasRerun(failure) && tests == 1 {
			continue
		}
		if next, found := p.beside(failure, tests); found && p.Add(next) {
			return true
		}
	}
	return false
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
