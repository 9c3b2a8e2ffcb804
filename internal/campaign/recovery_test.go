package campaign

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

func rigError(t *testing.T, err error) *worker.RigError {
	t.Helper()
	fault, ok := errors.AsType[*worker.RigError](err)
	if !ok {
		t.Fatalf("got %v, want a rig error", err)
	}
	return fault
}

func TestEveryRigFaultIsWaitedOutAndNeverReachesTheArchive(t *testing.T) {
	want := undisturbed(t, 30)
	for _, verdict := range []trial.Verdict{trial.Inconclusive, trial.Error} {
		for _, reason := range verdict.Reasons() {
			if reason.NeedsPerson() {
				continue
			}
			t.Run(string(reason), func(t *testing.T) {
				b := newBench(t, 30)
				b.rig.breakAt(12, resultOf(verdict, reason), "")
				d := b.serve()
				status := d.until(func(s Status) bool { return s.State == StateWaiting && s.Problem.Probes > 2*storedProbes })
				if status.Ready() || !d.Alive() || status.Problem.Reason != reason {
					t.Fatalf("in the outage: %+v", status)
				}
				b.rig.repair()
				equal(t, "ready", d.await(StateFinished).Ready(), true)
				equal(t, "archive", b.archive(), want)

				equal(t, "stored probes", len(b.trialsWhere(store.Filter{Kind: store.KindControl}, withReason(reason))), storedProbes)
				if len(b.trialsWhere(store.Filter{}, withReason(reason))) == storedProbes {
					t.Error("the undecided trials are not on record")
				}
				if incidents := b.incidents(); len(incidents) != 1 || incidents[0].Ended.IsZero() {
					t.Errorf("incidents: %+v", incidents)
				}
				switch applied := len(b.rig.applied); {
				case verdict == trial.Inconclusive && applied > 0:
					t.Errorf("timing trouble led to %v", b.rig.applied)
				case reason == trial.ReasonSilent && applied < 4:
					t.Errorf("the remedies were not repeated: %v", b.rig.applied)
				}
			})
		}
	}
}

func TestTheLadderStopsAtTheRemedyThatWorks(t *testing.T) {
	full := resultOf(trial.Error, trial.ReasonStoreFull)
	full.SlotsFull = true
	for name, test := range map[string]struct {
		fault  trial.Result
		want   []trial.Remedy
		voided trial.Reason
	}{
		"reset":             {silent(), []trial.Remedy{trial.RemedyReset}, trial.ReasonSilent},
		"power cycle":       {silent(), []trial.Remedy{trial.RemedyReset, trial.RemedyPowerCycle}, trial.ReasonSilent},
		"full store":        {full, []trial.Remedy{trial.RemedyErase}, trial.ReasonStoreFull},
		"records no longer": {failed(), []trial.Remedy{trial.RemedyReset}, trial.ReasonControlFailed},
	} {
		t.Run(name, func(t *testing.T) {
			want := undisturbed(t, 20)
			for moment := 2; moment <= 14; moment++ {
				b := newBench(t, 20)
				b.rig.breakAt(moment, test.fault, test.want[len(test.want)-1])
				b.run()
				equal(t, "archive", b.archive(), want)
				equal(t, "remedies", b.rig.applied, test.want)
				if !b.rig.requests[moment-1].Control && len(b.trialsWhere(store.Filter{Verdict: trial.Error}, withReason(test.voided))) == 0 {
					t.Fatalf("trial %d is not on record as %s", moment, test.voided)
				}
			}
		})
	}
}

func TestOneGlitchCostsOneTrial(t *testing.T) {
	healthy := newBench(t, 20)
	healthy.run()
	b := newBench(t, 20)
	b.rig.script = func(context.Context, trial.Request) (trial.Result, bool) {
		return resultOf(trial.Inconclusive, trial.ReasonLateFrames), b.rig.runs() == 2
	}
	b.run()
	equal(t, "trials", b.rig.runs(), healthy.rig.runs()+1)
	equal(t, "incidents", len(b.incidents()), 0)
}

func TestAnECUThatHangsOnOnePointIsAFinding(t *testing.T) {
	point := firstWith(undisturbed(t, 12), trial.Pass).Point
	for hangs, want := range map[int]trial.Reason{2: trial.ReasonOK, 3: trial.ReasonHang} {
		b := newBench(t, 12)
		b.rig.script = func(_ context.Context, request trial.Request) (trial.Result, bool) {
			if request.Control || request.Point != point || len(b.rig.applied) == hangs {
				return trial.Result{}, false
			}
			b.rig.breakDown(silent(), trial.RemedyReset)
			result := silent()
			result.Stimulated = true
			return result, true
		}
		b.run()
		runs := b.trialsWhere(store.Filter{}, atPoint(point))
		equal(t, "attempts", len(runs), 3)
		equal(t, "the last attempt", runs[2].Reason, want)
		outcome, _ := must(b.store.Cycle(1, runs[2].Cycle)).Outcome(point)
		equal(t, "outcome", outcome.Reason, want)
		equal(t, "its trial", outcome.Trial, runs[2].ID)
		equal(t, "its trace", runs[2].HasTrace, want == trial.ReasonHang)
		equal(t, "tallied trials", must(b.store.Tallies(1)).Count(store.KindSearch), len(b.trials(store.Filter{Kind: store.KindSearch})))
	}
}

