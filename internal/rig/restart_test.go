package rig_test

import (
	"fmt"
	"testing"
	"time"

	"edrbench/internal/app/apptest"
	"edrbench/internal/can"
	"edrbench/internal/can/virtual"
	"edrbench/internal/diag/uds"
	"edrbench/internal/rig"
	"edrbench/internal/trial"
)

// lonelyBus has one other node, an ECU that acknowledges nothing while it is off or boots.
type lonelyBus struct {
	*virtual.Port
	// stimulus is Port, or a second connection.
	stimulus *virtual.Port
	bootTime time.Duration
	upAt     time.Duration
	// refusal is what Send returns meanwhile. With nil, the frame gets no echo.
	refusal error
	resets  int
}

func (b *lonelyBus) Connect() (rig.Connection, error) {
	if b.stimulus != b.Port {
		return rig.Connection{Stimulus: b.stimulus, Diagnostics: b}, nil
	}
	return rig.Connection{Stimulus: b, Diagnostics: b}, nil
}

func (*lonelyBus) State() trial.BusState { return trial.BusActive }

func (b *lonelyBus) Supply() func(on bool) {
	return func(on bool) {
		if b.upAt = time.Hour; on {
			b.upAt = b.Now() + b.bootTime
		}
	}
}

func (b *lonelyBus) Send(frame *can.Frame) error {
	if b.Now() < b.upAt {
		return b.refusal
	}
	return b.Port.Send(frame)
}

// controller turns the frames that nothing acknowledges into faults.
type controller struct {
	bus    *lonelyBus
	frames int
}

func (*controller) Due() time.Duration                  { return can.Never }
func (*controller) Step(time.Duration, *can.Frame) bool { return false }

func (c *controller) Receive(at time.Duration, frame *can.Frame) {
	// The faults go on for a while, as the frames that piled up are sent.
	const catchingUp = 150 * time.Millisecond
	if b := c.bus; frame.ID == uds.DefaultSettings().ResponseCANID() && frame.Data[0] == 2 && frame.Data[1] == uds.ServiceECUReset+uds.PositiveOffset {
		b.upAt, b.resets = at+b.bootTime, b.resets+1
	} else if b.upAt > 0 && at < b.upAt+catchingUp {
		kinds := []can.FaultKind{can.FaultNoAck, can.FaultErrorPassive, can.FaultQueueFull}
		c.frames++
		b.stimulus.Inject(&can.Fault{Kind: kinds[c.frames%len(kinds)]})
	}
}

func alone(t *testing.T, benchFile string, bus *lonelyBus, twoBuses bool) *apptest.Rig {
	t.Helper()
	ecu, err := apptest.MustCompile(t, benchFile).NewECU()
	if err != nil {
		t.Fatal(err)
	}
	network := virtual.New(ecu, &controller{bus: bus})
	if twoBuses {
		settings := uds.DefaultSettings()
		bus.Port = network.Open(can.Exactly(settings.RequestCANID()), can.Exactly(settings.ResponseCANID()))
		bus.stimulus = network.Open(can.Filter{Mask: 0x400})
	} else {
		bus.Port = network.Open()
		bus.stimulus = bus.Port
	}
	r := apptest.Open(t, benchFile)
	r.Rig.Transport, r.Rig.Grid = bus, time.Millisecond
	return r
}

func TestNothingNeedAcknowledgeWhileTheECURestarts(t *testing.T) {
	const bench = "steps: {before_trial: [{reset: true}]}\nreadout: {before: [{reset: true}]}"
	crash := trial.Play(trial.Request{Control: true}.Script())
	for _, bootTime := range []time.Duration{300 * time.Millisecond, 950 * time.Millisecond, 2500 * time.Millisecond} {
		for _, refusal := range []error{nil, &can.Fault{Kind: can.FaultQueueFull}} {
			for _, twoBuses := range []bool{false, true} {
				t.Run(fmt.Sprint(bootTime, refusal, twoBuses), func(t *testing.T) {
					bus := &lonelyBus{bootTime: bootTime, refusal: refusal}
					r := alone(t, bench, bus, twoBuses)
					if r.Expect(trial.Point{Start: -3000, End: -1000}, trial.ReasonOK); bus.resets < 2 {
						t.Errorf("%d resets", bus.resets)
					}
					for _, kinds := range [][]trial.ActionKind{{trial.ActionReset}, {trial.ActionPowerCycle}, {trial.ActionPowerOff, trial.ActionPowerOn}} {
						actions := []trial.Action{crash}
						for _, kind := range kinds {
							actions = append(actions, trial.Action{Kind: kind}, trial.Wait(time.Second))
						}
						if recording, err := r.Rig.Run(t.Context(), trial.Procedure{Actions: append(actions, crash)}, nil); err != nil || recording.Fault != nil {
							t.Errorf("%s: %v, %v", kinds, recording.Fault, err)
						}
					}
				})
			}
		}
	}
}

func TestTheExcuseEndsWithTheRestart(t *testing.T) {
	bus := &lonelyBus{bootTime: time.Hour}
	r := alone(t, "", bus, false)
	reset := trial.Procedure{Actions: []trial.Action{{Kind: trial.ActionReset}}}
	if recording, _ := r.Rig.Run(t.Context(), reset, nil); recording.Fault == nil || recording.Fault.Reason != trial.ReasonNoAck {
		t.Errorf("an ECU that never came back gave %v", recording.Fault)
	}
	bus.upAt, bus.bootTime = 0, time.Second
	if recording, _ := r.Rig.Run(t.Context(), reset, nil); recording.Fault != nil {
		t.Fatal(recording.Fault)
	}
	bus.upAt = bus.Now() + time.Second
	if result := r.Play(trial.Request{Control: true}); result.Verdict != trial.Error {
		t.Errorf("a trial on a bus where nothing acknowledges gave %s", result.Verdict)
	}
}
