package rig_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"edrbench/internal/app/apptest"
	"edrbench/internal/can"
	"edrbench/internal/can/virtual"
	"edrbench/internal/rig"
	"edrbench/internal/trial"
)

var harmless = trial.Point{Start: -3213, End: -1232}

// leakyBus is a virtual bus that can lose the echoes of a while.
type leakyBus struct {
	*virtual.Port
	network   *virtual.Network
	lostUntil time.Duration
}

func (b *leakyBus) Connect() (rig.Connection, error) {
	return rig.Connection{Stimulus: b, Diagnostics: b}, nil
}
func (*leakyBus) State() trial.BusState   { return trial.BusActive }
func (b *leakyBus) Supply() func(on bool) { return b.network.Supply() }

func (b *leakyBus) Receive(deadline time.Duration, event *can.Event) error {
	for {
		if err := b.Port.Receive(deadline, event); err != nil || !event.Played || event.Due >= b.lostUntil {
			return err
		}
	}
}

// asOnHardware has a salt and no grid, so the rig takes the first moment that it can.
func asOnHardware(t *testing.T, benchFile string, ecu can.Node) (*apptest.Rig, *leakyBus) {
	t.Helper()
	r, bus := apptest.Open(t, benchFile), &leakyBus{network: virtual.New(ecu)}
	bus.Port = bus.network.Open()
	r.Rig.Transport, r.Rig.Grid, r.Rig.Salt = bus, time.Millisecond, 12345
	return r, bus
}

func newECU(t *testing.T, benchFile string) can.Node {
	t.Helper()
	ecu, err := apptest.MustCompile(t, benchFile).NewECU()
	if err != nil {
		t.Fatal(err)
	}
	return ecu
}

func preCrash(result trial.Result) []trial.Check {
	return slices.DeleteFunc(slices.Clone(result.Evidence.Checks), func(check trial.Check) bool { return check.Reason != trial.ReasonPreCrash })
}

func TestTheDriveRunsOnWithoutAJump(t *testing.T) {
	const trials = 60
	hardware, _ := asOnHardware(t, "", newECU(t, ""))
	for name, r := range map[string]*apptest.Rig{"repeatable": apptest.Open(t, ""), "as on hardware": hardware} {
		t.Run(name, func(t *testing.T) {
			r.Expect(harmless, trial.ReasonOK)
			random, spent := rand.New(rand.NewPCG(1, 2)), time.Duration(0)
			for range trials {
				start := -100 - random.IntN(4900)
				result := r.Play(trial.Request{Point: trial.Point{Start: start, End: start + 1 + random.IntN(-start-50)}})
				recording := result.Evidence.Recording
				if spent += result.Phases.Total(); !result.Verdict.Decisive() || !recording.RanOn {
					t.Fatalf("from %d ms: %s (%s), ran on: %v", start, result.Reason, result.Detail, recording.RanOn)
				}
				speed := recording.Signals[slices.IndexFunc(recording.Signals, func(s trial.Signal) bool { return s.Element == "speed" })]
				if speed.Times[0] > -6100 {
					t.Errorf("the speed is recorded only from %g ms", speed.Times[0])
				}
				for i := 1; i < len(speed.Values); i++ {
					if math.Abs(speed.Values[i]-speed.Values[i-1]) > 1 {
						t.Fatalf("the speed jumps from %g to %g at %g ms", speed.Values[i-1], speed.Values[i], speed.Times[i])
					}
				}
			}
			if mean := spent / trials; mean < 5200*time.Millisecond || mean > 5800*time.Millisecond {
				t.Errorf("a trial takes %v of rig time", mean)
			}
		})
	}
}

func TestAMergedEventStartsAfterTheMultiEventTime(t *testing.T) {
	r := apptest.Open(t, "")
	r.Expect(harmless, trial.ReasonOK)
	result := r.Expect(trial.Point{Start: -3000, End: 5}, trial.ReasonMerged)
	if took := result.Phases.Total(); !result.Evidence.Recording.RanOn || took < 8200*time.Millisecond {
		t.Errorf("the trial took %v, and ran on: %v", took, result.Evidence.Recording.RanOn)
	}
}

