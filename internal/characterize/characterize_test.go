package characterize_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"edrbench/internal/app/apptest"
	"edrbench/internal/characterize"
	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

var (
	variants     = flag.Int("variants", 4, "lawful variants of the simulated ECU to characterise")
	firstVariant = flag.Int("first-variant", 1, "the seed of the first")
)

func learn(t *testing.T, benchFile string) (*apptest.Rig, *edr.Model) {
	t.Helper()
	r := apptest.Open(t, benchFile)
	model, err := r.Characterize(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return r, model
}

// awkwardPoint favours short events, and those that end near the crash.
func awkwardPoint(random *rand.Rand) trial.Point {
	upTo := func(limits ...int) int { return random.IntN(limits[random.IntN(len(limits))]) }
	end := 10 - upTo(100, 100, 600, 4500)
	return trial.Point{Start: max(end-1-upTo(12, 300, 5000), -5000), End: end}
}

func TestALawfulECUIsLearntAndNeverFails(t *testing.T) {
	// Variant 42 starts the record of a crash that is too soft to wake it with that crash. Variant 20 seems duller than it is.
	seeds := map[int]bool{20: true, 42: true}
	for seed := *firstVariant; seed < *firstVariant+*variants; seed++ {
		seeds[seed] = true
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			benchFile := fmt.Sprintf("profile: r160\nsim: {faults: [none], variant: %d}", seed)
			ecu, err := apptest.MustCompile(t, benchFile).NewECU()
			if err != nil {
				t.Fatal(err)
			}
			truth := ecu.Behaviour()
			r, model := learn(t, benchFile)
			t.Logf("%d probes", model.Probes)
			right := model.Kind == truth.Algorithm && model.Slots == 3 && model.Overwrites && model.Defects == nil
			right = right && model.ReadyAgain != model.RecordsTrivial
			if right && model.Kind == edr.WakeUp {
				right = model.Level.Overlaps(edr.Exactly(truth.WakeLevel/truth.Gain)) && model.Hold.Overlaps(edr.Exactly(float64(edr.Millis(truth.ResetTime))))
			}
			if !right || model.Probes > characterize.MaxProbes {
				t.Errorf("learnt %+v\nof %+v", *model, truth)
			}
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			for range 40 {
				point := awkwardPoint(random)
				if result := r.Play(trial.Request{Point: point}); result.Verdict != trial.Pass {
					t.Fatalf("%v: %s (%s)\nlearnt %+v\nof %+v", point, result.Reason, result.Detail, *model, truth)
				}
			}
		})
	}
}

const wakesAt2g = "algorithm: wake_up, wake_level: 2, reset_time: 60ms, filter: second_order, filter_hz: 100"

func TestADefectBehindAWakeUpAlgorithmIsFound(t *testing.T) {
	r := apptest.Open(t, "sim: {faults: [\"window:-4000..-3000:-900..-500\"], "+wakesAt2g+"}")
	r.Expect(trial.Point{Start: -3500, End: -700}, trial.ReasonNoRecord)
	r.Expect(trial.Point{Start: -2000, End: -700}, trial.ReasonOK)
	if model := r.Model(); model == nil || model.Trivial.Waveform == edr.Rectangle {
		t.Errorf("the first trial must have learnt a waveform that leaves the speed as it is: %+v", model)
	}
}

func TestALostCrashIsNotTakenForItsTrivialEventsRecord(t *testing.T) {
	for _, algorithm := range []string{"algorithm: continuous", wakesAt2g} {
		r := apptest.Open(t, "sim: {faults: [\"window:-4000..-3000:-900..-500\"], record_trivial: true, "+algorithm+"}")
		r.Expect(trial.Point{Start: -3500, End: -700}, trial.ReasonNoRecord)
		r.Expect(trial.Point{Start: -2000, End: -700}, trial.ReasonOK)
	}
}

func TestASlowSecondRecordDoesNotPassForTheNextProbes(t *testing.T) {
	_, model := learn(t, "profile: r160\nsim: {faults: [none], algorithm: wake_up, wake_level: 2.2, reset_time: 60ms, filter: second_order, filter_hz: 60, "+
		"offset_time: 20s, record_trivial: true, write_time: 2500ms}")
	if !model.Hold.Overlaps(edr.Exactly(60)) || !model.RecordsTrivial || model.Unexplained > 0 {
		t.Errorf("learnt %+v", *model)
	}
}

func TestAThresholdALittleTooHighGetsStrongerProbes(t *testing.T) {
	// The filter lets a steep marker of 8.7 km/h pass the first, but not a gentle one.
	for _, threshold := range []float64{8.87, 9.4} {
		_, model := learn(t, fmt.Sprintf("sim: {faults: [none], trigger_at: %g, algorithm: wake_up, wake_level: 2.5, reset_time: 60ms, "+
			"filter: second_order, filter_hz: 30}", threshold))
		if model.RecordedAt < threshold {
			t.Errorf("with a threshold of %g km/h, crashes of %g are taken to be recorded", threshold, model.RecordedAt)
		}
	}
}

func TestWhatTheRegulationFixesIsNeverLearnt(t *testing.T) {
	r, model := learn(t, "sim: {faults: [short-record]}")
	if len(model.Defects) == 0 || model.Defects[0].Reason != trial.ReasonPreCrash {
		t.Errorf("missing pre-crash data gave %+v", model.Defects)
	}
	// The hunt goes on with the other checks.
	r.Expect(trial.Point{Start: -3000, End: -1000}, trial.ReasonOK)

	r, _ = learn(t, "sim: {faults: [high-threshold]}")
	if result := r.Play(trial.Request{Control: true}); result.Verdict == trial.Pass {
		t.Error("a threshold of 10 km/h was learnt")
	}
}

func TestTheBenchFileOutranksTheModelButMustNotContradictIt(t *testing.T) {
	const ecu = "\nsim: {faults: [none], " + wakesAt2g + "}"
	if _, model := learn(t, "ecu: {wake_level: 2}"+ecu); model.Level != edr.Around(2, 0.1) {
		t.Errorf("the level is %v", model.Level)
	}
	for given, want := range map[string]string{
		"ecu: {algorithm: continuous}":    "ecu.algorithm to continuous, but the ECU's records show wake_up",
		"ecu: {wake_level: 3}":            "ecu.wake_level to 3 g, but the ECU's records show 1.",
		"ecu: {reset_time: 200ms}":        "ecu.reset_time to 200ms, but the ECU's records show 5",
		"stimulus: {waveform: rectangle}": "no trivial event can be shown to keep this ECU awake",
	} {
		_, err := apptest.Open(t, given+ecu).Characterize(t.Context())
		if fault, ok := errors.AsType[*trial.Fault](err); !ok || fault.Reason != trial.ReasonNoModel || !strings.Contains(fault.Detail, want) {
			t.Errorf("%s: got %v", given, err)
		}
	}
}

func TestAStoredModelSparesTheProbes(t *testing.T) {
	const benchFile = "sim: {faults: [none], " + wakesAt2g + "}"
	first, model := learn(t, benchFile)
	second := apptest.OpenIn(t, first.Data, benchFile)
	second.Expect(trial.Point{Start: -3000, End: -1000}, trial.ReasonOK)
	if slots, err := second.Slots(t.Context()); err != nil || slots[1].Empty == "" || second.Model().Detector != model.Detector {
		t.Errorf("the second rig probed again: %v", err)
	}
}
