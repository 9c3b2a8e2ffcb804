package finding_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"edrbench/internal/finding"
	"edrbench/internal/region/boxes"
	"edrbench/internal/search"
	"edrbench/internal/search/strategies"
	"edrbench/internal/trial"
)

// defect is a true failure region.
type defect struct {
	reason trial.Reason
	holds  func(*trial.Vector) bool
}

// landscape is an ECU whose earlier defects hide its later ones.
type landscape struct {
	domain  trial.Domain
	defects []defect
	// missed is the share of the failing tests that pass by chance.
	missed float64
}

func (l landscape) defectAt(at *trial.Vector) int {
	return slices.IndexFunc(l.defects, func(d defect) bool { return d.holds(at) })
}

func between(value, lo, hi float64) bool { return value >= lo && value <= hi }

// defaultDefects are those of the simulated ECU.
func defaultDefects(uint64) landscape {
	return landscape{domain: trial.Domain{Space: trial.DefaultSpace()}, defects: []defect{
		{trial.ReasonNoRecord, func(v *trial.Vector) bool { return between(v[1], -88, -21) }},
		{trial.ReasonIncomplete, func(v *trial.Vector) bool { return between(v[0], -2300, -2000) && v[1]-v[0] <= 600 }},
		{trial.ReasonDeltaV, func(v *trial.Vector) bool { return between(v[0], -4150, -3850) && between(v[1], -380, -220) }},
	}}
}

// planar has one to three bands, boxes and ellipses. They share one reason, so only their places tell them apart.
func planar(seed uint64) landscape {
	l, rng := landscape{domain: trial.Domain{Space: trial.DefaultSpace()}}, rand.New(rand.NewPCG(seed, 2))
	size := func(least, most float64) float64 { return least * math.Pow(most/least, rng.Float64()) }
	for range 1 + rng.IntN(3) {
		centre, axes := l.domain.Place(func(int) float64 { return rng.Float64() }), boxes.NewAxes(l.domain).Plain()
		rng.Shuffle(len(axes), func(i, j int) { axes[i], axes[j] = axes[j], axes[i] })
		offset := func(i int, v *trial.Vector) float64 { return math.Abs(axes[i].Of(v) - axes[i].Of(&centre)) }
		thin, a, b := size(10, 150), size(80, 600), size(80, 600)
		l.defects = append(l.defects, defect{trial.ReasonNoRecord, [...]func(*trial.Vector) bool{
			func(v *trial.Vector) bool { return offset(0, v) <= thin },
			func(v *trial.Vector) bool { return offset(0, v) <= a && offset(1, v) <= b },
			func(v *trial.Vector) bool { return math.Hypot((v[0]-centre[0])/a, (v[1]-centre[1])/b) <= 1 },
		}[rng.IntN(3)]})
	}
	return l
}

func flaky(seed uint64) landscape {
	l := planar(seed)
	l.missed = 0.1
	return l
}

// sixDimensions has one or two defects, each of which bounds one to three axes on one side or on both.
func sixDimensions(seed uint64) landscape {
	l := landscape{domain: trial.Domain{Space: trial.DefaultSpace(), Parameters: trial.Parameters{
		{Name: "delay", Max: 2000, Type: trial.Int}, {Name: "gear", Max: 4, Type: trial.Int, Nominal: true},
		{Name: "gain", Max: 1, Type: trial.Float}, {Name: "voltage", Min: 6, Max: 12, Type: trial.Float},
	}}}
	axes, rng := boxes.NewAxes(l.domain).Plain(), rand.New(rand.NewPCG(seed, 6))
	for _, reason := range []trial.Reason{trial.ReasonNoRecord, trial.ReasonDeltaV}[:1+rng.IntN(2)] {
		centre, count := l.domain.Place(func(int) float64 { return rng.Float64() }), 1+rng.IntN(3)
		var box boxes.Box
		for _, i := range rng.Perm(len(axes))[:count] {
			axis := &axes[i]
			half := axis.Span() / 2 * math.Pow(0.02+0.08*rng.Float64(), 1/float64(count))
			box = append(box, boxes.Condition{Axis: axis, Lo: axis.Of(&centre) - half, Hi: axis.Of(&centre) + half})
		}
		l.defects = append(l.defects, defect{reason, box.Holds})
	}
	return l
}

// campaign searches the landscape, and returns the failures with what is said of them.
func (l landscape) campaign(tb testing.TB, strategy string, seed uint64, trials int) (failures []trial.Vector, _ finding.Report) {
	settings := search.DefaultSettings()
	settings.Strategy, settings.Parameters = strategy, l.domain.Parameters
	s, err := strategies.New(settings, seed, 1)
	if err != nil {
		tb.Fatal(err)
	}
	var outcomes []trial.Outcome
	chance := rand.New(rand.NewPCG(seed, 3))
	for number := 1; len(outcomes) < trials; number++ {
		cycle := search.Cycle{Number: number, Batch: s.Ask(0, nil)}
		for _, test := range cycle.Batch.Tests {
			outcome := trial.Outcome{Point: test.Point, Verdict: trial.Pass, Reason: trial.ReasonOK}
			if at := l.domain.Vector(test.Point); l.defectAt(&at) >= 0 && chance.Float64() >= l.missed {
				outcome.Verdict, outcome.Reason, failures = trial.Fail, l.defects[l.defectAt(&at)].reason, append(failures, at)
			}
			cycle.Outcomes = append(cycle.Outcomes, outcome)
		}
		s.Tell(cycle)
		outcomes = append(outcomes, cycle.Outcomes...)
	}
	return failures, worded(l.domain, outcomes, nil)
}
