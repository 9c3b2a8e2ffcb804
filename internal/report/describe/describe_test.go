package describe

import (
	"fmt"
	"strings"
	"testing"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

// campaignWith takes keys and values in turn.
func campaignWith(settings ...string) (c store.Campaign) {
	c.Search = search.DefaultSettings()
	for i := 0; i < len(settings); i += 2 {
		c.Provenance.Settings = append(c.Provenance.Settings, store.Setting{Key: settings[i], Value: settings[i+1]})
	}
	return c
}

func expect[T any](t *testing.T, got T, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

const occurrences = `[{"name":"demand","signal":"AD.Demand","at":"t_start","reason":"why"},{"name":"override","signal":"AD.Override","at":"delay","after":"demand"}]`

func TestAParameterMeansWhatItIsBoundTo(t *testing.T) {
	c := campaignWith("scenario.dssad.occurrences", occurrences, "scenario.bindings", `[{"parameter":"low","to":"dip_voltage"},{"parameter":"lever","to":"Engine.Gear"}]`)
	c.Search.Parameters = trial.Parameters{{Name: "why"}, {Name: "delay"}, {Name: "low"}, {Name: "lever"}, {Name: "event3_start"}}
	var meanings []string
	for _, p := range Campaign(c, nil).Parameters {
		meanings = append(meanings, fmt.Sprintf("%s [%s] %s", p.Name, p.Unit, p.Meaning))
	}
	expect(t, strings.Join(meanings, "\n"), `t_start [ms] when demand occurs
t_end [ms] unused
why [] the reason that is given for demand
delay [ms] when override occurs, counted from demand
low [V] the supply during the dip
lever [] the value of the signal Engine.Gear
event3_start [ms] when trivial event 3 starts`)
}

func TestTheStimulusHasAllThatWasDone(t *testing.T) {
	c := campaignWith("scenario.dssad.occurrences", occurrences, "scenario.dssad.clock", "AD.Clock", "scenario.supply", "Power.Supply", "scenario.state_signal", "Edr.State")
	signal := func(name string, at, rest, value float64) trial.Signal {
		return trial.Signal{Name: name, Times: []float64{-9000, at, at + 100}, Values: []float64{rest, value, rest}}
	}
	speed, crash := signal("Wheels.Speed", -8000, 50, 60), signal("", 0, 0, -20)
	speed.Element = "speed"
	sent := Sent(c, store.Trial{}, trial.Evidence{Stimulus: crash.TimedValues(), Recording: &trial.Recording{
		Acceleration: trial.Axes[trial.Signal]{crash, signal("", 0, 0, 5)},
		Signals: []trial.Signal{
			speed, signal("AD.Clock", -7000, 1, 2), signal("AD.Demand", -1500, 0, 3), signal("Power.Supply", -2000, 13, 7), signal("Edr.State", -6000, 0, 1),
		},
		Done: []trial.DoneAction{{Kind: trial.ActionPowerOff, Time: 150}, {Kind: trial.ActionPowerOn, Time: 500}},
	}})
	expect(t, [2]float64{sent.From, sent.To}, "[-2100 600]")
	expect(t, sent.Moments, "[{-1500 demand (reason 3)} {150 power off} {500 power on}]")
	expect(t, sent.Channels, "[{Longitudinal acceleration g false [{-2100 0} {0 -20} {100 0}]} {Lateral acceleration g false [{-2100 0} {0 5} {100 0}]} "+
		"{Supply V false [{-2100 13} {-2000 7} {-1900 13}]} {Edr.State  true [{-2100 0}]} {Power (1 is on)  false [{-2100 1} {150 0} {500 1}]}]")
}

func TestTheStimulusOfADriveShowsItsLostFrames(t *testing.T) {
	c := campaignWith()
	c.Search.Episode = episode.Model{Steps: 2, Step: 500, End: -500, Disturbances: []episode.Disturbance{
		{Name: "loss", Kind: episode.Loss, Distribution: "exponential", Mean: 20, Limit: 150, Message: "Wheels"},
	}}
	played := store.Trial{Point: c.Search.Episode.Point([]float64{0.2, 400})}
	expect(t, Sent(c, played, trial.Evidence{Recording: &trial.Recording{}}).Channels, "[{Frames of Wheels (0 is withheld)  false [{-1040 1} {-1000 0} {-850 1}]}]")
}

func TestSettingsReadAsInABenchFile(t *testing.T) {
	sections, lists := Settings(campaignWith(
		"ecu.empty_slot_nrcs", `"MSI="`, "ecu.identification", "[61831,61833]", "ecu.time_zero", "", "diagnostics.request_id", "2033",
		"diagnostics.timeout", "30s", "readout.command", `["tool","(hidden)"]`,
		"steps.before_trial", `[{"routine":{"id":515,"timeout":0},"wait":0},{"routine":null,"wait":20000000}]`,
		"restbus", `[{"message":"Wheels","fd":false,"data_id":0,"signals":[{"name":"Speed","sweep":[0,60],"period":12000000000}],"cycle":0}]`,
	).Provenance.Settings)
	expect(t, sections, "[{ecu [ecu Value] [[empty_slot_nrcs 0x31, 0x22] [identification 0xF187, 0xF189]]} "+
		"{diagnostics [diagnostics Value] [[request_id 0x7F1] [timeout 30s]]} {readout [readout Value] [[command tool (hidden)]]}]")
	expect(t, lists, "[{steps.before_trial [routine.id wait] [[0x203 ] [ 20ms]]} {restbus [message data_id] [[Wheels 0x00]]} "+
		"{restbus.signals [message name sweep period] [[Wheels Speed 0, 60 12s]]}]")
}

func FuzzSettings(f *testing.F) {
	f.Add("restbus", `[{"message":"Wheels","signals":[{"name":"Speed"}]},{"signals":[{}]},3]`)
	f.Add("ecu.empty_slot_nrcs", `"MQ=="`)
	f.Fuzz(func(t *testing.T, key, value string) {
		_, lists := Settings([]store.Setting{{Key: key, Value: value}})
		for _, table := range lists {
			for _, row := range table.Rows {
				if len(row) != len(table.Columns) {
					t.Errorf("a row of %d cells has %d columns", len(row), len(table.Columns))
				}
			}
		}
	})
}
