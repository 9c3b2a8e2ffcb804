package report

import (
	"encoding/xml"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const hostileName = `=1+1 <script>alert("x")</script> & ]]></title>`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// story is what happened in a campaign on the simulated ECU.
type story struct {
	budget           store.Budget
	passes, failures int
	leftOut          int
	suite            search.Suite
	incident         *trial.Incident
	end              store.EndReason
}

func (s story) store(t *testing.T) (*store.Store, store.Campaign) {
	t.Helper()
	st, err := store.Open(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, st.Close()) })
	check(t, st.SetDurable(false))
	settings := search.DefaultSettings()
	if s.suite.Tests != nil {
		settings.Strategy, settings.Suite = search.Listed, s.suite
	}
	c, err := st.Create(store.Plan{Name: hostileName, Budget: s.budget, Search: settings}, false)
	check(t, err)
	check(t, st.Bind(c.ID, trial.Target{Bus: trial.BusSim, ECU: "<b>ECU\x01</b>", Simulated: true}))
	add := func(count, end int, result trial.Result) {
		for i := range count {
			entry, err := st.NewPacker().Pack(store.Trial{Campaign: c.ID, Kind: store.KindSearch, Point: trial.Point{Start: -3000 - i, End: end}}, result)
			check(t, err)
			entry.Concludes = true
			check(t, st.Commit(c.ID, 0, []*store.Entry{entry}))
		}
	}
	add(s.passes, -2000, trial.Result{Verdict: trial.Pass, Reason: trial.ReasonOK})
	add(s.leftOut, -1000, trial.Result{Verdict: trial.Inconclusive, Reason: trial.ReasonLateFrames})
	add(s.failures, -50, trial.Result{Verdict: trial.Fail, Reason: trial.ReasonDeltaV, Evidence: trial.Evidence{
		Stimulus: []trial.TimedValue{{Time: 0, Value: -20}, {Time: 100}},
		Checks: []trial.Check{{Name: "delta_v", Detail: "too small", Samples: []trial.Sample{
			{Time: 0}, {Time: 10, Expected: -5, Low: -6, High: -4, Recorded: new(-1.0)},
		}}},
	}})
	if s.incident != nil {
		incident := *s.incident
		incident.Campaign = c.ID
		_, err := st.SaveIncident(incident)
		check(t, err)
	}
	if s.end != "" {
		check(t, st.Finish(c.ID, s.end, time.Now()))
	}
	c, err = st.Campaign(c.ID)
	check(t, err)
	return st, c
}

func (s story) write(t *testing.T, format Format) string {
	t.Helper()
	st, c := s.store(t)
	var out strings.Builder
	check(t, Write(&out, st, c, format))
	return out.String()
}

// suiteOf lists tests with the points that a story gives its trials of each t_end.
func suiteOf(ends ...int) (suite search.Suite) {
	earlier := map[int]int{}
	for _, end := range ends {
		suite.Tests = append(suite.Tests, search.SuiteTest{Point: trial.Point{Start: -3000 - earlier[end], End: end}})
		earlier[end]++
	}
	return suite
}

