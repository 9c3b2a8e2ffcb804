package worker

import (
	"errors"
	"fmt"
	"time"

	"edrbench/internal/trial"
)

// ErrOtherSettings refuses a job that was made for a bench with other settings.
var ErrOtherSettings = errors.New("the job is for a bench with other settings")

// RigError ends Work because the rig does not work. The campaign stays unfinished.
type RigError struct {
	// Result is the last trial, with its evidence.
	Result trial.Result
	// Opening is set if no control trial passed since Work began.
	Opening bool
	// Waited is how long the outage had lasted.
	Waited time.Duration
	// LeftOut is set if control trials pass, but this many tests in a row stayed undecided.
	LeftOut int
}

func (e *RigError) Error() string {
	found := fmt.Sprintf("%s (%s): %s", e.Result.Verdict, e.Result.Reason, e.Result.Detail)
	switch {
	case e.Result.Reason.NeedsPerson():
		return e.Result.Detail
	case e.Result.Reason == trial.ReasonStoreFull:
		return "the control trial, a crash with no trivial event, was not recorded: " + e.Result.Detail
	case e.LeftOut > 0:
		return fmt.Sprintf("control trials pass, but %d tests in a row stayed undecided; the last was %s", e.LeftOut, found)
	case e.Opening:
		return "the control trial, a crash with no trivial event, did not pass, so check the bench; it was " + found
	}
	return fmt.Sprintf("the rig did not recover in %v (give_up_after); the last control trial was %s\n"+
		"The same command resumes the campaign.", e.Waited.Round(time.Second), found)
}
