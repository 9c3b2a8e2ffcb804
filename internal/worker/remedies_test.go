package worker

import (
	"testing"

	"edrbench/internal/trial"
)

func TestAToolThatFailsCostsTheECUNoResetOrPowerCycle(t *testing.T) {
	if got := remedies(trial.Result{Verdict: trial.Error, Reason: trial.ReasonRigCommand}); len(got) > 0 {
		t.Errorf("a failure of the outside rig leads to %v", got)
	}
	if got := remedies(trial.Result{Verdict: trial.Error, Reason: trial.ReasonReadoutCommand}); len(got) > 0 {
		t.Error(got)
	}
}
