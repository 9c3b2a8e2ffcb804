package fleet_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go/jetstream"

	"edrbench/internal/fleet"
	"edrbench/internal/fleet/fleettest"
	"edrbench/internal/trial"
)

// patience only bounds a test that has gone wrong.
const patience = time.Minute

var firmware = trial.Target{Bus: trial.BusSocketCAN, Interface: "can0", ECU: "1.0, unit 1", Firmware: "1.0"}

// bench passes every trial, unless play says otherwise.
type bench struct {
	ecu  trial.Target
	play func(context.Context, trial.Request) trial.Result
}

var passed = trial.Result{Verdict: trial.Pass, Reason: trial.ReasonOK}

func (b bench) Run(ctx context.Context, request trial.Request) (trial.Result, error) {
	if b.play == nil {
		return passed, nil
	}
	return b.play(ctx, request), ctx.Err()
}

func (b bench) Identify(context.Context) (trial.Target, error) {
	if b.ecu == (trial.Target{}) {
		return firmware, nil
	}
	return b.ecu, nil
}

func (bench) Apply(context.Context, trial.Remedy) error { return trial.ErrNoRemedy }
func (bench) Health() trial.Health                      { return trial.Health{State: trial.BusActive} }

// onPoints plays control trials that pass.
func onPoints(play func(context.Context) trial.Result) bench {
	return bench{play: func(ctx context.Context, request trial.Request) trial.Result {
		if request.Control {
			return passed
		}
		return play(ctx)
	}}
}

var running = trial.Notice{Campaign: "one", Terms: trial.Assignment{Bench: firmware, MaxBackoff: time.Second}}

func jobs(count int) (all []trial.Job) {
	for id := range count {
		all = append(all, trial.Job{ID: id, Point: trial.Point{Start: id, End: id + 10}, Ticket: fmt.Sprint(id)})
	}
	return all
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func untilRig(t *testing.T, hub *fleet.Hub, name string, activity trial.RigActivity) (found trial.RigState) {
	t.Helper()
	until(t, name+" is "+string(activity), func() bool {
		return slices.ContainsFunc(hub.Rigs(), func(rig trial.RigState) bool { found = rig; return rig.Name == name && rig.Activity == activity })
	})
	return found
}

// nextResult acknowledges deliveries until one has the trial of a point, which it leaves to the caller.
func nextResult(t *testing.T, hub *fleet.Hub) trial.Receipt {
	t.Helper()
	for {
		select {
		case receipt := <-hub.Deliveries():
			if slices.ContainsFunc(receipt.Runs, func(run *trial.Run) bool { return !run.Control }) {
				return receipt
			}
			receipt.Ack()
		case <-time.After(patience):
			t.Fatalf("no result comes from %+v", hub.Rigs())
		}
	}
}

// finish acts as a campaign, and returns the rig that played each job. A second result for a job fails the test.
func finish(t *testing.T, hub *fleet.Hub, open []trial.Job) map[int]string {
	t.Helper()
	rigs := map[int]string{}
	for hub.Offer(open); len(open) > 0; hub.Offer(open) {
		receipt := nextResult(t, hub)
		for _, run := range receipt.Runs {
			if run.Concludes {
				if rigs[run.Job] != "" {
					t.Errorf("job %d was played twice", run.Job)
				}
				rigs[run.Job], open = receipt.Rig, slices.DeleteFunc(open, func(job trial.Job) bool { return job.ID == run.Job })
			}
		}
		receipt.Ack()
	}
	return rigs
}

func openHub(t *testing.T, options fleet.Options) *fleet.Hub {
	t.Helper()
	hub, err := fleet.Open(t.Context(), options, fleettest.Lease)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { hub.Close() })
	hub.Announce(running)
	return hub
}

func start(t *testing.T) *fleettest.Fleet {
	t.Parallel()
	f := fleettest.Start(t)
	f.Announce(running)
	return f
}

func address(hub *fleet.Hub) string { return strings.TrimPrefix(hub.URL(), "nats://") }

func TestEachJobIsPlayedOnceAndOnItsOwnRigIfItHasOne(t *testing.T) {
	f := start(t)
	failing := onPoints(func(context.Context) trial.Result {
		return trial.Result{Verdict: trial.Fail, Reason: trial.ReasonNoRecord}
	})
	f.Join("a", bench{})
	f.Join("b", failing)
	leave := f.Join("c", bench{})
	open := jobs(60)
	for i, rig := range []string{"a", "b", "c", "c", "b", "a"} {
		open[i*10].Rig = rig
	}
	rigs := finish(t, f.Hub, slices.Clone(open))
	for _, job := range open {
		if rigs[job.ID] == "" || job.Rig != "" && rigs[job.ID] != job.Rig {
			t.Errorf("job %d for %q went to %q", job.ID, job.Rig, rigs[job.ID])
		}
	}
	if err := leave(); err != nil {
		t.Error(err)
	}
	until(t, "c has left", func() bool { return len(f.Rigs()) == 2 })
}

