package boxes

import (
	"cmp"
	"math"
	"slices"
)

// Alternatives are the boxes that fit the verdicts about one region: each holds all its failures and
// no pass. They show how far the region may reach, and whether a rule claims more than is known.
type Alternatives struct {
	// Failed is the narrowest box around the failures, with one condition for each axis.
	Failed Box
	axes   Axes
	// plain counts the axes that are no sum.
	plain, failures int
	boxes           []alternative
}

// alternative has one condition for each axis in both of its boxes.
type alternative struct {
	// widest is the extent of the box when each side has grown up to a pass.
	box, widest Box
	// weight is its probability. All weights add up to 1.
	weight float64
}

// NewAlternatives draws boxes around the members. The rule that was fitted to them only guides the
// draws. flaky is the share of the region's tests that pass. The same arguments give the same result.
func NewAlternatives(axes Axes, tests []Test, members []int, rule Box, flaky float64) *Alternatives {
	a := &Alternatives{axes: axes, plain: len(axes.Plain()), failures: len(members)}
	for i := range axes {
		a.Failed = append(a.Failed, Hull(&axes[i], tests, members))
	}
	a.boxes = newGrower(a.Failed, a.plain, tests, flaky).alternatives(rule)
	return a
}

// Reach is the condition on an axis that every alternative meets, but for the least likely.
func (a *Alternatives) Reach(axis *Axis) Condition {
	const negligible = 0.002
	i := a.Failed.Index(axis)
	furthest := func(value func(*Condition) float64) float64 {
		slices.SortFunc(a.boxes, func(x, y alternative) int { return cmp.Compare(value(&y.widest[i]), value(&x.widest[i])) })
		skipped, weight := 0, a.boxes[0].weight
		for ; weight < negligible; weight += a.boxes[skipped].weight {
			skipped++
		}
		return value(&a.boxes[skipped].widest[i])
	}
	reach := a.Failed[i]
	if !axis.Nominal {
		reach.Lo, reach.Hi = -furthest(func(c *Condition) float64 { return -c.Lo }), furthest(func(c *Condition) float64 { return c.Hi })
	}
	for bit := uint64(1); bit != 0 && bit <= reach.Barred; bit <<= 1 {
		if furthest(func(c *Condition) float64 { return float64(bit &^ c.Barred) }) > 0 {
			reach.Barred &^= bit
		}
	}
	return reach
}

// acceptedDoubt is the probability with which a confirmed rule may still claim too much.
const acceptedDoubt = 0.05

// Confirm reports whether nearly all alternatives hold the whole rule, and it has enough failures for its
// axes. If that is so only once some of its open sides end at the outermost failure, it returns that
// narrower rule.
func (a *Alternatives) Confirm(rule Box) (Box, bool) {
	const mostAddedAxes, failuresPerAxis = 2, 4
	claim := rule.onAll(a.axes)
	for addedAxes := 0; ; {
		doubt, bySide := a.doubt(claim)
		// One more axis makes a rule harder to read, so it takes more doubt than one more side does.
		worthASide, worthAnAxis := 0.015, math.Inf(1)
		if doubt > acceptedDoubt {
			worthASide = 0.005
			if addedAxes < mostAddedAxes {
				worthAnAxis = 0.04
			}
		}
		next, highest := -1, 0.0
		for side, own := range bySide {
			named := claim[side/2].binds()
			if own > highest && (named && own > worthASide || side/2 < a.plain && own > worthAnAxis) {
				next, highest = side, own
			}
		}
		if next < 0 {
			claim = slices.DeleteFunc(claim, func(c Condition) bool { return !c.binds() })
			if doubt > acceptedDoubt || a.failures <= failuresPerAxis*max(len(claim), 1) {
				return rule, false
			}
			return claim, true
		}
		c, failed := &claim[next/2], a.Failed[next/2]
		if !c.binds() {
			addedAxes++
		}
		c.Barred = failed.Barred
		if next%2 == 0 {
			c.Lo = failed.Lo
		} else {
			c.Hi = failed.Hi
		}
	}
}

// doubt is the probability that the region lacks more than a sliver of the claim: in all, and at the
// low and the high side of each axis.
func (a *Alternatives) doubt(claim Box) (total float64, bySide []float64) {
	const sliver, largePart = 0.01, 1.0 / 3
	bySide = make([]float64, 2*len(claim))
	// Never confirm a claim if a large part of it holds no failure, however likely the claim is.
	for i, c := range trimmed(claim, largePart)[:a.plain] {
		for side, untested := range [...]bool{a.Failed[i].Lo > c.Lo, a.Failed[i].Hi < c.Hi} {
			if untested && !c.Nominal {
				bySide[2*i+side], total = 1, 1
			}
		}
	}
	claim = trimmed(claim, sliver)
	for _, other := range a.boxes {
		cuts := false
		for i, c := range claim {
			own := &other.box[i]
			for side, cut := range [...]bool{own.Lo > c.Lo || own.Barred&^c.Barred != 0, own.Hi < c.Hi} {
				if cut {
					bySide[2*i+side] += other.weight
					cuts = true
				}
			}
		}
		if cuts {
			total += other.weight
		}
	}
	return min(total, 1), bySide
}

// Index is the place of the condition on an axis, or -1.
func (b Box) Index(axis *Axis) int {
	return slices.IndexFunc(b, func(c Condition) bool { return c.Axis == axis })
}

// onAll is the same box with one condition for each axis.
func (b Box) onAll(axes Axes) Box {
	all := make(Box, len(axes))
	for a := range axes {
		all[a] = unbounded(&axes[a])
		if i := b.Index(&axes[a]); i >= 0 {
			all[a] = b[i]
		}
	}
	return all
}
