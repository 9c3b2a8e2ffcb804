package campaign

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func badIndices(t *testing.T, err error) (indices []int) {
	t.Helper()
	bad, ok := errors.AsType[*store.BadPointsError](err)
	if !ok {
		t.Fatalf("got %v, want bad points", err)
	}
	for _, point := range bad.Points {
		indices = append(indices, point.Index)
	}
	return indices
}

func (d daemon) step(cycles int) Status {
	d.t.Helper()
	if err := d.Step(Current, cycles); err != nil {
		d.t.Fatal(err)
	}
	return d.until(func(s Status) bool { return s.State == StatePaused || s.State == StateFinished })
}

func TestSteppingGivesTheSameRun(t *testing.T) {
	b := newBench(t, 40)
	b.setup.Paused = true
	d := b.serve()
	equal(t, "cycle", d.await(StatePaused).Cycle, 0)
	equal(t, "tested after one step", d.step(1).Tested, 4)
	equal(t, "tested after three more", d.step(3).Tested, 16)
	d.stop()

	b.setup.Paused = false
	d = b.serve()
	equal(t, "tested after a restart", d.await(StatePaused).Tested, 16)
	runs := b.rig.runs()
	b.ok(d.Resume(Current))
	d.await(StateFinished)
	equal(t, "a control comes first", b.rig.requests[runs].Control, true)
	equal(t, "archive", b.archive(), undisturbed(t, 40))
	is(t, d.Step(Current, 1), ErrIdle)
}

func TestCommandsAnswerInMidTrial(t *testing.T) {
	b := newBench(t, 20)
	reached, release := b.rig.blockAt(2)
	d := b.serve()
	running := (<-reached).Point
	b.ok(d.Pause(Current))
	equal(t, "state", d.Status().State, StatePausing)
	equal(t, "predictions", len(must(d.PredictFor(1, []trial.Point{running}))), 1)
	equal(t, "effect", must(d.AddFailures(Current, []trial.Point{running}))[0].Effect, store.EffectAdded)
	release()

	status := d.await(StatePaused)
	equal(t, "tested, added, pending", []int{status.Tested, status.Added, len(status.Pending)}, []int{0, 1, 3})
	equal(t, "the rig's verdict is on record", len(b.trialsWhere(store.Filter{Kind: store.KindSearch}, atPoint(running))), 1)
	equal(t, "a step ends the cycle", d.step(1).Cycle, 1)
	b.ok(d.Resume(Current))
	d.await(StateFinished)
	equal(t, "archive", len(b.archive()), 21)
}

func TestStopKeepsHeldFailuresAsUnconfirmed(t *testing.T) {
	healthy := newBench(t, 40)
	healthy.run()
	failure := healthy.trials(store.Filter{Verdict: trial.Fail})[0]

	b := newBench(t, 40)
	reached, _ := b.rig.blockAt(int(failure.ID) + 1)
	d := b.serve()
	<-reached
	_, err := d.Start(Request{Search: b.setup.Search})
	is(t, err, ErrActive)
	b.ok(d.Stop(Current))
	equal(t, "end", d.Status().End, store.EndStopped)
	equal(t, "next campaign", must(d.Start(Request{Name: "next", Search: b.setup.Search, Budget: store.Budget{Cycles: 2}})).Campaign, 2)
	equal(t, "tested", d.await(StateFinished).Tested, 8)

	equal(t, "failures of the stopped campaign", must(b.store.Campaign(1)).Failures, 0)
	equal(t, "held failure", must(b.store.Trial(failure.ID)).Reason, trial.ReasonControlFailed)
}

