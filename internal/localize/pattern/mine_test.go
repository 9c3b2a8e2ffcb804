package pattern

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"edrbench/internal/localize/capture"
)

func row(itemsets ...[]int) []event {
	var events []event
	for frame, items := range itemsets {
		events = append(events, event{frame: frame, items: items})
	}
	return events
}

func mined(t *testing.T, database [][]event) [][]int {
	t.Helper()
	sequences, err := mine(t.Context(), database, []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
	if err != nil {
		t.Fatal(err)
	}
	var itemsets [][]int
	for _, s := range sequences {
		itemsets = append(itemsets, s.Offsets)
	}
	return itemsets
}

func TestSupportOfFourInFiveIsEnoughAndLessIsNot(t *testing.T) {
	full, short := row([]int{1, 2}, []int{3}, []int{4}), row([]int{1, 2}, []int{4})
	for count, want := range map[int][][]int{8: {{1, 2}, {3}, {4}}, 7: {{1, 2}, {4}}} {
		database := slices.Concat(slices.Repeat([][]event{short}, 10-count), slices.Repeat([][]event{full}, count))
		if diff := cmp.Diff(want, mined(t, database)); diff != "" {
			t.Errorf("%d of 10: %s", count, diff)
		}
	}
}

func supports(events []event, itemsets [][]int) bool {
	for _, e := range events {
		if len(itemsets) > 0 && !slices.ContainsFunc(itemsets[0], func(item int) bool { return !has(e.items, item) }) {
			itemsets = itemsets[1:]
		}
	}
	return len(itemsets) == 0
}

func TestMinedPatternIsFrequentAndNoSmallerThanAPlantedOne(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		planted := random.Perm(10)[:2+random.IntN(5)]
		database := make([][]event, 5+random.IntN(6))
		for i := range database {
			for _, item := range planted {
				if random.IntN(3) == 0 {
					database[i] = append(database[i], event{items: []int{random.IntN(10)}})
				}
				database[i] = append(database[i], event{items: []int{item, 10 + random.IntN(50)}})
			}
		}
		itemsets, support := mined(t, database), 0
		for _, events := range database {
			if supports(events, itemsets) {
				support++
			}
		}
		if 5*support < 4*len(database) || len(slices.Concat(itemsets...)) < len(planted) {
			t.Fatalf("planted %v, mined %v with a support of %d in %d", planted, itemsets, support, len(database))
		}
	}
}

func TestInputDrivenAddressesAreRareAndOnTime(t *testing.T) {
	const onTime, jittery, anyTime, busy = 1, 2, 3, 4
	var all []response
	for i := range 5 {
		run := &recording{Run: &capture.Run{Inputs: make([]capture.Input, 1)}, active: make([][]int, 30), counts: map[int]int{}}
		for _, update := range [][2]int{{onTime, 2}, {jittery, 4 + i%2}, {anyTime, 3 * i}, {busy, 2}, {busy, 9}} {
			run.active[i+update[1]] = append(run.active[i+update[1]], update[0])
			run.counts[update[0]]++
		}
		all = append(all, response{run, i, 30})
	}
	driven := inputDriven(all)
	if diff := cmp.Diff(map[int]int{onTime: 2, jittery: 5}, driven); diff != "" {
		t.Error(diff)
	}
	if events := all[0].drivenRange(driven); len(events) != 2 || !slices.Equal(events[0].items, []int{onTime, busy}) {
		t.Errorf("the range is %v", events)
	}
}
