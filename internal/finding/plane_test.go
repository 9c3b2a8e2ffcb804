package finding_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"edrbench/internal/finding"
	"edrbench/internal/report"
	"edrbench/internal/search"
	"edrbench/internal/search/ea"
	"edrbench/internal/trial"
)

// worded finds the findings in a domain, and gives them their rules.
func worded(domain trial.Domain, outcomes []trial.Outcome, reruns map[trial.Point]finding.Reproduction) finding.Report {
	found := finding.Find(domain, outcomes, reruns)
	for i, f := range found.Findings {
		found.Findings[i].Rule = report.Rule(f)
	}
	return found
}

func explained(outcomes []trial.Outcome) finding.Report {
	return worded(trial.Domain{Space: trial.DefaultSpace()}, outcomes, nil)
}

func failingWhere(fails func(start, end float64) bool) func(trial.Point) trial.Outcome {
	return func(p trial.Point) trial.Outcome {
		if fails(float64(p.Start), float64(p.End)) {
			return fail(p, trial.ReasonNoRecord)
		}
		return pass(p)
	}
}

func TestFindsEachDefectToTheMillisecond(t *testing.T) {
	wanted := map[string][]string{
		"three_defects": {
			"no_record: fails when t_end is from -88 to -21 ms, whatever t_start\n",
			"delta_v: fails when t_start is from -4150 to -3850 ms and t_end is from -380 to -220 ms\n",
			"incomplete_record: fails when t_start is from -2300 to -2000 ms and duration is at most 600 ms\n",
		},
		"open_sides": {"duration is at least 4096 ms, wherever the event lies", "duration is at most 149 ms"},
	}
	for _, e := range ecus() {
		t.Run(e.name, func(t *testing.T) {
			found := explained(searched(1, 1000, e.run))
			got := report.FindingsText(found)
			if problem := e.mismatch(found, 1); problem != "" {
				t.Errorf("%s:\n%s", problem, got)
			}
			for _, rule := range wanted[e.name] {
				if !strings.Contains(got, rule) {
					t.Errorf("no %q in:\n%s", rule, got)
				}
			}
			for _, f := range found.Findings {
				if e.run(f.Example).Reason != f.Reason || len(f.Outline) < 3 {
					t.Errorf("finding %d has the example %v and the outline %v", f.ID, f.Example, f.Outline)
				}
			}
		})
	}
}

func TestUncertaintyHoldsTheTruthForOtherStrategies(t *testing.T) {
	e := ecu{{trial.ReasonNoRecord, bounds{"t_end": {-900, -700}}}, {trial.ReasonDeltaV, bounds{"t_start": {-4200, -3400}, "t_end": {-2600, -2000}}}}
	evolution := ea.New(trial.Domain{Space: trial.DefaultSpace()}, search.DefaultEASettings(), 1)
	for name, outcomes := range map[string][]trial.Outcome{"random": sampled(1500, e.run), "ea": campaign(evolution, 1500, e.run)} {
		found := explained(outcomes)
		if problem := e.mismatch(found, 150); problem != "" {
			t.Fatalf("%s: %s:\n%s", name, problem, report.FindingsText(found))
		}
		for _, f := range found.Findings {
			truth := e[0].bounds
			if f.Reason == e[1].reason {
				truth = e[1].bounds
			}
			for axis, want := range truth {
				got, slack := f.Bounds[axis], f.Uncertainty[axis]
				if low, high := float64(want[0]), float64(want[1]); low > got[0] || low < got[0]-slack[0] || high < got[1] || high > got[1]+slack[1] {
					t.Errorf("%s: %s is %v with uncertainty %v, truly %v", name, axis, got, slack, want)
				}
			}
		}
	}
}

func TestNamesFormsThatAreNoBox(t *testing.T) {
	for _, test := range []struct {
		shape finding.Shape
		words string
		fails func(start, end float64) bool
	}{
		{finding.ShapeEllipse, "about an ellipse centred on", func(s, e float64) bool { return math.Hypot((s+3000)/500, (e+1000)/250) <= 1 }},
		{finding.ShapeRing, "about a ring", func(s, e float64) bool { return math.Abs(math.Hypot(s+3500, e+1200)-500) <= 120 }},
		{finding.ShapeSlantedBand, "t_end - 0.500 * t_start", func(s, e float64) bool { return math.Abs(e-s/2) <= 80 }},
		{finding.ShapeStripes, "again every 500 ms", func(_, e float64) bool { return math.Mod(e+6000, 500) < 60 }},
		{finding.ShapeEverywhere, "whatever t_start and t_end", func(_, _ float64) bool { return true }},
	} {
		found := explained(searched(1, 500, failingWhere(test.fails)))
		if len(found.Findings) != 1 || found.Findings[0].Shape != test.shape || !strings.Contains(found.Findings[0].Rule, test.words) {
			t.Errorf("want one %s:\n%s", test.shape, report.FindingsText(found))
		}
	}
}

