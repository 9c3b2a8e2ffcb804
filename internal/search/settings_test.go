package search

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"edrbench/internal/trial"
)

func TestProblemsNameEveryKeyAtOnce(t *testing.T) {
	for change, want := range map[string][]string{
		`{"seed": 7, "error_hit_set": [{"t_start": -4025, "t_end": -300}]}`: nil,

		`{"strategy": "boundry"}`:                                  {"strategy"},
		`{"T_Start": 0}`:                                           {"T_Start"},
		`{"t_0": 999999}`:                                          {"t_0"},
		`{"d_min": 5021}`:                                          {"d_min"},
		`{"T_Start": -5}`:                                          {"ea.sigma_min"},
		`{"T_Start": -5, "strategy": "random"}`:                    nil,
		`{"error_hit_set": [{"t_start": 20}]}`:                     {"error_hit_set"},
		`{"ea": {"lambda_new": 1, "beta": 0}}`:                     {"ea.lambda_new", "ea.beta"},
		`{"t_0": -6000, "offset": -1, "d_min": 0, "ea": {"s": 3}}`: {"T_Start", "offset", "d_min", "ea.s"},
	} {
		settings := DefaultSettings()
		if err := json.Unmarshal([]byte(change), &settings); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, problem := range settings.Problems() {
			got = append(got, problem.Key)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", change, got, want)
		}
		if err := settings.Validate(); (err != nil) != (want != nil) {
			t.Errorf("%s: Validate returns %v", change, err)
		}
	}
}

func TestAWarningIsNoError(t *testing.T) {
	settings := DefaultSettings()
	settings.EA.ExploreEvery = 1
	if problems := settings.Problems(); len(problems) != 1 || !problems[0].Warning || settings.Validate() != nil {
		t.Errorf("got %v and %v", problems, settings.Validate())
	}
}

func TestManyBadKnownFailuresGiveAShortAnswer(t *testing.T) {
	settings := DefaultSettings()
	settings.KnownFailures = make([]trial.Point, maxKnownFailures)
	if problems := settings.Problems(); len(problems) != listedFailures || !strings.Contains(problems[2].Message, "entry 3: (0, 0)") {
		t.Errorf("got %v", problems)
	}
	settings.KnownFailures = append(settings.KnownFailures, trial.Point{})
	if problems := settings.Problems(); len(problems) != 1 || !strings.Contains(problems[0].Message, "the limit is 100000") {
		t.Errorf("got %v", problems)
	}
}
