//go:build cankernel

package cli

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"edrbench/internal/can/bustest"
	"edrbench/internal/store"
)

func TestKernelVMFleetNamesTheRigWithTheDefect(t *testing.T) {
	bustest.RequireVM(t)
	// Each test fails on the ECU with the defect, so whichever rig plays one first, the other must disagree.
	suite := filepath.Join(t.TempDir(), "suite.csv")
	noError(t, os.WriteFile(suite, []byte("t_start,t_end\n-400,-50\n-500,-55\n-600,-60\n-700,-45\n"), 0o644))
	data := t.TempDir()
	t.Setenv("EDRBENCH_CAMPAIGN_RERUNS", "2")
	launchSim(t, "--interface vcan0 --fault none"+brief)
	launchSim(t, "--interface vcan1"+brief)
	daemon, url := startHub(t, "run", "--config", briefBench, "--data", data, "--suite", suite, "--fleet-lease", "1m")
	for name, link := range map[string]string{"sound": "vcan0", "faulty": "vcan1"} {
		startBackground(t, workerCommand(t, url, name, t.TempDir(), "--config", briefBench, "--interface", link))
	}
	<-daemon.ended
	expectExit(t, daemon, exitOK, "only on rig faulty: ")
	tests, reruns := playedOn(t, data, store.KindSearch), playedOn(t, data, store.KindRerun)
	if !slices.Contains(tests, "faulty fail") || !slices.Contains(tests, "sound pass") || !slices.Contains(reruns, "sound pass") ||
		slices.Contains(slices.Concat(tests, reruns), "sound fail") || len(exportedResults(t, data)) != 4 {
		t.Errorf("the tests are %q, and the reruns %q", tests, reruns)
	}
}
