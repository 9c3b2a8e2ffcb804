package worker_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"edrbench/internal/app/apptest"
	"edrbench/internal/can"
	"edrbench/internal/can/virtual"
	"edrbench/internal/rig"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

var (
	passing = trial.Point{Start: -3213, End: -1232}
	failing = trial.Point{Start: -3000, End: -50}
)

// wire is a transport whose bus a test can watch and disturb.
type wire struct {
	network *virtual.Network
	port    *virtual.Port
	state   trial.BusState
	// onFrame sees each frame on the bus. A frame in extra is sent by another node.
	onFrame func(at time.Duration, frame *can.Frame)
	extra   *can.Frame
	opened  int
}

func (w *wire) Connect() (rig.Connection, error) {
	w.port = w.network.Open()
	w.opened++
	return rig.Connection{Stimulus: w.port, Diagnostics: w.port, Listen: time.Second}, nil
}

func (w *wire) State() trial.BusState { return w.state }

func (w *wire) Receive(at time.Duration, frame *can.Frame) {
	if w.onFrame != nil {
		w.onFrame(at, frame)
	}
}

func (w *wire) Due() time.Duration {
	if w.extra == nil {
		return can.Never
	}
	return 0
}

func (w *wire) Step(_ time.Duration, frame *can.Frame) bool {
	*frame, w.extra = *w.extra, nil
	return true
}

// after does something once, that long from now.
func (w *wire) after(delay time.Duration, act func()) {
	when := w.port.Now() + delay
	w.onFrame = func(at time.Duration, _ *can.Frame) {
		if at >= when {
			w.onFrame = nil
			act()
		}
	}
}

func wired(t *testing.T, benchFile string, files ...string) (*apptest.Rig, *wire) {
	t.Helper()
	ecu, err := apptest.MustCompile(t, benchFile, files...).NewECU()
	if err != nil {
		t.Fatal(err)
	}
	r, w := apptest.Open(t, benchFile, files...), &wire{state: trial.BusActive}
	w.network = virtual.New(ecu, w)
	r.Rig.Transport, r.Rig.Grid = w, time.Millisecond
	return r, w
}

func TestAFaultOfTheBusIsNeverAVerdictOnTheECU(t *testing.T) {
	r, w := wired(t, "")
	r.Expect(passing, trial.ReasonOK)
	for kind, reason := range map[can.FaultKind]trial.Reason{
		can.FaultBusOff: trial.ReasonBusOff, can.FaultErrorPassive: trial.ReasonErrorPassive, can.FaultNoAck: trial.ReasonNoAck,
		can.FaultQueueFull: trial.ReasonQueueFull, can.FaultLinkDown: trial.ReasonLinkDown, can.FaultOverflow: trial.ReasonOverflow,
		can.FaultClockStep: trial.ReasonClockStep, can.FaultNotice: trial.ReasonNoRecord,
	} {
		// In the trivial event, in the crash, and in the wait for the record.
		for _, delay := range []time.Duration{3 * time.Second, 4960 * time.Millisecond, 5400 * time.Millisecond} {
			w.after(delay, func() { w.port.Inject(&can.Fault{Kind: kind}) })
			if result := r.Expect(failing, reason); result.Verdict.Decisive() != (kind == can.FaultNotice) {
				t.Errorf("%s after %v: %s", kind, delay, result.Verdict)
			}
			r.Expect(passing, trial.ReasonOK)
		}
	}
	if health := r.Health(); w.opened != 4 || health.ErrorFrames != 12 || health.State != trial.BusActive {
		t.Errorf("opened %d times, %+v", w.opened, health)
	}
	w.state = trial.BusOff
	r.Expect(passing, trial.ReasonBusOff)
}

func TestAFaultBetweenTrialsCostsNone(t *testing.T) {
	r, w := wired(t, "")
	for _, kind := range []can.FaultKind{can.FaultOverflow, can.FaultClockStep, can.FaultNoAck, can.FaultLinkDown, can.FaultNotice} {
		r.Expect(passing, trial.ReasonOK)
		w.port.Inject(&can.Fault{Kind: kind})
	}
}

func TestTheRigFallsSilentWhenAnotherNodeSendsItsIDs(t *testing.T) {
	r, w := wired(t, "")
	intruder, sent := &can.Frame{ID: can.ID{Value: 0x110}, Len: 8}, 0
	w.extra, w.onFrame = intruder, func(time.Duration, *can.Frame) { sent++ }
	if r.Expect(passing, trial.ReasonForeignSender); sent > 0 {
		t.Errorf("%d frames were sent on a bus that is in use", sent)
	}
	r.Expect(passing, trial.ReasonOK)
	w.after(time.Second, func() { w.extra = intruder })
	r.Expect(passing, trial.ReasonForeignSender)
	if err := w.network.Open().Receive(w.port.Now()+time.Second, new(can.Event)); !errors.Is(err, can.ErrTimeout) {
		t.Errorf("the restbus must stop: %v", err)
	}
}

func TestTheRestbusNeverPausesAndItsCountersHold(t *testing.T) {
	r, w := wired(t, "diagnostics: {session: 3}")
	var last, longest time.Duration
	w.onFrame = func(at time.Duration, frame *can.Frame) {
		if frame.ID.Value == 0x100 {
			if last > 0 {
				longest = max(longest, at-last)
			}
			last = at
		}
	}
	r.Expect(failing, trial.ReasonNoRecord)
	r.Expect(passing, trial.ReasonOK)
	r.Rig.ECU.Identification = []uint16{0xFD00}
	if bench, err := r.Identify(t.Context()); longest != 20*time.Millisecond || err != nil || bench.ECU != "unidentified" {
		t.Errorf("longest gap %v; the ECU's count of bad frames must be all zeros: %q, %v", longest, bench.ECU, err)
	}
}

