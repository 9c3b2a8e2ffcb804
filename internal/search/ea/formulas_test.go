package ea

import (
	"math"
	"slices"
	"testing"

	"edrbench/internal/search"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// All values are for the defaults: |T| = 5000, w = 0.75, gamma = 10, r = 0.01 (50 ms), beta = 0.05.

func expect(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-12) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectPoints(t *testing.T, what string, got []trial.Point, want ...trial.Point) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestFitness(t *testing.T) {
	s := knowing([]trial.Point{at(-4000, -300), at(-2000, -1000)}, []trial.Point{at(-3000, -20)})
	for p, want := range map[trial.Point]search.Score{
		// A failure itself: f = 0.05 × 1.
		at(-4000, -300): {V3: 1, F: 0.05},
		// The start of one failure and the end of the other, far from both.
		at(-4000, -1000): {},
		// V1 = (0.25 × 40 + 0.75 × 20) / 5000 = 25 / 5000; V3 = 1 - 25/50; f = 0.005 + 0.025.
		at(-3960, -320): {V1: 0.005, V3: 0.5, F: 0.03},
		// On the ring, 0.25 × 200 = 50 ms away: the lowest f on the way out from a failure.
		at(-4200, -300): {V1: 0.01, F: 0.01},
		// V1 = (0.25 × 100 + 0.75 × 100) / 5000, from different failures.
		at(-2100, -400): {V1: 0.02, F: 0.02},
		// V1 = (0.25 × 1000 + 0.75 × 308) / 5000; V2 = 8 / 5000; V3 = 1 - 0.75 × 28 / 50 from the pass;
		// f = 0.0962 + 0.016 + 0.029.
		at(-3000, 8): {V1: 0.0962, V2: 0.0016, V3: 0.58, F: 0.1412},
		// V1 = (0.25 × 1010 + 0.75 × 4005) / 5000; V2 = 5 / 5000; f = 0.65125 + 0.01.
		at(-5010, -5005): {V1: 0.65125, V2: 0.001, F: 0.66125},
		// t_start before T_Start costs nothing: V1 = (0.25 × 1010 + 0.75 × 4000) / 5000.
		at(-5010, -5000): {V1: 0.6505, F: 0.6505},
	} {
		got := s.score(p)
		expect(t, "V1 of "+p.String(), got.V1, want.V1)
		expect(t, "V2 of "+p.String(), got.V2, want.V2)
		expect(t, "V3 of "+p.String(), got.V3, want.V3)
		expect(t, "f of "+p.String(), got.F, want.F)
	}
	if got := knowing(nil, nil).score(at(-900, -40)); got != (search.Score{Sigma: 50}) {
		t.Errorf("with an empty archive: got %+v, want zeros", got)
	}
}

func TestRankProbabilities(t *testing.T) {
	for pressure, want := range map[float64][]float64{
		1:   {0.25, 0.25, 0.25, 0.25},
		1.5: {3.0 / 24, 5.0 / 24, 7.0 / 24, 9.0 / 24}, // 0.5/4 + 2 × rank × 0.5/12
		2:   {0, 1.0 / 6, 2.0 / 6, 3.0 / 6},           // 0 + 2 × rank/12
	} {
		for rank, p := range want {
			expect(t, "probability", cumulative(rank+1, 4, pressure)-cumulative(rank, 4, pressure), p)
		}
	}
}

func TestRoulette(t *testing.T) {
	// With s = 1.5 the four sectors end at 3/24, 8/24, 15/24 and 1. A sector holds its lower end.
	for number, want := range map[float64]int{0: 0, 0.124: 0, 0.125: 1, 0.333: 1, 0.334: 2, 0.625: 3, 0.999999: 3} {
		if got := spin(4, 1.5, number); got != want {
			t.Errorf("%v stops on rank %d, want %d", number, got, want)
		}
	}
	if got := spin(4, 2, 0); got != 1 {
		t.Errorf("with s = 2 the worst has no sector, but 0 stops on rank %d", got)
	}
	if got := spin(1, 1.5, 0.7); got != 0 {
		t.Errorf("a lone parent has rank %d", got)
	}
}

func TestParentsAreTheLastSetAndAllFailuresFromWorstToBest(t *testing.T) {
	var (
		farPass     = at(-3000, -2000) // 0.05 + (0.25 × 1000 + 0.75 × 1700) / 5000 = 0.355
		lateFailure = at(-1000, 10)    // 0.05 + 10 × 10 / 5000 = 0.07
		nearPass    = at(-4000, -340)  // 0.05 + 0.75 × 40 / 5000 = 0.056
		older       = at(-4000, -300)  // 0.05
		newer       = at(-500, -100)   // 0.05
		oldPass     = at(-4500, -4400)
		undecided   = at(-2500, -2400)
	)
	s := knowing([]trial.Point{older, lateFailure, newer}, []trial.Point{oldPass, nearPass, farPass})
	s.lastSet = []search.Proposal{{Point: nearPass}, {Point: newer}, {Point: undecided}, {Point: farPass}}
	pool := s.rankParents()
	var ranked []trial.Point
	for rank := range pool.size() {
		ranked = append(ranked, pool.at(rank))
	}
	expectPoints(t, "ranks", ranked, farPass, lateFailure, nearPass, older, newer)
}

func TestSigma(t *testing.T) {
	const fail, quiet = true, false
	for name, test := range map[string]struct {
		first  float64
		cycles []bool
		want   []float64
	}{
		"shrinks by 0.7":                  {50, []bool{fail, fail}, []float64{35, 24.5}},
		"grows by 1.5 every second cycle": {50, []bool{quiet, quiet, quiet, quiet}, []float64{50, 75, 75, 112.5}},
		"a failure restarts the wait":     {50, []bool{quiet, fail, quiet, quiet}, []float64{50, 35, 35, 52.5}},
		"stops at sigma_min":              {2, []bool{fail, fail}, []float64{1.4, 1}},
		"stops at 0.1 × 5000":             {400, []bool{quiet, quiet}, []float64{400, 500}},
	} {
		s := knowing(nil, nil)
		s.sigma = test.first
		for i, failed := range test.cycles {
			s.adaptSigma(failed)
			expect(t, name, s.sigma, test.want[i])
		}
	}
}

func TestMutationIsIndependentNormalNoise(t *testing.T) {
	const draws, sigma = 20_000, 50
	s, generator := knowing(nil, nil), sample.Generator(1, 1)
	var meanStart, meanEnd, varStart, varEnd, covariance, withinSigma float64
	for range draws {
		p := s.mutate(trial.Vector{-3000, -1000}, generator)
		x, y := float64(p.Start+3000)/sigma, float64(p.End+1000)/sigma
		meanStart, meanEnd = meanStart+x/draws, meanEnd+y/draws
		varStart, varEnd, covariance = varStart+x*x/draws, varEnd+y*y/draws, covariance+x*y/draws
		if math.Abs(x) <= 1 {
			withinSigma += 1.0 / draws
		}
	}
	got, want := []float64{meanStart, meanEnd, varStart, varEnd, covariance, withinSigma}, []float64{0, 0, 1, 1, 0, 0.687}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 0.03 }) {
		t.Errorf("means, variances, covariance and share within sigma: got %.3f, want %.3f", got, want)
	}
}

