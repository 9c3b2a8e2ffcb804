package region

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

const ample = 500_000_000

func addRandom(a *trial.Archive, n int, reason func(start, end float64) trial.Reason) {
	rng := rand.New(rand.NewPCG(1, uint64(a.Decided())))
	for want := a.Decided() + n; a.Decided() < want; {
		o := trial.Outcome{Point: trial.Point{Start: -rng.IntN(5000), End: -rng.IntN(5000)}, Verdict: trial.Pass}
		if o.Reason = reason(float64(o.Point.Start), float64(o.Point.End)); o.Reason != trial.ReasonOK {
			o.Verdict = trial.Fail
		}
		a.Add(o)
	}
}

func bandAndEllipse(start, end float64) trial.Reason {
	if math.Abs(end-start-1000) < 100 || math.Hypot((start+4000)/600, (end+900)/350) < 1 {
		return trial.ReasonNoRecord
	}
	return trial.ReasonOK
}

func TestTellsRegionsAndTheirFormsApart(t *testing.T) {
	a := trial.NewArchive(trial.DefaultSpace().Contains)
	addRandom(a, 4000, bandAndEllipse)
	m, _ := new(Map).Update(NewPlane(trial.DefaultSpace(), a), 1, ample)
	m, _ = m.Review(NewPlane(trial.DefaultSpace(), a), 2, ample)
	var forms []Form
	for _, r := range m.Regions() {
		forms = append(forms, r.Form)
	}
	if slices.Sort(forms); !slices.Equal(forms, []Form{Band, Ellipse}) {
		t.Errorf("forms are %v", forms)
	}
}

func TestUpdateLosesNoFailureAndLeavesTheOldMapAlone(t *testing.T) {
	count := func(m *Map) (failures int) {
		for _, r := range m.Regions() {
			failures += len(r.Failures)
		}
		for range m.Loose {
			failures++
		}
		return failures
	}
	for _, budget := range []int{0, 300_000, ample} {
		a, m := trial.NewArchive(trial.DefaultSpace().Contains), &Map{}
		for range 5 {
			addRandom(a, 150, bandAndEllipse)
			before := count(m)
			next, _ := m.Update(NewPlane(trial.DefaultSpace(), a), 1, budget)
			failures := 0
			for o := range a.Outcomes {
				failures += int(bit(o.Failed()))
			}
			if count(m) != before || count(next) != failures {
				t.Fatalf("budget %d: the old map went from %d to %d failures, and the new has %d of %d", budget, before, count(m), count(next), failures)
			}
			m = next
		}
	}
}

// With one failure and one pass on either side of it, a band's evidence is a plain double integral.
func TestEvidenceOfABandMatchesItsIntegral(t *testing.T) {
	const below, above = 40, 90
	a := trial.NewArchive(trial.DefaultSpace().Contains)
	a.Add(trial.Outcome{Point: trial.Point{Start: -3000 - below, End: -1000}, Verdict: trial.Pass})
	a.Add(trial.Outcome{Point: trial.Point{Start: -3000 + above, End: -1000}, Verdict: trial.Pass})
	plane := NewPlane(trial.DefaultSpace(), a)
	plane.update()
	u := &update{Map: Map{seen: 2}, plane: plane, flakiness: priorFlakiness(twins{passed: 4}), rng: rand.New(rand.NewPCG(1, 1))}
	s := newSampler(u.gather(u.regionOf(reported, []shape.Vec{{X: -3000, Y: -1000}}), nil, nil, 0), &u.flakiness, u.rng)
	band := newFamilies()[0]
	const draws = 20_000
	var got, want float64
	for range draws {
		if drawn := (sample{}); s.draw(&band, &drawn) && drawn.passes == 0 {
			got += math.Exp(drawn.logMass-s.logLikelihood(0)) / draws
		}
	}
	for lo := 0.5; lo < below; lo++ {
		for hi := 0.5; hi < above; hi++ {
			want += band.weight * sizeDensity(lo+hi, band.typical*plane.span) / (plane.span + lo + hi)
		}
	}
	if math.Abs(got-want) > 0.03*want {
		t.Errorf("sampled %g, integrated %g", got, want)
	}
}
