package worker

import (
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"edrbench/internal/trial"
)

const (
	// attemptsAlone is how often a trial outside a campaign is tried while its stimulus misses the tolerance.
	attemptsAlone = 3
	// hangsAlone is how often a trial must silence the ECU to be a failure, as in a campaign.
	hangsAlone = 3
)

// RunAlone plays a trial outside a campaign. A failure counts only if the crash alone then passes, so
// the control trial that follows one is returned too.
func (r *Tester) RunAlone(ctx context.Context, request trial.Request) (result trial.Result, control *trial.Result, err error) {
	result, err = r.runFairly(ctx, request)
	for hangs := 1; err == nil && !request.Control && result.Reason == trial.ReasonSilent && result.Stimulated; hangs++ {
		witness, reviveErr := r.revive(ctx, request.Variation+attemptsAlone)
		switch {
		case reviveErr != nil || witness.Verdict != trial.Pass:
			result.Detail = fmt.Sprintf("%s; and the crash alone did not pass after that (%s), so it may be the bench", result.Detail, witness.Detail)
			return result, &witness, reviveErr
		case hangs == hangsAlone:
			result.Verdict, result.Reason = trial.Fail, trial.ReasonHang
			result.Detail = fmt.Sprintf("the ECU stopped answering after this stimulus %d times, and control trials passed in between (%s)",
				hangs, result.Detail)
			return result, &witness, nil
		}
		request.Variation += 4 * attemptsAlone
		result, err = r.runFairly(ctx, request)
	}
	if err != nil || request.Control || result.Verdict != trial.Fail {
		return result, nil, err
	}
	before := r.Rig.WriteTimeout()
	witness, err := r.runFairly(ctx, trial.Request{Control: true, Variation: request.Variation + attemptsAlone})
	switch {
	case err != nil:
	case witness.Verdict != trial.Pass:
		result.Verdict, result.Reason = trial.Error, trial.ReasonControlFailed
		result.Detail = fmt.Sprintf("%s; but the crash alone does not pass either (%s), so the bench is wrong", result.Detail, witness.Detail)
	case r.Rig.WriteTimeout() > before:
		// The control trial showed that the ECU had not been given the time to write.
		request.Variation += 2 * attemptsAlone
		return r.RunAlone(ctx, request)
	}
	return result, &witness, err
}

// revive returns a control trial of an ECU that fell silent. It tries a reset and then a power cycle while those end in errors.
func (r *Tester) revive(ctx context.Context, variation uint64) (trial.Result, error) {
	control, err := r.runFairly(ctx, trial.Request{Control: true, Variation: variation})
	for _, remedy := range []trial.Remedy{trial.RemedyReset, trial.RemedyPowerCycle} {
		if err != nil || control.Verdict != trial.Error {
			break
		}
		// Even a remedy that reports an error may have worked.
		if failure := r.Apply(ctx, remedy); !errors.Is(failure, trial.ErrNoRemedy) {
			r.Rig.Log.Warn("applied a remedy", zap.String("remedy", string(remedy)), zap.Error(failure))
			variation += attemptsAlone
			control, err = r.runFairly(ctx, trial.Request{Control: true, Variation: variation})
		}
	}
	return control, err
}

func (r *Tester) runFairly(ctx context.Context, request trial.Request) (trial.Result, error) {
	for attempt := 1; ; attempt++ {
		result, err := r.Run(ctx, request)
		if err != nil || result.Verdict != trial.Inconclusive || attempt == attemptsAlone {
			return result, err
		}
		request.Variation++
	}
}