func TestALargeResultArrivesWhole(t *testing.T) {
	f := start(t)
	sent := passed
	sent.Evidence.Record = make([]byte, 2<<20)
	rand.Read(sent.Evidence.Record)
	sent.Evidence.Checks = []trial.Check{{Name: "speed", Samples: []trial.Sample{{Recorded: new(0.0)}, {}}}}
	f.Join("a", onPoints(func(context.Context) trial.Result { return sent }))
	job := trial.Job{Point: trial.Point{Start: -7, End: 3, Params: trial.NewParams(map[string]float64{"supply": 0.1})}}
	f.Offer([]trial.Job{job})
	got := nextResult(t, f.Hub).Runs[0]
	if !slices.Equal(got.Evidence.Record, sent.Evidence.Record) || got.Point != job.Point || !cmp.Equal(got.Evidence.Checks, sent.Evidence.Checks) {
		t.Errorf("got %v with %d bytes and %+v", got.Point, len(got.Evidence.Record), got.Evidence.Checks)
	}
}

func TestAVerdictArrivesEvenIfItsEvidenceCannot(t *testing.T) {
	f := start(t)
	sent := passed
	sent.Evidence.Checks = []trial.Check{{Samples: []trial.Sample{{High: math.Inf(1)}}}}
	f.Join("a", onPoints(func(context.Context) trial.Result { return sent }))
	finish(t, f.Hub, jobs(1))
}

func TestASlowRigKeepsItsJobAndAStuckOneLosesIt(t *testing.T) {
	f := start(t)
	var playing atomic.Bool
	stuck := fleettest.NewWorker(fleettest.Options(t, f.URL()), "stuck", onPoints(func(ctx context.Context) trial.Result {
		playing.Store(true)
		<-ctx.Done()
		return passed
	}))
	stuck.StallAfter = 2 * fleettest.Lease
	fleettest.Run(t, stuck)
	f.Offer(jobs(1))
	until(t, "the job is taken", playing.Load)
	f.Join("other", bench{})
	if rigs := finish(t, f.Hub, jobs(1)); rigs[0] != "other" || stuck.Alive() {
		t.Errorf("the job went to %v; its first rig is alive: %v", rigs, stuck.Alive())
	}
	untilRig(t, f.Hub, "stuck", trial.RigOutage)
}

func TestARigInAnOutageTakesNoJobsUntilItWorks(t *testing.T) {
	f := start(t)
	var mended atomic.Bool
	f.Join("broken", bench{play: func(context.Context, trial.Request) trial.Result {
		if mended.Load() {
			return passed
		}
		return trial.Result{Verdict: trial.Error, Reason: trial.ReasonSilent, Detail: "no answer"}
	}})
	if rig := untilRig(t, f.Hub, "broken", trial.RigOutage); rig.Detail != "no answer" {
		t.Errorf("the rig is %+v", rig)
	}
	f.Join("good", bench{})
	for id, rig := range finish(t, f.Hub, jobs(10)) {
		if rig != "good" {
			t.Errorf("job %d went to %s", id, rig)
		}
	}
	mended.Store(true)
	untilRig(t, f.Hub, "broken", trial.RigReady)
}

func TestAPauseHoldsTheJobsAndANewCampaignDropsThem(t *testing.T) {
	f := start(t)
	var played atomic.Int32
	f.Join("a", onPoints(func(context.Context) trial.Result { played.Add(1); return passed }))
	untilRig(t, f.Hub, "a", trial.RigReady)
	paused := running
	paused.Paused = true
	f.Announce(paused)
	f.Offer(jobs(5))
	time.Sleep(time.Second)
	next := running
	next.Campaign = "two"
	f.Announce(next)
	if finish(t, f.Hub, jobs(2)); played.Load() != 2 {
		t.Errorf("%d jobs were played, want only the 2 of the second campaign", played.Load())
	}
}

func TestAResultComesAgainUntilItIsAcknowledged(t *testing.T) {
	t.Parallel()
	options := fleettest.Options(t, "127.0.0.1:0")
	hub := openHub(t, options)
	proxy := fleettest.NewProxy(t, address(hub))
	var played atomic.Int32
	counting := onPoints(func(context.Context) trial.Result { played.Add(1); return passed })
	fleettest.Run(t, fleettest.NewWorker(fleettest.Options(t, proxy.URL()), "a", counting))
	hub.Offer(jobs(1))
	first := nextResult(t, hub)
	hub.Close()

	hub = openHub(t, options)
	proxy.Route(address(hub))
	hub.Offer(jobs(1))
	again := nextResult(t, hub)
	if again.Worker != first.Worker || again.Number != first.Number {
		t.Errorf("got delivery %d, want %d again", again.Number, first.Number)
	}
	again.Ack()
	if finish(t, hub, jobs(2)[1:]); played.Load() != 2 {
		t.Errorf("2 jobs were played %d times", played.Load())
	}
}

