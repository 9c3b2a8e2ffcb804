package scenario_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"edrbench/internal/app/apptest"
	"edrbench/internal/trial"
)

type values = map[string]float64

func point(start, end int, more values) trial.Point {
	return trial.Point{Start: start, End: end, Params: trial.NewParams(more)}
}

func TestAConformingECUPassesAnyPointOfTheShippedScenarios(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, name := range []string{"supply-dip", "two-events"} {
		text := "scenario: {name: " + name + "}\nsim: {faults: [none]}"
		rig, parameters := apptest.Open(t, text), apptest.MustCompile(t, text).Config.Search.Parameters
		for i := range 300 {
			more := values{}
			for _, p := range parameters {
				if more[p.Name] = p.Min + random.Float64()*(p.Max-p.Min); p.Type == trial.Int {
					more[p.Name] = float64(int(more[p.Name]))
				}
			}
			end := 10 - random.IntN([]int{40, 4000}[i%2])
			at := point(end-1-random.IntN([]int{20, 1000, 5010 + end}[i%3]), end, more)
			if result := rig.Play(trial.Request{Point: at}); result.Verdict != trial.Pass {
				t.Fatalf("%s %v: %s: %s", name, at, result.Reason, result.Detail)
			}
		}
	}
}

func TestTheBrownOutNeedsThreeParametersToCoincide(t *testing.T) {
	rig := apptest.Open(t, "scenario: {name: supply-dip}")
	dip := func(duration, volts float64) values {
		return values{"amplitude": 1.1, "crash_delta_v": 12, "dip_start": -3000, "dip_duration": duration, "dip_voltage": volts}
	}
	rig.Expect(point(-2000, -500, dip(200, 8)), trial.ReasonIncomplete)
	rig.Expect(point(-2000, -200, dip(200, 8)), trial.ReasonOK)
	rig.Expect(point(-2000, -500, dip(100, 8)), trial.ReasonOK)
	rig.Expect(point(-2000, -500, dip(200, 9)), trial.ReasonOK)
	if result := rig.Expect(point(-2000, -500, nil), trial.ReasonStimulusLevel); !strings.Contains(result.Detail, "amplitude has no value") {
		t.Error(result.Detail)
	}
}

func TestConditionsSeeTheRecordThatTheParametersShaped(t *testing.T) {
	rig := apptest.Open(t, `scenario:
  parameters:
    - {name: severity, min: 10, max: 20, type: float}
    - {name: lever, min: 0, max: 3, type: int, nominal: true}
  bindings: [{parameter: severity, to: crash_delta_v}, {parameter: lever, to: Engine.Gear}]
  conditions: ["abs(max_delta_v + severity) < 1", "all(gear, # == lever)", "vin startsWith 'SIM'", "max_delta_v > -19"]`)
	rig.Expect(point(-2000, -500, values{"severity": 11, "lever": 1}), trial.ReasonOK)
	if result := rig.Expect(point(-2000, -500, values{"severity": 20, "lever": 2}), trial.ReasonCondition); !strings.HasSuffix(result.Detail, "max_delta_v > -19") {
		t.Error(result.Detail)
	}
	if control := rig.Play(trial.Request{Control: true}); control.Verdict != trial.Pass {
		t.Error(control.Detail)
	}
}

func TestFeedbackComesFromTheECUsOwnSignals(t *testing.T) {
	rig := apptest.Open(t, "scenario: {state_signal: EdrStatus.State, miss: EdrStatus.Headroom}")
	// The event takes 100 ms of 0.046 km/h from the queue's 12.
	feedback := rig.Expect(point(-1500, -1400, nil), trial.ReasonOK).Feedback
	if want := strings.Fields("Idle Awake Rearming Idle Awake Triggered Writing Idle"); !slices.Equal(feedback.Path, want) || int(feedback.Miss*10+0.5) != 74 {
		t.Errorf("got %+v", feedback)
	}
	if judged := apptest.Open(t, "scenario: {miss: judge}").Expect(point(-1500, -1400, nil), trial.ReasonOK).Feedback; judged.Miss <= 0.5 || judged.Miss >= 1 {
		t.Errorf("rounding alone uses under half the judge's margin: %+v", judged)
	}
}

func TestABadScenarioIsRefusedUpFront(t *testing.T) {
	for text, want := range map[string]string{
		"parameters: [{name: amplitud, min: 1.1, max: 1.2, type: float}]":  `did you mean "amplitude"?`,
		"parameters: [{name: amplitude, min: 1.1, max: 1.5, type: float}]": "with amplitude=1.5",
		"parameters: [{name: amplitude, min: 1.2, max: 1.1, type: float}]": "min must be below max",
		"parameters: [{name: crash_delta_v, min: 10, max: 30, type: int}]": "allow_locking",
		"parameters: [{name: dip_start, min: -900, max: -100, type: int}]": "give dip_duration a parameter",
		"parameters: [{name: t_end, min: -900, max: -100, type: int}]":     "t_start and t_end must both be given",
		"bindings: [{to: Engine.Gear, value: 4}]":                          "Gear",
		"bindings: [{to: Wheels.Counter, value: 1}]":                       "a counter",
		"bindings: [{to: PulseRequest.CrashDeltaV, value: 1}]":             "add the message PulseRequest to restbus",
		"conditions: [max_deltav < 0]":                                     "conditions[0]: unknown name max_deltav",
		"conditions: ['speed[11] > 0']":                                    "out of range",
		"state_signal: Engine.Gear":                                        "must come from the ECU",
	} {
		if _, err := apptest.Compile(t, "scenario: {"+text+"}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestAnEpisodeAtItsLimitsPassesOnAConformingECU(t *testing.T) {
	const text = "scenario: {name: rough-road}\nsim: {faults: [none]}"
	rig, model := apptest.Open(t, text), apptest.MustCompile(t, text).Config.Search.Episode
	random := rand.New(rand.NewPCG(7, 8))
	for range 100 {
		values := make([]float64, model.Size())
		for i := range values {
			values[i] = model.Value(i, 3*random.NormFloat64())
		}
		rig.Expect(model.Point(values), trial.ReasonOK)
	}
}
