package store

import (
	"testing"
	"time"

	"edrbench/internal/trial"
)

func TestATrialComesBackAsItWasCommitted(t *testing.T) {
	f := newFixture(t)
	for _, entry := range []*Entry{f.entry(KindSearch, at(-9, -1), trial.Fail), f.entry(KindControl, trial.Point{}, trial.Pass)} {
		entry.Variation = 1 << 40
		ok(t, f.Commit(f.id, 0, []*Entry{entry}))
		equal(t, "trial", must(f.Trial(entry.ID)), entry.Trial)
		equal(t, "evidence", must(f.Evidence(entry.ID)), f.result(entry.Verdict).Evidence)
	}
	_, err := f.Trace(2)
	is(t, err, ErrNoTrace)
	_, err = f.Trace(3)
	is(t, err, ErrNotFound)
	equal(t, "rig time", must(f.Tallies(f.id)).RigTime(), trial.Phases{Prepare: 2, Play: 40, Readback: 600})
}

func TestTrialsAreFilteredAndPaged(t *testing.T) {
	f := newFixture(t)
	for cycle := range 3 {
		f.propose()
		f.test(at(-10-cycle, -1), trial.Pass)
		f.test(at(-20-cycle, -1), trial.Fail)
		ok(t, f.Commit(f.id, 0, []*Entry{f.entry(KindControl, trial.Point{}, trial.Error)}))
	}
	ok(t, f.Finish(f.id, EndTrials, time.Now()))
	f.start(testPlan())
	equal(t, "an id of the next campaign", f.test(at(-10, -1), trial.Pass), 10)

	for name, test := range map[string]struct {
		filter Filter
		want   []int64
	}{
		"all":           {Filter{}, []int64{1, 2, 3, 4, 5, 6, 7, 8, 9}},
		"kind":          {Filter{Kind: KindControl}, []int64{3, 6, 9}},
		"verdict":       {Filter{Verdict: trial.Fail}, []int64{2, 5, 8}},
		"cycle":         {Filter{Cycle: new(2)}, []int64{4, 5, 6}},
		"previous page": {Filter{Before: 8, NewestFirst: true, Limit: 3}, []int64{7, 6, 5}},
		"foreign bound": {Filter{Before: 10, NewestFirst: true, Limit: 1}, []int64{9}},
	} {
		test.filter.Campaign = 1
		var ids []int64
		for _, found := range must(f.Trials(test.filter)) {
			ids = append(ids, found.ID)
		}
		equal(t, name, ids, test.want)
	}
}

func TestCyclesStreamAcrossPages(t *testing.T) {
	f := newFixture(t)
	for i := range cyclePage + 2 {
		f.propose(at(-10-i, -1))
		f.test(at(-10-i, -1), trial.Pass)
	}
	log := must(f.Log(must(f.Latest())))
	equal(t, "entries", len(log), cyclePage+2)
	for i, entry := range log {
		equal(t, "entry", entry, LogEntry{Cycle: i + 1, Point: at(-10-i, -1), Score: log[0].Score, Verdict: trial.Pass})
	}
}