func TestAResultThatCannotBeDeliveredOutlastsItsWorker(t *testing.T) {
	f := start(t)
	proxy := fleettest.NewProxy(t, address(f.Hub))
	options := fleettest.Options(t, proxy.URL())
	leave := fleettest.Run(t, fleettest.NewWorker(options, "a", onPoints(func(context.Context) trial.Result {
		proxy.Route("")
		return trial.Result{Verdict: trial.Pass, Detail: "kept"}
	})))
	f.Offer(jobs(1))
	kept := func() int {
		files, _ := filepath.Glob(options.Dir + "/outbox/a/[^.]*.json.gz")
		return len(files)
	}
	until(t, "the rig is gone", func() bool { return kept() == 1 && len(f.Rigs()) == 0 })
	if err := leave(); err != nil {
		t.Fatal(err)
	}
	proxy.Route(address(f.Hub))
	fleettest.Run(t, fleettest.NewWorker(options, "a", bench{}))
	if got := nextResult(t, f.Hub).Runs[0]; got.Detail != "kept" {
		t.Errorf("the first result is %+v", got.Result)
	}
	until(t, "the outbox is empty", func() bool { return kept() == 0 })
}

func TestACampaignGoesOnAfterTheServerHasLostEverything(t *testing.T) {
	t.Parallel()
	proxy := fleettest.NewProxy(t, fleettest.Server(t))
	hub := openHub(t, fleettest.Options(t, proxy.URL()))
	fleettest.Run(t, fleettest.NewWorker(fleettest.Options(t, proxy.URL()), "a", bench{}))
	finish(t, hub, jobs(1))
	open := jobs(3)[1:]
	open[0].Rig = "b"
	hub.Offer(open[:1])
	time.Sleep(100 * time.Millisecond)
	proxy.Route(fleettest.Server(t))
	open[1].Rig = "a"
	fleettest.Run(t, fleettest.NewWorker(fleettest.Options(t, proxy.URL()), "b", bench{}))
	finish(t, hub, open)
}

func TestAJobThatTheServerOverlooksIsLentAgain(t *testing.T) {
	f := start(t)
	f.Offer(jobs(1))
	// This consumer forgets a job after one delivery.
	forgetful := jetstream.ConsumerConfig{Durable: "any", FilterSubject: "edrbench.jobs.any.*", AckWait: time.Millisecond, MaxDeliver: 1}
	consumer := must(f.CreateConsumer(t.Context(), "edrbench-jobs", forgetful))
	must(consumer.Next())
	until(t, "the job is forgotten", func() bool {
		_, _ = consumer.Next(jetstream.FetchMaxWait(10 * time.Millisecond))
		info, err := consumer.Info(t.Context())
		return err != nil || info.NumAckPending == 0
	})
	f.Join("a", bench{})
	finish(t, f.Hub, jobs(1))
}

func TestTheEmbeddedServerWorksAgainAfterAFailedWrite(t *testing.T) {
	t.Parallel()
	options := fleettest.Options(t, "127.0.0.1:0")
	hub := openHub(t, options)
	fleettest.Run(t, fleettest.NewWorker(fleettest.Options(t, hub.URL()), "a", bench{}))
	finish(t, hub, jobs(1))
	// Without its folder, the stream's next file cannot be written.
	folders, _ := filepath.Glob(options.Dir + "/fleet/jetstream/*/streams/edrbench-results/msgs")
	if len(folders) != 1 || os.Rename(folders[0], t.TempDir()+"/gone") != nil {
		t.Fatalf("cannot move %v", folders)
	}
	finish(t, hub, jobs(4)[1:])
}

func TestARigThatNeedsAPersonLeaves(t *testing.T) {
	f := start(t)
	f.Offer(jobs(1))
	locking := onPoints(func(context.Context) trial.Result {
		return trial.Result{Verdict: trial.Error, Reason: trial.ReasonLocked, Detail: "a record is locked"}
	})
	err := runToEnd(t, fleettest.NewWorker(fleettest.Options(t, f.URL()), "a", locking))
	if !errors.Is(err, fleet.ErrNeedsPerson) || !strings.Contains(err.Error(), "a record is locked") {
		t.Errorf("got %v", err)
	}
}

func runToEnd(t *testing.T, w *fleet.Worker) error {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	return w.Run(ctx)
}
