package benchmark

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

func small() Options {
	options := DefaultOptions()
	options.Seeds, options.Cycles = 3, 8
	return options
}

func mustRun(t *testing.T, options Options) Report {
	t.Helper()
	report, err := Run(t.Context(), options, nil)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 0.0005)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestWorkersChangeNothingAndProgressCountsUp(t *testing.T) {
	options := small()
	options.Workers = 1
	alone := mustRun(t, options)
	options.Workers = 5
	var calls []int
	together, err := Run(t.Context(), options, func(done, total int) { calls = append(calls, total-done) })
	if diff := cmp.Diff(alone, together); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	expect(t, "runs left", calls, []int{9, 8, 7, 6, 5, 4, 3, 2, 1, 0})
}

func TestTheEACoversAndExploitsBetterThanChance(t *testing.T) {
	options := DefaultOptions()
	options.Strategies, options.Seeds = []string{search.EA, search.Random}, 10
	report := mustRun(t, options)
	ea, random := report.Strategies[0], report.Strategies[1]
	gaps := ea.Coverage.LargestGapByCycle
	if len(gaps) != 60 || gaps[59] >= gaps[0] || gaps[59] > 0.6*random.Coverage.LargestGapByCycle[59] {
		t.Errorf("largest gaps: ea %v, random %v", gaps, random.Coverage.LargestGapByCycle)
	}
	if ea.Coverage.KSStart >= random.Coverage.KSStart || ea.Coverage.KSEnd >= random.Coverage.KSEnd {
		t.Errorf("Kolmogorov-Smirnov distances: ea %v, random %v", ea.Coverage, random.Coverage)
	}
	// The regions hold 4.5 % of the space, or 10.8 of 240 random tests.
	if math.Abs(random.Failures-10.8) > 3 || ea.Failures < 4*random.Failures {
		t.Errorf("failures: ea %v, random %v", ea.Failures, random.Failures)
	}
	expect(t, "terminations", ea.Terminations, Terminations{CyclesDone: 10})
}

func TestEveryStrategyGetsTheSameNumberOfTests(t *testing.T) {
	b := bench{Options: small()}
	b.Search.EA.PopSize = 7
	for _, name := range search.Names() {
		if _, tested, err := b.play(t.Context(), name, 1, func(trial.Point) bool { return false }); err != nil || len(tested) != 7*8 {
			t.Errorf("%s ran %d tests: %v", name, len(tested), err)
		}
	}
}

func TestSpacesThatRunOutOrMissTheRegions(t *testing.T) {
	for window, regions := range map[int]int{10: 0, 25: 1} {
		options := small()
		options.Search.Space = trial.Space{From: -window, To: 0, MinDuration: 1}
		options.Strategies, options.Cycles = []string{search.EA, search.Random}, 100
		report := mustRun(t, options)
		expect(t, "regions", len(report.Regions), regions)
		for _, s := range report.Strategies {
			expect(t, "terminations", s.Terminations, Terminations{NoMoreCandidates: 3})
			expect(t, "last gap", s.Coverage.LargestGapByCycle[99], 0)
			expect(t, "map F1", s.Map.F1, float64(regions))
			// With t_end from -24 to -21 there are 1 + 2 + 3 + 4 tuples.
			expect(t, "failures", s.Failures, 10*float64(regions))
		}
		var table strings.Builder
		_, err := json.Marshal(report)
		if err := errors.Join(err, report.WriteTable(&table)); err != nil || strings.Contains(table.String(), "none reaches") != (regions == 0) {
			t.Errorf("%v\n%s", err, table.String())
		}
	}
}

