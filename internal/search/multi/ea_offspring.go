package multi

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"edrbench/internal/search/cube"
	"edrbench/internal/trial"
)

// failuresWhile counts the failures, from the worst on, whose score satisfies holds.
func (s *EA) failuresWhile(holds func(f float64) bool) int {
	return sort.Search(len(s.failures), func(i int) bool { return !holds(s.failureScore(s.failures[i])) })
}

// parents draws from the failures and the passes of the last test set, ranked together. A pass ranks
// below a failure with the same score.
func (s *EA) parents(count int, generator *rand.Rand) []cube.Vector {
	type ranked struct {
		at   cube.Vector
		f    float64
		rank int
	}
	var passes []ranked
	for _, at := range s.lastSet {
		if s.ledger.verdicts[at] == trial.Pass {
			passes = append(passes, ranked{at: at, f: s.score(at).F})
		}
	}
	slices.SortStableFunc(passes, func(a, b ranked) int { return cmp.Compare(b.f, a.f) })
	for i := range passes {
		passes[i].rank = i + s.failuresWhile(func(f float64) bool { return f > passes[i].f })
	}
	parents := make([]cube.Vector, count)
	for i := range parents {
		rank := s.settings.DrawRank(len(s.failures)+len(passes), generator)
		if below, isPass := slices.BinarySearchFunc(passes, rank, func(p ranked, rank int) int { return p.rank - rank }); isPass {
			parents[i] = passes[below].at
		} else {
			parents[i] = s.failures[rank-below]
		}
	}
	return parents
}

// offspring returns up to lambda_new distinct untried mutants and immigrants.
func (s *EA) offspring(generator *rand.Rand, halton *halton) []cube.Vector {
	wanted, parents := s.settings.LambdaNew, s.parents(s.settings.Mutants(), generator)
	var found []cube.Vector
	seen := map[cube.Vector]bool{}
	for draw := 0; draw < s.settings.MaxAttempts*wanted && len(found) < wanted; draw++ {
		var at cube.Vector
		if i := draw % wanted; i < len(parents) {
			at = s.mutate(parents[i], generator)
		} else {
			at = halton.next()
		}
		if !seen[at] && !s.ledger.tried(at) {
			seen[at], found = true, append(found, at)
		}
	}
	return found
}

// mutate moves each further parameter by the share of its range that sigma is of the window. A
// nominal one is drawn anew, as often as one axis in all.
func (s *EA) mutate(at cube.Vector, generator *rand.Rand) cube.Vector {
	domain := s.ledger.domain
	times := s.step.MutateTimes(domain.Space, trial.Point{Start: int(at[0]), End: int(at[1])}, generator)
	at[0], at[1] = float64(times.Start), float64(times.End)
	for i, p := range domain.Parameters {
		value, width := &at[2+i], p.Max-p.Min
		if p.Nominal {
			if generator.IntN(domain.Dimensions()) == 0 {
				*value = p.Min + float64(generator.IntN(int(width)+1))
			}
			continue
		}
		offset := *value - p.Min + float64(s.relative(s.step.Sigma())*width*generator.NormFloat64())
		*value = p.Max - math.Abs(math.Mod(math.Abs(offset), 2*width)-width)
		if p.Type == trial.Int {
			// Rounding by chance lets a step of less than one move a small whole number now and then.
			*value = math.Floor(*value + generator.Float64())
		}
	}
	return domain.Snap(at)
}

// midpoints are the boundary candidates: halfway from a failure to its nearest pass, in the failure's
// categories. A search for the nearest pass is slow in many dimensions, so many failures are sampled.
func (s *EA) midpoints(generator *rand.Rand) []cube.Vector {
	const most = 64
	var found []cube.Vector
	for i := range min(len(s.failures), most) {
		if len(s.failures) > most {
			i = generator.IntN(len(s.failures))
		}
		at := s.failures[i]
		pass, distance := s.neighbours.passed.nearest(at, s.metric)
		if math.IsInf(distance, 1) || distance <= s.settings.ResolutionMs {
			continue
		}
		for axis := range s.metric.dimensions {
			if axis < 2 || !s.ledger.domain.Parameters[axis-2].Nominal {
				at[axis] = (at[axis] + pass[axis]) / 2
			}
		}
		if at = s.ledger.domain.Snap(at); s.ledger.open(at, found) {
			found = append(found, at)
		}
	}
	return found
}
