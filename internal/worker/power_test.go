package worker_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/trial"
)

var powerOff, powerOn = trial.Action{Kind: trial.ActionPowerOff}, trial.Action{Kind: trial.ActionPowerOn}

func TestPowerOnWaitsOnlyUntilTheECUAnswers(t *testing.T) {
	r, f := fronted(t, "ecu: {power_cycle: {boot_time: 30s}}")
	crash := trial.Play(trial.Request{Control: true}.Script())
	actions := []trial.Action{crash, trial.Wait(time.Second), powerOff, trial.Wait(2 * time.Second), powerOn, trial.Read()}
	recording, err := r.Rig.Run(t.Context(), trial.Procedure{Actions: actions}, nil)
	if err != nil || recording.Fault != nil {
		t.Fatal(err, recording.Fault)
	}
	done, snapshot := recording.Done, recording.Snapshots[0]
	if len(done) != 2 || done[0].Kind != powerOff.Kind || done[1].Kind != powerOn.Kind || int(done[1].Time-done[0].Time) != 2000 {
		t.Fatalf("%+v", done)
	}
	if waited := snapshot.Began - done[1].Time; waited < 700 || waited > 4000 || len(snapshot.Records()) != 1 {
		t.Errorf("%d records, %v ms after power_on", len(snapshot.Records()), waited)
	}
	before := f.bootedAt
	if err := r.Apply(t.Context(), trial.RemedyPowerCycle); err != nil || f.off || f.bootedAt < before+5*time.Second {
		t.Errorf("a power cycle of the two: %v", err)
	}
}

func TestPowerCommands(t *testing.T) {
	log := filepath.Join(t.TempDir(), "relay")
	r, w := wired(t, fmt.Sprintf(`ecu: {power_off: {command: [sh, -c, "echo off >>%s"]}, power_on: {command: [sh, -c, "echo on >>%[1]s"]}}`, log))
	r.Expect(passing, trial.ReasonOK)
	// Nothing acknowledges while the ECU is off. A lost link ends the Procedure, which must not leave the ECU off.
	for _, kind := range []can.FaultKind{can.FaultNoAck, can.FaultErrorPassive, can.FaultQueueFull, can.FaultLinkDown} {
		w.after(time.Second, func() { w.port.Inject(&can.Fault{Kind: kind}) })
		recording, err := r.Rig.Run(t.Context(), trial.Procedure{Actions: []trial.Action{powerOff, trial.Wait(2 * time.Second), powerOn}}, nil)
		if err != nil || (recording.Fault != nil) != (kind == can.FaultLinkDown) {
			t.Errorf("%s: %v, %v", kind, recording.Fault, err)
		}
		if got, _ := os.ReadFile(log); string(got) != "off\non\n" {
			t.Errorf("%s: the relay got %q", kind, got)
		}
		if err := os.Remove(log); err != nil {
			t.Fatal(err)
		}
	}
}
