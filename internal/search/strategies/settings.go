package strategies

import (
	"fmt"
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/search/ea"
	"edrbench/internal/suggest"
	"edrbench/internal/trial"
)

const (
	maxKnownFailures = 100_000
	// listedFailures bounds the messages about error_hit_set.
	listedFailures = 10
)

// Settings says what to search, and how.
type Settings struct {
	Strategy string `json:"strategy"`
	// Seed is nil if the caller is to draw one.
	Seed *uint64 `json:"seed"`
	trial.Space
	// Parameters are the scenario's dimensions beyond t_start and t_end.
	Parameters    trial.Parameters `json:"parameters,omitempty"`
	KnownFailures []trial.Point    `json:"error_hit_set"`
	EA            ea.Settings      `json:"ea"`
}

// Problem is an error or a warning. Its Key is the setting's JSON path, such as "d_min" or "ea.popsize".
type Problem = ea.Problem

// DefaultSettings is the evolutionary search of the five-second window.
func DefaultSettings() Settings {
	return Settings{Strategy: EA, Space: trial.DefaultSpace(), EA: ea.DefaultSettings()}
}

// Validate reports every error in the settings.
func (s Settings) Validate() error { return ea.Errors(s.Problems()) }

// Problems lists every error and warning. The ea settings count only for that strategy.
func (s Settings) Problems() []Problem {
	problems := []Problem{}
	if !slices.Contains(Names(), s.Strategy) {
		problems = append(problems, Problem{Key: "strategy", Message: suggest.Unknown("strategy", s.Strategy, Names()).Error()})
	}
	problems = append(problems, spaceProblems(s.Space)...)
	if s.Space.Validate() == nil {
		problems = append(problems, s.knownFailureProblems()...)
	}
	if s.Strategy == EA {
		for _, problem := range s.EA.Problems(s.Space) {
			problem.Key = "ea." + problem.Key
			problems = append(problems, problem)
		}
	}
	return problems
}

// CycleZero holds the failures known in advance, to be told before the first Ask.
func (s Settings) CycleZero() search.Cycle {
	var cycle search.Cycle
	for _, p := range s.KnownFailures {
		cycle.Outcomes = append(cycle.Outcomes,
			trial.Outcome{Point: p, Verdict: trial.Fail, Reason: trial.ReasonReported, Source: trial.SourceManual})
	}
	return cycle
}

// spaceProblems tries the keys one by one in a space that is otherwise sound, to learn which is at fault.
func spaceProblems(space trial.Space) []Problem {
	var problems []Problem
	sound := trial.Space{From: -trial.MaxSpan, To: trial.MaxSpan, MinDuration: 1}
	try := func(key string, set func(*trial.Space)) {
		changed := sound
		set(&changed)
		if err := changed.Validate(); err != nil {
			problems = append(problems, Problem{Key: key, Message: err.Error()})
			return
		}
		sound = changed
	}
	windowKey := "T_Start"
	if space.To > trial.MaxSpan {
		windowKey = "t_0"
	}
	try(windowKey, func(s *trial.Space) { s.From, s.To = space.From, space.To })
	try("offset", func(s *trial.Space) { s.Offset = space.Offset })
	try("d_min", func(s *trial.Space) { s.MinDuration = space.MinDuration })
	return problems
}

func (s Settings) knownFailureProblems() []Problem {
	const key = "error_hit_set"
	if len(s.KnownFailures) > maxKnownFailures {
		return []Problem{{Key: key, Message: fmt.Sprintf("%s holds %d tuples; the limit is %d", key, len(s.KnownFailures), maxKnownFailures)}}
	}
	var problems []Problem
	for i, p := range s.KnownFailures {
		if err := s.Check(p); err != nil && len(problems) < listedFailures {
			problems = append(problems, Problem{Key: key, Message: fmt.Sprintf("%s, entry %d: %v", key, i+1, err)})
		}
	}
	return problems
}
