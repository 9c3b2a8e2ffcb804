package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"edrbench/internal/trial"
)

const (
	// idlePause is the longest time between two looks at the campaign while a rig has no job.
	idlePause = 250 * time.Millisecond
	// shortestWait gives the daemon time to offer a job.
	shortestWait = 20 * time.Millisecond
	// After an idle time longer than staleAfter, a rig begins with a control trial.
	staleAfter = time.Minute
	// The server forgets the queue of a rig that has not asked for this long.
	queueLifetime = time.Hour
)

// loan is a job that the server has lent to this rig.
type loan struct {
	queuedJob
	message jetstream.Msg
}

// dispatcher is one campaign as a rig's worker sees it. It takes jobs from the queues, and decides on control trials itself.
type dispatcher struct {
	*Worker
	campaign  string
	interrupt context.CancelFunc
	// latest is the last notice that was heard.
	latest      trial.Notice
	own, shared jetstream.Consumer

	// loans has the jobs without a delivered trial, by subject. The worker's mu guards it.
	loans map[string]*loan
	// playing is the loan that the rig is to go on with, or nil.
	playing *loan
	// verified is set once a control trial has passed, until the next is due.
	verified bool
	// playedAt is when the rig last began a trial or a remedy.
	playedAt time.Time
}

// Next hands out the same job until its trial is delivered, or waits for a witness.
func (d *dispatcher) Next(ctx context.Context, pull trial.Pull) (*trial.Job, error) {
	d.update(func(state *trial.RigState) { state.Held, d.busySince = len(pull.Held), time.Time{} })
	if d.playing != nil && slices.Contains(pull.Held, d.playing.Job.Point) {
		d.playing = nil
	}
	holding, control := len(pull.Held) > 0, &trial.Job{Control: true, Settings: d.settings}
	// The next job witnesses a held failure for free, so it is worth a part of a trial's time.
	wait := max(time.Since(d.playedAt)/4, shortestWait)
	for began, asked := time.Now(), false; ; wait *= 2 {
		wait = min(wait, idlePause)
		heard, err := d.listen(ctx)
		if err != nil {
			return nil, err
		}
		// The first control trial binds the campaign to its bench, even in a pause.
		open := heard && (!d.latest.Paused || !d.verified && d.latest.Terms.Bench == trial.Target{})
		switch {
		case holding && (!open || asked && d.playing == nil):
			return control, nil
		case !open:
			d.giveBack()
			sleep(ctx, wait)
		case !d.verified || pull.NeedsControl, d.playing != nil && time.Since(began) > staleAfter:
			return control, nil
		case d.playing != nil:
			return new(d.playing.Job), nil
		default:
			asked = true
			if err := d.borrow(ctx, wait); err != nil {
				d.link.complain("no job can be taken from the fleet", err)
				d.own = nil
				sleep(ctx, retryPause)
			}
		}
	}
}

// listen reads the campaign's notice, and reports whether the daemon is there.
func (d *dispatcher) listen(ctx context.Context) (heard bool, _ error) {
	notice, err := d.notice(ctx)
	if err := cmp.Or(err, ctx.Err()); err != nil || notice == nil {
		return false, err
	}
	d.verified = d.verified && notice.Resumes == d.latest.Resumes
	d.latest = *notice
	return true, checkFirmware(d.State().Bench, notice.Terms.Bench)
}

