package store

import (
	"maps"
	"testing"

	"edrbench/internal/trial"
)

func TestTheSearchHearsOfReruns(t *testing.T) {
	stray, other := trial.Point{Start: -900, End: -40}, trial.Point{Start: -800, End: -40}
	told := Cycle{Outcomes: []Outcome{
		{Outcome: trial.Outcome{Point: stray, Verdict: trial.Fail}, Reproduction: trial.Reproduction{Reruns: 2}},
		{Outcome: trial.Outcome{Point: other, Verdict: trial.Fail}},
	}}.Told()
	if want := map[trial.Point]trial.Reproduction{stray: {Reruns: 2}}; !maps.Equal(told.Reruns, want) {
		t.Errorf("told %v, want %v", told.Reruns, want)
	}
}
