package store

import (
	"math"
	"testing"
	"time"

	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

func TestSimilarFailuresShareAFewTraces(t *testing.T) {
	f := newFixture(t)
	for i := range 100 {
		f.test(at(-1001-i, -1), trial.Fail)
	}
	equal(t, "traces written", f.traced, failureTraces)
	equal(t, "a failure elsewhere has one", must(f.Trial(f.test(at(-2000, -1), trial.Fail))).HasTrace, true)
}

func TestFailuresThatDifferInAFurtherParameterHaveTheirOwnTraces(t *testing.T) {
	f, plan := newFixture(t), testPlan()
	plan.Search.Parameters = trial.Parameters{{Name: "voltage", Min: 6, Max: 12, Type: trial.Float}}
	ok(t, f.Finish(f.id, EndStopped, time.Now()))
	f.start(plan)
	for i := range 20 {
		for _, voltage := range []float64{6, 11} {
			f.test(plan.Search.Domain().At(trial.Vector{-1001, -1, voltage + float64(i)/100}), trial.Fail)
		}
	}
	equal(t, "traces written", f.traced, 2*failureTraces)
}

func TestTheLikeliestFailingDrivesKeepTheirTraces(t *testing.T) {
	f, plan := newFixture(t), testPlan()
	drive := episode.Model{Steps: 1, Step: 500, End: -500, Disturbances: []episode.Disturbance{{Name: "bump", Distribution: "normal", SD: 1}}}
	plan.Search.Episode, plan.Search.AST.TopK = drive, 2
	ok(t, f.Finish(f.id, EndStopped, time.Now()))
	f.start(plan)
	// All lie in one cell. A smaller bump is likelier.
	var traced []bool
	for _, bump := range []float64{0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.55, 0.45, 0.1} {
		traced = append(traced, must(f.Trial(f.test(drive.Point([]float64{bump}), trial.Fail))).HasTrace)
	}
	equal(t, "traces", traced, []bool{true, true, true, true, true, true, false, true, true})
}

func TestTheCapDropsTheLeastValuableFirst(t *testing.T) {
	f := newFixture(t)
	example, second := f.test(at(-1001, -1), trial.Fail), f.test(at(-1002, -1), trial.Fail)
	later := f.test(at(-2001, -1), trial.Fail)
	three := f.EvidenceBytes()
	limit := three * recentTrials
	f.SetEvidenceCap(limit)
	kept := func(id int64) bool { return must(f.Trial(id)).HasChecks }

	var last int64
	for i := range 1000 {
		if last = f.test(at(-3000-i, -1), trial.Pass); f.EvidenceBytes() > limit {
			t.Fatalf("%d bytes pass the cap of %d", f.EvidenceBytes(), limit)
		}
	}
	equal(t, "failures, an old pass, recent passes",
		[]bool{kept(example), kept(second), kept(later), kept(later + 1), kept(last - recentTrials), kept(last)},
		[]bool{true, true, true, false, true, true})
	equal(t, "the old pass's record", must(f.Evidence(later+1)), trial.Evidence{Record: []byte{1, 2, 3}})
	equal(t, "stored bytes", must(first(f.readers, scalar[int64], `SELECT sum(bytes) FROM evidence`)), f.EvidenceBytes())

	for _, want := range [][]bool{{true, false, true}, {true, false, false}} {
		three -= three / 3
		f.SetEvidenceCap(min(three, limit))
		f.test(at(-10, -1), trial.Pass)
		equal(t, "under a tight cap", []bool{kept(example), kept(second), kept(later)}, want)
	}
}

func TestAPassThatShowsAKnownDefectOutlastsTheOthers(t *testing.T) {
	f := newFixture(t)
	result := f.result(trial.Fail)
	result.Verdict, result.Reason = trial.Pass, trial.ReasonOK
	for range failureTraces + 1 {
		ok(t, f.Commit(f.id, 0, []*Entry{must(f.packer.Pack(Trial{Campaign: f.id, Kind: KindControl}, result))}))
	}
	f.SetEvidenceCap(f.EvidenceBytes() * recentTrials)
	for i := range 20 * recentTrials {
		f.test(at(-3000-i, -1), trial.Pass)
	}
	traced := must(f.Trials(Filter{Campaign: f.id, Traced: true}))
	equal(t, "passes with a trace", len(traced), failureTraces)
	equal(t, "the next one has evidence", must(f.Trial(traced[failureTraces-1].ID+1)).HasChecks, false)
}

func TestACapOfZeroKeepsOnlyRecords(t *testing.T) {
	f := newFixture(t)
	f.SetEvidenceCap(0)
	equal(t, "evidence", must(f.Evidence(f.test(at(-9, -1), trial.Fail))), trial.Evidence{Record: []byte{1, 2, 3}})
	equal(t, "traces written", f.traced, 0)
}

func TestChecksThatCannotBeStoredCostNothingElse(t *testing.T) {
	f := newFixture(t)
	result := f.result(trial.Fail)
	result.Evidence.Stimulus[0].Value = math.NaN()
	entry, err := f.packer.Pack(Trial{Campaign: f.id, Kind: KindSearch}, result)
	if err == nil {
		t.Error("the loss was not reported")
	}
	ok(t, f.Commit(f.id, 0, []*Entry{entry}))
	equal(t, "trace", string(must(f.Trace(entry.ID))), testTrace)
}

func TestACapDropsNothingOfOtherCampaigns(t *testing.T) {
	f := newFixture(t)
	earlier := []int64{f.test(at(-9, -1), trial.Pass), f.test(at(-8, -1), trial.Fail), f.test(at(-7, -1), trial.Fail)}
	size := f.EvidenceBytes()
	for _, limit := range []int64{0, 1, size / 2, 4 * size} {
		ok(t, f.Finish(f.id, EndTrials, time.Now()))
		f.start(testPlan())
		f.SetEvidenceCap(limit)
		before := f.EvidenceBytes()
		ok(t, f.Commit(f.id, 0, nil))
		for i := range 40 {
			f.test(at(-1000-100*i, -1), []trial.Verdict{trial.Pass, trial.Fail}[i%2])
			if i == 20 {
				f.writer.share = share{} // as after a restart
			}
		}
		if own := f.EvidenceBytes() - before; own > limit || own < limit-size/2 {
			t.Errorf("under a cap of %d the campaign keeps %d bytes", limit, own)
		}
		for _, id := range earlier {
			equal(t, "the first campaign's checks", must(f.Trial(id)).HasChecks, true)
		}
		equal(t, "its trace", string(must(f.Trace(earlier[2]))), testTrace)
	}
}
