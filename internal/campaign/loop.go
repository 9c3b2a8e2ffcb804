package campaign

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/region/coverage"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const (
	// After a pause longer than staleAfter, a step begins with a control trial.
	staleAfter = time.Minute
	// gapInterval limits how often coverage is measured, which is slow next to a simulated trial.
	gapInterval = time.Second
)

// loop runs one campaign, and is the trial.Dispatcher of its worker. Only live is shared with other goroutines.
//
// Whatever it needs after a commit follows from the store, so a loop that was killed and restored
// goes on as if nothing had happened.
type loop struct {
	*Controller
	live   *liveCampaign
	id     int64
	manual bool
	terms  trial.Assignment
	// settings is the hash that each job carries.
	settings string
	log      *zap.Logger
	packer   *store.Packer
	strategy search.Strategy

	// cycleNumber is the search's current cycle. round is the number of the latest job's round of the outline, or 0.
	cycleNumber, round int
	attempts           map[trial.Point]attempts
	// rerun is the failures that have been run again.
	rerun []store.Outcome
	// delivered is the number of each worker's latest delivery.
	delivered map[string]int
	// outage is the incident of the current outage. waiting is set once retries and remedies have not ended it.
	outage  trial.Incident
	waiting bool
	// incidentOpen is set while the store may hold an incident that has not ended.
	incidentOpen bool

	coverage *coverage.Tracker
	// covered is how many outcomes of the current cycle coverage holds.
	covered     int
	gapMeasured time.Time
	// countedUntil is the moment up to which running time is counted.
	countedUntil time.Time
	// standsStill stops the running time while no rig of a fleet works.
	standsStill bool
	// pausedFor is how long the loop has waited for commands since the last trial.
	pausedFor time.Duration
}

// attempts is the stored undecided trials of one point of the current cycle.
type attempts struct {
	trial.Attempts
	last store.Trial
}

// runCampaign runs a campaign, if there is one, until it has ended.
func (c *Controller) runCampaign(ctx context.Context, live *liveCampaign) error {
	if live == nil {
		return nil
	}
	running, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	c.mu.Lock()
	live.interrupt = interrupt
	campaign := live.Campaign
	c.mu.Unlock()

	l, err := c.restore(running, live, campaign)
	if err == nil && c.fleet != nil {
		err = l.runOnFleet(running, campaign)
	} else if err == nil {
		err = c.worker.Work(running, l.terms, l)
	}
	switch {
	case ctx.Err() != nil && err != nil:
		return ctx.Err()
	case running.Err() != nil && errors.Is(err, context.Canceled):
		return nil
	}
	return err
}

// Next runs the campaign until it has a job for the worker, or has ended.
func (l *loop) Next(ctx context.Context, pull trial.Pull) (*trial.Job, error) {
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		l.beat()
		if time.Since(l.gapMeasured) > gapInterval {
			l.measureGap()
		}
		l.mu.Lock()
		job, step := l.decide(pull)
		l.mu.Unlock()
		if step == nil {
			return job, nil
		}
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
}

// decide chooses a job or a step of the campaign's own, or neither if it has ended. The caller holds mu.
func (l *loop) decide(pull trial.Pull) (*trial.Job, func(context.Context) error) {
	live := l.live
	if live.Finished() {
		return nil, nil
	}
	l.countRunningTime()
	l.updateCoverage()
	holding := len(pull.Held) > 0
	due := slices.DeleteFunc(live.due(), func(p trial.Point) bool { return slices.Contains(pull.Held, p) })
	if len(due) == 0 && !holding && live.Cycle >= live.stepUntil && !live.outlining() {
		live.stepUntil = 0
	}
	ended, control := live.budgetReached() != "" && !live.outlining(), &trial.Job{Control: true, Settings: l.settings}
	switch {
	case holding && (len(due) == 0 || ended || live.waitsForResume()):
		return control, nil
	case ended:
		return nil, l.finish
	case !live.Started():
		return control, nil
	case len(due) == 0 && live.outlining():
		return nil, l.proposeRound
	case live.waitsForResume(), l.manual && len(due) > 0:
		return nil, l.waitForCommand
	case (live.needsControl || pull.NeedsControl) && !l.manual:
		return control, nil
	case len(due) == 0:
		return nil, l.propose
	}
	return l.jobAt(due[0]), nil
}

// jobAt is the next attempt at an open test. The caller holds mu.
func (l *loop) jobAt(point trial.Point) *trial.Job {
	current := l.live.current()
	l.round = min(current.Number, 0)
	job := &trial.Job{ID: current.Job(point), Point: point, Settings: l.settings, Tried: l.attempts[point].Attempts, Rerun: l.sparedReruns(point)}
	for _, earlier := range l.rerun {
		if l.terms.Ranges.Near(point, earlier.Point) {
			job.Rerun = append(job.Rerun, trial.Outcome{Point: earlier.Point, Reason: earlier.Reason})
		}
	}
	return job
}

