package characterize

import (
	"cmp"
	"context"

	"edrbench/internal/trial"
)

// findReadiness plays the crash alone at the shortest gap that two trials can have. An ECU that does not record
// that rightly keeps the long lead-in, or its failures would be blamed on the points.
func (s *study) findReadiness(ctx context.Context) error {
	// A try is lost to a late frame, or to the erasure of a full store.
	const wanted, mostTries = 2, 6
	s.model.ReadyAgain = true
	if err := s.adopt(); err != nil {
		return refusal("%v", err)
	}
	passes, possible := 0, s.Tester.Rig.CanRunOn() && !s.model.RecordsTrivial
	for try := 0; possible && passes < wanted && try < mostTries && s.model.Probes < MaxProbes; try++ {
		result, err := s.playCrashAlone(ctx, s.lastDrive)
		switch {
		case err != nil:
			return err
		case result.Verdict == trial.Fail || result.Reason == trial.ReasonShortLeadIn || result.Reason == trial.ReasonStoreFull:
			// A crash alone that gets no record is taken for a sign of a full store.
			possible = false
		case result.Verdict == trial.Error:
			return &trial.Fault{Reason: result.Reason, Detail: result.Detail}
		case result.Verdict == trial.Pass && result.Evidence.Recording.RanOn:
			passes++
		}
	}
	s.model.ReadyAgain = passes == wanted
	return s.adopt()
}

// playCrashAlone plays the bench's crash as a probe. follows is that of a trial.Request.
func (s *study) playCrashAlone(ctx context.Context, follows uint64) (trial.Result, error) {
	if err := s.count(); err != nil {
		return trial.Result{}, err
	}
	request := trial.Request{Control: true, Variation: uint64(s.model.Probes), Follows: follows}
	script, err := s.Tester.Scenario.Script(request)
	if err != nil {
		return trial.Result{}, refusal("%v", err)
	}
	if s.strength > leastStrength {
		script.Pulses[0].DeltaV = s.strength
	}
	result, err := s.Tester.RunScript(ctx, request, script, nil)
	s.lastDrive = cmp.Or(result.Drive, request.Variation)
	return result, err
}
