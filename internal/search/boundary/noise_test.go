package boundary

import (
	"math"
	"slices"
	"testing"

	"edrbench/internal/region/shape"
	"edrbench/internal/search"
	"edrbench/internal/trial"
)

func TestInfersEachKindOfNoise(t *testing.T) {
	l := kindNamed("plain").landscape(1)
	l.zones = []zone{func(v shape.Vec) bool { return v.Y >= -1200 && v.Y <= -1050 }}
	for _, n := range []noise{{}, {flaky: 0.5}, {jitter: 10}, {stray: 0.03}} {
		s, g := l.search(1, 500, 1, n)
		m := s.current()
		r := m.Regions()[0]
		for _, other := range m.Regions() {
			if len(other.Failures) > len(r.Failures) {
				r = other
			}
		}
		if math.Abs(r.Rate-(1-n.flaky)) > 0.15 || math.Abs(r.Blur-2*n.jitter) > 0.7*n.jitter || math.Abs(m.StrayRate()-n.stray) > n.stray/2 || g.f1 < 0.93 {
			t.Errorf("%+v: rate %.2f, blur %g, stray rate %.3f, F1 %.3f", n, r.Rate, r.Blur, m.StrayRate(), g.f1)
		}
	}
}

func TestOutlinesALoneFailureOnlyOnceItHasComeBack(t *testing.T) {
	lone := trial.Point{Start: -2700, End: -1000}
	distance := func(p trial.Point) float64 { return shape.At(p).Sub(shape.At(lone)).Length() }
	for name, test := range map[string]struct {
		reruns   trial.Reproduction
		outlined bool
	}{
		"not rerun":       {},
		"never came back": {reruns: trial.Reproduction{Reruns: 2}},
		"came back":       {trial.Reproduction{Reruns: 2, Reproduced: 2}, true},
	} {
		s := newPlanar(trial.DefaultSpace(), 1, 1)
		play(s, 60, func(trial.Point) bool { return false })
		s.Tell(search.Cycle{Outcomes: []trial.Outcome{outcome(lone, true)}, Reruns: map[trial.Point]trial.Reproduction{lone: test.reruns}})
		outlined := slices.ContainsFunc(s.surveysOf(s.current()), func(v *survey) bool { return len(v.probes) > 0 })
		repeated := slices.ContainsFunc(s.Ask(0, nil).Tests, func(p search.Proposal) bool { return distance(p.Point) == 1 })
		if outlined != test.outlined || repeated == test.outlined {
			t.Errorf("%s: outlined %t, tested again %t", name, outlined, repeated)
		}
		play(s, 40, func(trial.Point) bool { return false })
		if stray := s.current().StrayRate() > 0; stray == test.outlined {
			t.Errorf("%s: taken for a stray: %t", name, stray)
		}
	}
}

func TestConfirmsALoneFailureAmongFurtherParameters(t *testing.T) {
	domain := trial.Domain{Space: trial.DefaultSpace(), Parameters: trial.Parameters{{Name: "delay", Max: 1000, Type: trial.Int}}}
	lone := domain.At(trial.Vector{-2700, -1000, 500})
	for reruns, want := range map[trial.Reproduction]int{{}: 3, {Reruns: 2}: 1, {Reruns: 3}: 0} {
		s, followUps := New(domain, 1, 1), 0
		s.Tell(search.Cycle{Outcomes: []trial.Outcome{outcome(lone, true)}, Reruns: map[trial.Point]trial.Reproduction{lone: reruns}})
		playOnRigs(s, 40, 1, func(p trial.Point) bool {
			if p.Params == lone.Params {
				followUps++
			}
			return false
		})
		if followUps != want {
			t.Errorf("%d tests followed up a stray failure with the reruns %+v, want %d", followUps, reruns, want)
		}
	}
}