func TestAFailureJustBeforeAPowerDipIsRunAgain(t *testing.T) {
	b := newBench(t, 12)
	b.setup.Settings.Reruns = 0
	b.rig.script = func(context.Context, trial.Request) (trial.Result, bool) {
		switch b.rig.runs() {
		case 2:
			return failed(), true
		case 3:
			return silent(), true
		}
		return passed(), true
	}
	equal(t, "failures", b.run().Failures, 0)
	equal(t, "the failure", must(b.store.Trial(2)).Reason, trial.ReasonControlFailed)
}

func TestAFailureWhoseRerunHangsTheECUIsStillFound(t *testing.T) {
	b := newBench(t, 12)
	var previous trial.Request
	b.rig.script = func(_ context.Context, request trial.Request) (trial.Result, bool) {
		again := !request.Control && request.Point == previous.Point
		if previous = request; again {
			b.rig.breakDown(silent(), trial.RemedyReset)
		}
		return silent(), again
	}
	b.run()
	equal(t, "archive", store.Plain(b.archive()), store.Plain(undisturbed(t, 12)))
}

func TestAPointThatStaysUndecidedIsLeftOut(t *testing.T) {
	point := undisturbed(t, 12)[1].Point
	for name, upset := range map[string]func(*fakeRig) trial.Result{
		"inconclusive":               func(*fakeRig) trial.Result { return resultOf(trial.Inconclusive, trial.ReasonStimulusLevel) },
		"silent before the stimulus": func(*fakeRig) trial.Result { return silent() },
		"fails with every control after it": func(rig *fakeRig) trial.Result {
			rig.breakDown(failed(), trial.RemedyReset)
			return failed()
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, 12)
			b.rig.script = func(_ context.Context, request trial.Request) (trial.Result, bool) {
				if request.Control || request.Point != point {
					return trial.Result{}, false
				}
				return upset(b.rig), true
			}
			status := b.run()
			equal(t, "tested, left out, archived", []int{status.Tested, status.LeftOut, len(b.archive())}, []int{12, 1, 12})
			equal(t, "attempts", len(b.trialsWhere(store.Filter{Kind: store.KindSearch}, atPoint(point))), maxAttempts)
			for _, outcome := range b.archive() {
				if outcome.Point == point || outcome.Failed() != inBand(outcome.Point) {
					t.Errorf("the archive holds %+v", outcome)
				}
			}
			for _, incident := range b.incidents() {
				if incident.Kind == trial.IncidentLeftOut && strings.Contains(incident.Detail, point.String()) {
					return
				}
			}
			t.Error("no incident names the point")
		})
	}
}

func TestARigThatDecidesOnlyControlsDoesNotSpin(t *testing.T) {
	b := newBench(t, 12)
	b.rig.script = func(_ context.Context, request trial.Request) (trial.Result, bool) {
		return resultOf(trial.Inconclusive, trial.ReasonStimulusLevel), !request.Control
	}
	_, err := b.try()
	equal(t, "left out", rigError(t, err).LeftOut, maxLeftOutInRow)

	d := b.serve()
	equal(t, "problem", d.await(StatePaused).Problem.Kind, trial.IncidentLeftOut)
	b.rig.with(func() { b.rig.script = nil })
	b.ok(d.Resume(Current))
	equal(t, "tested", d.await(StateFinished).Tested, 12)
}

func TestAFailedOpeningControlBlocksNothing(t *testing.T) {
	b := newBench(t, 12)
	known := trial.Point{Start: -50, End: -40}
	must(b.store.AddFailures([]trial.Point{known}, b.setup.Search.Space))
	b.rig.breakDown(resultOf(trial.Fail, trial.ReasonDeltaV), "")
	_, err := b.try()
	fault := rigError(t, err)
	if !fault.Opening || len(fault.Result.Evidence.Checks) == 0 || len(must(b.store.Trace(1))) == 0 {
		t.Fatalf("the evidence is out of reach: %+v", fault)
	}
	if _, err := b.store.Latest(); !errors.Is(err, store.ErrNoCampaign) {
		t.Fatalf("a campaign has started: %v", err)
	}

	b.rig.repair()
	b.setup.Provenance.Settings[0].Value = "corrected"
	b.run()
	equal(t, "campaigns", len(must(b.store.Campaigns())), 1)
	equal(t, "the known failure", b.archive()[0].Point, known)
}

