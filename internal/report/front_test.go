package report

import (
	"encoding/json"
	"encoding/xml"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"edrbench/internal/conform"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

// runKind is a campaign of one test, with what its report must say of it.
type runKind struct {
	plan  func(*store.Plan) trial.Point
	rig   string
	words []string
}

func runKinds() map[string]runKind {
	plain := trial.Point{Start: -900, End: -40}
	return map[string]runKind{
		"trivial event": {plan: func(*store.Plan) trial.Point { return plain }, words: []string{"plays a trivial event", "strategy ea"}},
		"scenario": {plan: func(p *store.Plan) trial.Point {
			p.Search.Parameters = trial.Parameters{{Name: "dip_voltage", Min: 6, Max: 12, Type: trial.Float}}
			return p.Search.Domain().At(trial.Vector{-900, -40, 7})
		}, words: []string{"a trivial event and a dip of the supply"}},
		"DSSAD": {plan: func(p *store.Plan) trial.Point {
			p.Provenance.Settings = []store.Setting{{Key: "scenario.dssad.occurrences", Value: `[{"name":"takeover","signal":"A.B","at":"t_start"}]`}}
			return plain
		}, words: []string{"DSSAD", "UN R157", "takeover"}},
		"stress": {plan: func(p *store.Plan) trial.Point {
			p.Search.Episode = episode.Model{Steps: 1, Step: 500, End: -500, Disturbances: []episode.Disturbance{
				{Name: "bump", Kind: episode.Bump, Distribution: "normal", SD: 1},
			}}
			return p.Search.Episode.Point([]float64{1})
		}, words: []string{"Stress test", "a drive of 1 step"}},
		"suite": {plan: func(p *store.Plan) trial.Point {
			p.Search.Strategy, p.Search.Suite.Tests = search.Listed, []search.SuiteTest{{Point: plain, Expected: "delta_v", Known: true}}
			p.Provenance.Files = append(p.Provenance.Files, store.File{Role: store.RoleSuite, Path: "/tests/nightly.csv", SHA256: "0123456789abcdef"})
			return plain
		}, words: []string{"nightly.csv (SHA-256 0123456789ab)", "still failing"}},
		"conformance": {plan: func(p *store.Plan) trial.Point {
			clauses := must(json.Marshal([]conform.Clause{{ID: "delta_v.x", Topic: "delta_v", Tests: []trial.Point{plain}}}))
			p.Conformance = &store.Conformance{Regulation: "UN R160, 01 series", Only: []string{"delta_v"}, Clauses: clauses}
			p.Search.Strategy, p.Search.Suite.Tests = search.Listed, []search.SuiteTest{{Point: plain}}
			return plain
		}, words: []string{"clause by clause", "only the topic delta_v"}},
		"log": {plan: func(p *store.Plan) trial.Point {
			p.Mode, p.Provenance.Files = store.ModeLog, append(p.Provenance.Files, store.File{Role: "log", Path: "/logs/monday.blf"})
			return plain
		}, words: []string{"played nothing", "monday.blf"}},
		"sled": {plan: func(p *store.Plan) trial.Point {
			p.Mode, p.Provenance.Files = store.ModeLog, append(p.Provenance.Files, store.File{Role: "reference", Path: "sled.csv"})
			return trial.Point{}
		}, words: []string{"Sled test", "sled.csv"}},
		"fleet": {plan: func(*store.Plan) trial.Point { return plain }, rig: "left", words: []string{"A fleet of 1 rig", "Rig left"}},
	}
}

func (k runKind) store(t *testing.T, reason trial.Reason) (*store.Store, store.Campaign) {
	t.Helper()
	st := must(store.Open(t.TempDir()))
	t.Cleanup(func() { check(t, st.Close()) })
	check(t, st.SetDurable(false))
	// As in store format 1, only the profile's name is stored.
	plan := store.Plan{Mode: store.ModeRig, Budget: store.Budget{Trials: 1}, Search: search.DefaultSettings()}
	plan.Provenance.Files = []store.File{{Role: "profile", Path: "shipped:r160"}}
	point, bench := k.plan(&plan), trial.Target{Bus: trial.BusSocketCAN, Interface: "can7", ECU: "ACU 4.2"}
	id := must(st.Create(plan, false)).ID
	check(t, st.Bind(id, bench))
	if k.rig != "" {
		check(t, st.SaveRig(id, store.Rig{Name: k.rig, Bench: bench}))
	}
	entry := must(st.NewPacker().Pack(store.Trial{Campaign: id, Kind: store.KindSearch, Rig: k.rig, Point: point}, trial.Result{
		Verdict: reason.Verdict(), Reason: reason, Feedback: &trial.Feedback{Clauses: []trial.ClauseResult{{ID: "delta_v.x", Result: reason.Verdict()}}},
		Evidence: trial.Evidence{Checks: []trial.Check{{Name: "speed", Reason: trial.ReasonPreCrash, Passed: reason == trial.ReasonOK}}},
	}))
	entry.Concludes = true
	check(t, st.Commit(id, 0, []*store.Entry{entry}))
	check(t, st.Finish(id, store.EndTrials, time.Now()))
	return st, must(st.Campaign(id))
}

func (k runKind) write(t *testing.T, reason trial.Reason) (page string, cases junitSuite) {
	t.Helper()
	st, c := k.store(t, reason)
	var html, junit strings.Builder
	var file junitFile
	check(t, Write(&html, st, c, HTML))
	check(t, Write(&junit, st, c, JUnit))
	check(t, xml.Unmarshal([]byte(junit.String()), &file))
	return html.String(), file.Suite
}

func TestEveryKindOfRunDescribesItselfAtTheTop(t *testing.T) {
	header, tags := regexp.MustCompile(`(?s)<header>.*</header>`), regexp.MustCompile(`(<[^>]*>|\s)+`)
	for name, kind := range runKinds() {
		t.Run(name, func(t *testing.T) {
			var caseNames [][]string
			for reason, result := range map[trial.Reason]string{trial.ReasonOK: "passed", trial.ReasonDeltaV: "failed"} {
				page, suite := kind.write(t, reason)
				top := header.FindString(page)
				text := html.UnescapeString(tags.ReplaceAllString(top, " "))
				for _, words := range append(kind.words, "UN R160, 01 series", "can7, ECU ACU 4.2", "Complete Yes") {
					if !strings.Contains(text, words) {
						t.Errorf("%q is not in: %s", words, text)
					}
				}
				if !strings.Contains(top, `class="result `+result) || (suite.Failures > 0) != (result == "failed") {
					t.Errorf("the campaign %s, but JUnit has %d failures and the page says: %s", result, suite.Failures, text)
				}
				if name == "DSSAD" && strings.Contains(page, "trivial event") {
					t.Error("no trivial event was played")
				}
				if !slices.ContainsFunc(suite.Properties, func(p junitProperty) bool { return p.Name == "regulation" && strings.Contains(p.Value, "R160") }) {
					t.Errorf("JUnit does not name the regulation: %v", suite.Properties)
				}
				caseNames = append(caseNames, append(each(suite.Cases, func(c junitCase) string { return c.Class + " " + c.Name }), suite.Name))
			}
			if !slices.Equal(caseNames[0], caseNames[1]) {
				t.Errorf("the names in JUnit depend on the result:\n%q\n%q", caseNames[0], caseNames[1])
			}
		})
	}
}

func TestOnlyACheckThatWasMadePasses(t *testing.T) {
	summary := must(Summarize(runKinds()["DSSAD"].store(t, trial.ReasonOK)))
	const want = "record, time_zero, delta_v, pre_crash, dssad_missing, dssad_extra, dssad_time, dssad_order, ecu_hang (pass); acceleration (not exercised)"
	if got := checksText(summary.Checks); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestACheckFailsIfAnExampleFailsItAfterAnother(t *testing.T) {
	for reason, want := range map[trial.Reason]string{trial.ReasonDeltaV: "delta_v, pre_crash (fail); record (pass)", trial.ReasonNoRecord: "record (fail)"} {
		if got := checksText(must(Summarize(runKinds()["trivial event"].store(t, reason))).Checks); !strings.HasPrefix(got, want) {
			t.Errorf("with %s, got %s", reason, got)
		}
	}
}

func TestASuitesCaseSaysWhatBecameOfItsTest(t *testing.T) {
	for reason, want := range map[trial.Reason]string{trial.ReasonOK: "fixed", trial.ReasonDeltaV: "still failing", trial.ReasonNoRecord: "new failure"} {
		page, suite := runKinds()["suite"].write(t, reason)
		last := suite.Cases[len(suite.Cases)-1]
		if last.Name != "(-900, -40)" || !strings.HasPrefix(last.Output, want) || (last.Failure == nil) != (reason == trial.ReasonOK) {
			t.Errorf("with %s, the case is %+v", reason, last)
		}
		if row := "<td>(-900, -40)<td>delta_v<td>" + string(reason) + "<td><b>" + want; !strings.Contains(page, row) {
			t.Errorf("the page lacks the row %s", row)
		}
	}
}
