package finding

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"edrbench/internal/trial"
)

// twoEvents fails by the later of two trivial events. Events that overlap count as one, which gives each box slivers.
func twoEvents() landscape {
	last := func(v trial.Vector) (start, end float64) {
		start, end = v[2], v[2]+v[3]
		switch {
		case start > v[1]:
			return start, end
		case end < v[0]:
			return v[0], v[1]
		}
		return min(start, v[0]), max(end, v[1])
	}
	domain := domainOf(whole("second_start", -5000, -500), whole("second_duration", 1, 490))
	return landscape{name: "two-events", domain: domain, defects: []defect{
		{reason: trial.ReasonIncomplete, holds: func(v trial.Vector) bool {
			start, end := last(v)
			return between(start, -2300, -2000) && end-start <= 600
		}},
		{reason: trial.ReasonDeltaV, holds: func(v trial.Vector) bool {
			start, end := last(v)
			return between(start, -4150, -3850) && between(end, -380, -220)
		}},
	}}
}

func allReproduced(outcomes []trial.Outcome) map[trial.Point]Reproduction {
	reruns := map[trial.Point]Reproduction{}
	for _, outcome := range outcomes {
		if outcome.Failed() {
			reruns[outcome.Point] = Reproduction{Runs: 1, Failures: 1}
		}
	}
	return reruns
}

// scoreRules returns the share of the rules' volume that fails, and the share of the failing volume that they hold.
func (l landscape) scoreRules(findings []Finding) (precision, recall float64) {
	generator := rand.New(rand.NewPCG(1, 2))
	var hits, claimed, failing float64
	for range 200_000 {
		at := l.domain.Vector(l.domain.Random(generator))
		fails := l.defectAt(at) >= 0
		if fails {
			failing++
		}
		if slices.ContainsFunc(findings, func(f Finding) bool { return len(f.Conditions) > 0 && f.Conditions.Holds(&at) }) {
			claimed++
			if fails {
				hits++
			}
		}
	}
	return hits / claimed, hits / failing
}

// A search that has outlined a box goes on to the slivers beside it, so most later tests lie in those.
func TestTestsOfSliversLeaveASteadyRuleAsItIs(t *testing.T) {
	l, generator := twoEvents(), rand.New(rand.NewPCG(1, 1))
	l.defects = l.defects[1:]
	var outcomes []trial.Outcome
	add := func(count int, lo, hi trial.Vector) {
		for range count {
			var at trial.Vector
			for i := range l.domain.Dimensions() {
				at[i] = lo[i] + generator.Float64()*(hi[i]-lo[i])
			}
			outcomes = append(outcomes, l.judge(l.domain.At(l.domain.Snap(at))))
		}
	}
	for range 300 {
		outcomes = append(outcomes, l.judge(l.domain.Random(generator)))
	}
	add(400, trial.Vector{-4200, -420, -5000, 1}, trial.Vector{-3800, -180, -500, 490})
	for _, more := range []int{0, 400, 1200} {
		add(more/2, trial.Vector{-4150, -700, -750, 200}, trial.Vector{-3850, -380, -500, 490})
		add(more/2, trial.Vector{-3850, -380, -4150, 1}, trial.Vector{-3500, -220, -3850, 490})
		findings := Find(l.domain, outcomes, allReproduced(outcomes)).Findings
		main := findings[0]
		if precision, recall := l.scoreRules([]Finding{main}); precision < 0.95 || recall < 0.7 || main.Shape != ShapeBox || main.PassesInside > 3 {
			t.Errorf("%d tests: %.2f of the %s %v fails, and it holds %.2f of the region", len(outcomes), precision, main.Shape, main.Bounds, recall)
		}
		beside := 0
		for _, member := range main.Members {
			if at := l.domain.Vector(member); !main.Conditions.Holds(&at) {
				beside++
			}
			if !main.Encloses(l.domain, member) {
				t.Errorf("%d tests: the uncertainty leaves out %v", len(outcomes), member)
			}
		}
		if beside != main.FailuresBeside {
			t.Errorf("%d tests: %d failures lie beside the bounds, and the finding says %d", len(outcomes), beside, main.FailuresBeside)
		}
	}
}

// The corners of a box within a ball stick out where no test was.
func TestTheCoreOfARoundRegionIsTentative(t *testing.T) {
	l := landscapes()[slices.IndexFunc(landscapes(), func(l landscape) bool { return l.name == "ball" })]
	outcomes := l.run(newStrategy("boundary", l.domain, 1), 300)
	main := Find(l.domain, outcomes, allReproduced(outcomes)).Findings[0]
	if precision, _ := l.scoreRules([]Finding{main}); main.FailuresBeside == 0 || !main.Tentative || precision < 0.75 {
		t.Errorf("%.2f of %v fails; tentative: %v, %d failures beside it", precision, main.Bounds, main.Tentative, main.FailuresBeside)
	}
}

// BenchmarkMoreTrials runs one seed an iteration, and scores the rules early and late in the same campaign.
func BenchmarkMoreTrials(b *testing.B) {
	l, sums := twoEvents(), map[string]float64{}
	for seed := uint64(1); b.Loop(); seed++ {
		outcomes := l.run(newStrategy("boundary", l.domain, seed), 10_000)
		for _, trials := range []int{1000, 10_000} {
			findings := Find(l.domain, outcomes[:trials], allReproduced(outcomes)).Findings
			precision, recall := l.scoreRules(findings)
			for name, value := range map[string]float64{"precision": precision, "recall": recall, "findings": float64(len(findings))} {
				sums[fmt.Sprint(name, "@", trials)] += value
			}
		}
	}
	for name, sum := range sums {
		b.ReportMetric(sum/float64(b.N), name)
	}
}