// The ECU takes an event for 20 ms long at least, and its filter moves the end of some events by a millisecond.
func TestABandStaysOneRuleWhereFirmwareBendsItsEdges(t *testing.T) {
	fails := func(start, end float64) bool {
		seenEnd := max(end, start+20) + math.Mod(math.Floor(start/700), 2)
		return seenEnd >= -224 && seenEnd <= -184
	}
	for seed := uint64(1); seed <= 4; seed++ {
		outcomes := searched(seed, 500, failingWhere(fails))
		for start := -250; start <= -185; start += 4 {
			outcomes = append(outcomes, failingWhere(fails)(trial.Point{Start: start, End: start + 2}))
		}
		found := explained(outcomes)
		f := found.Findings[0]
		if bounds := f.Bounds["t_end"]; len(found.Findings) != 1 || f.Shape != finding.ShapeBox || f.Tentative || f.PassesInside > 0 ||
			math.Abs(bounds[0]+224) > 2 || math.Abs(bounds[1]+184) > 2 || f.FailuresBeside == 0 {
			t.Errorf("seed %d:\n%s", seed, report.FindingsText(found))
		}
		for _, member := range f.Members {
			if !f.Encloses(trial.Domain{Space: trial.DefaultSpace()}, member) {
				t.Errorf("seed %d: the uncertainty leaves out %v", seed, member)
			}
		}
	}
}

func TestSaysHowOftenAFlakyDefectFails(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	found := explained(sampled(3000, failingWhere(func(_, e float64) bool { return e >= -1000 && e <= -700 && rng.IntN(5) > 0 })))
	if len(found.Findings) != 1 || !strings.Contains(found.Findings[0].Rule, "in about three quarters of the tests when t_end is from") || found.Findings[0].PassesInside < 40 {
		t.Error(report.FindingsText(found))
	}
}

func TestFailuresThatNeverCameBackAreListedLast(t *testing.T) {
	rerun, twinned, cameBack := trial.Point{Start: -4000, End: -3000}, trial.Point{Start: -900, End: -200}, trial.Point{Start: -2500, End: -2400}
	outcomes := []trial.Outcome{
		fail(rerun, trial.ReasonDeltaV), fail(twinned, trial.ReasonPreCrash), pass(trial.Point{Start: -900, End: -199}), fail(cameBack, trial.ReasonTimeZero),
	}
	outcomes = append(outcomes, sampled(400, failingWhere(func(_, e float64) bool { return e >= -1500 && e <= -1000 }))...)
	found := worded(trial.Domain{Space: trial.DefaultSpace()}, outcomes, map[trial.Point]finding.Reproduction{
		rerun: {Runs: 2}, cameBack: {Runs: 2, Failures: 1},
	})
	text := report.FindingsText(found)
	others, apart, _ := strings.Cut(text, "Failures that never came back")
	if !strings.HasPrefix(others, "2 findings and 2 unreproduced failures in") || strings.Contains(others, "never came back") ||
		!strings.Contains(apart, "3. delta_v: failed once at t_start -4000 ms") || !strings.Contains(apart, "4. pre_crash: failed once") {
		t.Error(text)
	}
}

func TestOneFailureMakesNoRule(t *testing.T) {
	p := trial.Point{Start: -900, End: -40}
	outcomes := []trial.Outcome{pass(p), pass(trial.Point{Start: -1000, End: -40}), fail(p, trial.ReasonReported)}
	found := worded(trial.Domain{Space: trial.DefaultSpace()}, outcomes, map[trial.Point]finding.Reproduction{p: {Runs: 3, Failures: 2}})
	want := []finding.Finding{{
		ID: 1, Reason: trial.ReasonReported, Shape: finding.ShapePoint, Tentative: true, Failures: 1,
		Rule:   "fails at t_start -900 ms and t_end -40 ms; one failure does not show how far that extends",
		Bounds: map[string][2]float64{"t_start": {-900, -900}, "t_end": {-40, -40}},
		Failed: map[string][2]float64{"t_start": {-900, -900}, "t_end": {-40, -40}},
		// A thin band along either axis, or of one duration, fits as well as a small patch does.
		Uncertainty:  map[string][2]float64{"t_start": {4110, 909}, "t_end": {4969, 50}},
		Reproduction: finding.Reproduction{Runs: 3, Failures: 2},
		Example:      p, Outline: [][2]int{{-900, -40}}, Members: []trial.Point{p},
	}}
	if diff := cmp.Diff(want, found.Findings, cmpopts.EquateComparable(trial.Point{}), cmpopts.IgnoreFields(finding.Finding{}, "Conditions")); diff != "" {
		t.Error(diff)
	}
	if got := report.FindingsText(found); !strings.Contains(got, "1 finding in 2 trials") || !strings.Contains(got, "2 of 3 reruns") {
		t.Error(got)
	}
}

