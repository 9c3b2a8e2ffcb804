package compare

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"edrbench/internal/conform"
	"edrbench/internal/edr"
	"edrbench/internal/finding"
	"edrbench/internal/region/boxes"
	"edrbench/internal/report"
	"edrbench/internal/report/describe"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

func newRun(id int64) *Run {
	r := &Run{}
	r.ID, r.Mode, r.Search, r.ResolutionMs, r.Complete = id, store.ModeRig, search.DefaultSettings(), 1, true
	r.Bench = trial.Target{Bus: trial.BusSocketCAN, ECU: fmt.Sprint("firmware ", id)}
	r.Provenance.Files = []store.File{{Role: "profile", Path: "shipped:r160"}}
	r.Provenance.Settings = []store.Setting{{Key: "stimulus.margin", Value: "0.15"}, {Key: "diagnostics.p2", Value: "50ms"}}
	r.Description = describe.Campaign(r.Campaign, nil)
	for _, check := range r.Description.Checks {
		r.Checks = append(r.Checks, report.CheckResult{Check: check, Covers: []string{check.ID}})
	}
	// This pass lies far from every defect.
	return r.passing(-2500)
}

// passing adds a pass at each t_end.
func (r *Run) passing(ends ...int) *Run {
	for _, end := range ends {
		r.verdicts = append(r.verdicts, store.Outcome{Outcome: trial.Outcome{Point: trial.Point{Start: -3000, End: end}, Verdict: trial.Pass}})
	}
	return r
}

// failing adds a firm band of t_end up to -21 with eleven failures, and the passes next to its edges.
func (r *Run) failing(reason trial.Reason, from int) *Run {
	const to = -21
	return r.band(reason, 1, from, to).passing(from-1, to+1)
}

// band adds a firm band on the axis t_start (0) or t_end (1).
func (r *Run) band(reason trial.Reason, axis, from, to int) *Run {
	on, bounds := &boxes.NewAxes(r.Search.Domain())[axis], [2]float64{float64(from), float64(to)}
	f := finding.Finding{
		ID: len(r.Findings) + 1, Reason: reason, Shape: finding.ShapeBand, FailureRate: 1,
		Bounds: map[string][2]float64{on.Name: bounds}, Failed: map[string][2]float64{on.Name: bounds},
		Conditions: boxes.Box{{Axis: on, Lo: bounds[0], Hi: bounds[1]}},
	}
	for i := range 11 {
		across := from + i*(to-from)/10
		point := []trial.Point{{Start: across, End: -50 - 100*i}, {Start: -4000 + 100*i, End: across}}[axis]
		f.Members = append(f.Members, point)
		r.verdicts = append(r.verdicts, store.Outcome{Outcome: trial.Outcome{Point: point, Verdict: trial.Fail, Reason: reason}})
	}
	r.Findings, r.ExampleTrials = append(r.Findings, f), append(r.ExampleTrials, 0)
	return r
}

// outcome words a comparison's changes, each as its status, its edges and its detail.
func outcome(t *testing.T, before, after *Run) string {
	t.Helper()
	c, err := Runs(before, after)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, change := range c.Changes {
		lines = append(lines, fmt.Sprint(change.Status, " ", change.Edges, " ", change.Detail))
	}
	return strings.Join(append(lines, c.Notes...), "\n")
}

func expect(t *testing.T, got, status, part string) {
	t.Helper()
	if !strings.HasPrefix(got, status+" ") || !strings.Contains(got, part) {
		t.Errorf("want %s and %q, got:\n%s", status, part, got)
	}
}

