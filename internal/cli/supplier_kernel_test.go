//go:build cankernel

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"edrbench/internal/can/bustest"
	"edrbench/internal/trial"
)

func TestKernelVMSupplierECU(t *testing.T) {
	bustest.RequireVM(t)
	folder, data := t.TempDir(), t.TempDir()
	noError(t, os.CopyFS(folder, os.DirFS("testdata")))
	t.Chdir(filepath.Join(folder, "supplier"))
	ecu := launch(t, exec.CommandContext(t.Context(), "/usr/bin/python3", "-S", "ecu.py", "vcan0"), "ready")

	launchLine(t, "run --config bench.yaml --bus socketcan --interface vcan0 --seed 1 --trials 8 --fail-on-finding --data "+data).
		expectEnd(t, exitFindings)
	ecu.signal(t, syscall.SIGTERM)
	if output := ecu.expectEnd(t, -1); strings.Contains(output, "rejected") {
		t.Error("the ECU rejected a counter or a CRC")
	}

	rows := decodeLine[[]struct {
		trial.Point
		Reason    trial.Reason `json:"reason"`
		ECU       string       `json:"ecu"`
		Simulated bool         `json:"simulated"`
	}](t, "export --format json --data "+data)
	seen := map[trial.Reason]int{}
	for _, row := range rows {
		// The defect takes an event of 300 ms that is over before the crash.
		const longEvent, blur = 300, 15
		if max(row.Duration()-longEvent, longEvent-row.Duration()) < blur || row.End > -2*blur && row.End < -blur/3 {
			t.Errorf("%v is too near an edge to say what is right; take another seed", row.Point)
		}
		want := trial.ReasonOK
		if row.End > -blur {
			want = trial.ReasonMerged
		} else if row.Duration() > longEvent {
			want = trial.ReasonIncomplete
		}
		if seen[row.Reason]++; row.Reason != want || row.ECU != "RCM-4711-B" || row.Simulated {
			t.Errorf("got %+v, want %s from the supplier's ECU", row, want)
		}
	}
	if len(rows) != 8 || seen[trial.ReasonOK] == 0 || seen[trial.ReasonIncomplete] == 0 {
		t.Errorf("got %v, want 8 tuples on both sides of the defect", seen)
	}
	for _, run := range readHistory(t, data).trials {
		if run.Verdict == trial.Error {
			t.Errorf("trial %d: %s: %s", run.ID, run.Reason, run.Detail)
		}
	}
}