func TestAnInterruptedTrialLeavesNoAcceleration(t *testing.T) {
	r, w := wired(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	var last can.Frame
	w.onFrame = func(_ time.Duration, frame *can.Frame) {
		if frame.ID.Value == 0x80 {
			if last = *frame; last.Data[1] != 0 {
				cancel()
			}
		}
	}
	if _, err := r.Run(ctx, trial.Request{Point: passing}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if r.Close(); last.Data[0] != 0 || last.Data[1] != 0 {
		t.Errorf("the last frame was % X", last.Payload())
	}
}

func TestASlowECUIsNotFailedForAShortTimeout(t *testing.T) {
	const slow = "sim: {write_time: 2s}"
	r := apptest.Open(t, slow)
	if control := r.Play(trial.Request{Control: true}); control.Verdict != trial.Pass {
		t.Fatal(control.Detail)
	}
	r.Expect(passing, trial.ReasonOK)
	r.Expect(failing, trial.ReasonNoRecord)
	if result, _, err := worker.RunSingle(t.Context(), apptest.Open(t, slow), trial.Request{Point: passing}); err != nil || result.Verdict != trial.Pass {
		t.Errorf("alone, with no control trial before it: %s, %v", result.Detail, err)
	}
}

func TestAStoreOfLockedRecordsIsNoFindingAndCanBeErased(t *testing.T) {
	r := apptest.Open(t, `stimulus: {allow_locking: true, crash: {delta_v: 30}}
steps: {erase: [{session: 3}, {write: {did: 0x4100, data: "01"}}]}`)
	for range 3 {
		r.Expect(passing, trial.ReasonOK)
	}
	result, _, err := worker.RunSingle(t.Context(), r, trial.Request{Point: passing})
	if err != nil || result.Reason != trial.ReasonStoreFull || !result.SlotsFull {
		t.Errorf("got %s, slots full: %v, %v", result.Reason, result.SlotsFull, err)
	}
	if err := r.Apply(t.Context(), trial.RemedyErase); err != nil {
		t.Fatal(err)
	}
	r.Expect(passing, trial.ReasonOK)
}

func TestAHungECUIsSilentUntilItIsReset(t *testing.T) {
	r, hanging := apptest.Open(t, "sim: {faults: [hang]}"), trial.Point{Start: -1200, End: -500}
	if first, next := r.Expect(hanging, trial.ReasonSilent), r.Expect(passing, trial.ReasonSilent); !first.Stimulated || next.Stimulated {
		t.Error("only the trial that hung the ECU has been stimulated")
	}
	if err := r.Apply(t.Context(), trial.RemedyErase); !errors.Is(err, trial.ErrNoRemedy) {
		t.Errorf("an erasure without steps.erase gave %v", err)
	}
	if err := r.Apply(t.Context(), trial.RemedyReset); err != nil {
		t.Fatal(err)
	}
	r.Expect(passing, trial.ReasonOK)
}

func TestTheUsersCommandsRunInTheirPlaces(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	say := func(word string) string { return "[sh, -c, 'echo " + word + " >> " + log + "']" }
	r := apptest.Open(t, "steps: {before_trial: [{command: "+say("before")+"}], after_trial: [{command: "+say("after")+"}, {request: '99'}]}\n"+
		"ecu: {power_cycle: {command: "+say("power")+"}}")
	r.Expect(passing, trial.ReasonOK)
	err := r.Apply(t.Context(), trial.RemedyPowerCycle)
	if said, _ := os.ReadFile(log); err != nil || strings.Join(strings.Fields(string(said)), " ") != "before after power" {
		t.Errorf("got %q, %v", said, err)
	}
}

func TestAFunctionalRequestFindsEmptySlotsToo(t *testing.T) {
	r := apptest.Open(t, "diagnostics: {functional: true}")
	r.Expect(passing, trial.ReasonOK)
	slots, err := r.Slots(t.Context())
	if err != nil || len(slots[0].Data) != 772 || slots[1].Empty == "" {
		t.Errorf("got %+v, %v", slots, err)
	}
}

func TestAProcedureOfSeveralPulsesOnBothAxes(t *testing.T) {
	r := apptest.Open(t, "injection: {acceleration: {lateral_signal: AccelY}}\nsim: {faults: [none]}")
	sideways := trial.Pulse{At: 2000, Axis: trial.Y, G: []float64{2, 2, -2, -2}}
	recording, err := r.Rig.Run(t.Context(), trial.Procedure{Actions: []trial.Action{
		trial.Read(), trial.Play(trial.Script{Pulses: []trial.Pulse{{}, {At: 600}, sideways}}), trial.Poll(time.Second),
		{Kind: trial.ActionReset}, trial.Wait(time.Second), trial.Play(trial.Script{Pulses: []trial.Pulse{{DeltaV: 12}}}), trial.Poll(time.Second),
	}}, nil)
	if err != nil || recording.Fault != nil {
		t.Fatal(err, recording.Fault)
	}
	y := recording.Acceleration[trial.Y]
	if !slices.Equal(y.Times[1:], []float64{2000, 2002, 2004}) || !slices.Equal(y.Values, []float64{0, 2, -2, 0}) {
		t.Errorf("on the lateral axis: %v", y)
	}
	if done := recording.Done; len(done) != 1 || done[0].Kind != trial.ActionReset || done[0].Time < 3000 {
		t.Errorf("done: %v", done)
	}
	if first := recording.Snapshots[0]; first.Ended > 0 || len(first.Records()) != 0 {
		t.Errorf("the first snapshot: %+v", first)
	}
	if result := r.Judge.Decide(recording); result.Detail != "each of the 3 crashes was recorded correctly" {
		t.Errorf("%s: %s", result.Reason, result.Detail)
	}
}