func TestAReplayHasTheDriveOfItsTrial(t *testing.T) {
	r := apptest.Open(t, "")
	r.Expect(harmless, trial.ReasonOK)
	for _, point := range []trial.Point{harmless, {Start: -4900, End: -3000}, {Start: -2000, End: 5}, harmless} {
		played := r.Play(trial.Request{Point: point})
		replayed, err := apptest.Open(t, "").Run(t.Context(), trial.Request{Point: point, Variation: played.Drive})
		if err != nil || !played.Evidence.Recording.RanOn || len(preCrash(played)) == 0 || !reflect.DeepEqual(preCrash(played), preCrash(replayed)) {
			t.Errorf("%v: the replay has other pre-crash data (%v)", point, err)
		}
	}
}

func TestTheDataOfAnOldRecordFail(t *testing.T) {
	r := apptest.Open(t, "")
	var records [][]byte
	for range 30 {
		result := r.Expect(harmless, trial.ReasonOK)
		for _, old := range records[max(len(records)-3, 0):] {
			// The store was empty, and now shows only the old record.
			recording := *result.Evidence.Recording
			recording.Snapshots = []trial.Snapshot{{Began: 2000, Ended: 2000, Whole: true, Slots: []trial.Slot{{Data: old}}}}
			if again := r.Judge.Decide(&recording); again.Reason != trial.ReasonPreCrash {
				t.Fatalf("an old record got %s (%s)", again.Reason, again.Detail)
			}
		}
		records = append(records, result.Evidence.Record)
	}
}

func TestATraceShowsOneCrashWithItsWholeLeadIn(t *testing.T) {
	r := apptest.Open(t, "")
	r.Expect(harmless, trial.ReasonOK)
	r.Expect(harmless, trial.ReasonOK)
	events, moving := r.Rig.Recorded(), 0
	wires := r.Rig.Stimulus.Wiring
	for _, e := range events {
		if e.Frame.ID == wires.Acceleration.Message.ID && wires.Acceleration.Reader()(&e.Frame) != 0 {
			moving++
		}
	}
	if length := events[len(events)-1].At - events[0].At; moving != harmless.End-harmless.Start+len(r.Rig.Stimulus.Pulse) || length < 6500*time.Millisecond {
		t.Errorf("%d ms of motion in %v of frames", moving, length)
	}
	var trace bytes.Buffer
	if err := r.Rig.Trace()(&trace); err != nil || strings.Count(trace.String(), "\n") != len(events) {
		t.Errorf("the trace lacks some of the %d frames (%v)", len(events), err)
	}
}

func TestTheLongLeadInStaysAfterABreak(t *testing.T) {
	const bench = `steps: {erase: [{session: 3}, {write: {did: 0x4100, data: "01"}}]}`
	r, bus := asOnHardware(t, bench, newECU(t, bench))
	apply := func(remedy trial.Remedy) func() {
		return func() {
			if err := r.Apply(t.Context(), remedy); err != nil {
				t.Error(err)
			}
		}
	}
	idle := func(d time.Duration) {
		if _, err := r.Rig.Align(t.Context(), bus.Now()+d); err != nil {
			t.Error(err)
		}
	}
	for name, disturb := range map[string]func(){
		"a reset":       apply(trial.Remedy(trial.ActionReset)),
		"a power cycle": apply(trial.Remedy(trial.ActionPowerCycle)),
		"an erasure":    apply(trial.RemedyErase),
		"a pause":       func() { idle(1500 * time.Millisecond) },
		"lost frames": func() {
			bus.lostUntil = bus.Now() + 50*time.Millisecond
			idle(100 * time.Millisecond)
		},
	} {
		r.Expect(harmless, trial.ReasonOK)
		disturb()
		if result := r.Expect(harmless, trial.ReasonOK); result.Evidence.Recording.RanOn || result.Phases.Total() < 6500*time.Millisecond {
			t.Errorf("the trial after %s took only %v", name, result.Phases.Total())
		}
		if !r.Expect(harmless, trial.ReasonOK).Evidence.Recording.RanOn {
			t.Errorf("the second trial after %s did not run on", name)
		}
	}
}

