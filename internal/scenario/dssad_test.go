package scenario_test

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"edrbench/internal/app/apptest"
	"edrbench/internal/trial"
)

var dssadTrials = flag.Int("dssad-trials", 400, "trials against a conforming DSSAD")

func handover(manoeuvre, overrideDelay int) trial.Point {
	const demand = -3000
	return trial.Point{Start: demand, End: manoeuvre, Params: trial.NewParams(map[string]float64{
		"activation_time": -5900, "override_delay": float64(overrideDelay), "demand_reason": 2, "override_reason": 6,
	})}
}

// awkwardDrive favours occurrences that lie close to each other and to the crash.
func awkwardDrive(random *rand.Rand) trial.Point {
	upTo := func(limits ...int) int { return random.IntN(limits[random.IntN(len(limits))]) }
	end := 10 - upTo(100, 1000, 5000)
	return trial.Point{Start: max(end-1-upTo(60, 5000), -5010), End: end, Params: trial.NewParams(map[string]float64{
		"activation_time": float64(-5100 - upTo(20, 1100)), "override_delay": float64(1 + upTo(100, 2000)),
		"demand_reason": float64(1 + upTo(4)), "override_reason": float64(5 + upTo(3)),
	})}
}

func TestAConformingDSSADNeverFails(t *testing.T) {
	for name, test := range map[string]struct {
		clock  string
		trials int
	}{
		"clock from the bus": {"AutomatedDriving.Clock", *dssadTrials},
		"its own clock":      {`""`, 200},
	} {
		t.Run(name, func(t *testing.T) {
			rig := apptest.Open(t, "scenario: {name: dssad, dssad: {clock: "+test.clock+"}}\nsim: {faults: [none]}")
			rig.Rig.Grid = time.Millisecond
			if control := rig.Play(trial.Request{Control: true}); control.Verdict != trial.Pass {
				t.Fatal(control.Detail)
			}
			random := rand.New(rand.NewPCG(1, 2))
			for range test.trials {
				if rig.Expect(awkwardDrive(random), trial.ReasonOK); t.Failed() {
					return
				}
			}
		})
	}
}

func TestEachDefectHasItsReason(t *testing.T) {
	for fault, test := range map[string]struct {
		reason          trial.Reason
		inside, outside trial.Point
	}{
		"dssad-coalesce":     {trial.ReasonLogMissing, handover(-2950, 1000), handover(-2800, 1000)},
		"dssad-late-stamp":   {trial.ReasonLogTime, handover(-500, 900), handover(-500, 1400)},
		"dssad-reorder":      {trial.ReasonLogOrder, handover(-150, 1500), handover(-500, 1500)},
		"dssad-stale-reason": {trial.ReasonLogReason, handover(-2700, 300), handover(-2700, 600)},
	} {
		t.Run(fault, func(t *testing.T) {
			rig := apptest.Open(t, "scenario: {name: dssad}\nsim: {faults: ["+fault+"]}")
			rig.Expect(test.inside, test.reason)
			rig.Expect(test.outside, trial.ReasonOK)
			if control := rig.Play(trial.Request{Control: true}); control.Verdict != trial.Pass {
				t.Error(control.Detail)
			}
		})
	}
}

func TestBadSettingsAreRefusedUpFront(t *testing.T) {
	const activation = "{name: on, flag: 1, signal: AutomatedDriving.Activation, "
	for text, want := range map[string]string{
		"hold: 5ms":                   "hold must be",
		"clock: AutomatedDriving.Clk": `did you mean "Clock"?`,
		"occurrences: [" + activation + "at: t_strat}]":                        `did you mean "t_start"?`,
		"occurrences: [" + activation + "at: t_end, after: on}]":               "after: ",
		"occurrences: [" + activation + "at: t_end}, {name: crash, flag: 1}]":  "the flag or the signal of on",
		"occurrences: [{name: crash, flag: 5, at: t_end}]":                     "EDR trigger",
		"occurrences: [" + activation + "at: t_end, reason: override_reason}]": "activation_time",
	} {
		if _, err := apptest.Compile(t, "scenario: {name: dssad, dssad: {"+text+"}}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}
