package boundary

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"edrbench/internal/region/shape"
	"edrbench/internal/search"
	"edrbench/internal/trial"
)

func newPlanar(space trial.Space, seed uint64, resolutionMs int) *planar {
	return New(trial.Domain{Space: space}, seed, resolutionMs).(*planar)
}

func outcome(p trial.Point, failed bool) trial.Outcome {
	if failed {
		return trial.Outcome{Point: p, Verdict: trial.Fail, Reason: trial.ReasonNoRecord, Source: trial.SourceRig}
	}
	return trial.Outcome{Point: p, Verdict: trial.Pass, Reason: trial.ReasonOK, Source: trial.SourceRig}
}

// play runs cycles until the budget or the space is used up, and returns them.
func play(s *planar, budget int, fails func(trial.Point) bool) []search.Cycle {
	var cycles []search.Cycle
	for used := 0; used < budget; {
		cycle := search.Cycle{Number: len(cycles) + 1, Batch: s.Ask(0, nil)}
		if len(cycle.Batch.Tests) == 0 {
			break
		}
		for _, test := range cycle.Batch.Tests {
			cycle.Outcomes = append(cycle.Outcomes, outcome(test.Point, fails(test.Point)))
		}
		s.Tell(cycle)
		cycles, used = append(cycles, cycle), used+len(cycle.Outcomes)
	}
	return cycles
}

func kindNamed(name string) kind {
	return kinds()[slices.IndexFunc(kinds(), func(k kind) bool { return k.name == name })]
}

func inBox(p trial.Point) bool {
	return p.Start >= -3000 && p.Start <= -2400 && p.End >= -1200 && p.End <= -800
}

func TestOutlinesEachKindOfRegion(t *testing.T) {
	for _, test := range []struct {
		kind  string
		noise noise
		least float64
	}{
		{"plain", noise{}, 0.93}, {"plain", noise{flaky: 0.1}, 0.8}, {"plain", noise{flaky: 0.5}, 0.65}, {"plain", noise{jitter: 10}, 0.85},
		{"slanted_band", noise{}, 0.9}, {"triangle", noise{}, 0.85}, {"l_shape", noise{}, 0.8}, {"ring", noise{}, 0.8}, {"stripes", noise{}, 0.85},
	} {
		const runs = 8
		var found, precision, recall float64
		for seed := range uint64(runs) {
			_, g := kindNamed(test.kind).landscape(seed+1).search(seed, 240, 1, test.noise)
			found, precision, recall = found+g.found/runs, precision+g.precision/runs, recall+g.recall/runs
		}
		// Missing a small region is luck; outlining one that was found is not.
		if found < 0.6 || precision < test.least*found || recall < test.least*found {
			t.Errorf("%s, %+v: found %.2f, precision %.2f, recall %.2f", test.kind, test.noise, found, precision, recall)
		}
	}
}

func TestResumesFromTheCyclesAlone(t *testing.T) {
	for name, credit := range map[string]int{"with credit": openingCredit, "as credit runs out": 5_000_000} {
		t.Run(name, func(t *testing.T) {
			l, rng := kindNamed("many").landscape(1), rand.New(rand.NewPCG(1, 1))
			fresh := func() *planar {
				s := newPlanar(trial.DefaultSpace(), 7, 1)
				s.credit = credit
				return s
			}
			live, probes := fresh(), l.probes[:200]
			var cycles []search.Cycle
			for range 3 {
				cycles = append(cycles, play(live, 48, func(p trial.Point) bool { return l.fails(p) && rng.IntN(10) > 0 })...)
				predicted := live.Predict(probes)
				resumed := fresh()
				for _, cycle := range cycles {
					resumed.Tell(cycle)
				}
				if diff := cmp.Diff(live.Ask(0, nil), resumed.Ask(0, nil), cmpopts.EquateComparable(trial.Point{})); diff != "" {
					t.Fatalf("batch after %d cycles:\n%s", len(cycles), diff)
				}
				if !slices.Equal(predicted, resumed.Predict(probes)) {
					t.Fatalf("predictions differ after %d cycles", len(cycles))
				}
			}
		})
	}
}

func TestProposesEveryPointOfATinySpaceOnce(t *testing.T) {
	for _, space := range []trial.Space{
		{From: -1, To: 0, MinDuration: 1},
		{From: -10, To: 0, Offset: 1, MinDuration: 1},
		{From: -5000, To: 0, MinDuration: 4990},
	} {
		for name, fails := range map[string]func(trial.Point) bool{
			"none": func(trial.Point) bool { return false },
			"all":  func(trial.Point) bool { return true },
			"some": func(p trial.Point) bool { return (p.Start*p.End)%3 == 0 },
		} {
			seen := map[trial.Point]bool{}
			play(newPlanar(space, 1, 1), 1000, func(p trial.Point) bool {
				if seen[p] || !space.Contains(p) {
					t.Fatalf("%+v, %s fail: %v is repeated or outside", space, name, p)
				}
				seen[p] = true
				return fails(p)
			})
			if starts := space.High() - space.Low() - space.MinDuration + 1; len(seen) != starts*(starts+1)/2 {
				t.Errorf("%+v, %s fail: stopped after %d points", space, name, len(seen))
			}
		}
	}
}

