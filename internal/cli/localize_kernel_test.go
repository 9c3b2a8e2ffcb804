//go:build cankernel

package cli

import (
	"os"
	"path/filepath"
	"testing"

	"edrbench/internal/can/bustest"
	"edrbench/internal/localize"
	"edrbench/internal/trial"
)

// Passes are stitched to the millisecond, which a busy host does not hold.
func TestKernelVMCaptureOverXCP(t *testing.T) {
	bustest.RequireVM(t)
	// With no rig time to spare, a capture plays the fewest trials. A stream at 1 kHz would make them far slower to emulate.
	bench := " --config " + briefBenchWith(t, `ecu: {write_timeout: 300ms}
injection: {mode: parameters, parameters: {delay: 1100ms}}
steps: {erase: [{session: 3}, {write: {did: 0x4100, data: "01"}}]}
xcp: {rig_time: 1s, reset: false, singles: 0, before: 50ms, after: 150ms, regions: [{symbol: "flash.*"}, {symbol: active.store}]}`)
	data := " --data " + t.TempDir()
	// A campaign in process, on both sides of the border, spares the rig the search for it.
	// This border does not move with the phase of the ECU's task.
	suite := filepath.Join(t.TempDir(), "suite.csv")
	noError(t, os.WriteFile(suite, []byte("t_start,t_end\n-300,-88\n-300,-89\n"), 0o600))
	launchLine(t, "run --bus sim --fault dead-time --suite "+suite+bench+data).expectEnd(t, exitOK, "1 passed, 1 failed")
	launchSim(t, "--interface vcan0 --fault dead-time"+bench)

	result := decodeLine[localize.Result](t, "localize --json"+bench+data+onVcan0)
	if result.Origin.Bench.Bus != trial.BusSocketCAN || len(result.Candidates) == 0 {
		t.Fatalf("got %+v", result)
	}
	// The crash reaches the recording level after some 94 ms.
	if first := result.Candidates[0]; first.Symbol != "active.store" || first.Difference.Failing != "0" || first.Difference.Passing != "1" ||
		result.Moment.Time < 90 || result.Moment.Time > 110 {
		t.Errorf("got %s, %+v", first.Symbol, first.Difference)
	}
}
