package scenario

import (
	"math"

	"edrbench/internal/edr"
	"edrbench/internal/rig"
	"edrbench/internal/trial"
)

const (
	missFromJudge = "judge"
	// longestPath bounds what a chattering state signal can put in the store.
	longestPath = 256
)

// Feedback reads the miss distance and the path, if the settings ask for either.
func (s *Scenario) Feedback(played rig.Played, result trial.Result) *trial.Feedback {
	if s.settings.Miss == "" && s.State == nil && s.settings.Episode.Steps == 0 {
		return nil
	}
	feedback, least := &trial.Feedback{}, math.Inf(1)
	for i := range played.Events {
		// The readback takes longer after some verdicts, and must not lengthen the path.
		event := &played.Events[i]
		if event.Echo || event.At < played.Plan.Begin || event.At >= played.Plan.End {
			continue
		}
		if tap := s.Miss; tap != nil && tap.Message.Carries(&event.Frame, tap.Signal) {
			least = min(least, tap.Signal.Decode(&event.Frame))
		}
		if tap := s.State; tap != nil && tap.Message.Carries(&event.Frame, tap.Signal) {
			if state, n := tap.Name(&event.Frame), len(feedback.Path); n == 0 || n < longestPath && feedback.Path[n-1] != state {
				feedback.Path = append(feedback.Path, state)
			}
		}
	}
	if math.IsInf(least, 0) || math.IsNaN(least) {
		least = leastMargin(result.Evidence.Checks)
	}
	if result.Verdict == trial.Pass {
		feedback.Miss = max(least, 0)
	}
	return feedback
}

// leastMargin is how near the delta-V series came to the edge of what passes: 1 in the middle, 0 at the edge.
// Pre-crash samples are left out, since their margin follows the sampler's phase and not the drive.
func leastMargin(checks []trial.Check) float64 {
	least := 1.0
	for _, check := range checks {
		for _, sample := range check.Samples {
			if check.Name == edr.FieldDeltaV && sample.Recorded != nil && sample.High > sample.Low {
				least = min(least, 2*min(*sample.Recorded-sample.Low, sample.High-*sample.Recorded)/(sample.High-sample.Low))
			}
		}
	}
	return least
}