func TestServeRunsTheConfiguredCampaignOnce(t *testing.T) {
	b := newBench(t, 8)
	d := b.serve()
	d.await(StateFinished)
	other := search.DefaultSettings()
	other.Strategy = search.Random
	must(d.Start(Request{Name: "by request", Search: other, Budget: store.Budget{Trials: 6}, Paused: true}))
	d.await(StatePaused)
	equal(t, "cleared", must(d.ClearHistory(Current)).Removed, 1)
	d.stop()

	d = b.serve()
	b.ok(d.Resume(Current))
	status := d.await(StateFinished)
	if status.Campaign != 2 || status.Tested != 6 || status.Name != "by request" || status.Strategy != search.Random {
		t.Fatalf("the requested campaign did not resume as it was: %+v", status)
	}
	d.stop()

	d = b.serve()
	equal(t, "after a restart", d.await(StateFinished).Campaign, 2)
	d.stop()
	b.setup.Settings.Trials = 9
	equal(t, "with new settings", b.serve().await(StateFinished).Campaign, 3)
}

func TestBadCommandsAreRefused(t *testing.T) {
	b := newBench(t, 8)
	b.setup.Paused = true
	d := b.serve()
	search := b.setup.Search
	search.EA.PopSize = 0
	_, err := d.Start(Request{Name: "two\nlines", Search: search, Budget: store.Budget{Cycles: -1}, Mode: "manul"})
	for _, want := range []string{"name", "popsize", "cycles", `did you mean "manual"`} {
		if _, ok := errors.AsType[*InputError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("no word of %s in %v", want, err)
		}
	}
	if _, ok := errors.AsType[*InputError](d.Step(Current, 0)); !ok {
		t.Error("a step of no cycles was taken")
	}
	is(t, d.Verdicts(Current, nil), ErrNotManual)
	_, err = d.AddFailures(Current, []trial.Point{{Start: -9, End: -8}, {Start: -8, End: -9}, {Start: -9000}})
	equal(t, "bad points", badIndices(t, err), []int{1, 2})
	equal(t, "added", d.Status().Added, 0)
}

func TestFailuresEnteredByHandReachTheSearch(t *testing.T) {
	fresh := trial.Point{Start: -3000, End: -2000}
	play := func(restart bool) []store.Outcome {
		b := newBench(t, 40)
		b.setup.Paused = true
		d := b.serve()
		d.step(1)
		early := firstWith(b.archive(), trial.Pass).Point
		d.step(2)
		current := firstWith(b.archive()[8:], trial.Pass).Point
		before := must(d.PredictFor(1, []trial.Point{fresh}))[0]

		points := []trial.Point{fresh, early, current, fresh}
		var additions []store.Addition
		if restart {
			d.stop()
			additions = must(b.store.AddFailures(points, trial.Space{}))
			d = b.serve()
		} else {
			additions = must(d.AddFailures(Current, points))
		}
		equal(t, "additions", additions, []store.Addition{
			{Point: fresh, Effect: store.EffectAdded}, {Point: early, Effect: store.EffectOverridden},
			{Point: current, Effect: store.EffectMarked}, {Point: fresh, Effect: store.EffectKnown},
		})
		if after := must(d.PredictFor(1, []trial.Point{fresh}))[0]; after <= before {
			t.Errorf("the prediction went from %v to %v", before, after)
		}
		if d.step(2); restart {
			d.stop()
			d = b.serve()
		}
		b.ok(d.Resume(Current))
		d.await(StateFinished)
		return b.archive()
	}
	archive := play(false)
	equal(t, "entries", len(archive), 41)
	equal(t, "archive with restarts", play(true), archive)
	if archive[40].Point == undisturbed(t, 40)[39].Point {
		t.Error("the failures did not steer the search")
	}
}

