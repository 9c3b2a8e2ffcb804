//go:build cankernel

package cli

import (
	"fmt"
	"path/filepath"
	"testing"

	"edrbench/internal/can/bustest"
	"edrbench/internal/trial"
)

func TestKernelVMCanplayerGivesTheVerdictsOfStream(t *testing.T) {
	bustest.RequireVM(t)
	script, err := filepath.Abs("../../configs/rig/canplayer.sh")
	noError(t, err)
	bench := briefBenchWith(t, fmt.Sprintf("injection: {mode: command, rig: "+
		"{command: [%q, vcan0], timeout: 2m, marker_id: 0x07F, marks: start, mirror: can, lateral: true}}\n", script))
	launchSim(t, "--interface vcan0 --config "+bench)

	const search = " --seed 4 --trials 2"
	data := t.TempDir()
	launchLine(t, "run --interface vcan0 --config "+bench+search+" --data "+data).expectEnd(t, exitOK)
	played := readHistory(t, data)
	played.expectInProcessArchive(t, "--config "+briefBench+search)
	// The report prints this command for the finding.
	launchLine(t, "replay --t-start -885 --t-end -504 --bus sim --campaign 1 --data "+data).expectEnd(t, exitOK, "no_record")
	for _, run := range played.trials {
		if run.Verdict == trial.Error {
			t.Errorf("trial %d: %s: %s", run.ID, run.Reason, run.Detail)
		}
	}
}