func TestAFewReportsAloneMakeNoFirmRule(t *testing.T) {
	var outcomes []trial.Outcome
	for i := range 6 {
		outcomes = append(outcomes, fail(trial.Point{Start: -4900 + 700*i, End: -40 - 900*(i%2)}, trial.ReasonReported))
	}
	found := explained(outcomes)
	if len(found.Findings) != len(outcomes) || found.Findings[0].Shape != finding.ShapePoint {
		t.Error(report.FindingsText(found))
	}
}

func TestAccountsForEveryFailureInNoise(t *testing.T) {
	rng, failures := rand.New(rand.NewPCG(1, 1)), 0
	outcomes := sampled(3000, failingWhere(func(_, _ float64) bool { return rng.IntN(30) == 0 }))
	seen := map[trial.Point]bool{}
	for _, o := range outcomes {
		if o.Failed() && !seen[o.Point] {
			seen[o.Point], failures = true, failures+1
		}
	}
	found := explained(outcomes)
	for _, f := range found.Findings {
		if failures -= f.Failures; !f.Tentative {
			t.Errorf("noise gave a firm finding: %s", f.Rule)
		}
	}
	if failures != 0 {
		t.Errorf("%d failures are in no finding", failures)
	}
	if diff := cmp.Diff(found, explained(outcomes), cmpopts.EquateComparable(trial.Point{})); diff != "" {
		t.Errorf("the same archive gave another report:\n%s", diff)
	}
}

func TestCleanCampaignReportsItsGaps(t *testing.T) {
	space := trial.Space{From: -10, To: 0, MinDuration: 1}
	found := worded(trial.Domain{Space: space}, []trial.Outcome{pass(trial.Point{Start: -8, End: -3}), pass(trial.Point{Start: -2, End: -1})}, nil)
	want := map[string]finding.Band{"t_start": {5, -7, -3}, "t_end": {6, -9, -4}, "duration": {5, 6, 10}}
	if diff := cmp.Diff(want, found.Coverage.WidestBand); diff != "" {
		t.Error(diff)
	}
	if got := report.FindingsText(found); !strings.Contains(got, "No failures in 2 trials") || !strings.Contains(got, "a band of t_end up to 6 ms wide (-9 to -4 ms)") {
		t.Error(got)
	}
	for _, r := range []finding.Report{found, worded(trial.Domain{Space: space}, nil, nil)} {
		if encoded, err := json.Marshal(r); err != nil || !strings.HasPrefix(string(encoded), `{"findings":[],"coverage":{"trials":`) {
			t.Errorf("%s, %v", encoded, err)
		}
	}
}

// BenchmarkDefects is the share of 1,000-trial campaigns that give one finding to a defect, with
// every bound within 5 ms. Each iteration has its own seed.
func BenchmarkDefects(b *testing.B) {
	for _, e := range ecus() {
		b.Run(e.name, func(b *testing.B) {
			var seed, right uint64
			for b.Loop() {
				seed++
				found := explained(searched(seed, 1000, e.run))
				if problem := e.mismatch(found, 5); problem == "" {
					right++
				} else {
					b.Logf("seed %d: %s:\n%s", seed, problem, report.FindingsText(found))
				}
			}
			b.ReportMetric(float64(right)/float64(seed), "right")
		})
	}
}

func BenchmarkFindPlane(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, archive := range []struct {
		name string
		run  func(trial.Point) trial.Outcome
	}{
		{"three_defects", threeDefects().run},
		{"everything", failingWhere(func(_, _ float64) bool { return true })},
		{"wave", failingWhere(func(s, e float64) bool { return math.Abs(e+1000-300*math.Sin(s/300)) < 100 })},
		{"coin", failingWhere(func(_, _ float64) bool { return rng.IntN(2) == 0 })},
	} {
		b.Run(archive.name, func(b *testing.B) {
			outcomes := sampled(100_000, archive.run)
			for b.Loop() {
				b.ReportMetric(float64(len(explained(outcomes).Findings)), "findings")
			}
		})
	}
}
