package campaign

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func fleetOf(t *testing.T, strategy string, trials int) *fakeFleet {
	b := newBench(t, trials)
	b.setup.Search.Strategy = strategy
	return b.newFleet()
}

func (f *fakeFleet) joinRigs(count int) {
	var rigs []*fakeRig
	for range count {
		rigs = append(rigs, newRig())
	}
	f.joinAll(rigs...)
}

// joinAll names the rigs a, b and so on. None plays a point until all are ready.
func (f *fakeFleet) joinAll(rigs ...*fakeRig) {
	var gate sync.Once
	for i, rig := range rigs {
		script := rig.script
		rig.script = func(ctx context.Context, request trial.Request) (trial.Result, bool) {
			if !request.Control {
				gate.Do(func() {
					for ctx.Err() == nil && slices.ContainsFunc(f.Rigs(), func(r trial.RigState) bool { return r.Activity == trial.RigStarting }) {
						time.Sleep(time.Millisecond)
					}
				})
			}
			if script == nil {
				return trial.Result{}, false
			}
			return script(ctx, request)
		}
		f.join(string(rune('a'+i)), rig, false)
	}
}

func suiteOf(count int) (suite search.Suite) {
	for i := range count {
		suite.Tests = append(suite.Tests, search.SuiteTest{Point: trial.Point{Start: -4000 - i, End: -100 - 40*i}})
	}
	return suite
}

// eachTupleOnce checks the archive, the trials and the log against each other and against the rig's band.
func (b *testBench) eachTupleOnce(want int) {
	b.t.Helper()
	c, verdicts := must(b.store.Latest()), map[trial.Point]trial.Verdict{}
	for _, outcome := range b.archive() {
		if verdicts[outcome.Point] != "" || outcome.Failed() != inBand(outcome.Point) {
			b.t.Fatalf("%+v is doubled or wrong", outcome)
		}
		verdicts[outcome.Point] = outcome.Verdict
	}
	decided := b.trialsWhere(store.Filter{Kind: store.KindSearch}, func(t store.Trial) bool { return t.Verdict.Decisive() })
	equal(b.t, "tuples, count and trials", []int{len(verdicts), c.Tested, len(decided)}, []int{want, want, want})
	for _, entry := range must(b.store.Log(c))[:want] {
		if entry.Verdict == "" || entry.Verdict != verdicts[entry.Point] {
			b.t.Fatalf("the log has %+v, and the archive %q", entry, verdicts[entry.Point])
		}
	}
}

func TestAFleetOfOneGivesTheArchiveOfASingleRig(t *testing.T) {
	f := newBench(t, 60).newFleet()
	f.joinRigs(1)
	f.run()
	equal(t, "archive", f.archive(), undisturbed(t, 60))
}

func TestNoRigWaitsForTheSlowestTrial(t *testing.T) {
	for _, strategy := range []string{search.Boundary, search.Random, search.Listed} {
		t.Run(strategy, func(t *testing.T) {
			f := fleetOf(t, strategy, 40)
			f.setup.Search.Suite = suiteOf(40)
			var first atomic.Bool
			gate := make(chan struct{})
			rigs := []*fakeRig{newRig(), newRig(), newRig()}
			for _, rig := range rigs {
				rig.script = func(ctx context.Context, request trial.Request) (trial.Result, bool) {
					if !request.Control && first.CompareAndSwap(false, true) {
						select {
						case <-gate:
						case <-ctx.Done():
						}
					}
					return trial.Result{}, false
				}
			}
			f.joinAll(rigs...)
			open := sync.OnceFunc(func() { close(gate) })
			status := f.run(ObserverFunc(func(e Event) {
				if e.Status.Tested >= 30 {
					open()
				}
			}))
			f.eachTupleOnce(40)
			if !status.Complete || len(status.Rigs) != 3 || status.Rigs[0].Tested+status.Rigs[1].Tested+status.Rigs[2].Tested != 40 {
				t.Errorf("got %+v", status)
			}
		})
	}
}

func TestTheEAKeepsItsCyclesInAFleet(t *testing.T) {
	f, alone := fleetOf(t, search.EA, 40), newBench(t, 40)
	alone.setup.Search.Strategy = search.EA
	alone.run()
	f.joinRigs(6)
	f.run()
	f.eachTupleOnce(40)
	for cycle, err := range f.store.Cycles(1, 1, 10) {
		if err != nil || len(cycle.Carried) > 0 || len(cycle.Outcomes) != 4 {
			t.Fatalf("got %+v and %v", cycle, err)
		}
	}
	equal(t, "log", must(f.store.Log(must(f.store.Latest()))), must(alone.store.Log(must(alone.store.Latest()))))
}

