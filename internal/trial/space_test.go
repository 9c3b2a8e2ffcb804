package trial

import (
	"math"
	"testing"
)

func TestPlaceGivesEveryTupleTheSameArea(t *testing.T) {
	// 12 is a multiple of every row's length.
	space, hits := Space{From: -4, To: 0, Offset: 1, MinDuration: 3}, map[Point]int{}
	for u := range 10 {
		for v := range 12 {
			hits[space.Place((float64(u)+0.5)/10, (float64(v)+0.5)/12)]++
		}
	}
	if len(hits) != 10 {
		t.Errorf("%d tuples were hit, want 10", len(hits))
	}
	for p, count := range hits {
		if count != 12 || !space.Contains(p) {
			t.Errorf("%v was hit %d times", p, count)
		}
	}
}

func TestPlaceReachesTheCornersOfTheLargestSpace(t *testing.T) {
	space := Space{From: -MaxSpan, To: MaxSpan, Offset: MaxSpan, MinDuration: 1}
	low, high, last := space.Low(), space.High(), math.Nextafter(1, 0)
	for unit, want := range map[[2]float64]Point{
		{0, last}: {Start: low, End: low + 1}, {last, 0}: {Start: low, End: high}, {last, last}: {Start: high - 1, End: high},
	} {
		if got := space.Place(unit[0], unit[1]); got != want {
			t.Errorf("%v lands on %v, want %v", unit, got, want)
		}
	}
}
