package scenario

import (
	"cmp"
	"slices"
	"strconv"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

const (
	missFromJudge = "judge"
	// longestPath bounds what a chattering state signal can put in the store.
	longestPath = 256
)

// MissSignal names the ECU's signal that gives the miss distance, or is "".
func (s Settings) MissSignal() string {
	if s.Miss == missFromJudge {
		return ""
	}
	return s.Miss
}

// Feedback reads the miss distance and the path from a judged trial, if the settings ask for either.
func (s *Scenario) Feedback(result trial.Result) *trial.Feedback {
	if !result.Verdict.Decisive() || s.settings.Miss == "" && s.settings.StateSignal == "" && s.settings.Episode.Steps == 0 {
		return nil
	}
	// The reading takes longer after some verdicts, and must not lengthen the path.
	whilePlayed := func(name string) []float64 {
		recording := result.Evidence.Recording
		if signal := recording.Signal(name); signal != nil {
			count, _ := slices.BinarySearch(signal.Times, float64(recording.Played.End))
			return signal.Values[:count]
		}
		return nil
	}
	feedback, states := &trial.Feedback{}, whilePlayed(s.settings.StateSignal)
	for _, state := range states[:min(len(states), longestPath)] {
		feedback.Path = append(feedback.Path, cmp.Or(s.stateNames[state], strconv.FormatFloat(state, 'f', -1, 64)))
	}
	switch misses := whilePlayed(s.settings.MissSignal()); {
	case result.Verdict == trial.Fail:
	case len(misses) > 0:
		feedback.Miss = max(slices.Min(misses), 0)
	default:
		feedback.Miss = max(leastMargin(result.Evidence.Checks), 0)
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