func TestRestartsDeathsAndRepeatsLoseAndDoubleNoTuple(t *testing.T) {
	const trials = 300
	f, chance := fleetOf(t, search.Random, trials), rand.New(rand.NewPCG(1, 2))
	f.resend = func(sent []trial.Delivery) []trial.Delivery {
		again := sent[len(sent)-1]
		// Another worker has played the same jobs.
		again.Worker, again.Rig = "twin of "+again.Worker, "twin"
		if again.Number%7 != 0 || len(again.Runs) == 0 || slices.ContainsFunc(again.Runs, func(r *trial.Run) bool { return r.RerunOf != 0 }) {
			again = sent[len(sent)-1]
		}
		return []trial.Delivery{again, sent[len(sent)/2]}
	}
	kills := make([]func(), 5)
	start := func(i int) {
		rig := newRig()
		rig.script = func(_ context.Context, request trial.Request) (trial.Result, bool) {
			return resultOf(trial.Inconclusive, trial.ReasonLateFrames), rand.NewPCG(request.Variation, uint64(i)).Uint64()%10 == 0
		}
		kills[i] = f.join(fmt.Sprint("rig", i), rig, false)
	}
	for i := range kills {
		start(i)
	}
	for until := 0; ; {
		until += 1 + chance.IntN(25)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := f.controller(ObserverFunc(func(e Event) {
			if e.Status.Tested >= until && until < trials {
				cancel()
			}
		})).Run(ctx, f.setup)
		cancel()
		if err == nil {
			break
		}
		is(t, err, context.Canceled)
		victim := chance.IntN(len(kills))
		kills[victim]()
		start(victim)
	}
	f.eachTupleOnce(trials)
	type identity struct {
		rig       string
		variation uint64
		time      time.Time
	}
	seen := map[identity]bool{}
	for _, played := range f.trials(store.Filter{}) {
		key := identity{played.Rig, played.Variation, played.Time}
		if seen[key] && played.Rig != "twin" {
			t.Fatalf("trial %d is stored twice", played.ID)
		}
		seen[key] = true
	}
}

func TestDeliveriesMayComeInAnyOrder(t *testing.T) {
	f := fleetOf(t, search.Listed, 0)
	f.setup.Search.Suite = suiteOf(2)
	f.present["a"] = trial.RigState{Name: "a", Activity: trial.RigReady}
	go func() {
		m := &member{fakeFleet: f}
		send := func(number int, d trial.Delivery) {
			f.with(func() { d.Worker, d.Rig, d.Number, d.Campaign = "w", "a", number, f.notice.Campaign })
			f.deliveries <- trial.Receipt{Delivery: d, Ack: func() {}}
		}
		result := func(test int) trial.Delivery {
			return trial.Delivery{Runs: []*trial.Run{{Request: trial.Request{Point: suiteOf(2).Tests[test].Point}, Result: passed(), Concludes: true}}}
		}
		_ = m.poll(t.Context(), func() bool { return f.notice.Campaign != "" })
		send(2, trial.Delivery{Bench: f.rig.bench, Runs: []*trial.Run{{Request: trial.Request{Control: true}, Result: passed()}}})
		send(5, result(1))
		send(3, trial.Delivery{Verified: true})
		send(1, trial.Delivery{Outage: &trial.Incident{Kind: trial.IncidentRigFault, Began: time.Now()}})
		send(5, result(1))
		send(4, result(0))
	}()
	equal(t, "complete", f.run().Complete, true)
	f.eachTupleOnce(2)
	equal(t, "trials", len(f.trials(store.Filter{})), 3)
	equal(t, "incidents", len(f.incidents()), 0)
}

func TestARigInAnOutageStopsAndTheCampaignGoesOn(t *testing.T) {
	f, broken := fleetOf(t, search.Random, 80), newRig()
	broken.breakAt(2, silent(), "")
	healthy := newRig()
	healthy.script = func(ctx context.Context, request trial.Request) (trial.Result, bool) {
		for !request.Control && broken.runs() < 8 && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		return trial.Result{}, false
	}
	f.joinAll(broken, healthy)
	status := f.run()
	f.eachTupleOnce(80)
	incidents := f.incidents()
	if !status.Complete || len(incidents) != 1 || incidents[0].Rig != "a" || len(incidents[0].Remedies) != 2 || status.Rigs[0].Tested != 0 {
		t.Errorf("got %+v and %+v", status, incidents)
	}
}

func TestAPointThatOneRigCannotDecideGoesToAnother(t *testing.T) {
	f, late := fleetOf(t, search.Random, 60), newRig()
	late.script = func(_ context.Context, request trial.Request) (trial.Result, bool) {
		return resultOf(trial.Inconclusive, trial.ReasonLateFrames), !request.Control
	}
	f.joinAll(late, newRig())
	equal(t, "left out", f.run().LeftOut, 0)
	f.eachTupleOnce(60)
}

func TestRunGivesUpWithoutARig(t *testing.T) {
	f := fleetOf(t, search.Random, 8)
	f.setup.Settings.GiveUpAfter = time.Millisecond
	status, err := f.controller().Run(t.Context(), f.setup)
	if !errors.Is(err, ErrNoRig) || status.Problem == nil || status.Running != 0 {
		t.Errorf("got %+v and %v", status, err)
	}
}