func TestTheLongLeadInStaysWhereTheBenchCallsForIt(t *testing.T) {
	sweep := func(period string) string {
		return "restbus: [{message: Engine, signals: [{name: Pedal, sweep: [0, 100], element: pedal, period: " + period + "}]}]"
	}
	for bench, want := range map[string]bool{
		"profile: r160":                          true,
		"profile: cfr563":                        true,
		"profile: cfr563-20s":                    false,
		"injection: {mode: parameters}":          false,
		"steps: {before_trial: [{reset: true}]}": false,
		"steps: {after_trial: [{reset: true}]}":  false,
		"readout: {before: [{reset: true}]}":     false,
		sweep("30s"):                             true,
		// The first would repeat itself after two trials, and the second hardly move in one.
		sweep("11s"): false,
		sweep("1h"):  false,
	} {
		r := apptest.Open(t, bench)
		r.Expect(harmless, trial.ReasonOK)
		if got := r.Expect(harmless, trial.ReasonOK).Evidence.Recording.RanOn; got != want {
			t.Errorf("%s: ran on: %v", bench, got)
		}
	}
}

// busyECU hears nothing of the drive for a second after each crash, and may be deaf to a further crash too.
type busyECU struct {
	can.Node
	rig       *apptest.Rig
	deafFor   time.Duration
	triggered time.Duration
}

func (e *busyECU) Receive(at time.Duration, frame *can.Frame) {
	wires := e.rig.Rig.Stimulus.Wiring
	isAcceleration := frame.ID == wires.Acceleration.Message.ID
	// Only the bench's crash has this peak.
	if isAcceleration && math.Abs(wires.Acceleration.Reader()(frame)-slices.Min(e.rig.Rig.Stimulus.Pulse)) < 0.005 && (e.triggered == 0 || at > e.triggered+e.deafFor) {
		e.triggered = at
	}
	const pulseOver = 400 * time.Millisecond
	since := at - e.triggered
	missed := since < time.Second && slices.Contains(wires.IDs(), frame.ID)
	if isAcceleration {
		missed = since > pulseOver && since < e.deafFor
	}
	if e.triggered == 0 || !missed {
		e.Node.Receive(at, frame)
	}
}

func TestABufferThatStandsAfterACrashIsNoFailureOfThePoint(t *testing.T) {
	ecu := &busyECU{Node: newECU(t, "")}
	ecu.rig, _ = asOnHardware(t, "", ecu)
	doubts := 0
	for range 20 {
		result := ecu.rig.Play(trial.Request{Point: harmless})
		if result.Reason == trial.ReasonShortLeadIn {
			doubts++
			ecu.rig.Expect(harmless, trial.ReasonOK)
		} else if result.Verdict != trial.Pass {
			t.Errorf("%s: %s", result.Reason, result.Detail)
		}
	}
	if doubts == 0 {
		t.Error("no sample was ever wrong")
	}
}

func TestProbesFindAnECUThatIsNotReadyAgain(t *testing.T) {
	ecu := &busyECU{Node: newECU(t, ""), deafFor: 5700 * time.Millisecond}
	ecu.rig, _ = asOnHardware(t, "", ecu)
	model, err := ecu.rig.Characterize(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	ecu.rig.Expect(harmless, trial.ReasonOK)
	if ranOn := ecu.rig.Expect(harmless, trial.ReasonOK).Evidence.Recording.RanOn; model.ReadyAgain || ranOn {
		t.Errorf("ready again: %v, ran on: %v", model.ReadyAgain, ranOn)
	}
}
