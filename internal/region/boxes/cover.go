package boxes

import (
	"cmp"
	"math"
	"slices"
)

const (
	mostRules     = 12
	leastFailures = 3
	// A box with manyFailures and no pass is hardly a lucky part of a flaky region.
	manyFailures = 20
)

// steadiness holds the weights for defects that fail always, mostly and now and then.
var steadiness = [...]weights{{3.5, 4.5}, {2.5, 1.3}, {2, 0.5}}

type pricedBox struct {
	Box
	price float64
	// pure is set if it holds no pass. An exact box is pure, holds many failures, and stems from an earlier fit. Only
	// pure boxes may replace it.
	pure, exact bool
}

func impure(b pricedBox) bool { return !b.pure }

// cover is the search for the boxes that describe the failures of one reason most briefly.
type cover struct {
	*draft
	roles  []label
	budget int
}

// run starts from the boxes of an earlier fit, so that further tests cannot make it miss what it had found. It tries
// the weights for flaky defects only if one box that always fails does not explain the verdicts.
func (c *cover) run(earlier []Box) []pricedBox {
	var best []pricedBox
	limit := c.budget
	try := func(start []pricedBox, w weights, share int) {
		c.budget = c.work + (limit-c.work)/share
		if boxes := c.revise(c.collect(start, w), w); c.length(boxes) < c.length(best) {
			best = boxes
		}
	}
	try(c.renew(earlier), steadiness[0], 2)
	for _, w := range steadiness[1:] {
		if len(best) <= 1 && c.relabel(best) < leastFailures || c.work > limit {
			break
		}
		// One loose box may only replace the boxes so far if it also beats them with a loose box added.
		if len(best) > 0 {
			try(best, w, 4)
		}
		if exact := slices.DeleteFunc(slices.Clone(best), func(b pricedBox) bool { return !b.exact }); len(exact) < max(len(best), 1) {
			try(exact, w, 2)
		}
	}
	return best
}

// renew keeps each earlier box as it is, adjusts it to the verdicts, or drops it.
func (c *cover) renew(earlier []Box) []pricedBox {
	var boxes []pricedBox
	for _, box := range earlier {
		if c.relabel(boxes) < leastFailures {
			break
		}
		c.load(box)
		kept := c.priced(true)
		c.improve(steadiness[0], everyAxis)
		adjusted := c.priced(kept.exact)
		if kept.exact && !adjusted.pure {
			adjusted = kept
		}
		boxes = c.shortest(boxes, append(slices.Clip(boxes), adjusted), append(slices.Clip(boxes), kept))
	}
	return boxes
}

// priced returns the draft's box. It is proven if it takes the place of one that an earlier fit chose.
func (c *cover) priced(proven bool) pricedBox {
	in := c.inside()
	return pricedBox{Box: c.box(), price: c.price(), pure: in.unwanted == 0, exact: proven && in.wanted >= manyFailures && in.unwanted == 0}
}

// shortest returns the first of the choices that describe the verdicts most briefly.
func (c *cover) shortest(choices ...[]pricedBox) []pricedBox {
	return slices.MinFunc(choices, func(a, b []pricedBox) int { return cmp.Compare(c.length(a), c.length(b)) })
}

// collect adds one box after another, each for failures that the earlier ones left.
func (c *cover) collect(boxes []pricedBox, w weights) []pricedBox {
	for len(boxes) < mostRules && c.relabel(boxes) >= leastFailures && (len(boxes) == 0 || c.work < c.budget) {
		c.grow(w, c.budget)
		more := append(slices.Clip(boxes), c.priced(false))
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
		others, choices := slices.Delete(slices.Clone(boxes), i, i+1), [][]pricedBox{boxes}
		if !boxes[i].exact || !slices.ContainsFunc(others, impure) {
			choices = append(choices, others)
		}
		if (!boxes[i].exact || w == steadiness[0]) && c.relabel(others) >= leastFailures {
			c.grow(w, c.budget)
			if grown := c.priced(boxes[i].exact); grown.exact || !boxes[i].exact {
				choices = append(choices, slices.Insert(slices.Clone(others), i, grown))
			}
		}
		boxes = c.shortest(choices...)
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