func TestDoesNotRepeatATestWithoutAVerdict(t *testing.T) {
	s, seen := newPlanar(trial.DefaultSpace(), 1, 1), map[trial.Point]bool{}
	s.Tell(search.Cycle{Outcomes: []trial.Outcome{outcome(trial.Point{Start: -2700, End: -1000}, true)}})
	for number := range 40 {
		batch := s.Ask(0, nil)
		for _, test := range batch.Tests {
			if seen[test.Point] {
				t.Fatalf("%v was proposed twice", test.Point)
			}
			seen[test.Point] = true
		}
		s.Tell(search.Cycle{Number: number + 1, Batch: batch})
	}
	if len(seen) != 40*search.BatchSize {
		t.Errorf("%d tests in 40 batches", len(seen))
	}
}

func TestFollowsUpReportedFailures(t *testing.T) {
	small := func(p trial.Point) bool {
		return p.Start >= -3060 && p.Start <= -2940 && p.End >= -1050 && p.End <= -950
	}
	centre := trial.Point{Start: -3000, End: -1000}
	report := trial.Outcome{Point: centre, Verdict: trial.Fail, Reason: trial.ReasonReported, Source: trial.SourceManual}
	for name, earlier := range map[string][]trial.Outcome{"known in advance": nil, "overriding a pass": {outcome(centre, false)}} {
		s := newPlanar(trial.DefaultSpace(), 1, 1)
		s.Tell(search.Cycle{Outcomes: earlier})
		s.Tell(search.Cycle{Outcomes: []trial.Outcome{report}})
		play(s, 120, small)
		got := s.Predict([]trial.Point{{Start: -3040, End: -1030}, {Start: -2960, End: -970}, {Start: -3100, End: -1000}})
		if got[0] < 0.5 || got[1] < 0.5 || got[2] > 0.5 {
			t.Errorf("%s: predicted %v for two points inside and one outside", name, got)
		}
		if regions := s.current().Regions(); len(regions) != 1 || regions[0].Reason != trial.ReasonNoRecord {
			t.Errorf("%s: the report is not part of the one region that the rig found", name)
		}
	}
}

func TestStopsRefiningAtTheResolution(t *testing.T) {
	band := func(p trial.Point) bool { return p.End >= -12000 && p.End <= -11000 }
	bracket := func(resolution int) int {
		inside, outside := -11000, -40000
		play(newPlanar(trial.Space{From: -20000, MinDuration: 50}, 1, resolution), 400, func(p trial.Point) bool {
			if band(p) {
				inside = min(inside, p.End)
			} else if p.End < -12000 {
				outside = max(outside, p.End)
			}
			return band(p)
		})
		return inside - outside
	}
	if fine, coarse := bracket(1), bracket(40); fine != 1 || coarse < 4 || coarse > 40 {
		t.Errorf("the edge is bracketed to %d ms at a resolution of 1 and %d ms at 40", fine, coarse)
	}
}

func TestPredictsAUniformVerdictEverywhere(t *testing.T) {
	for _, failing := range []bool{false, true} {
		s := newPlanar(trial.DefaultSpace(), 1, 1)
		play(s, 120, func(trial.Point) bool { return failing })
		for _, chance := range s.Predict(kindNamed("plain").landscape(1).probes[:500]) {
			if chance >= 0.5 != failing {
				t.Fatalf("predicted %g where every verdict was failed=%t", chance, failing)
			}
		}
	}
}

func TestStrayFailuresDoNotSpoilTheMap(t *testing.T) {
	l, rng := kindNamed("plain").landscape(1), rand.New(rand.NewPCG(1, 1))
	l.zones = []zone{func(v shape.Vec) bool { return inBox(v.Point()) }}
	s := newPlanar(trial.DefaultSpace(), 1, 1)
	play(s, 600, func(p trial.Point) bool { return inBox(p) || rng.IntN(100) == 0 })
	if g := l.grade(s, nil); g.f1 < 0.9 {
		t.Errorf("F1 is %.3f", g.f1)
	}
}

func TestPutsTheLikeliestPassLast(t *testing.T) {
	s := newPlanar(trial.DefaultSpace(), 1, 1)
	for range 30 {
		var chances []float64
		for _, test := range s.Ask(0, nil).Tests {
			chances = append(chances, chanceIn(fitsOf(s.current()), shape.At(test.Point)))
		}
		if chances[len(chances)-1] != slices.Min(chances) {
			t.Fatalf("chances of failing are %v", chances)
		}
		play(s, search.BatchSize, inBox)
	}
}
