package ea

import (
	"cmp"
	"slices"
	"sort"

	"edrbench/internal/trial"
)

func (s *Strategy) addFailure(p trial.Point) {
	score := s.failureScore(p)
	s.failures = slices.Insert(s.failures, s.firstFailureWith(func(f float64) bool { return f < score }), p)
	at := s.domain.Vector(p)
	for axis := range s.metric {
		s.failing[axis].Add(at[axis])
	}
}

// failureScore never changes, since every failure has V1 = 0 and V3 = 1.
func (s *Strategy) failureScore(p trial.Point) float64 { return s.total(0, s.v2(p.End), 1) }

// firstFailureWith returns the rank of the worst failure whose score is good enough.
func (s *Strategy) firstFailureWith(goodEnough func(f float64) bool) int {
	return sort.Search(len(s.failures), func(i int) bool { return goodEnough(s.failureScore(s.failures[i])) })
}

// parentPool ranks the failures and the passes of the last test set together, without copying the failures.
type parentPool struct {
	failures []trial.Point
	passes   []rankedPass
}

type rankedPass struct {
	point trial.Point
	f     float64
	rank  int
}

// rankParents ranks a pass below a failure with the same score.
func (s *Strategy) rankParents() parentPool {
	var passes []rankedPass
	for _, test := range s.lastSet {
		if s.history.State(test.Point) == trial.Passed {
			passes = append(passes, rankedPass{point: test.Point, f: s.score(test.Point).F})
		}
	}
	slices.SortStableFunc(passes, func(a, b rankedPass) int { return cmp.Compare(b.f, a.f) })
	for i, pass := range passes {
		passes[i].rank = i + s.firstFailureWith(func(f float64) bool { return f <= pass.f })
	}
	return parentPool{failures: s.failures, passes: passes}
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
