package finding

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"edrbench/internal/search/ea"
	"edrbench/internal/trial"
)

func explained(outcomes []trial.Outcome) Report { return Explain(trial.DefaultSpace(), outcomes, nil) }

func text(tb testing.TB, report Report) string {
	tb.Helper()
	var b strings.Builder
	if err := report.WriteText(&b); err != nil {
		tb.Fatal(err)
	}
	return b.String()
}

func where(fails func(start, end float64) bool) func(trial.Point) trial.Outcome {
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
			report := explained(searched(1, 1000, e.run))
			got := text(t, report)
			if problem := e.mismatch(report, 1); problem != "" {
				t.Errorf("%s:\n%s", problem, got)
			}
			for _, rule := range wanted[e.name] {
				if !strings.Contains(got, rule) {
					t.Errorf("no %q in:\n%s", rule, got)
				}
			}
			for _, f := range report.Findings {
				if e.run(f.Example).Reason != f.Reason || len(f.Outline) < 3 {
					t.Errorf("finding %d has the example %v and the outline %v", f.ID, f.Example, f.Outline)
				}
			}
		})
	}
}

func TestUncertaintyHoldsTheTruthForOtherStrategies(t *testing.T) {
	e := ecu{{trial.ReasonNoRecord, bounds{"t_end": {-900, -700}}}, {trial.ReasonDeltaV, bounds{"t_start": {-4200, -3400}, "t_end": {-2600, -2000}}}}
	evolution := ea.New(trial.Domain{Space: trial.DefaultSpace()}, ea.DefaultSettings(), 1)
	for name, outcomes := range map[string][]trial.Outcome{"random": sampled(1500, e.run), "ea": campaign(evolution, 1500, e.run)} {
		report := explained(outcomes)
		if problem := e.mismatch(report, 150); problem != "" {
			t.Fatalf("%s: %s:\n%s", name, problem, text(t, report))
		}
		for _, f := range report.Findings {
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
		shape Shape
		words string
		fails func(start, end float64) bool
	}{
		{ShapeEllipse, "about an ellipse centred on", func(s, e float64) bool { return math.Hypot((s+3000)/500, (e+1000)/250) <= 1 }},
		{ShapeRing, "about a ring", func(s, e float64) bool { return math.Abs(math.Hypot(s+3500, e+1200)-500) <= 120 }},
		{ShapeSlantedBand, "t_end - 0.500 * t_start", func(s, e float64) bool { return math.Abs(e-s/2) <= 80 }},
		{ShapeStripes, "again every 500 ms", func(_, e float64) bool { return math.Mod(e+6000, 500) < 60 }},
		{ShapeEverywhere, "whatever t_start and t_end", func(_, _ float64) bool { return true }},
	} {
		report := explained(searched(1, 500, where(test.fails)))
		if len(report.Findings) != 1 || report.Findings[0].Shape != test.shape || !strings.Contains(report.Findings[0].Rule, test.words) {
			t.Errorf("want one %s:\n%s", test.shape, text(t, report))
		}
	}
}

func TestSaysHowOftenAFlakyDefectFails(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	report := explained(sampled(3000, where(func(_, e float64) bool { return e >= -1000 && e <= -700 && rng.IntN(5) > 0 })))
	if len(report.Findings) != 1 || !strings.Contains(report.Findings[0].Rule, "% of tests when t_end is from") || report.Findings[0].PassesInside < 40 {
		t.Error(text(t, report))
	}
}

func TestOneFailureMakesNoRule(t *testing.T) {
	p := trial.Point{Start: -900, End: -40}
	outcomes := []trial.Outcome{pass(p), pass(trial.Point{Start: -1000, End: -40}), fail(p, trial.ReasonReported)}
	report := Explain(trial.DefaultSpace(), outcomes, map[trial.Point]Reproduction{p: {Runs: 3, Failures: 2}})
	report.SetReplayFlags("--config bench.yaml")
	want := []Finding{{
		ID: 1, Reason: trial.ReasonReported, Shape: ShapePoint, Tentative: true, Failures: 1,
		Rule:   "fails at t_start -900 ms and t_end -40 ms; one failure does not show how far that extends",
		Bounds: map[string][2]float64{"t_start": {-900, -900}, "t_end": {-40, -40}},
		Failed: map[string][2]float64{"t_start": {-900, -900}, "t_end": {-40, -40}},
		// A thin band along either axis, or of one duration, fits as well as a small patch does.
		Uncertainty:  map[string][2]float64{"t_start": {4110, 909}, "t_end": {4969, 50}},
		Reproduction: Reproduction{Runs: 3, Failures: 2},
		Example:      p, Outline: [][2]int{{-900, -40}},
		Replay: "edrbench replay --t-start -900 --t-end -40 --config bench.yaml",
	}}
	if diff := cmp.Diff(want, report.Findings, cmpopts.EquateComparable(trial.Point{})); diff != "" {
		t.Error(diff)
	}
	if got := text(t, report); !strings.Contains(got, "1 finding in 2 trials") || !strings.Contains(got, "2 of 3 reruns") {
		t.Error(got)
	}
}

func TestAFewReportsAloneMakeNoFirmRule(t *testing.T) {
	var outcomes []trial.Outcome
	for i := range 6 {
		outcomes = append(outcomes, fail(trial.Point{Start: -4900 + 700*i, End: -40 - 900*(i%2)}, trial.ReasonReported))
	}
	report := explained(outcomes)
	if len(report.Findings) != len(outcomes) || report.Findings[0].Shape != ShapePoint {
		t.Error(text(t, report))
	}
}

func TestAccountsForEveryFailureInNoise(t *testing.T) {
	rng, failures := rand.New(rand.NewPCG(1, 1)), 0
	outcomes := sampled(3000, where(func(_, _ float64) bool { return rng.IntN(30) == 0 }))
	seen := map[trial.Point]bool{}
	for _, o := range outcomes {
		if o.Failed() && !seen[o.Point] {
			seen[o.Point], failures = true, failures+1
		}
	}
	report := explained(outcomes)
	for _, f := range report.Findings {
		if failures -= f.Failures; !f.Tentative {
			t.Errorf("noise gave a firm finding: %s", f.Rule)
		}
	}
	if failures != 0 {
		t.Errorf("%d failures are in no finding", failures)
	}
	if diff := cmp.Diff(report, explained(outcomes), cmpopts.EquateComparable(trial.Point{})); diff != "" {
		t.Errorf("the same archive gave another report:\n%s", diff)
	}
}

func TestCleanCampaignReportsItsGaps(t *testing.T) {
	space := trial.Space{From: -10, To: 0, MinDuration: 1}
	report := Explain(space, []trial.Outcome{pass(trial.Point{Start: -8, End: -3}), pass(trial.Point{Start: -2, End: -1})}, nil)
	want := map[string]Band{"t_start": {5, -7, -3}, "t_end": {6, -9, -4}, "duration": {5, 6, 10}}
	if diff := cmp.Diff(want, report.Coverage.WidestBand); diff != "" {
		t.Error(diff)
	}
	if got := text(t, report); !strings.Contains(got, "No failures in 2 trials") || !strings.Contains(got, "a band of t_end up to 6 ms wide (-9 to -4 ms)") {
		t.Error(got)
	}
	for _, r := range []Report{report, Explain(space, nil, nil)} {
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
				report := explained(searched(seed, 1000, e.run))
				if problem := e.mismatch(report, 5); problem == "" {
					right++
				} else {
					b.Logf("seed %d: %s:\n%s", seed, problem, text(b, report))
				}
			}
			b.ReportMetric(float64(right)/float64(seed), "right")
		})
	}
}

func BenchmarkExplain(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, archive := range []struct {
		name string
		run  func(trial.Point) trial.Outcome
	}{
		{"three_defects", threeDefects().run},
		{"everything", where(func(_, _ float64) bool { return true })},
		{"wave", where(func(s, e float64) bool { return math.Abs(e+1000-300*math.Sin(s/300)) < 100 })},
		{"coin", where(func(_, _ float64) bool { return rng.IntN(2) == 0 })},
	} {
		b.Run(archive.name, func(b *testing.B) {
			outcomes := sampled(100_000, archive.run)
			for b.Loop() {
				b.ReportMetric(float64(len(explained(outcomes).Findings)), "findings")
			}
		})
	}
}
