package search

import (
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/input/suggest"
	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

// The names of the strategies.
const (
	EA       = "ea"
	Boundary = "boundary"
	Random   = "random"
	MCTS     = "ast-mcts"
	CEM      = "ast-cem"
	PathGA   = "path-ga"
	// Listed does not search. It plays the tests of Settings.Suite.
	Listed = "suite"
)

// Names lists the strategies that need nothing but verdicts, the default first.
func Names() []string { return []string{EA, Boundary, Random} }

// AllNames adds those that need a scenario's feedback.
func AllNames() []string { return append(Names(), MCTS, CEM, PathGA) }

const (
	maxKnownFailures = 100_000
	// listedFailures bounds the messages about error_hit_set.
	listedFailures = 10
)

// Settings says what to search, and how.
type Settings struct {
	Strategy string `json:"strategy"` // ea, boundary, random, ast-mcts, ast-cem or path-ga.
	// Seed makes the search repeatable. Without it, one is drawn and recorded.
	Seed *uint64 `json:"seed"`
	trial.Space
	// Parameters are the scenario's dimensions beyond t_start and t_end.
	Parameters trial.Parameters `json:"parameters,omitempty"`
	// Episode is the scenario's drive, if it has one in place of parameters.
	Episode       episode.Model  `json:"episode,omitzero"`
	KnownFailures []trial.Point  `json:"error_hit_set"` // Failures that are known before the search begins.
	EA            EASettings     `json:"ea"`
	AST           StressSettings `json:"ast"`
	Path          PathSettings   `json:"path"`
	Suite         Suite          `json:"suite,omitzero"`
}

// Domain is the space with the further parameters.
func (s Settings) Domain() trial.Domain {
	return trial.Domain{Space: s.Space, Parameters: s.Parameters}
}

// Ranges is the domain with an episode's values as further parameters. It may have more axes than a
// Vector, and serves to tell which points are Near each other.
func (s Settings) Ranges() trial.Domain {
	return trial.Domain{Space: s.Space, Parameters: slices.Concat(s.Parameters, s.Episode.Parameters())}
}

// Check says why a point does not belong to this search.
func (s Settings) Check(p trial.Point) error {
	if s.Episode.Steps > 0 {
		_, err := s.Episode.Values(p)
		return err
	}
	return s.Domain().Check(p)
}

// ValueNames lists what a point holds besides t_start and t_end.
func (s Settings) ValueNames() []string { return s.Ranges().Parameters.Names() }

// Suitable lists the strategies that can search this scenario. The caller must check that there is a
// state signal for path-ga.
func (s Settings) Suitable() []string {
	if s.Episode.Steps > 0 {
		return []string{MCTS, CEM, Random}
	}
	return append(Names(), PathGA)
}

// Ignores reports whether a key belongs to another strategy than the chosen one.
func (s Settings) Ignores(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	return section == "ea" && s.Strategy != EA || section == "path" && s.Strategy != PathGA ||
		section == "ast" && s.Strategy != MCTS && s.Strategy != CEM || section == "suite" && s.Strategy != Listed
}

// DefaultSettings is the evolutionary search of the five-second window.
func DefaultSettings() Settings {
	return Settings{Strategy: EA, Space: trial.DefaultSpace(), EA: DefaultEASettings(), AST: DefaultStressSettings(), Path: DefaultPathSettings()}
}

// Validate reports every error in the settings.
func (s Settings) Validate() error { return Errors(s.Problems()) }

// Problems lists every error and warning. A strategy's own settings count only for it.
func (s Settings) Problems() []Problem {
	problems := []Problem{}
	note := func(key string, err error) { problems = append(problems, ProblemOf(key, err)...) }
	switch {
	case s.Strategy == Listed && len(s.Suite.Tests) > 0:
		for _, test := range s.Suite.Tests {
			note("suite", s.Check(test.Point))
		}
	case !slices.Contains(AllNames(), s.Strategy):
		note("strategy", suggest.Unknown("strategy", s.Strategy, AllNames()))
	case !slices.Contains(s.Suitable(), s.Strategy):
		note("strategy", fmt.Errorf("the strategy %s does not suit this scenario; those for one with scenario.episode are %s, %s and %s",
			s.Strategy, MCTS, CEM, Random))
	}
	domain := s.Parameters.Validate()
	if s.Episode.Steps != 0 {
		domain = s.Episode.Validate()
		note("ast", s.AST.Validate())
	}
	note("scenario", domain)
	if s.Strategy == PathGA {
		note("path", s.Path.Validate())
	}
	problems = append(problems, spaceProblems(s.Space)...)
	if s.Space.Validate() == nil && domain == nil {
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
func (s Settings) CycleZero() Cycle {
	var cycle Cycle
	for _, p := range s.KnownFailures {
		cycle.Outcomes = append(cycle.Outcomes,
			trial.Outcome{Point: p, Verdict: trial.Fail, Reason: trial.ReasonReported, Source: trial.SourceManual})
	}
	return cycle
}

// spaceProblems finds the keys that are at fault. It sets them one by one in a space that is otherwise valid.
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
