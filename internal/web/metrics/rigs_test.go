package metrics

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"edrbench/internal/campaign"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func TestEachRigHasItsSeries(t *testing.T) {
	m := New("1.2.3")
	m.Watch(func() campaign.Status {
		return campaign.Status{Rigs: []campaign.RigStatus{
			{RigCount: store.RigCount{Name: "a", Tested: 5, Failures: 2}, State: trial.RigReady, Health: trial.Health{State: trial.BusActive}},
			{RigCount: store.RigCount{Name: "b"}, State: trial.RigOutage, Health: trial.Health{State: trial.BusOff, ErrorFrames: 7}},
		}}
	})
	m.Observe(campaign.Event{Trial: &store.Trial{Rig: "a", Kind: store.KindSearch, Verdict: trial.Pass, Reason: trial.ReasonOK}})
	m.Observe(campaign.Event{Incident: &trial.Incident{Rig: "b", Kind: trial.IncidentRigFault}})
	scrape(t, m)
	series, names := scrape(t, m), map[string]bool{}
	for name, want := range map[string]float64{
		`rig_state{rig="a",state="ready"}`:                       1,
		`rig_state{rig="b",state="ready"}`:                       0,
		`rig_state{rig="b",state="outage"}`:                      1,
		`rig_bus_state{rig="b",state="bus_off"}`:                 1,
		`rig_bus_error_frames_total{rig="b"}`:                    7,
		`rig_campaign_trials{rig="a"}`:                           5,
		`rig_campaign_failures{rig="a"}`:                         2,
		`rig_trials_total{rig="a",verdict="pass"}`:               1,
		`rig_trials_total{rig="b",verdict="pass"}`:               0,
		`rig_incidents_total{kind="rig_fault",rig="b"}`:          1,
		`trials_total{kind="search",reason="ok",verdict="pass"}`: 1,
	} {
		if got, found := series[name]; !found || got != want {
			t.Errorf("%s is %v (found: %v), want %v", name, got, found, want)
		}
	}
	for key := range series {
		name, _, _ := strings.Cut(key, "{")
		names[prefix+name] = true
	}
	for _, file := range []string{"grafana/edrbench.json", "prometheus/edrbench.rules.yml"} {
		text, err := os.ReadFile("../../../configs/" + file)
		used := regexp.MustCompile(`edrbench_rig_\w+`).FindAllString(string(text), -1)
		if err != nil || len(used) == 0 {
			t.Errorf("%s shows no rig: %v", file, err)
		}
		for _, name := range used {
			if !names[name] {
				t.Errorf("%s reads %s, which does not exist", file, name)
			}
		}
	}
}
