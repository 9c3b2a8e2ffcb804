package boxes

import (
	"math/rand/v2"
	"slices"

	"edrbench/internal/trial"
)

// NearlyExact reports whether a rule has so few passes among its failures that its sides can be trusted.
func NearlyExact(failures, passes int) bool {
	const failuresPerPass = 10
	return failures >= failuresPerPass*passes
}

// StrayPasses is how many passes a steady rule may hold. A further condition for so few would be a guess.
const StrayPasses = 3

// Core is a box that holds a fifth or more of a region's volume, and at most StrayPasses. It is nil if there is none.
// The pieces are the rules that cover the region. Its verdicts must be steady.
//
// A search spends its later tests on the slivers that no box fits. A fit to those tests follows the slivers, so the core
// is fitted to evenly spread points instead.
func Core(axes Axes, tests []Test, pieces []*Rule) *Rule {
	generator := rand.New(rand.NewPCG(1, 1))
	even := spreadOver(axes, pieces, generator)
	if len(even) == 0 {
		return nil
	}
	d := newDraft(newTable(axes, slices.Concat(even, limitsOf(pieces, tests, generator))))
	for i := range d.labels {
		d.labels[i] = unwanted
		if i < len(even) {
			d.labels[i] = wanted
		}
	}
	// The region's volume weighs as much as so many failures. While too many passes are left, it weighs less.
	const mostWorth, leastWorth, leastShare = 100.0, 10.0, 0.2
	for worth := mostWorth; worth >= leastWorth && d.inside().unwanted > StrayPasses; worth /= 2 {
		d.growFromInside(len(even), weights{steadiness[0].gain * worth / float64(len(even)), steadiness[0].loss}, generator)
	}
	whole := Join(pieces)
	core := &Rule{Reason: whole.Reason, Box: d.box(), Support: whole.Support}
	core.Members = slices.DeleteFunc(slices.Clone(whole.Members), func(i int) bool { return !core.Box.Holds(&tests[i].At) })
	if in := d.inside(); len(core.Members) < leastFailures || in.unwanted > StrayPasses || in.wanted < leastShare*float64(len(even)) {
		return nil
	}
	core.tighten(tests)
	core.survey(tests)
	if !core.staysIn(axes, pieces, generator) {
		return nil
	}
	return core
}

// staysIn reports whether nearly all of a rule lies in the pieces. Nothing else keeps a core out of untested space.
func (r *Rule) staysIn(axes Axes, pieces []*Rule, generator *rand.Rand) bool {
	const mostOutside = 0.1
	points, _ := sample(extent(r.Box.onAll(axes)), generator)
	drawn := len(points)
	outside := slices.DeleteFunc(points, func(at trial.Vector) bool { return anyHolds(pieces, &at, 0) })
	return float64(len(outside)) <= mostOutside*float64(drawn)
}

// anyHolds reports whether a point is in one of the rules, each grown by so many fringes.
func anyHolds(rules []*Rule, at *trial.Vector, fringes float64) bool {
	return slices.ContainsFunc(rules, func(r *Rule) bool { return r.Box.within(at, fringes) })
}

// Walled reports whether passes lie right behind each side of a box. The sides of a box within a round region have only
// failures behind them, and its untested corners may well pass.
func (b Box) Walled(tests []Test) bool {
	const near, leastPasses = 0.02, 2
	behind := make([][2]int, len(b))
	for i := range tests {
		at := &tests[i].At
		if k := b.onlyMiss(at); k >= 0 && !tests[i].Failed {
			if lo, hi := b[k].Range(); -b[k].Depth(at) <= near*(hi-lo)+b[k].Step {
				behind[k][b[k].side(at)]++
			}
		}
	}
	for k, c := range b {
		if c.HasLo() && behind[k][0] < leastPasses || c.HasHi() && behind[k][1] < leastPasses {
			return false
		}
	}
	return true
}

// Join adds up the verdicts of the pieces of one region. The sum has no box.
func Join(pieces []*Rule) *Rule {
	whole := &Rule{Reason: pieces[0].Reason}
	for _, r := range pieces {
		whole.Members = append(whole.Members, r.Members...)
		whole.Passes, whole.Blurred, whole.Support = whole.Passes+r.Passes, whole.Blurred+r.Blurred, whole.Support+r.Support
	}
	return whole
}

// growFromInside finds a box for the wanted tests, which come first in the table. It also tries to widen the box around
// a few of them, which avoids the conditions that only suit a sliver.
func (d *draft) growFromInside(wanted int, w weights, generator *rand.Rand) {
	const tries, seeds, budget = 12, 3, 50_000_000
	d.grow(w, d.work+budget)
	best, highest := d.box(), d.score(w)
	for range tries {
		around := generator.Perm(wanted)[:min(seeds, wanted)]
		var start Box
		for a := range d.axes[:d.plain] {
			start = append(start, Hull(&d.axes[a], d.tests, around))
		}
		d.load(start)
		d.improve(w, 1<<d.plain-1)
		d.improve(w, everyAxis)
		if score := d.score(w); score > highest {
			best, highest = d.box(), score
		}
	}
	d.load(best)
}

// spreadOver draws points evenly from the union of some rules.
func spreadOver(axes Axes, pieces []*Rule, generator *rand.Rand) (even []Test) {
	drawn, volumes := make([][]trial.Vector, len(pieces)), make([]float64, len(pieces))
	for i, piece := range pieces {
		drawn[i], volumes[i] = sample(extent(piece.Box.onAll(axes)), generator)
	}
	for i := range pieces {
		for _, at := range drawn[i] {
			if !anyHolds(pieces[:i], &at, 0) && generator.Float64()*slices.Max(volumes) < volumes[i] {
				even = append(even, Test{At: at})
			}
		}
	}
	return even
}

// limitsOf returns the tests that a core should not hold: the passes in or beside the pieces, and a sample of the tests
// further out. A failure for another reason inside a piece only hides the piece's own.
func limitsOf(pieces []*Rule, tests []Test, generator *rand.Rand) (limits []Test) {
	const farTests = 4000
	for i := range tests {
		if tests[i].Failed && (pieces[0].explains(&tests[i]) || anyHolds(pieces, &tests[i].At, 0)) {
			continue
		}
		if anyHolds(pieces, &tests[i].At, 1) || generator.IntN(len(tests)) < farTests {
			limits = append(limits, tests[i])
		}
	}
	return limits
}