func TestManualModeGivesTheSameRunAsTheRig(t *testing.T) {
	b := newBench(t, 1)
	d := b.serve()
	d.await(StateFinished)
	runs := b.rig.runs()
	must(d.Start(Request{Name: "by hand", Search: b.setup.Search, Budget: store.Budget{Trials: 22}, Mode: store.ModeManual}))
	for cycle := 1; cycle <= 6; cycle++ {
		if cycle == 3 {
			d.stop()
			d = b.serve()
		}
		var verdicts []Verdict
		for _, point := range d.await(StateAwaitingVerdicts).Pending {
			verdicts = append(verdicts, Verdict{point, trial.Pass})
			if inBand(point) {
				verdicts[len(verdicts)-1].Verdict = trial.Fail
			}
		}
		slices.Reverse(verdicts)
		b.ok(d.Verdicts(Current, verdicts))
	}
	equal(t, "bench", d.await(StateFinished).Bench, trial.Target{Bus: trial.BusManual})
	equal(t, "trials on the rig", b.rig.runs(), runs)
	want := undisturbed(t, 22)
	for i := range want {
		if want[i].Reproduction = (trial.Reproduction{}); want[i].Failed() {
			want[i].Reason = trial.ReasonReported
		}
	}
	equal(t, "archive", b.archive(), want)
}

func TestAFailureEnteredByHandCannotBeRemoved(t *testing.T) {
	b := newBench(t, 1)
	d := b.serve()
	d.await(StateFinished)
	must(d.Start(Request{Search: b.setup.Search, Mode: store.ModeManual, Paused: true}))
	b.ok(d.Step(Current, 1))
	set := d.await(StateAwaitingVerdicts).Pending

	equal(t, "effect", must(d.AddFailures(Current, set[:1]))[0].Effect, store.EffectMarked)
	err := d.Verdicts(Current, []Verdict{{set[0], trial.Pass}, {set[1], trial.Pass}, {set[2], trial.Error}, {trial.Point{}, trial.Pass}})
	equal(t, "bad verdicts", badIndices(t, err), []int{0, 2, 3})
	b.ok(d.Verdicts(Current, []Verdict{{set[0], trial.Fail}, {set[1], trial.Pass}, {set[2], trial.Pass}, {set[3], trial.Pass}}))
	d.await(StatePaused)
	b.ok(d.Verdicts(Current, []Verdict{{set[1], trial.Fail}}))
	status := d.Status()
	equal(t, "cycle, tested, failures", []int{status.Cycle, status.Tested, status.Failures}, []int{1, 4, 2})
}

func TestACommandReachesOnlyTheCampaignThatItNames(t *testing.T) {
	b := newBench(t, 8)
	b.setup.Paused = true
	d := b.serve()
	b.ok(d.Stop(1))
	_, err := d.AddFailures(1, []trial.Point{{Start: -9, End: -8}})
	is(t, err, ErrIdle)
	next := Request{After: 1, Search: b.setup.Search, Paused: true}
	must(d.Start(next))
	before := d.await(StatePaused)

	b.ok(d.Stop(1))
	_, startErr := d.Start(next)
	_, addErr := d.AddFailures(1, []trial.Point{{Start: -9, End: -8}})
	_, clearErr := d.ClearHistory(1)
	for _, err := range []error{d.Pause(1), d.Resume(1), d.Step(1, 1), d.Stop(9), startErr, addErr, clearErr} {
		is(t, err, ErrNotCurrent)
	}
	after := d.Status()
	equal(t, "campaign, cycle, added", []int{int(after.Campaign), after.Cycle, after.Added}, []int{2, before.Cycle, 0})
	equal(t, "state", after.State, StatePaused)
	equal(t, "waiting", len(must(b.store.WaitingFailures())), 0)
}

func TestClearingKeepsTheCurrentCampaignEvenIfALogIsNewer(t *testing.T) {
	b := newBench(t, 8)
	b.interrupt(4)
	must(must(b.store.NewImport()).Finish(store.Plan{Mode: store.ModeLog}, trial.Target{Bus: trial.BusLog}))
	b.setup.Paused = true
	d := b.serve()
	equal(t, "removed", must(d.ClearHistory(1)).Removed, 0)
	b.ok(d.Resume(1))
	equal(t, "tested", d.await(StateFinished).Tested, 8)
}

