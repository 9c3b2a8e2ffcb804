package shape

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"edrbench/internal/trial"
)

func TestOutlineAndDepthAgreeWithContains(t *testing.T) {
	space := trial.Space{From: -400, MinDuration: 20}
	round := Level{Kind: Radial, Origin: Vec{-250, -60}, Across: Vec{0.8, 0.1}, Along: Vec{0.1, 1.2}}
	for name, s := range map[string]Shape{
		"plane":         nil,
		"parallelogram": {{Level{Across: Start.Normal()}, -300.5, -200.5}, {Level{Across: Duration.Normal()}, math.Inf(-1), 150.5}},
		"ellipse":       {{round, math.Inf(-1), 90}},
		"ring":          {{round, 50, 90}},
		"curve":         {{Level{Kind: Curve, Origin: Vec{-250, -100}, Across: Vec{0, 1}, Along: Vec{0.01, 0}, Bend: [4]float64{10, 30}}, -20, 20}},
		"stripes":       {{Level{Kind: Periodic, Origin: Vec{-250, -100}, Across: Duration.Normal(), Period: 70}, -5.5, 10.5}},
	} {
		points := 0.0
		for p := (trial.Point{Start: space.Low()}); p.Start < space.High(); p.Start++ {
			for p.End = p.Start + space.MinDuration; p.End <= space.High(); p.End++ {
				inside := s.Contains(At(p))
				if inside != (s.Depth(At(p)) >= 0) {
					t.Fatalf("%s: %v has depth %g", name, p, s.Depth(At(p)))
				}
				if inside {
					points++
				}
			}
		}
		if area := s.Outline(Triangle(space)).Area(); math.Abs(area-points) > 0.02*points {
			t.Errorf("%s: the outline's area is %g, and it holds %g points", name, area, points)
		}
	}
}

func TestHullIsTheTightestConvexCover(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{5, 50, 5000} {
		points := make([]Vec, n)
		for i := range points {
			points[i] = Vec{math.Round(300 * rng.NormFloat64()), math.Round(50 * rng.NormFloat64())}
		}
		hull := Hull(points)
		for _, v := range points {
			if !hull.Encloses(v) {
				t.Fatalf("%v is outside the hull of %d points", v, n)
			}
		}
		for _, corner := range hull {
			if !slices.Contains(points, corner) {
				t.Fatalf("corner %v is none of the points", corner)
			}
		}
	}
}

func TestAxesMeetAndSpanTheSpace(t *testing.T) {
	space, p := trial.Space{From: -9, To: 0, Offset: 1, MinDuration: 3}, trial.Point{Start: -7, End: -2}
	extent := ExtentOf([]Vec{{-10, -7}, {-10, 1}, {-2, 1}})
	for a := range Axes {
		if lo, hi := a.Range(space); float64(lo) != extent.Lo[a] || float64(hi) != extent.Hi[a] {
			t.Errorf("%v ranges from %d to %d", a, lo, hi)
		}
		for b := range a {
			if got := Meet(a, float64(a.Of(p)), b, float64(b.Of(p))); got != At(p) {
				t.Errorf("%v and %v meet at %v", a, b, got)
			}
		}
	}
}
