package pattern

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"edrbench/internal/localize/capture"
)

func TestFindFault(t *testing.T) {
	const turn, head, sensor = 0, 1, 2
	for name, c := range map[string]struct {
		seen []Sighting
		want Fault
	}{
		"nothing seen":            {},
		"two functions in order":  {seen: slices.Concat(sightings(sensor, 1, 1, 2, 3), sightings(head, 9, 1, 2, 3, 4, 5))},
		"one function twice":      {seen: sightings(sensor, 1, 1, 2, 3, 1, 2, 3)},
		"a start in the middle":   {sightings(turn, 1, 2, 3, 4, 5), Fault{Unexpected, Sighting{1, Step{turn, 1}}}},
		"a sequence left out":     {sightings(turn, 1, 1, 2, 4, 5), Fault{Nonsequential, Sighting{3, Step{turn, 3}}}},
		"the last one too early":  {sightings(turn, 1, 1, 5), Fault{Nonsequential, Sighting{2, Step{turn, 4}}}},
		"a restart before an end": {sightings(sensor, 1, 1, 2, 1, 2, 3), Fault{Nonsequential, Sighting{3, Step{sensor, 0}}}},
		"only a start":            {sightings(sensor, 4, 1), Fault{Disconnected, Sighting{5, Step{sensor, 1}}}},
	} {
		if got, found := FindFault(table2()[0], c.seen); got != c.want || found != (c.want.Break != "") {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestWithoutAFaultAllThatWasSeenIsR3(t *testing.T) {
	got := Ranks(table2()[0], sightings(2, 1, 1, 2, 3))
	if diff := cmp.Diff([3][]int{2: {8628, 8633, 8935, 10604, 8637, 8604}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestSharedSequencesGoToTheFunctionThatFollows(t *testing.T) {
	const turn, head = 0, 1
	seen := slices.Concat(sightings(turn, 1, 1, 2), sightings(head, 3, 3, 4, 5))
	resolveTwins(table2()[0], seen)
	if diff := cmp.Diff(sightings(head, 1, 1, 2, 3, 4, 5), seen); diff != "" {
		t.Error(diff)
	}
}

func TestRunsAreHeldOutWholeAndEveryFunctionIsTrained(t *testing.T) {
	var runs []*recording
	for function, count := range map[string]int{"once": 1, "twice": 2, "often": 11} {
		for range count {
			runs = append(runs, &recording{Run: &capture.Run{Function: function}})
		}
	}
	training, heldOut := holdOut(runs)
	var names []string
	for _, run := range heldOut {
		if names = append(names, run.Function); slices.Contains(training, run) {
			t.Errorf("a run of %s is on both sides", run.Function)
		}
	}
	if slices.Sort(names); !slices.Equal(names, []string{"often", "often", "twice"}) || len(training) != 11 {
		t.Errorf("held out %v, trained on %d", names, len(training))
	}
}
