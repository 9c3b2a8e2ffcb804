package finding_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"edrbench/internal/finding"
	"edrbench/internal/region/boxes"
	"edrbench/internal/search"
	"edrbench/internal/search/boundary"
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
	// missed is the share of the failing tests that pass by chance, and stray that of the others that fail.
	missed, stray float64
	// blur is the width in milliseconds of the jitter of both times.
	blur float64
}

func (l landscape) defectAt(at *trial.Vector) int {
	return slices.IndexFunc(l.defects, func(d defect) bool { return d.holds(at) })
}

// mayFail reports whether a point is in a defect, or so close that the jitter can move it there.
func (l landscape) mayFail(at *trial.Vector) bool {
	for _, start := range [...]float64{0, -l.blur / 2, l.blur / 2} {
		for _, end := range [...]float64{0, -l.blur / 2, l.blur / 2} {
			moved := *at
			moved[0], moved[1] = at[0]+start, at[1]+end
			if l.defectAt(&moved) >= 0 {
				return true
			}
		}
	}
	return false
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

// noisy adds noise to the simulated ECU's defects.
func noisy(missed, stray, blur float64) func(uint64) landscape {
	return func(seed uint64) landscape {
		l := defaultDefects(seed)
		l.missed, l.stray, l.blur = missed, stray, blur
		return l
	}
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

// campaign searches the landscape and outlines what was found. It returns the failures with what is said of them.
func (l landscape) campaign(tb testing.TB, strategy string, seed uint64, trials, outline int) (failures []trial.Vector, _ finding.Report) {
	settings := search.DefaultSettings()
	settings.Strategy, settings.Parameters = strategy, l.domain.Parameters
	s, err := strategies.New(settings, seed, 1)
	if err != nil {
		tb.Fatal(err)
	}
	rig := &noisyRig{landscape: l, chance: rand.New(rand.NewPCG(seed, 3)), rerunChance: rand.New(rand.NewPCG(seed, 4)), reruns: map[trial.Point]trial.Reproduction{}}
	outcomes := campaign(s, trials, rig.run)
	for limit := len(outcomes) + outline; len(outcomes) < limit; {
		round := boundary.Outline(l.domain, search.Cycle{Outcomes: outcomes, Reruns: rig.reruns}, seed, 1, limit-len(outcomes))
		if len(round.Tests) == 0 {
			break
		}
		rig.outlining = true
		for _, test := range round.Tests {
			outcomes = append(outcomes, rig.run(test.Point))
		}
	}
	reruns := map[trial.Point]finding.Reproduction{}
	for point, counts := range rig.reruns {
		reruns[point] = finding.Reproduction{Runs: counts.Reruns, Failures: counts.Reproduced}
	}
	return rig.failures, worded(l.domain, outcomes, reruns)
}

// noisyRig plays a landscape. It reruns each of a search's failures that is not near an earlier one.
type noisyRig struct {
	landscape
	// Reruns draw apart, so that they do not change the verdicts of the search.
	chance, rerunChance *rand.Rand
	outlining           bool
	reruns              map[trial.Point]trial.Reproduction
	// failures leaves out the strays.
	failures []trial.Vector
}

func (r *noisyRig) play(p trial.Point, chance *rand.Rand) trial.Outcome {
	at := r.domain.Vector(p)
	if r.blur > 0 {
		at[0], at[1] = at[0]+r.blur*(chance.Float64()-0.5), at[1]+r.blur*(chance.Float64()-0.5)
	}
	switch i := r.defectAt(&at); {
	case i >= 0 && chance.Float64() >= r.missed:
		return fail(p, r.defects[i].reason)
	case r.stray > 0 && chance.Float64() < r.stray:
		return fail(p, trial.ReasonNoRecord)
	}
	return pass(p)
}

func (r *noisyRig) run(p trial.Point) trial.Outcome {
	const reruns = 2
	outcome, at := r.play(p, r.chance), r.domain.Vector(p)
	if !outcome.Failed() {
		return outcome
	}
	if r.defectAt(&at) >= 0 {
		r.failures = append(r.failures, at)
	}
	for earlier := range r.reruns {
		if r.domain.Near(earlier, p) {
			return outcome
		}
	}
	if !r.outlining {
		counts := trial.Reproduction{Reruns: reruns}
		for range reruns {
			if r.play(p, r.rerunChance).Failed() {
				counts.Reproduced++
			}
		}
		r.reruns[p] = counts
	}
	return outcome
}
