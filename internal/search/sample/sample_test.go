package sample

import (
	"math"
	"testing"

	"edrbench/internal/trial"
)

func TestHaltonWithAndWithoutAShift(t *testing.T) {
	// Ten tuples in rows of 1, 2, 3 and 4. The sequence starts (1/2, 1/3), (1/4, 2/3), (3/4, 1/9), (1/8, 4/9).
	space := trial.Space{From: -4, To: 0, MinDuration: 1}
	for name, test := range map[string]struct {
		halton Halton
		want   [][2]int
	}{
		// Tuples 5, 2, 7 and 1 lie in rows 2, 1, 3 and 1; the columns are 3 × 1/3, 2 × 2/3, 4 × 1/9 and 2 × 4/9.
		"plain": {Halton{space: space}, [][2]int{{-3, -1}, {-3, -2}, {-4, 0}, {-4, -2}}},
		// (0, 5/6), (3/4, 1/6), (1/4, 11/18), (5/8, 17/18)
		"shifted by a half": {Halton{space: space, shiftU: 0.5, shiftV: 0.5}, [][2]int{{-4, -3}, {-4, 0}, {-3, -2}, {-1, 0}}},
	} {
		for i, want := range test.want {
			if got := test.halton.Next(); got != (trial.Point{Start: want[0], End: want[1]}) {
				t.Errorf("%s: point %d is %v, want %v", name, i+1, got, want)
			}
		}
	}
}

func TestPlaceGivesEveryTupleTheSameArea(t *testing.T) {
	// 12 is a multiple of every row's length.
	space, hits := trial.Space{From: -4, To: 0, Offset: 1, MinDuration: 3}, map[trial.Point]int{}
	for u := range 10 {
		for v := range 12 {
			hits[Place(space, (float64(u)+0.5)/10, (float64(v)+0.5)/12)]++
		}
	}
	if len(hits) != 10 || Size(space) != 10 {
		t.Errorf("%d tuples were hit and the size is %d, want 10", len(hits), Size(space))
	}
	for p, count := range hits {
		if count != 12 || !space.Contains(p) {
			t.Errorf("%v was hit %d times", p, count)
		}
	}
}

func TestPlaceReachesTheCornersOfTheLargestSpace(t *testing.T) {
	space := trial.Space{From: -trial.MaxSpan, To: trial.MaxSpan, Offset: trial.MaxSpan, MinDuration: 1}
	low, high, last := space.Low(), space.High(), math.Nextafter(1, 0)
	for unit, want := range map[[2]float64]trial.Point{
		{0, last}: {Start: low, End: low + 1}, {last, 0}: {Start: low, End: high}, {last, last}: {Start: high - 1, End: high},
	} {
		if got := Place(space, unit[0], unit[1]); got != want {
			t.Errorf("%v lands on %v, want %v", unit, got, want)
		}
	}
}

func TestEachSeedAndCycleHasItsOwnNumbers(t *testing.T) {
	seen := map[uint64]bool{}
	for seed := range uint64(10) {
		for cycle := range 10 {
			seen[Generator(seed, cycle).Uint64()] = true
		}
	}
	if len(seen) != 100 {
		t.Errorf("100 generators start with %d different numbers", len(seen))
	}
}