func TestServeWaitsForARigThatIsDownAtTheStart(t *testing.T) {
	b := newBench(t, 12)
	b.setup.Settings.GiveUpAfter = time.Nanosecond
	b.rig.breakDown(silent(), "")
	d := b.serve()
	d.await(StateWaiting)
	b.rig.repair()
	equal(t, "bench", d.await(StateFinished).Bench, b.rig.bench)
}

func TestRunGivesUpAndCanBeResumed(t *testing.T) {
	b := newBench(t, 20)
	b.setup.Settings.GiveUpAfter, b.setup.Settings.MaxBackoff = 30*time.Millisecond, time.Hour
	b.rig.configured = nil
	b.rig.breakAt(10, resultOf(trial.Error, trial.ReasonLinkDown), "")
	_, err := b.try()
	if fault := rigError(t, err); fault.Opening || fault.Waited < 30*time.Millisecond || fault.Result.Reason != trial.ReasonLinkDown {
		t.Fatalf("%+v", fault)
	}
	equal(t, "the incident is open", b.incidents()[0].Ended.IsZero(), true)
	b.rig.repair()
	b.run()
	equal(t, "archive", b.archive(), undisturbed(t, 20))
	equal(t, "the incident is open", b.incidents()[0].Ended.IsZero(), false)
}

func TestAnotherECUIsLeftAlone(t *testing.T) {
	swap := func(b *testBench) {
		b.rig.script = func(context.Context, trial.Request) (trial.Result, bool) {
			if b.rig.runs() == 9 {
				b.rig.with(func() { b.rig.bench.ECU = "other" })
			}
			return resultOf(trial.Error, trial.ReasonLinkDown), b.rig.runs() == 9
		}
	}
	b := newBench(t, 20)
	swap(b)
	if _, err := b.try(); err == nil || !strings.Contains(err.Error(), "was fake 1.0, now other") {
		t.Fatal(err)
	}

	b = newBench(t, 20)
	swap(b)
	d := b.serve()
	equal(t, "problem", d.await(StateWaiting).Problem.Kind, trial.IncidentBenchChanged)
	equal(t, "trials", b.rig.runs(), 9)
	b.rig.with(func() { b.rig.bench = newRig().bench })
	d.await(StateFinished)
	equal(t, "archive", b.archive(), undisturbed(t, 20))
}

func TestAPauseKeepsOffABrokenRig(t *testing.T) {
	b := newBench(t, 20)
	b.setup.Settings.MaxBackoff = time.Hour
	b.rig.breakAt(5, silent(), "")
	d := b.serve()
	d.await(StateWaiting)
	b.ok(d.Pause(Current))
	d.await(StatePaused)
	runs := b.rig.runs()
	b.rig.repair()
	time.Sleep(10 * time.Millisecond)
	equal(t, "trials while paused", b.rig.runs(), runs)
	b.ok(d.Resume(Current))
	d.await(StateFinished)
}

func TestAFullDiskIsWaitedOut(t *testing.T) {
	want := undisturbed(t, 400)
	b := newBench(t, 400)
	b.ok(b.store.LimitPages(24))
	b.setup.Settings.GiveUpAfter = 20 * time.Millisecond
	if _, err := b.try(); !errors.Is(err, store.ErrDiskFull) {
		t.Fatal(err)
	}
	d := b.serve()
	// Room comes a page at a time, so that every kind of write meets the full disk.
	for pages, status := 25, d.Status(); status.State != StateFinished; pages++ {
		status = d.until(func(s Status) bool { return s.State == StateWaiting || s.State == StateFinished })
		if status.State == StateWaiting && (status.Problem.Kind != trial.IncidentDiskFull || status.Ready() || !d.Alive()) {
			t.Fatalf("%+v", status)
		}
		b.ok(b.store.LimitPages(pages))
		time.Sleep(3 * time.Millisecond)
	}
	equal(t, "archive", b.archive(), want)
	equal(t, "incident", b.incidents()[0].Kind, trial.IncidentDiskFull)
}

func TestAWedgedRigIsNotAlive(t *testing.T) {
	b := newBench(t, 8)
	b.setup.Settings.StallAfter = 20 * time.Millisecond
	reached, release := b.rig.blockAt(3)
	d := b.serve()
	<-reached
	d.until(func(Status) bool { return !d.Alive() })
	release()
	d.await(StateFinished)
	d.until(func(Status) bool { return d.deadline.Load() == nil })
	time.Sleep(30 * time.Millisecond)
	equal(t, "alive when idle", d.Alive(), true)
}