// crossChecksOf returns the reruns on other rigs, by the failure that they repeat.
func (b *testBench) crossChecksOf() map[int64][]store.Trial {
	checks := map[int64][]store.Trial{}
	for _, rerun := range b.trials(store.Filter{Kind: store.KindRerun}) {
		if must(b.store.Trial(rerun.RerunOf)).Rig != rerun.Rig {
			checks[rerun.RerunOf] = append(checks[rerun.RerunOf], rerun)
		}
	}
	return checks
}

func TestANewFailureIsRerunOnAnotherRigThatJoinsAfterARestart(t *testing.T) {
	f := fleetOf(t, search.Random, 60)
	f.join("a", newRig(), false)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := f.controller(ObserverFunc(func(e Event) {
		if e.Status.Tested >= 55 {
			cancel()
		}
	})).Run(ctx, f.setup)
	is(t, err, context.Canceled)
	f.join("b", newRig(), false)
	f.run()
	checks, ranges := f.crossChecksOf(), f.setup.Search.Ranges()
	for _, failure := range f.rerunFailures() {
		checked := false
		for _, reruns := range checks {
			equal(t, "verdicts", len(reruns) == 1 && reruns[0].Verdict == trial.Fail, true)
			checked = checked || ranges.Near(reruns[0].Point, failure.Point)
		}
		if !checked {
			t.Errorf("no other rig has rerun %v", failure.Point)
		}
	}
	equal(t, "several were checked", len(checks) > 2, true)
	f.eachTupleOnce(60)
}

func TestAFailureOfOneECUIsPassedByTheOthers(t *testing.T) {
	for name, defect := range map[string]trial.Result{"lost record": failed(), "hang": {Verdict: trial.Error, Reason: trial.ReasonSilent, Stimulated: true}} {
		t.Run(name, func(t *testing.T) {
			f, rigs := fleetOf(t, search.Random, 12), []*fakeRig{newRig(), newRig(), newRig()}
			var found atomic.Pointer[trial.Point]
			rigs[1].script = func(_ context.Context, request trial.Request) (trial.Result, bool) {
				if !request.Control {
					found.CompareAndSwap(nil, &request.Point)
				}
				return defect, !request.Control && *found.Load() == request.Point
			}
			rigs[0].script = func(ctx context.Context, request trial.Request) (trial.Result, bool) {
				for !request.Control && found.Load() == nil && ctx.Err() == nil {
					time.Sleep(time.Millisecond)
				}
				return passed(), true
			}
			rigs[2].script = rigs[0].script
			f.joinAll(rigs...)
			f.run()
			failure := must(f.store.OutcomeAt(1, *found.Load()))
			var passedOn []string
			for _, rerun := range f.crossChecksOf()[failure.Trial] {
				equal(t, "verdict", rerun.Verdict, trial.Pass)
				passedOn = append(passedOn, rerun.Rig)
			}
			slices.Sort(passedOn)
			equal(t, "failed", failure.Failed(), true)
			equal(t, "passed on", passedOn, []string{"a", "c"})
		})
	}
}

func TestLockingRunsLastAndOnlyWhereItIsAllowed(t *testing.T) {
	f := fleetOf(t, search.Listed, 12)
	f.setup.Search.Suite, f.setup.Conformance = suiteOf(12), &store.Conformance{AllowLocking: true}
	f.setup.Locks = func(p trial.Point) bool { return p.Start <= -4010 }
	f.joinRigs(2)
	f.setup.Settings.GiveUpAfter = time.Millisecond
	status, err := f.controller().Run(t.Context(), f.setup)
	if !errors.Is(err, ErrNoRig) || status.Tested != 10 {
		t.Fatalf("got %+v and %v", status, err)
	}
	f.join("z", newRig(), true)
	f.run()
	f.eachTupleOnce(12)
	for _, played := range f.trials(store.Filter{}) {
		if played.Kind != store.KindControl && f.setup.Locks(played.Point) && played.Rig != "z" {
			t.Errorf("rig %s played %v", played.Rig, played.Point)
		}
	}
}

func TestAFleetIsSteppedResumedAndOutlines(t *testing.T) {
	f := fleetOf(t, search.Boundary, 60)
	f.setup.Paused, f.setup.Settings.OutlineTrials = true, 12
	f.joinRigs(4)
	ctx, cancel := context.WithCancel(t.Context())
	d, done := daemon{Controller: f.controller(), t: t}, make(chan error)
	go func() { done <- d.Serve(ctx, f.setup) }()
	defer func() { cancel(); f.ok(<-done) }()
	equal(t, "tested while paused", d.await(StatePaused).Tested, 0)
	f.ok(d.Step(Current, 3))
	status := d.until(func(s Status) bool { return s.State == StatePaused && s.StepUntil == 0 })
	equal(t, "after a step", []int{status.Cycle, status.Tested}, []int{3, 12})
	f.ok(d.Resume(Current))
	if status = d.await(StateFinished); status.Outlined == 0 || status.Outlined > 12 || !status.Complete {
		t.Errorf("got %+v", status)
	}
	f.eachTupleOnce(60)
}
