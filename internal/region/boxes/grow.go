package boxes

import (
	"math"
)

// These are the costs, in nats, of naming an axis in a rule. A sum costs more than a single dimension.
const (
	dimensionPrice = 2.5
	durationPrice  = 3
	sumPrice       = 8
)

func (t *table) axisPrice(axis int) float64 {
	switch {
	case axis < t.plain-1:
		return dimensionPrice
	case axis == t.plain-1:
		return durationPrice
	}
	return sumPrice
}

// sidePrice is higher for a side that lies in a narrow gap between tests, because such a side is more likely fitted
// to chance.
func sidePrice(axis *Axis, gap float64) float64 {
	const least, narrowest = 1, 150
	if gap*narrowest < axis.Span() {
		gap = axis.Span() / narrowest
	}
	return least + math.Log(axis.Span()/gap)
}

func logChoose(n, k float64) float64 { return logGamma(n+1) - logGamma(k+1) - logGamma(n-k+1) }

func logGamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}

// appraise returns what the groups that a condition admits are worth, and its price.
func (d *draft) appraise(axis int, c Condition, groups []group, w weights) (worth, price float64) {
	admitted := 0.0
	for i, g := range groups {
		in := c.admits(g.value)
		if in {
			worth, admitted = worth+w.of(g), admitted+1
		}
		if i > 0 && !c.Nominal && in != c.admits(groups[i-1].value) {
			price += sidePrice(c.Axis, g.value-groups[i-1].value)
		}
	}
	if c.Barred != 0 {
		price = math.Log(float64(len(groups)+1)) + logChoose(float64(len(groups)), admitted)
	}
	if c.binds() {
		price += d.axisPrice(axis)
	}
	return worth, price
}

// bestInterval is the best one that admits a wanted test, with its sides in the middle of their gaps.
func bestInterval(axis *Axis, groups []group, w weights) Condition {
	best, highest := unbounded(axis), math.Inf(-1)
	lo, running := math.Inf(-1), 0.0
	for i, g := range groups {
		if g.wanted > 0 && i > 0 && running < 0 && groups[i-1].unwanted > 0 {
			if fresh := -sidePrice(axis, g.value-groups[i-1].value); fresh > running {
				lo, running = (g.value+groups[i-1].value)/2, fresh
			}
		}
		running += w.of(g)
		if g.wanted > 0 && i+1 < len(groups) && running > highest && groups[i+1].unwanted > 0 {
			if closed := running - sidePrice(axis, groups[i+1].value-g.value); closed > highest {
				best.Lo, best.Hi, highest = lo, (g.value+groups[i+1].value)/2, closed
			}
		}
	}
	if running >= highest {
		best.Lo, best.Hi = lo, math.Inf(1)
	}
	return best
}

// bestCategories keeps at least one with a wanted test.
func bestCategories(axis *Axis, groups []group, w weights) Condition {
	c, kept, highest := unbounded(axis), uint64(0), math.Inf(-1)
	for _, g := range groups {
		if w.of(g) < 0 {
			c.Barred |= axis.Bit(g.value)
		}
		if g.wanted > 0 && w.of(g) > highest {
			kept, highest = axis.Bit(g.value), w.of(g)
		}
	}
	c.Barred &^= kept
	return c
}

// everyAxis allows a change to any axis.
const everyAxis = ^uint64(0)

// improve makes the best change to one of the allowed axes, for as long as one gains anything.
func (d *draft) improve(w weights, allowed uint64) {
	const mostSteps, leastGain = 24, 1e-6
	for range mostSteps {
		bestAxis, best, highest := -1, Condition{}, leastGain
		for a := range d.axes {
			if allowed>>a&1 == 0 {
				continue
			}
			groups, fit := d.groups(a), bestInterval
			if d.axes[a].Nominal {
				fit = bestCategories
			}
			worth, price := d.appraise(a, d.conditions[a], groups, w)
			for _, c := range [...]Condition{unbounded(&d.axes[a]), fit(&d.axes[a], groups, w)} {
				if c == d.conditions[a] {
					continue
				}
				if newWorth, newPrice := d.appraise(a, c, groups, w); newWorth-newPrice-worth+price > highest {
					bestAxis, best, highest = a, c, newWorth-newPrice-worth+price
				}
			}
		}
		if bestAxis < 0 {
			return
		}
		d.set(bestAxis, best)
	}
}

func (d *draft) price() float64 {
	total := 0.0
	for a, c := range d.conditions {
		if c.binds() {
			_, price := d.appraise(a, c, d.groups(a), weights{})
			total += price
		}
	}
	return total
}

func (d *draft) score(w weights) float64 { return w.of(d.inside()) - d.price() }

// anneal raises the cost of unwanted tests step by step. At their full weight from the start, the best
// first move would be a sliver around a few failures.
func (d *draft) anneal(w weights, allowed uint64) {
	all := d.inside()
	for loss := w.gain * all.wanted / all.unwanted; loss > 0 && loss < w.loss; loss *= 3 {
		d.improve(weights{w.gain, loss}, allowed)
	}
	d.improve(w, allowed)
}

// grow finds a box around some of the wanted tests, of which there must be one.
func (d *draft) grow(w weights, budget int) {
	plain := uint64(1)<<d.plain - 1
	d.load(nil)
	all := d.inside()
	d.anneal(w, plain)
	best, highest := d.box(), d.score(w)
	keep := func() {
		if score := d.score(w); score > highest {
			best, highest = d.box(), score
		}
	}
	if d.inside() != (group{wanted: all.wanted}) || len(best) > 1 {
		d.load(nil)
		d.anneal(w, everyAxis)
		keep()
	}
	// One axis can stand in for another, as t_start does for t_end, so the box is also grown without each axis.
	for a := 0; a < len(d.axes) && d.work < budget; a++ {
		if best.Index(&d.axes[a]) >= 0 {
			d.load(best)
			d.set(a, unbounded(&d.axes[a]))
			d.anneal(w, plain&^(1<<a))
			d.improve(w, everyAxis)
			keep()
		}
	}
	d.load(best)
}
