package sample

import (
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
		"plain": {Halton{domain: trial.Domain{Space: space}}, [][2]int{{-3, -1}, {-3, -2}, {-4, 0}, {-4, -2}}},
		// (0, 5/6), (3/4, 1/6), (1/4, 11/18), (5/8, 17/18)
		"shifted by a half": {Halton{domain: trial.Domain{Space: space}, shift: trial.Vector{0.5, 0.5}}, [][2]int{{-4, -3}, {-4, 0}, {-3, -2}, {-1, 0}}},
	} {
		for i, want := range test.want {
			if got := test.halton.Next(); got != (trial.Point{Start: want[0], End: want[1]}) {
				t.Errorf("%s: point %d is %v, want %v", name, i+1, got, want)
			}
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
