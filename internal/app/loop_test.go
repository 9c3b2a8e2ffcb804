package app_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"edrbench/internal/app/apptest"
	"edrbench/internal/trial"
)

var conformingTrials = flag.Int("conforming-trials", 1000, "trials of the reference bench against a conforming ECU")

func at(start, end int) trial.Point { return trial.Point{Start: start, End: end} }

// awkwardPoint favours what is hardest to judge: short events, whole-window events, and ends near the crash.
func awkwardPoint(random *rand.Rand, space trial.Space) trial.Point {
	for {
		between := func(low, high int) int { return low + random.IntN(high-low+1) }
		end := between(space.Low(), space.High())
		if random.IntN(2) == 0 {
			end = between(-30, space.High())
		}
		starts := []int{end - 1, end - between(1, 40), space.Low(), between(space.Low(), space.High())}
		if point := at(starts[random.IntN(len(starts))], end); space.Contains(point) {
			return point
		}
	}
}

func TestAConformingECUNeverFails(t *testing.T) {
	const wakeUp = "ecu: {algorithm: wake_up}\nstimulus: {waveform: alternating}\n"
	for name, test := range map[string]struct {
		bench  string
		trials int
	}{
		"reference":         {"", *conformingTrials},
		"threshold reached": {"ecu: {time_zero: threshold_reached}\n", 200},
		"wake-up":           {wakeUp, 200},
		"R160":              {"profile: r160\n", 100},
		"Part 563":          {"profile: cfr563\n", 100},
		"Part 563 at 20 s":  {"profile: cfr563-20s\n", 60},
		"parameters":        {"injection: {mode: parameters}\n", 200},
		"wake-up by rig":    {wakeUp + "injection: {mode: parameters}\n", 100},
		"least margin":      {"stimulus: {margin: 0.05, crash: {delta_v: 9, duration: 120ms}}\n", 200},
		"sharp crash":       {"stimulus: {margin: 0.25, crash: {delta_v: 17, duration: 30ms}}\n", 200},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := test.bench + "sim: {faults: [none]}"
			rig, space := apptest.Open(t, text), apptest.MustCompile(t, text).Config.Search.Space
			// Off the grid of whole seconds, the ECU's sampler meets the crash in every phase, as on a real bus.
			// With a salt, each trial also starts as soon as it can.
			rig.Rig.Grid, rig.Rig.Salt = time.Millisecond, 1
			random, reasons := rand.New(rand.NewPCG(1, 2)), map[trial.Reason]int{}
			for range test.trials {
				point := awkwardPoint(random, space)
				result := rig.Play(trial.Request{Point: point})
				if reasons[result.Reason]++; result.Verdict != trial.Pass {
					t.Fatalf("%v: %s (%s): %s", point, result.Verdict, result.Reason, result.Detail)
				}
			}
			if reasons[trial.ReasonOK] == 0 || reasons[trial.ReasonMerged] == 0 {
				t.Errorf("both kinds of pass must occur: %v", reasons)
			}
		})
	}
}

func TestEachFaultHasItsRegionAndReason(t *testing.T) {
	for _, test := range []struct {
		fault           string
		reason          trial.Reason
		inside, outside []trial.Point
	}{
		{"dead-time", trial.ReasonNoRecord, []trial.Point{at(-3000, -88), at(-22, -21)}, []trial.Point{at(-3000, -89), at(-3000, -20)}},
		{"duration-wrap", trial.ReasonTimeZero, []trial.Point{at(-4196, -100), at(-5010, -3)}, []trial.Point{at(-4195, -100)}},
		{"frozen-buffer", trial.ReasonPreCrash, []trial.Point{at(-3000, -2851), at(-2000, -1999)}, []trial.Point{at(-3000, -2850)}},
		{"incomplete-write", trial.ReasonIncomplete, []trial.Point{at(-2300, -1700), at(-2000, -1999)}, []trial.Point{at(-2300, -1699), at(-1999, -1900)}},
		{"window", trial.ReasonDeltaV, []trial.Point{at(-4150, -380), at(-3850, -220)}, []trial.Point{at(-4151, -300), at(-4000, -219)}},
		{"default", trial.ReasonDeltaV, []trial.Point{at(-4025, -300)}, []trial.Point{at(-3213, -1232)}},
		{"window:-900..-800:-500..-400", trial.ReasonNoRecord, []trial.Point{at(-850, -450)}, []trial.Point{at(-850, -399)}},
		{"window:-900..-800:-500..-400:time_zero", trial.ReasonTimeZero, []trial.Point{at(-850, -450)}, nil},
	} {
		for _, mode := range []string{"stream", "parameters"} {
			t.Run(test.fault+"/"+mode, func(t *testing.T) {
				rig := apptest.Open(t, fmt.Sprintf("injection: {mode: %s}\nsim: {faults: [%q]}", mode, test.fault))
				for _, point := range test.inside {
					if result := rig.Expect(point, test.reason); result.Verdict != trial.Fail || result.Trace == nil {
						t.Errorf("%v: a failure needs its verdict and its trace, got %s", point, result.Verdict)
					}
					if control := rig.Play(trial.Request{Control: true}); control.Verdict != trial.Pass {
						t.Errorf("the control trial after %v: %s", point, control.Detail)
					}
				}
				for _, point := range test.outside {
					rig.Expect(point, trial.ReasonOK)
				}
			})
		}
	}
}

func TestACrashPulseFromAFile(t *testing.T) {
	const pulse = "\ufeffSled run 7\r\nTime (ms);Acceleration (g)\r\n-10;0\r\n0;0\r\n20;-9,5\r\n45,5;-3\r\n70;-8\r\n100;0\r\n"
	rig := apptest.Open(t, "stimulus: {crash: {file: pulse.csv}}\nsim: {faults: [none]}", "pulse.csv", pulse)
	rig.Expect(at(-900, -300), trial.ReasonOK)
	rig.Expect(at(-900, 5), trial.ReasonMerged)
}

// BenchmarkLoop reports how many times faster than real time the in-process loop runs.
func BenchmarkLoop(b *testing.B) {
	rig, random := apptest.Open(b, ""), rand.New(rand.NewPCG(1, 2))
	var rigTime time.Duration
	for b.Loop() {
		start, end := -random.IntN(5000), -random.IntN(5000)
		rigTime += rig.Play(trial.Request{Point: at(min(start, end)-1, max(start, end))}).Phases.Total()
	}
	b.ReportMetric(float64(rigTime)/float64(b.Elapsed()), "x-real-time")
}