func TestAFixNeedsTestsOfTheRegion(t *testing.T) {
	const fixed, unproven = "fixed", "not_retested"
	for name, test := range map[string]struct {
		change       func(before, after *Run)
		status, part string
	}{
		"tested":              {func(_, _ *Run) {}, fixed, "4 tests in its region pass"},
		"not tested":          {func(_, after *Run) { after.verdicts = after.verdicts[:1] }, unproven, "no test in its region passes"},
		"tested on one side":  {func(_, after *Run) { after.verdicts = after.verdicts[:1]; after.passing(-88, -80, -70, -60) }, unproven, "none has t_end between -60 and -21"},
		"tested twice":        {func(_, after *Run) { after.verdicts = after.verdicts[:1]; after.passing(-65, -45) }, unproven, "too few"},
		"flaky":               {func(before, _ *Run) { before.Findings[0].FailureRate = 0.5 }, unproven, "chance"},
		"flaky in its reruns": {func(before, _ *Run) { before.Findings[0].Reproduction = finding.Reproduction{Runs: 20, Failures: 2} }, unproven, "chance"},
		"flaky, tested often": {func(before, after *Run) { before.Findings[0].FailureRate = 0.5; after.passing(-85, -75, -55, -35) }, fixed, "8 tests"},
		"a guess":             {func(before, _ *Run) { before.Findings[0].Tentative = true }, unproven, "no test in its region passes"},
		"a smaller space":     {func(_, after *Run) { after.Search.From = -3500 }, unproven, "leaves out 5 of its failures"},
		"another profile":     {func(_, after *Run) { after.Provenance.Files[0].Path = "shipped:cfr563" }, unproven, "the regulation's profile"},
		"another stimulus":    {func(_, after *Run) { after.Provenance.Settings[0].Value = "0.3" }, unproven, "stimulus.margin"},
		"another timeout":     {func(_, after *Run) { after.Provenance.Settings[1].Value = "90ms" }, fixed, "also differ in diagnostics.p2"},
		"another scenario":    {func(_, after *Run) { after.Search.Parameters = trial.Parameters{{Name: "amplitude"}} }, unproven, "scenario's parameters"},
		"a simulation":        {func(_, after *Run) { after.Bench.Simulated = true }, unproven, "simulated"},
		"a check left out":    {func(_, after *Run) { after.Checks[3].Covers = []string{"pedal"} }, unproven, "did not check pre_crash"},
		"no evidence":         {func(_, after *Run) { after.Checks[3].Covers = nil }, unproven, "not known to have been made"},
		"cut short elsewhere": {func(_, after *Run) { after.Completeness = store.Completeness{Shortfall: "stopped"} }, fixed, "second campaign is incomplete"},
		"cut short inside":    {func(_, after *Run) { after.undecided = []trial.Point{{Start: -900, End: -50}} }, unproven, "1 there got no verdict"},
		"on another rig":      {func(before, _ *Run) { before.Findings[0].OnlyOn = "left" }, unproven, "passes on rig left"},
		"entered by hand":     {func(before, _ *Run) { before.Findings[0].Reason = trial.ReasonReported }, unproven, "a person entered"},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := newRun(1).failing(trial.ReasonPreCrash, -88), newRun(2).passing(-80, -62, -45, -30)
			test.change(before, after)
			expect(t, outcome(t, before, after), test.status, test.part)
			// The same evidence, the other way round, shows whether a defect is new.
			expect(t, outcome(t, after, before), map[string]string{fixed: "new", unproven: "newly_found"}[test.status], "")
		})
	}
}

func TestAFailureOfAnotherKindHidesADefect(t *testing.T) {
	got := outcome(t, newRun(1).failing(trial.ReasonDeltaV, -88), newRun(2).failing(trial.ReasonNoRecord, -88))
	expect(t, got, "newly_found", "not_retested [] in the second campaign, no test in its region passes (another finding has 11 failures there: no_record)")
}

func TestAnEdgeMovesOnlyPastPasses(t *testing.T) {
	wide := func(id int64) *Run { return newRun(id).failing(trial.ReasonNoRecord, -88) }
	narrow := func(id int64, from int) *Run { return newRun(id).failing(trial.ReasonNoRecord, from) }
	expect(t, outcome(t, wide(1), narrow(2, -60).passing(-70, -80)), "moved", "[{t_end low ms -88 -60}]")
	expect(t, outcome(t, narrow(1, -60).passing(-70, -80), wide(2)), "moved", "[{t_end low ms -60 -88}]")
	expect(t, outcome(t, wide(1), wide(2)), "still_failing", "no edge")

	unsure := narrow(2, -60).passing(-70, -80)
	unsure.Findings[0].Uncertainty = map[string][2]float64{"t_end": {27, 0}}
	expect(t, outcome(t, wide(1), unsure), "still_failing", "no edge")
	flaky := narrow(2, -60).passing(-70, -80)
	flaky.Findings[0].FailureRate = 0.5
	expect(t, outcome(t, wide(1), flaky), "still_failing", "no edge")
}

func TestChanceMovesNoEdge(t *testing.T) {
	for name, change := range map[string]func(wide, narrow *Run){
		"a guess":         func(_, narrow *Run) { narrow.Findings[0].Tentative = true },
		"a blurred edge":  func(wide, _ *Run) { wide.passing(-86, -78) },
		"a further piece": func(_, narrow *Run) { narrow.band(trial.ReasonNoRecord, 1, -77, -73) },
		"passes in reruns": func(wide, _ *Run) {
			wide.passing(-86).Findings[0].Reproduction = finding.Reproduction{Runs: 2, Failures: 1}
		},
	} {
		t.Run(name, func(t *testing.T) {
			wide, narrow := newRun(1).failing(trial.ReasonNoRecord, -88), newRun(2).failing(trial.ReasonNoRecord, -60).passing(-70, -80)
			change(wide, narrow)
			expect(t, outcome(t, wide, narrow), "still_failing", "no edge")
			expect(t, outcome(t, narrow, wide), "still_failing", "no edge")
		})
	}
	blurred := newRun(1).failing(trial.ReasonNoRecord, -88).passing(-86, -78)
	expect(t, outcome(t, blurred, newRun(2).failing(trial.ReasonNoRecord, -60).passing(-63, -65, -70, -72, -76, -80, -84, -87)), "moved", "-88 -60")
}

