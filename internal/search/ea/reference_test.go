package ea

import (
	"cmp"
	"math"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"edrbench/internal/search"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// reference is the algorithm with plain lists and no index, cache or bound.
type reference struct {
	search.EASettings
	space                            trial.Space
	seed                             uint64
	halton                           sample.Halton
	tried, passes, failures, lastSet []trial.Point
	sigma                            float64
	quiet, sinceFirstFailure         int
}

func byTime(a, b trial.Point) int { return cmp.Or(a.Start-b.Start, a.End-b.End) }

func weigh(w, start, end float64) float64 {
	return float64((1-w)*math.Abs(start)) + float64(w*math.Abs(end))
}

func (r *reference) repair(start, end float64) trial.Point {
	return repair(trial.Domain{Space: r.space}, trial.Vector{start, end})
}

func nearestOf(points []trial.Point, p trial.Point, w float64) (nearest trial.Point, distance float64) {
	distance = math.Inf(1)
	for _, q := range points {
		if d := weigh(w, float64(p.Start-q.Start), float64(p.End-q.End)); d < distance || d == distance && byTime(q, nearest) < 0 {
			nearest, distance = q, d
		}
	}
	return nearest, distance
}

func (r *reference) score(p trial.Point, tried []trial.Point) search.Score {
	window := float64(r.space.Window())
	score := search.Score{Sigma: r.sigma}
	if len(r.failures) > 0 {
		_, toStart := nearestOf(r.failures, p, 0)
		_, toEnd := nearestOf(r.failures, p, 1)
		score.V1 = weigh(r.W, toStart, toEnd) / window
	}
	score.V2 = float64(max(0, r.space.From-p.End, p.End-r.space.To)) / window
	_, distance := nearestOf(tried, p, r.W)
	score.V3 = max(0, 1-distance/window/r.R)
	score.F = score.V1 + float64(r.Gamma*score.V2) + float64(r.Beta*score.V3)
	return score
}

func (r *reference) addNew(list []trial.Point, p trial.Point) []trial.Point {
	if slices.Contains(list, p) || slices.Contains(r.tried, p) {
		return list
	}
	return append(list, p)
}

func (r *reference) candidates(cycle int) []trial.Point {
	pool := slices.DeleteFunc(slices.Clone(r.lastSet), func(p trial.Point) bool { return !slices.Contains(r.passes, p) })
	pool = append(pool, r.failures...)
	f := map[trial.Point]float64{}
	for _, p := range pool {
		f[p] = r.score(p, r.tried).F
	}
	slices.SortStableFunc(pool, func(a, b trial.Point) int { return cmp.Compare(f[b], f[a]) })

	generator, n := sample.Generator(r.seed, cycle), float64(len(pool))
	var parents, candidates []trial.Point
	for range r.LambdaNew - r.Immigrants() {
		rank := 0
		for number := generator.Float64(); rank < len(pool)-1; rank++ {
			if number -= (2-r.S)/n + 2*float64(rank)*(r.S-1)/(n*(n-1)); number < 0 {
				break
			}
		}
		parents = append(parents, pool[rank])
	}
	for range r.MaxAttempts {
		for _, parent := range parents {
			if len(candidates) < r.LambdaNew {
				moved := func(ms int) float64 { return float64(ms) + math.RoundToEven(r.sigma*generator.NormFloat64()) }
				candidates = r.addNew(candidates, r.repair(moved(parent.Start), moved(parent.End)))
			}
		}
		for range r.Immigrants() {
			if len(candidates) < r.LambdaNew {
				candidates = r.addNew(candidates, r.halton.Next())
			}
		}
	}
	for _, e := range r.failures {
		if p, distance := nearestOf(r.passes, e, r.W); len(r.passes) > 0 && distance > r.ResolutionMs {
			start, end := math.RoundToEven(float64(e.Start+p.Start)/2), math.RoundToEven(float64(e.End+p.End)/2)
			candidates = r.addNew(candidates, r.repair(start, end))
		}
	}
	return candidates
}

func (r *reference) pick(chosen, pool []trial.Point, slots int, cost func(score search.Score, room float64) float64) []trial.Point {
	slices.SortFunc(pool, byTime)
	for range min(slots, len(pool)) {
		tried := slices.Concat(r.tried, chosen)
		best, bestCost, bestRoom := 0, math.Inf(1), 0.0
		for i, p := range pool {
			_, room := nearestOf(tried, p, r.WExplore)
			if c := cost(r.score(p, tried), room); c < bestCost || c == bestCost && room > bestRoom {
				best, bestCost, bestRoom = i, c, room
			}
		}
		chosen = append(chosen, pool[best])
		pool = slices.Delete(pool, best, best+1)
	}
	return chosen
}

func (r *reference) propose(cycle int) (chosen []trial.Point) {
	if cycle == 1 {
		for len(chosen) < r.PopSize {
			chosen = r.addNew(chosen, r.halton.Next())
		}
		return chosen
	}
	slots := r.PopSize
	if len(r.failures) > 0 && (r.ExploreEvery == 0 || r.sinceFirstFailure%r.ExploreEvery != 0) {
		slots = r.ExploreSlots
		chosen = r.pick(nil, r.candidates(cycle), r.PopSize-slots, func(s search.Score, _ float64) float64 { return s.F })
	}
	var pool []trial.Point
	for round := 0; round < r.MaxAttempts && len(pool) < slots; round++ {
		for range r.ExplorePool {
			if p := r.halton.Next(); !slices.Contains(chosen, p) {
				pool = r.addNew(pool, p)
			}
		}
	}
	return r.pick(chosen, pool, slots, func(s search.Score, room float64) float64 {
		return float64(r.Gamma*s.V2) - room/float64(r.space.Window())
	})
}

func (r *reference) tell(cycle search.Cycle) {
	r.lastSet = points(cycle.Batch)
	r.tried = append(r.tried, r.lastSet...)
	known := len(r.failures)
	for _, outcome := range cycle.Outcomes {
		p := outcome.Point
		r.tried = r.addNew(r.tried, p)
		if !outcome.Failed() {
			r.passes = append(r.passes, p)
		} else if !slices.Contains(r.failures, p) {
			r.failures = append(r.failures, p)
			r.passes = slices.DeleteFunc(r.passes, func(pass trial.Point) bool { return pass == p })
		}
	}
	if len(r.failures) > 0 {
		r.sinceFirstFailure++
	}
	if cycle.Number == 0 {
		return
	}
	if r.quiet++; len(r.failures) > known {
		r.sigma, r.quiet = r.sigma*0.7, 0
	} else if r.quiet == r.Patience {
		r.sigma, r.quiet = r.sigma*1.5, 0
	}
	r.sigma = min(max(r.sigma, r.SigmaMin), r.SigmaMaxRatio*float64(r.space.Window()))
}

func TestIndexesGiveTheSameRunAsPlainLists(t *testing.T) {
	// Small spaces fill up, which brings ties, duplicates and retries.
	spaces := []trial.Space{
		trial.DefaultSpace(),
		{From: -200, To: 0, Offset: 20, MinDuration: 7},
		{From: -30, To: 0, Offset: 2, MinDuration: 1},
	}
	for seed := range uint64(24) {
		space, settings, chance := spaces[seed%3], search.DefaultEASettings(), sample.Generator(seed, -1)
		oneOf := func(values ...float64) float64 { return values[chance.IntN(len(values))] }
		if seed >= 6 {
			settings.W, settings.WExplore, settings.S = oneOf(0.6, 0.75, 0.9), oneOf(0, 0.3, 0.5), oneOf(1, 1.5, 2)
			settings.Gamma, settings.R, settings.Beta = oneOf(0, 0.1, 10), oneOf(0.01, 0.2), oneOf(0, 0.05, 1)
			settings.ImmigrantRate, settings.ResolutionMs = oneOf(0, 0.2, 1), oneOf(0, 1, 4)
			settings.PopSize, settings.LambdaNew, settings.MaxAttempts = 2+chance.IntN(5), 6+chance.IntN(6), 1+chance.IntN(3)
			settings.ExploreSlots, settings.ExploreEvery, settings.ExplorePool = chance.IntN(3), chance.IntN(5), 6+chance.IntN(20)
		}
		anywhere := func() trial.Point { return space.Place(chance.Float64(), chance.Float64()) }
		fails := func(p trial.Point) bool { return p.End > space.From/6 || p.Duration()*10/space.Window() == 3 }

		fast := newStrategy(space, settings, seed)
		plain := reference{EASettings: settings, space: space, seed: seed, halton: sample.NewHalton(trial.Domain{Space: space}, seed), sigma: settings.Sigma}
		known := search.Cycle{Outcomes: outcomes(trial.Fail, anywhere())[:seed%2]}
		fast.Tell(known)
		plain.tell(known)
		for number := 1; number <= 90; number++ {
			batch := fast.Ask(0, nil)
			var want []search.Proposal
			for _, p := range plain.propose(number) {
				want = append(want, search.Proposal{Point: p, Score: new(plain.score(p, plain.tried))})
			}
			if diff := gocmp.Diff(want, batch.Tests, cmpopts.EquateComparable(trial.Point{})); diff != "" {
				t.Fatalf("seed %d, cycle %d, %+v (-plain +indexed):\n%s", seed, number, settings, diff)
			}
			cycle := judge(number, batch, fails)
			cycle.Outcomes = slices.DeleteFunc(cycle.Outcomes, func(trial.Outcome) bool { return chance.IntN(20) == 0 })
			if event := chance.IntN(8); event == 0 {
				cycle.Outcomes = append(cycle.Outcomes, outcomes(trial.Fail, anywhere())...)
			} else if event == 1 && len(plain.passes) > 0 {
				cycle.Outcomes = append(cycle.Outcomes, outcomes(trial.Fail, plain.passes[chance.IntN(len(plain.passes))])...)
			}
			fast.Tell(cycle)
			plain.tell(cycle)
		}
	}
}
