package search

import (
	"cmp"

	"edrbench/internal/input"
)

// RewardForm says when the reward is paid.
type RewardForm string

// StepForm pays each step's log-probability, and at the end the event's reward or minus the miss
// distance. EpisodicForm pays log-probability minus miss distance at the end, scaled for an event.
const (
	StepForm     RewardForm = "step"
	EpisodicForm RewardForm = "episodic"
)

// StressSettings are the bench file's search.ast.
type StressSettings struct {
	Reward RewardForm `json:"reward"` // step or episodic.
	// EventBonus is added to a failure's reward in the step form. EventFactor scales it in the episodic form.
	EventBonus  float64 `json:"event_bonus"`
	EventFactor float64 `json:"event_factor"`
	// MissWeight turns the miss distance into the units of a log-probability.
	MissWeight float64 `json:"miss_weight"`
	// A node of the tree gets a new action while it has at most K·N^Alpha. C weighs exploration.
	K     float64 `json:"k"`
	Alpha float64 `json:"alpha"`
	C     float64 `json:"c"`
	// Feed is the share of a rollout's values that are taken from the best episode so far.
	Feed float64 `json:"feed"`
	// The cross-entropy method draws Samples episodes a cycle, and moves toward the best share Elite.
	Samples int     `json:"samples"`
	Elite   float64 `json:"elite"`
	// TopK is how many of the likeliest failures are listed.
	TopK int `json:"top_k"`
}

// DefaultStressSettings puts any failure above any pass, and then prefers the likelier.
func DefaultStressSettings() StressSettings {
	return StressSettings{
		Reward: StepForm, EventBonus: 100, EventFactor: 0.01, MissWeight: 10,
		K: 1, Alpha: 0.5, C: 1, Feed: 0.8, Samples: 20, Elite: 0.25, TopK: 10,
	}
}

// Validate reports a setting that is out of range.
func (s StressSettings) Validate() error {
	return cmp.Or(
		input.OneOf("reward", s.Reward, StepForm, EpisodicForm),
		input.Require(s.EventBonus >= 0 && s.EventFactor >= 0 && s.MissWeight >= 0 && s.C >= 0 && s.K > 0,
			"event_bonus, event_factor, miss_weight and c must not be negative, and k must be above 0"),
		input.Require(s.Alpha > 0 && s.Alpha <= 1 && s.Feed >= 0 && s.Feed < 1 && s.Elite > 0 && s.Elite <= 1,
			"alpha and elite are above 0 and up to 1, and feed is from 0 to below 1"),
		input.InRange("samples", s.Samples, 4, 10_000),
		input.InRange("top_k", s.TopK, 1, 1000),
	)
}

// Return is the sum of an episode's rewards.
func (s StressSettings) Return(logLikelihood float64, event bool, miss float64) float64 {
	switch miss *= s.MissWeight; {
	case !event:
		return logLikelihood - miss
	case s.Reward == EpisodicForm:
		return (logLikelihood - miss) * s.EventFactor
	default:
		return logLikelihood + s.EventBonus
	}
}