// borrow takes a job that is meant for this rig, or else waits for one that any rig may take.
func (d *dispatcher) borrow(ctx context.Context, wait time.Duration) error {
	if d.own == nil {
		if err := d.link.call(ctx, callTimeout, d.openQueues); err != nil {
			return err
		}
	}
	message, err := d.link.fetch(d.own, 0)
	if message == nil && err == nil {
		message, err = d.link.fetch(d.shared, wait)
	}
	if message == nil {
		return err
	}
	lent := &loan{message: message}
	if err := json.Unmarshal(message.Data(), &lent.queuedJob); err != nil || lent.Campaign != d.campaign {
		// Either this worker or the queue is behind the daemon.
		return cmp.Or(message.NakWithDelay(idlePause), err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	// After a lost connection, the rig may be lent a job that it has played and still holds.
	if d.loans[message.Subject()] == nil {
		d.playing = lent
	}
	d.loans[message.Subject()] = lent
	return nil
}

func (d *dispatcher) openQueues(ctx context.Context) (err error) {
	d.mu.Lock()
	config := jetstream.ConsumerConfig{AckWait: d.lease, MaxAckPending: -1, InactiveThreshold: queueLifetime}
	d.mu.Unlock()
	open := func(rig string) (jetstream.Consumer, error) {
		config.Durable, config.FilterSubject = queueOf(rig), jobSubject(rig, "*")
		return d.link.CreateOrUpdateConsumer(ctx, jobStream, config)
	}
	if d.shared, err = open(""); err == nil {
		d.own, err = open(d.Name)
	}
	return err
}

// settle says the same of each loan that is chosen, and forgets it. If the server does not hear that, the lease runs out.
func (d *dispatcher) settle(chosen func(*loan) bool, say func(jetstream.Msg) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.loans, func(_ string, lent *loan) bool {
		if !chosen(lent) {
			return false
		}
		_ = say(lent.message)
		if lent == d.playing {
			d.playing = nil
		}
		return true
	})
}

// giveBack lets other rigs have this one's jobs.
func (d *dispatcher) giveBack() { d.settle(func(*loan) bool { return true }, jetstream.Msg.Nak) }

// renew extends the lease of each job.
func (d *dispatcher) renew() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, lent := range d.loans {
		_ = lent.message.InProgress() // if the server does not hear it, another rig plays the job too
	}
}

// Deliver returns when the server has the delivery. The server keeps it until the daemon has committed it.
func (d *dispatcher) Deliver(ctx context.Context, delivery trial.Delivery) error {
	d.update(func(*trial.RigState) { d.busySince = time.Time{} })
	delivery.Rig, delivery.Campaign = d.Name, d.campaign
	if delivery.Outage == nil && delivery.Bench != (trial.Target{}) {
		if err := checkFirmware(delivery.Bench, d.latest.Terms.Bench); err != nil {
			return err
		}
		delivery.Model = d.Rig.Model()
		d.update(func(state *trial.RigState) { state.Bench = delivery.Bench })
	}
	if err := d.outbox.send(ctx, d.link, delivery); err != nil {
		return err
	}
	d.settle(func(lent *loan) bool {
		answers := func(run *trial.Run) bool { return run != nil && !run.Control && run.Job == lent.Job.ID }
		return answers(delivery.Closed) || slices.ContainsFunc(delivery.Runs, answers)
	}, jetstream.Msg.Ack)
	switch {
	case delivery.Pause != "":
		return fmt.Errorf("%w: %s", ErrNeedsPerson, delivery.Pause)
	case delivery.Verified:
		d.verified = true
		d.become(trial.RigReady, "")
	case delivery.Outage != nil:
		d.become(trial.RigOutage, cmp.Or(delivery.Outage.Detail, "another ECU answers: "+delivery.Bench.ECU))
		d.giveBack()
	}
	return nil
}

func (d *dispatcher) become(activity trial.RigActivity, detail string) {
	switch activity {
	case d.State().Activity:
	case trial.RigReady:
		d.Log.Info("a control trial has passed, so the rig takes jobs", zap.Bool("real_time_priority", d.Rig.Health().RealTime))
	default:
		d.Log.Warn("the rig takes no jobs until a control trial passes", zap.String("detail", detail))
	}
	d.update(func(state *trial.RigState) { state.Activity, state.Detail = activity, detail })
}

// Wait keeps the worker off the rig for the backoff, and then while the campaign is paused or its daemon is away.
func (d *dispatcher) Wait(ctx context.Context, backoff time.Duration) (paused bool, _ error) {
	d.update(func(*trial.RigState) { d.busySince = time.Time{} })
	for end, resumes := time.Now().Add(backoff), d.latest.Resumes; ; sleep(ctx, min(idlePause, max(time.Until(end), shortestWait*5))) {
		heard, err := d.listen(ctx)
		switch {
		case err != nil:
			return paused, err
		case !heard || d.latest.Paused:
			paused = true
		case paused || d.latest.Resumes != resumes || !time.Now().Before(end):
			return paused, nil
		}
	}
}

// KeepsTrace leaves the choice to the daemon's store.
func (d *dispatcher) KeepsTrace(*trial.Run) bool { return true }

// Beat notes that the rig is in use.
func (d *dispatcher) Beat() {
	d.playedAt = time.Now()
	d.update(func(*trial.RigState) { d.busySince = d.playedAt })
}
