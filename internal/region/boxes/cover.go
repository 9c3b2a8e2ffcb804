package boxes

import (
	"math"
	"slices"
)

const (
	mostRules     = 12
	leastFailures = 3
)

// steadiness holds the weights for defects that fail always, mostly and now and then.
var steadiness = [...]weights{{3.5, 4.5}, {2.5, 1.3}, {2, 0.5}}

type pricedBox struct {
	Box
	price float64
}

// cover is the search for the boxes that describe the failures of one reason most briefly.
type cover struct {
	*draft
	roles  []label
	budget int
}

// run tries the weights for flaky defects only if one box that always fails does not explain the verdicts.
func (c *cover) run() []pricedBox {
	var best []pricedBox
	limit := c.budget
	for i, w := range steadiness {
		c.budget = c.work + (limit-c.work)/min(2, len(steadiness)-i)
		boxes := c.revise(c.collect(w), w)
		if c.length(boxes) < c.length(best) {
			best = boxes
		}
		if len(best) <= 1 && c.relabel(best) < leastFailures || c.work > limit {
			break
		}
	}
	return best
}

// collect adds one box after another, each for failures that the earlier ones left.
func (c *cover) collect(w weights) []pricedBox {
	var boxes []pricedBox
	for len(boxes) < mostRules && c.relabel(boxes) >= leastFailures && (len(boxes) == 0 || c.work < c.budget) {
		c.grow(w, c.budget)
		more := append(slices.Clip(boxes), pricedBox{c.box(), c.price()})
		if c.inside().wanted < leastFailures || c.length(more) >= c.length(boxes) {
			break
		}
		boxes = more
	}
	return boxes
}

// revise fits each box again in the light of the later ones, or drops it.
func (c *cover) revise(boxes []pricedBox, w weights) []pricedBox {
	for i := len(boxes) - 2; i >= 0 && c.work < c.budget; i-- {
		others := slices.Delete(slices.Clone(boxes), i, i+1)
		choices := [][]pricedBox{others}
		if c.relabel(others) >= leastFailures {
			c.grow(w, c.budget)
			choices = append(choices, slices.Insert(slices.Clone(others), i, pricedBox{c.box(), c.price()}))
		}
		for _, choice := range choices {
			if c.length(choice) < c.length(boxes) {
				boxes = choice
			}
		}
	}
	return boxes
}

// relabel ignores the failures that the boxes account for, and counts the others.
func (c *cover) relabel(boxes []pricedBox) (left int) {
	copy(c.labels, c.roles)
	for i, role := range c.roles {
		if role == wanted && c.near(boxes, i) {
			c.labels[i] = ignored
		} else if role == wanted {
			left++
		}
	}
	return left
}

func (c *cover) near(boxes []pricedBox, test int) bool {
	return slices.ContainsFunc(boxes, func(b pricedBox) bool { return b.within(&c.tests[test].At, 1) })
}

// length is the description length, in nats, of the boxes and then of every verdict.
func (c *cover) length(boxes []pricedBox) float64 {
	const boxPrice, fringePrice, steadyShare, rareOutside = 1, 2, 0.6, 20
	counts, total := make([]group, len(boxes)+1), 0.0
	for i, role := range c.roles {
		switch in := slices.IndexFunc(boxes, func(b pricedBox) bool { return b.Holds(&c.tests[i].At) }); {
		case role == unwanted:
			counts[in+1].unwanted++
		case role == wanted && in < 0 && c.near(boxes, i):
			total += fringePrice
		case role == wanted:
			counts[in+1].wanted++
		}
	}
	c.work += 4 * len(c.roles) * len(counts)
	total -= logBeta(counts[0].wanted+1, counts[0].unwanted+rareOutside) - logBeta(1, rareOutside)
	for i, box := range boxes {
		in := counts[i+1]
		verdicts := math.Log(1-steadyShare) + logBeta(in.wanted+1, in.unwanted+1)
		if in.unwanted == 0 {
			verdicts = math.Log(steadyShare + math.Exp(verdicts))
		}
		total += boxPrice + box.price - verdicts
	}
	return total
}

func logBeta(a, b float64) float64 { return logGamma(a) + logGamma(b) - logGamma(a+b) }
