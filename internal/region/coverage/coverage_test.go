package coverage

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

func TestLargestGapOfKnownLayouts(t *testing.T) {
	space := trial.Space{From: -100, To: 0, MinDuration: 1}
	at := func(start, end int) trial.Point { return trial.Point{Start: start, End: end} }
	for name, test := range map[string]struct {
		tested []trial.Point
		want   Gap
	}{
		// From (-100, -99) to (-1, 0): (99 + 99) / 2.
		"nothing tested": {nil, Gap{99, at(-100, -99)}},
		"one end":        {[]trial.Point{at(-100, -99)}, Gap{99, at(-1, 0)}},
		// Every tuple of duration 1 is 99 / 2 away; the earliest is reported.
		"the apex": {[]trial.Point{at(-100, 0)}, Gap{49.5, at(-100, -99)}},
	} {
		if got := LargestGap(space, test.tested); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func scanForLargestGap(space trial.Space, tested []trial.Point) Gap {
	largest := Gap{Distance: -1}
	for start := space.Low(); start <= space.High(); start++ {
		for end := start + space.MinDuration; end <= space.High(); end++ {
			nearest := math.Inf(1)
			for _, p := range tested {
				nearest = min(nearest, (math.Abs(float64(p.Start-start))+math.Abs(float64(p.End-end)))/2)
			}
			if nearest > largest.Distance {
				largest = Gap{nearest, trial.Point{Start: start, End: end}}
			}
		}
	}
	return largest
}

func TestTrackerAgreesWithAScanOfEveryTuple(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		space := trial.Space{From: rapid.IntRange(-30, 0).Draw(t, "from"), To: 1, Offset: rapid.IntRange(0, 5).Draw(t, "offset")}
		space.MinDuration = rapid.IntRange(1, min(8, space.High()-space.Low())).Draw(t, "d_min")
		generator := sample.Generator(rapid.Uint64().Draw(t, "seed"), 1)
		tracker := NewTracker(space)
		var tested []trial.Point
		for range 40 {
			p := space.Place(generator.Float64(), generator.Float64())
			tested = append(tested, p)
			tracker.Add(p)
			want := scanForLargestGap(space, tested)
			if got, whole := tracker.Largest(), LargestGap(space, tested); got != want || whole != want {
				t.Fatalf("after %v: the tracker has %v and LargestGap %v, want %v", tested, got, whole, want)
			}
		}
	})
}

func evenPoints(count int) []trial.Point {
	halton := sample.NewHalton(trial.Domain{Space: trial.DefaultSpace()}, 1)
	points := make([]trial.Point, count)
	for i := range points {
		points[i] = halton.Next()
	}
	return points
}

func BenchmarkLargestGap(b *testing.B) {
	for _, count := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			points := evenPoints(count)
			for b.Loop() {
				LargestGap(trial.DefaultSpace(), points)
			}
		})
	}
}

// BenchmarkTracker asks for the largest gap after each of 100,000 trials. In the worst case each lands in it.
func BenchmarkTracker(b *testing.B) {
	const trials = 100_000
	even := evenPoints(trials)
	for _, worst := range []bool{false, true} {
		b.Run(fmt.Sprint("worst=", worst), func(b *testing.B) {
			for b.Loop() {
				tracker := NewTracker(trial.DefaultSpace())
				for _, p := range even {
					if gap := tracker.Largest(); worst {
						p = gap.At
					}
					tracker.Add(p)
				}
				b.ReportMetric(float64(len(tracker.cells)), "cells")
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*trials), "µs/trial")
		})
	}
}
