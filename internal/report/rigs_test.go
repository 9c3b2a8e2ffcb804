package report

import (
	"strings"
	"testing"

	"edrbench/internal/edr"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func TestFindingsNameTheirRigs(t *testing.T) {
	st := must(store.Open(t.TempDir()))
	defer st.Close()
	plan := store.Plan{Mode: store.ModeRig, Search: search.DefaultSettings()}
	id := must(st.Create(plan, false)).ID
	bench := func(name string) trial.Target {
		return trial.Target{Bus: trial.BusSocketCAN, Interface: name, ECU: "ECU on " + name}
	}
	must(0, st.Bind(id, bench("can0")))
	must(0, st.SaveRig(id, store.Rig{Name: "a", Bench: bench("can0")}))
	must(0, st.SaveRig(id, store.Rig{Name: "b", Bench: bench("can1"), Model: &edr.Model{Defects: []edr.Defect{
		{Check: "speed", Reason: trial.ReasonPreCrash, Detail: "the speed is wrong"},
	}}}))
	// Each point is played three times on b, and then on a.
	play := func(point trial.Point, reason trial.Reason, onA ...trial.Reason) {
		var entries []*store.Entry
		for i, found := range append([]trial.Reason{reason, reason, reason}, onA...) {
			entry := &store.Entry{Trial: store.Trial{Campaign: id, Kind: store.KindRerun, Rig: "b", Point: point, Verdict: found.Verdict(), Reason: found}}
			if i == 0 {
				entry.Kind, entry.Concludes, entry.Reproduction = store.KindSearch, true, trial.Reproduction{Reruns: 2, Reproduced: 2}
			} else if i > 2 {
				entry.Rig = "a"
			}
			entries = append(entries, entry)
		}
		must(0, st.Commit(id, 0, entries))
	}
	play(trial.Point{Start: -4000, End: -300}, trial.ReasonDeltaV, trial.ReasonDeltaV)
	play(trial.Point{Start: -2000, End: -1500}, trial.ReasonNoRecord, trial.ReasonOK, trial.ReasonOK)

	summary := must(Summarize(st, must(st.Latest())))
	if len(summary.Findings) != 3 {
		t.Fatalf("got %+v", summary.Findings)
	}
	for i, want := range [][]string{
		{"no_record: only on rig b: ", "fails on b (3 of 3); passes on a (2 of 2); so the fault is that rig's or its ECU's", "--interface can1"},
		{"delta_v: fail", "fails on a (1 of 1), b (3 of 3)\n"},
		{"only on rig b: fails with the crash alone: the speed is wrong", "--interface can1", "--rig b"},
	} {
		for _, part := range want {
			if text := findingText(summary.Findings[i]); !strings.Contains(text, part) {
				t.Errorf("%q is not in\n%s", part, text)
			}
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
