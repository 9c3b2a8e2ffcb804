package campaign

import (
	"context"
	"encoding/json"
	"testing"

	"go.uber.org/zap"

	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// wire stands for a transport. It sends everything as JSON, and lets a test interfere with the deliveries.
type wire struct {
	worker.Worker
	trial.Dispatcher
	deliver func(ctx context.Context, to trial.Dispatcher, d trial.Delivery) error
}

func viaJSON[T any](sent T) (received T) {
	return *must(&received, json.Unmarshal(must(json.Marshal(sent)), &received))
}

func (w *wire) Work(ctx context.Context, terms trial.Assignment, campaign trial.Dispatcher) error {
	w.Dispatcher = campaign
	return w.Worker.Work(ctx, viaJSON(terms), w)
}

func (w *wire) Next(ctx context.Context, pull trial.Pull) (*trial.Job, error) {
	job, err := w.Dispatcher.Next(ctx, viaJSON(pull))
	return viaJSON(job), err
}

func (w *wire) Deliver(ctx context.Context, d trial.Delivery) error {
	return w.deliver(ctx, w.Dispatcher, viaJSON(d))
}

// runOverWire runs a campaign with every kind of trouble, an outage included.
func runOverWire(t *testing.T, deliver func(context.Context, trial.Dispatcher, trial.Delivery) error) *testBench {
	b := newBench(t, 60)
	b.rig.script = func(ctx context.Context, request trial.Request) (trial.Result, bool) {
		if b.rig.runs() == 9 {
			b.rig.breakDown(silent(), trial.RemedyPowerCycle)
		}
		return troubled(ctx, request)
	}
	if deliver == nil {
		b.run()
	} else {
		must(NewController(b.store, &wire{Worker: b.worker(), deliver: deliver}, zap.NewNop()).Run(t.Context(), b.setup))
	}
	return b
}

func TestADeliveryThatComesAgainChangesNothing(t *testing.T) {
	var sent []trial.Delivery
	got := runOverWire(t, func(ctx context.Context, to trial.Dispatcher, d trial.Delivery) error {
		sent = append(sent, d)
		for _, delivery := range []trial.Delivery{d, d, sent[len(sent)/2]} {
			if err := to.Deliver(ctx, delivery); err != nil {
				return err
			}
		}
		return nil
	})
	want := runOverWire(t, nil)
	equal(t, "archive", must(got.store.Archive(1)), must(want.store.Archive(1)))
	equal(t, "requests", got.rig.requests, want.rig.requests)
	equal(t, "tallies", must(got.store.Tallies(1)), must(want.store.Tallies(1)))
	equal(t, "incidents", len(got.incidents()), len(want.incidents()))
	traced := func(t store.Trial) bool { return t.HasTrace }
	equal(t, "traces", len(got.trialsWhere(store.Filter{}, traced)), len(want.trialsWhere(store.Filter{}, traced)))
}

func TestASecondResultForAJobGivesNoSecondOutcome(t *testing.T) {
	var results []trial.Delivery
	got := runOverWire(t, func(ctx context.Context, to trial.Dispatcher, d trial.Delivery) error {
		if err := to.Deliver(ctx, d); err != nil || len(d.Runs) != 1 || !d.Runs[0].Concludes {
			return err
		}
		// Another worker reports this job, and one of long ago, as failures.
		results = append(results, d)
		for i, late := range []trial.Delivery{d, results[len(results)/2]} {
			late.Worker, late.Number, late.Runs[0].Verdict = "another", 2*d.Number+i, trial.Fail
			if err := to.Deliver(ctx, late); err != nil {
				return err
			}
		}
		return nil
	})
	equal(t, "archive", got.archive(), runOverWire(t, nil).archive())
}

func TestAWorkerWithOtherSettingsPlaysNothing(t *testing.T) {
	b := newBench(t, 8)
	other := b.worker()
	b.setup.Provenance.Settings[0].Value = "2ms"
	_, err := NewController(b.store, other, zap.NewNop()).Run(t.Context(), b.setup)
	is(t, err, worker.ErrOtherSettings)
	equal(t, "trials", b.rig.runs(), 0)
}