func TestCancellingStopsALongBenchmark(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := DefaultOptions()
	options.Strategies, options.Seeds = []string{search.EA}, MaxSeeds
	finished := 0
	_, err := Run(ctx, options, func(done, _ int) {
		if finished = done; done > 0 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || finished > MaxSeeds/2 {
		t.Errorf("got %v after %d runs", err, finished)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for change, want := range map[string]string{
		`{"seeds": 0}`:                                               "seeds must be from 1 to",
		`{"cycles": 9223372036854775807}`:                            "cycles must be from 1 to",
		`{"seeds": 1000, "cycles": 251}`:                             "1004000 tests",
		`{"strategies": []}`:                                         "at least one",
		`{"strategies": ["ea", "ea"]}`:                               "twice",
		`{"strategies": ["rnadom"]}`:                                 `did you mean "random"`,
		`{"search": {"ea": {"popsize": 0}}}`:                         "popsize must be from 1 to",
		`{"cycles": 100, "search": {"ea": {"explore_pool": 10000}}}`: "50100000 candidates",
	} {
		options := DefaultOptions()
		if err := json.Unmarshal([]byte(change), &options); err != nil {
			t.Fatal(err)
		}
		if _, err := Run(t.Context(), options, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", change, err, want)
		}
	}
}

func TestWilsonIntervals(t *testing.T) {
	// (k + 1.92 ± 1.96 × √(k(n-k)/n + 0.96)) / (n + 3.84)
	expect(t, "0 of 10", newShare(0, 10), Share{0, 0, 0.2775})
	expect(t, "25 of 50", newShare(25, 50), Share{0.5, 0.3664, 0.6336})
	expect(t, "50 of 50", newShare(50, 50), Share{1, 0.9287, 1})
}

func TestDiscoveries(t *testing.T) {
	b := bench{Options: small()}
	b.Cycles = 4
	// With 4 tests a cycle, the runs have found both regions in cycle 1, in cycle 2, and twice never.
	runs := []result{{firstHits: []int{3, 0}}, {firstHits: []int{1, 4}}, {firstHits: []int{2, -1}}, {firstHits: []int{-1, -1}}}
	expect(t, "all regions", b.discovery("all", runs, result.lastFirstHit),
		Discovery{Name: "all", Found: newShare(2, 4), MedianCycle: new(1.5), FoundByCycle: []float64{0.25, 0.5, 0.5, 0.5}})
	expect(t, "no run", b.discovery("all", runs[2:], result.lastFirstHit).MedianCycle, nil)
}

func TestKolmogorovSmirnovDistance(t *testing.T) {
	space := trial.Space{From: -3, To: 0, MinDuration: 1}
	all := []trial.Point{{Start: -3, End: -2}, {Start: -3, End: -1}, {Start: -2, End: -1}, {Start: -3, End: 0}, {Start: -2, End: 0}, {Start: -1, End: 0}}
	ofStart, ofEnd := unevenness(space, all)
	expect(t, "the whole space", []float64{ofStart, ofEnd}, []float64{0, 0})
	// Of the six tuples, three start later than (-3, -2) and five end later.
	ofStart, ofEnd = unevenness(space, all[:1])
	expect(t, "one corner", []float64{ofStart, ofEnd}, []float64{3.0 / 6, 5.0 / 6})
}

// oracle predicts failures by a rule.
type oracle struct {
	search.Strategy
	fails func(trial.Point) bool
}

func (o oracle) Predict(points []trial.Point) []float64 {
	probabilities := make([]float64, len(points))
	for i, p := range points {
		if o.fails(p) {
			probabilities[i] = 1
		}
	}
	return probabilities
}

func TestMapQuality(t *testing.T) {
	l := newLandscape(trial.DefaultSpace())
	expect(t, "the truth", l.judgeMap(oracle{fails: l.fails}), MapQuality{1, 1, 1})
	expect(t, "nothing", l.judgeMap(oracle{fails: func(trial.Point) bool { return false }}), MapQuality{})
	expect(t, "one region of three", l.judgeMap(oracle{fails: l.shapes[1].holds}), MapQuality{1, 1.0 / 3, 0.5})
	// (68 × 4955.5 + 301 × 161 + 301 × 600) / (5020 × 5021 / 2)
	expect(t, "everything", l.judgeMap(oracle{fails: func(trial.Point) bool { return true }}).Precision, 0.0449)
	for i, s := range l.shapes {
		if slices.ContainsFunc(l.inShape[i], func(p trial.Point) bool { return !s.holds(p) }) {
			t.Errorf("%s has a probe outside it", s.Name)
		}
	}
}