func TestVerdictsCanBeRepeatedAndCorrectedAfterTheirCycle(t *testing.T) {
	b := newBench(t, 1)
	d := b.serve()
	d.await(StateFinished)
	must(d.Start(Request{Search: b.setup.Search, Budget: store.Budget{Cycles: 2}, Mode: store.ModeManual}))
	var sets [2][]Verdict
	for i := range sets {
		for _, point := range d.until(func(s Status) bool { return s.Cycle == i+1 }).Pending {
			sets[i] = append(sets[i], Verdict{point, trial.Pass})
		}
		b.ok(d.Verdicts(2, sets[i]))
		d.until(func(s Status) bool { return s.Cycle == 2 && (i == 0 || s.State == StateFinished) })
		b.ok(d.Verdicts(2, sets[i]))
	}
	b.ok(d.Verdicts(2, []Verdict{{sets[1][0].Point, trial.Fail}}))
	equal(t, "tested, failures", []int{d.Status().Tested, d.Status().Failures}, []int{8, 1})
	is(t, d.Verdicts(2, []Verdict{{trial.Point{Start: -9, End: -8}, trial.Fail}}), ErrIdle)

	must(d.Start(Request{Search: b.setup.Search, Mode: store.ModeManual, Paused: true}))
	b.ok(d.Verdicts(2, []Verdict{{sets[0][0].Point, trial.Fail}}))
	equal(t, "failures of each campaign", []int{must(b.store.Campaign(2)).Failures, d.Status().Failures}, []int{2, 0})
}

func TestServeResumesACheckThatLocksOnlyIfThatIsAllowed(t *testing.T) {
	b := newBench(t, 1)
	d := b.serve()
	d.await(StateFinished)
	listed := b.setup.Search
	listed.Strategy, listed.Suite = search.Listed, suiteOf(4)
	must(d.Start(Request{Search: listed, Paused: true, Conformance: &store.Conformance{AllowLocking: true}}))
	d.await(StatePaused)
	d.stop()

	err := NewController(b.store, b.worker(), zap.NewNop()).Serve(t.Context(), b.setup)
	if err == nil || !strings.Contains(err.Error(), "--allow-locking: was true, now false") {
		t.Fatalf("got %v", err)
	}
	b.setup.AllowLocking = true
	equal(t, "resumed", b.serve().await(StatePaused).Campaign, 2)
}

func TestCommandsFromManyGoroutinesKeepTheArchiveSound(t *testing.T) {
	b := newBench(t, 0)
	b.rig.script = troubled
	d := b.serve()
	d.until(func(s Status) bool { return s.Tested > 0 })
	var users sync.WaitGroup
	for _, use := range []func() error{
		func() error { return d.Pause(Current) },
		func() error { return d.Resume(Current) },
		func() error { return d.Step(Current, 2) },
		func() error { _, err := d.AddFailures(Current, d.Status().Pending); return err },
		func() error { _, err := d.AddFailures(Current, []trial.Point{b.archive()[0].Point}); return err },
		func() error { _, err := d.PredictFor(1, []trial.Point{{Start: -9}}); return err },
		func() error { _, err := d.ClearHistory(Current); return err },
	} {
		users.Go(func() {
			for range 100 {
				if err := use(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	users.Wait()
	b.ok(d.Stop(Current))
	status := d.Status()
	d.stop()

	archive, points := b.archive(), map[trial.Point]bool{}
	for _, outcome := range archive {
		points[outcome.Point] = true
	}
	equal(t, "distinct points", len(points), len(archive))
	equal(t, "entries", len(archive), status.Tested+status.Added)
}

func TestSettingsNameTheKeyAtFault(t *testing.T) {
	if err := DefaultSettings().Validate(); err != nil {
		t.Fatal(err)
	}
	err := Settings{
		Name: strings.Repeat("x", 201), Trials: -1, Cycles: -1, Duration: -1, Reruns: 101, ControlEvery: -1,
		Retries: -1, GiveUpAfter: -1, EvidenceMB: -1,
	}.Validate()
	var keys []string
	for line := range strings.Lines(err.Error()) {
		keys = append(keys, strings.Fields(line)[0])
	}
	equal(t, "keys", strings.Join(keys, " "),
		"name trials cycles duration reruns control_every retries give_up_after max_backoff stall_after evidence_mb")
}
