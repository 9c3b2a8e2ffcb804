package ea

import (
	"cmp"
	"slices"
	"sort"

	"edrbench/internal/trial"
)

// rankedFailures holds the failures from worst to best; among equals, the later one is better.
// Every failure has V1 = 0 and V3 = 1, so its place never changes.
type rankedFailures []trial.Point

func (r *rankedFailures) add(p trial.Point, f *fitness) {
	*r = slices.Insert(*r, r.countFrom(f.total(0, f.v2(p), 1), f), p)
}

// countFrom is the number of failures that score value or worse.
func (r rankedFailures) countFrom(value float64, f *fitness) int {
	return sort.Search(len(r), func(i int) bool { return f.total(0, f.v2(r[i]), 1) < value })
}

// countAbove is the number of failures that score worse than value.
func (r rankedFailures) countAbove(value float64, f *fitness) int {
	return sort.Search(len(r), func(i int) bool { return f.total(0, f.v2(r[i]), 1) <= value })
}

// parentPool ranks the failures and the passes of the last test set together, without copying the failures.
type parentPool struct {
	failures rankedFailures
	passes   []rankedPass
}

type rankedPass struct {
	point trial.Point
	f     float64
	rank  int
}

// newParentPool ranks a pass below a failure with the same score.
func newParentPool(failures rankedFailures, lastSet []trial.Point, f *fitness) parentPool {
	var passes []rankedPass
	for _, p := range lastSet {
		if f.archive.Passed.Contains(p) {
			passes = append(passes, rankedPass{point: p, f: f.score(p).F})
		}
	}
	slices.SortStableFunc(passes, func(a, b rankedPass) int { return cmp.Compare(b.f, a.f) })
	for i := range passes {
		passes[i].rank = i + failures.countAbove(passes[i].f, f)
	}
	return parentPool{failures: failures, passes: passes}
}

func (p parentPool) size() int { return len(p.failures) + len(p.passes) }

// at returns the parent of a rank, where 0 is the worst.
func (p parentPool) at(rank int) trial.Point {
	below, isPass := slices.BinarySearchFunc(p.passes, rank, func(pass rankedPass, rank int) int { return pass.rank - rank })
	if isPass {
		return p.passes[below].point
	}
	return p.failures[rank-below]
}

// spin returns the rank on which the roulette stops for a uniform number in [0, 1).
func spin(size int, pressure, number float64) int {
	return sort.Search(size-1, func(rank int) bool { return number < cumulative(rank+1, size, pressure) })
}

// cumulative is the sum of the linear-ranking probabilities (2-s)/n + 2·rank·(s-1)/(n·(n-1)) of the
// count worst of at least two parents.
func cumulative(count, size int, pressure float64) float64 {
	k, n := float64(count), float64(size)
	return k*(2-pressure)/n + k*(k-1)*(pressure-1)/(n*(n-1))
}