func TestRepair(t *testing.T) {
	domain := trial.Domain{Space: trial.Space{From: -5000, To: 0, Offset: 10, MinDuration: 5}}
	for broken, want := range map[trial.Point]trial.Point{
		at(-5010, 10):     at(-5010, 10),
		at(-5030, -100):   at(-4990, -100), // 20 past -5010
		at(-100, 25):      at(-100, -5),    // 15 past 10
		at(-100, -300):    at(-300, -100),
		at(-2, 40):        at(-20, -2), // mirrored, then swapped
		at(-100, -100):    at(-100, -95),
		at(8, 9):          at(5, 10),    // no room at the end
		at(-10_040, 5130): at(-4910, 0), // mirrored twice: to 20 then 0, and to -5110 then -4910
	} {
		if got := repair(domain, domain.Vector(broken)); got != want {
			t.Errorf("%v becomes %v, want %v", broken, got, want)
		}
	}
}

func TestOffspring(t *testing.T) {
	parent := at(-4000, -300)
	s := knowing([]trial.Point{parent}, nil)
	expected := s.halton
	offspring := s.newPlan(4, nil).offspring()
	// 20 × 0.2 = 4 immigrants follow 16 mutants.
	expectPoints(t, "immigrants", offspring[16:], expected.Next(), expected.Next(), expected.Next(), expected.Next())
	for _, p := range offspring[:16] {
		if weigh(0.5, float64(p.Start-parent.Start), float64(p.End-parent.End)) > 4*50 {
			t.Errorf("%v is no mutant of %v", p, parent)
		}
	}

	// With next to no noise every mutant repeats its parent, so each round yields its 4 immigrants alone.
	s.sigma = 0.01
	for attempts, want := range map[int]int{1: 4, 3: 12, 20: 20} {
		s.settings.MaxAttempts = attempts
		if got := len(s.newPlan(4, nil).offspring()); got != want {
			t.Errorf("%d attempts give %d candidates, want %d", attempts, got, want)
		}
	}
}