func TestOnlyAWholeCleanCampaignIsGreen(t *testing.T) {
	open := &trial.Incident{Kind: trial.IncidentRigFault, Detail: "the bus is off", Began: time.Now().Add(-time.Hour)}
	over := *open
	over.Ended = open.Began.Add(time.Minute)
	four, untilAFailure := suiteOf(-2000, -2000, -2000, -2000), suiteOf(-2000, -50, -700, -800)
	untilAFailure.StopAfter = 1
	for name, test := range map[string]struct {
		story
		failures  int
		shortfall string
	}{
		"clean":                   {story{passes: 3, end: store.EndTrials}, 0, ""},
		"recovered":               {story{passes: 3, incident: &over, end: store.EndTrials}, 0, ""},
		"stopped with no budget":  {story{passes: 3, end: store.EndStopped}, 0, ""},
		"with a finding":          {story{passes: 3, failures: 1, end: store.EndTrials}, 1, ""},
		"no trials":               {story{end: store.EndStopped}, 0, "no test has a verdict"},
		"interrupted":             {story{passes: 3}, 0, "unfinished"},
		"stopped early":           {story{budget: store.Budget{Trials: 9}, passes: 3, end: store.EndStopped}, 0, "stopped after 3"},
		"given up":                {story{passes: 3, incident: open}, 0, "the bus is off"},
		"stopped in an outage":    {story{passes: 3, incident: open, end: store.EndStopped}, 0, "the bus is off"},
		"time ran out in a fault": {story{passes: 3, incident: open, end: store.EndDuration}, 0, "the bus is off"},
		"tests left out":          {story{passes: 3, leftOut: 2, end: store.EndCycles}, 0, "verdict on 2"},
		"every test left out":     {story{leftOut: 2, end: store.EndExhausted}, 0, "no test has a verdict"},
		"a whole suite":           {story{suite: four, passes: 4, end: store.EndTrials}, 0, ""},
		"half a suite by budget":  {story{suite: four, passes: 2, end: store.EndTrials}, 0, "only 2 of the suite"},
		"half a suite by time":    {story{suite: four, passes: 2, end: store.EndDuration}, 0, "only 2 of the suite"},
		"half a suite undecided":  {story{suite: four, passes: 2, leftOut: 2, end: store.EndExhausted}, 0, "only 2 of the suite"},
		"half a suite stopped":    {story{suite: four, passes: 2, end: store.EndStopped}, 0, "only 2 of the suite"},
		"a suite ended as asked":  {story{suite: untilAFailure, passes: 1, failures: 1, end: store.EndExhausted}, 2, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var file junitFile
			check(t, xml.Unmarshal([]byte(test.write(t, JUnit)), &file))
			page, problem := test.write(t, HTML), file.Suite.Cases[0].Error
			if file.Failures != test.failures || (file.Errors > 0) != (test.shortfall != "") ||
				problem != nil && !strings.Contains(problem.Message, test.shortfall) {
				t.Errorf("got %+v and the error %+v", file.junitCounts, problem)
			}
			green := test.failures == 0 && test.shortfall == ""
			if strings.Contains(page, `class="result passed"`) != green || !strings.Contains(page, test.shortfall) {
				t.Errorf("the page should be green: %v, and say %q", green, test.shortfall)
			}
			deltaV := file.Suite.Cases[slices.IndexFunc(file.Suite.Cases, func(c junitCase) bool { return c.Name == "delta_v" })]
			if strings.Contains(page, "No failure") != green || (deltaV.Failure == nil && deltaV.Skipped == nil) != green {
				t.Errorf("only a green campaign may claim that nothing failed, but the case is %+v", deltaV)
			}
			skipped := slices.DeleteFunc(file.Suite.Cases, func(c junitCase) bool { return c.Skipped == nil || !strings.HasSuffix(c.Class, ".tests") })
			if left := max(0, len(test.suite.Tests)-test.passes-test.story.failures); len(skipped) != left {
				t.Errorf("%d tests are skipped, with %d left", len(skipped), left)
			}

			summary, err := Summarize(test.store(t))
			check(t, err)
			var text, object strings.Builder
			check(t, errors.Join(summary.WriteText(&text), summary.WriteJSON(&object)))
			complete := test.shortfall == ""
			if strings.Contains(text.String(), "INCOMPLETE") == complete || strings.Contains(object.String(), `"complete":true`) != complete {
				t.Errorf("these should be complete: %v\n%s%s", complete, &text, &object)
			}
		})
	}
}

func TestPageStandsAloneAndKeepsTextAsText(t *testing.T) {
	page := story{passes: 3, failures: 1, end: store.EndTrials}.write(t, HTML)
	for _, part := range []string{
		"SIMULATED ECU", "&lt;script&gt;", "edrbench replay --t-start -3000 --t-end -50", "too small", `class="allowed"`, `class="fail"`, "T_Start",
	} {
		if !strings.Contains(page, part) {
			t.Errorf("the page lacks %q", part)
		}
	}
	for _, part := range []string{"<script", "<b>ECU", "http:", "https:", "src=", "ZgotmplZ", "NaN"} {
		if strings.Contains(page, part) {
			t.Errorf("the page holds %q", part)
		}
	}
}