// Beat tells the watchdog that the worker is using the rig.
func (l *loop) Beat() {
	l.beat()
	l.pausedFor = 0
}

// Wait keeps the worker off the rig for the backoff, and then while the campaign is paused.
func (l *loop) Wait(ctx context.Context, backoff time.Duration) (paused bool, err error) {
	if backoff > 0 {
		if !l.waiting {
			l.log.Error("the campaign waits for the rig, and goes on when a control trial passes",
				zap.String("reason", string(l.outage.Reason)), zap.String("detail", l.outage.Detail))
		}
		l.waiting = true
		l.update(func() { l.live.activity = StateWaiting })
		err = l.idle(ctx, time.After(backoff))
	}
	waitsForResume := func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.live.waitsForResume()
	}
	for err == nil && waitsForResume() {
		paused, err = true, l.waitForCommand(ctx)
	}
	if paused {
		l.waiting = false
		l.update(func() { l.live.activity = StateRecovering })
	}
	return paused, err
}

func (l *loop) propose(ctx context.Context) error { return l.proposeNext(ctx, true) }

// proposeNext tells the search of the current cycle and stores the next. Until then, failures that are entered by
// hand still join the current one. If the search has no test left, the next cycle only collects what is still out.
func (l *loop) proposeNext(ctx context.Context, mayEnd bool) error {
	var batch search.Batch
	return l.writeUnlessFinished(ctx, func() error {
		live, pending := l.live, l.live.cycle.Open()
		if !live.told {
			l.updateCoverage()
			l.strategy.Tell(live.cycle.Told())
			batch, live.told = l.strategy.Ask(0, pending), true
		}
		if len(batch.Tests)+len(pending) == 0 && mayEnd {
			return l.end(store.EndExhausted)
		}
		next := store.Cycle{Number: live.Cycle + 1, Position: live.proposed(), Batch: batch, Carried: live.cycle.OpenTests()}
		if err := l.store.AddCycle(l.id, next); err != nil {
			return err
		}
		live.Cycle, live.cycle, live.told = next.Number, next, false
		l.cycleNumber, l.covered = next.Number, 0
		maps.DeleteFunc(l.attempts, func(point trial.Point, _ attempts) bool { return !slices.Contains(pending, point) })
		return nil
	})
}

// finish ends a campaign whose budget is reached.
func (l *loop) finish(ctx context.Context) error {
	l.measureGap()
	return l.writeUnlessFinished(ctx, func() error { return l.end(l.live.budgetReached()) })
}

// end finishes the campaign. The caller holds mu.
func (l *loop) end(reason store.EndReason) error {
	if err := l.store.Commit(l.id, l.live.Running, nil); err != nil {
		return err
	}
	if err := l.live.finish(l.store, reason); err != nil {
		return err
	}
	l.log.Info("the campaign has finished", zap.String("reason", string(reason)),
		zap.Int("tested", l.live.Tested), zap.Int("failures", l.live.Failures))
	return nil
}

func (l *loop) waitForCommand(ctx context.Context) error {
	l.measureGap()
	l.update(func() { l.live.activity = StatePaused })
	began := time.Now()
	err := l.idle(ctx, nil)
	l.update(func() {
		if !l.live.waitsForResume() {
			l.live.activity = StateRunning
		}
		l.pausedFor += time.Since(began)
		l.live.needsControl = l.live.needsControl || l.pausedFor > staleAfter
	})
	return err
}

// idle sleeps without counting the time as running.
func (l *loop) idle(ctx context.Context, timer <-chan time.Time) error {
	l.mu.Lock()
	l.countRunningTime()
	l.mu.Unlock()
	defer func() { l.countedUntil = time.Now() }()
	return l.sleep(ctx, timer)
}

// countRunningTime brings the running time up to date. The caller holds mu.
func (l *loop) countRunningTime() {
	now := time.Now()
	if !l.standsStill {
		l.live.Running += now.Sub(l.countedUntil)
	}
	l.countedUntil = now
}

// updateCoverage adds the current cycle's new outcomes to the coverage. The caller holds mu.
func (l *loop) updateCoverage() {
	l.addCoverage(l.live.cycle.Outcomes[l.covered:])
	l.covered = len(l.live.cycle.Outcomes)
}

func (l *loop) addCoverage(outcomes []store.Outcome) {
	for _, outcome := range outcomes {
		if outcome.Source == trial.SourceRig && outcome.Verdict.Decisive() {
			l.coverage.Add(outcome.Point)
		}
	}
}

func (l *loop) measureGap() {
	gap := l.coverage.Largest().Distance
	l.gapMeasured = time.Now()
	l.update(func() { l.live.largestGap = gap })
}