func midpoints(s *Strategy) []trial.Point {
	var all []trial.Point
	s.offerMidpoints(math.Inf(1), func(p trial.Point) float64 {
		all = append(all, p)
		return math.Inf(1)
	})
	return all
}

func TestBoundaryCandidates(t *testing.T) {
	failure := []trial.Point{at(-4000, -300)}
	// By w, the first pass is 0.25 × 200 = 50 ms away and the second 0.75 × 100 = 75.
	s := knowing(failure, []trial.Point{at(-3800, -300), at(-4000, -400)})
	expectPoints(t, "nearest pass", midpoints(s), at(-3900, -300))
	s.Tell(search.Cycle{Number: 1, Outcomes: outcomes(trial.Fail, at(-3800, -300))})
	expectPoints(t, "after an override", midpoints(s), at(-4000, -350), at(-3900, -350))
	s.Tell(search.Cycle{Number: 2, Batch: search.Batch{Tests: []search.Proposal{{Point: at(-4000, -350)}}}})
	expectPoints(t, "after an undecided midpoint", midpoints(s), at(-3900, -350))

	expectPoints(t, "no pass", midpoints(knowing(failure, nil)))
	expectPoints(t, "0.25 × 4 is not wider than 1", midpoints(knowing(failure, []trial.Point{at(-3996, -300)})))
	expectPoints(t, "0.25 × 5 is; -3997.5 rounds to even", midpoints(knowing(failure, []trial.Point{at(-3995, -300)})), at(-3998, -300))
	// (-98.5, -97.5) rounds to (-98, -98), which is stretched.
	expectPoints(t, "d_min", midpoints(knowing([]trial.Point{at(-100, -99)}, []trial.Point{at(-97, -96)})), at(-98, -97))
}

func emptySet(s *Strategy) *plan { return s.newPlan(9, nil) }

func TestGreedySelectionSpreadsOut(t *testing.T) {
	s := knowing([]trial.Point{at(-4000, -300)}, nil)
	set := emptySet(s)
	// Alone they score 0.01, 0.0102, 0.012 and 0.001 + 0.05 × 0.9 = 0.046. Once the first is chosen,
	// the second is 1 ms from it and scores 0.0102 + 0.05 × 0.98 = 0.0592.
	set.exploit(3, []trial.Point{at(-4200, -300), at(-4204, -300), at(-4000, -220), at(-3980, -300)})
	expectPoints(t, "chosen", set.Chosen(), at(-4200, -300), at(-4000, -220), at(-3980, -300))
}

func TestABoundaryCandidateCompetesLikeAnyOther(t *testing.T) {
	s := knowing([]trial.Point{at(-4000, -300)}, []trial.Point{at(-4000, -500)})
	set := emptySet(s)
	// The midpoint scores 0.75 × 100 / 5000 = 0.015, between 0.012 and 0.018.
	set.exploit(9, []trial.Point{at(-4000, -220), at(-4360, -300)})
	expectPoints(t, "chosen", set.Chosen(), at(-4000, -220), at(-4000, -400), at(-4360, -300))
}

func TestTiesGoToTheFurthestCandidate(t *testing.T) {
	s := knowing([]trial.Point{at(-4000, -300), at(-2000, -1000), at(-3500, -700)}, nil)
	set := emptySet(s)
	// These cross-combinations all score 0. By w_explore they are 200, 350 and 150 ms from the archive.
	set.exploit(3, []trial.Point{at(-4000, -700), at(-2000, -300), at(-3500, -1000)})
	expectPoints(t, "chosen", set.Chosen(), at(-2000, -300), at(-4000, -700), at(-3500, -1000))
}

func TestAPendingPointKeepsTestsAway(t *testing.T) {
	set := knowing([]trial.Point{at(-3000, -1000)}, nil).newPlan(1, []trial.Point{at(-4180, -1000)})
	set.explore(1, []trial.Point{at(-3000, -1900), at(-4200, -1000)})
	expectPoints(t, "chosen", set.Chosen(), at(-3000, -1900))
}

func TestExplorationTakesTheFurthestWithoutV1(t *testing.T) {
	set := emptySet(knowing([]trial.Point{at(-3000, -1000)}, nil))
	set.explore(4, []trial.Point{
		at(-3000, 10),    // 505 ms, less 10 × 10 for V2
		at(-3000, -1900), // 450 ms; by w it would be the first
		at(-4180, -1000), // 590 ms, but only 10 once the next is chosen
		at(-4200, -1000), // 600 ms
	})
	expectPoints(t, "chosen", set.Chosen(), at(-4200, -1000), at(-3000, -1900), at(-3000, 10), at(-4180, -1000))
}