func TestTheECUsOfAFleetAreAllCompared(t *testing.T) {
	before, after := newRun(1), newRun(2)
	after.Bench = before.Bench
	if got := outcome(t, before, after); !strings.Contains(got, "same identification") {
		t.Errorf("one ECU gives %q", got)
	}
	after.Rigs = store.Rigs{{Name: "right", Bench: trial.Target{ECU: "another"}}}
	if got := outcome(t, before, after); got != "" {
		t.Errorf("a further ECU gives %q", got)
	}
}

func TestOneOfTwoCrossingDefectsIsFixed(t *testing.T) {
	before := newRun(1).failing(trial.ReasonNoRecord, -88).band(trial.ReasonNoRecord, 0, -4000, -3900)
	after := newRun(2).band(trial.ReasonNoRecord, 0, -4000, -3900).passing(-80, -62, -45, -30)
	expect(t, outcome(t, before, after), "still_failing", "\nfixed [] in the second campaign, 4 tests")
}

func TestARetestSuiteProvesAFix(t *testing.T) {
	before, after := newRun(1).failing(trial.ReasonNoRecord, -88), newRun(2)
	before.Findings[0].Shape = finding.ShapeScattered
	c, _ := Runs(before, after)
	var suite strings.Builder
	if err := c.WriteRetests(&suite); err != nil || !strings.HasPrefix(suite.String(), "t_start,t_end,expected,known\n-4000,-88,no_record,true\n") {
		t.Fatalf("got %v and:\n%s", err, &suite)
	}
	for _, member := range before.Findings[0].Members {
		expect(t, outcome(t, before, after), "not_retested", "")
		after.verdicts = append(after.verdicts, store.Outcome{Outcome: trial.Outcome{Point: member, Verdict: trial.Pass}})
	}
	expect(t, outcome(t, before, after), "fixed", "11 tests")
}

func TestADefectOfTheCrashAloneIsFixedOnceItsCheckPasses(t *testing.T) {
	defective := func(id int64) *Run {
		r := newRun(id)
		r.Model, r.Checks[3].Covers = &edr.Model{Defects: []edr.Defect{{Check: "speed", Reason: trial.ReasonPreCrash}}}, []string{"pedal"}
		r.Findings, r.ExampleTrials = []finding.Finding{{ID: 1, Reason: trial.ReasonPreCrash, Shape: finding.ShapeCrashAlone}}, []int64{0}
		return r
	}
	mended := newRun(2)
	expect(t, outcome(t, defective(1), defective(2)), "still_failing", "")
	expect(t, outcome(t, defective(1), mended), "not_retested", "did not check speed")
	mended.Checks[3].Covers = []string{"speed", "pedal"}
	expect(t, outcome(t, defective(1), mended), "fixed", "1 test passes that check")
}

func TestOtherDrivesProveNoFix(t *testing.T) {
	drives := func(id int64, verdict trial.Verdict, bump float64) *Run {
		r := newRun(id)
		r.Search.Episode = episode.Model{Steps: 1, Step: 500, Disturbances: []episode.Disturbance{{Name: "bump", Distribution: "normal", SD: 1}}}
		r.verdicts = []store.Outcome{{Outcome: trial.Outcome{Point: r.Search.Episode.Point([]float64{bump}), Verdict: verdict, Reason: verdict.Reasons()[0]}}}
		return r
	}
	expect(t, outcome(t, drives(1, trial.Fail, 2), drives(2, trial.Pass, 2.1)), "not_retested", "")
	expect(t, outcome(t, drives(1, trial.Fail, 2), drives(2, trial.Fail, -3)), "still_failing", "")
}

func TestAClauseIsFixedOnlyIfItPasses(t *testing.T) {
	checked := func(id int64, result trial.Verdict, reproduced int) *Run {
		r := newRun(id)
		r.Conformance, r.Study.Matrix = &store.Conformance{}, &report.Matrix{Clauses: []conform.Row{{ID: "delta_v.y", Result: result}}}
		r.verdicts[0].Feedback = &trial.Feedback{Clauses: []trial.ClauseResult{{ID: "delta_v.y", Result: result}}}
		r.verdicts[0].Reproduction = trial.Reproduction{Reruns: 2, Reproduced: reproduced}
		return r
	}
	for result, status := range map[trial.Verdict]string{trial.Pass: "fixed", trial.Fail: "still_failing", trial.NotExercised: "not_retested"} {
		expect(t, outcome(t, checked(1, trial.Fail, 2), checked(2, result, 2)), status, "")
	}
	expect(t, outcome(t, checked(1, trial.Pass, 2), checked(2, trial.Fail, 2)), "new", "")
	expect(t, outcome(t, checked(1, trial.Fail, 1), checked(2, trial.Pass, 2)), "not_retested", "chance")
	expect(t, outcome(t, checked(1, trial.Fail, 2), newRun(2)), "not_retested", "not checked")
}

func TestAFailureThatNoFindingHasYetPreventsAFix(t *testing.T) {
	r := newRun(2).failing(trial.ReasonNoRecord, -88)
	late := r.Findings[0].Members[10]
	r.Findings[0].Members = r.Findings[0].Members[:10]
	if got := r.failuresSinceSummary(); !slices.Equal(got, []trial.Point{late}) {
		t.Errorf("got %v", got)
	}
}
