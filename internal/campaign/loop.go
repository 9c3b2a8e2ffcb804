package campaign

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/region/coverage"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const (
	// staleAfter is the longest pause after which a step needs no control trial.
	staleAfter = time.Minute
	// gapInterval limits how often coverage is measured, which is slow next to a simulated trial.
	gapInterval = time.Second
)

// loop runs one campaign, and is the trial.Dispatcher of its worker. Only course is shared with other goroutines.
//
// Whatever it needs after a commit follows from the store, so a loop that was killed and restored
// goes on as if nothing had happened.
type loop struct {
	*Controller
	course *course
	id     int64
	manual bool
	terms  trial.Assignment
	// settings is the hash that each job carries.
	settings string
	log      *zap.Logger
	packer   *store.Packer
	strategy search.Strategy

	// firstJob is the id of the current cycle's first job.
	cycleNumber, firstJob int
	attempts              map[trial.Point]attempts
	// rerun is the failures that have been run again.
	rerun []trial.Outcome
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
	// clocked is the moment up to which running time is counted.
	clocked time.Time
	// pausedFor is how long the loop has waited for commands since the last trial.
	pausedFor time.Duration
}

// attempts is the stored undecided trials of one point of the current cycle.
type attempts struct {
	trial.Attempts
	last store.Trial
}

// runCourse runs a campaign, if there is one, until it has ended.
func (c *Controller) runCourse(ctx context.Context, course *course) error {
	if course == nil {
		return nil
	}
	running, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	c.mu.Lock()
	course.interrupt = interrupt
	campaign := course.Campaign
	c.mu.Unlock()

	l, err := c.restore(running, course, campaign)
	if err == nil {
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
	course := l.course
	if course.Finished() {
		return nil, nil
	}
	l.clock()
	l.cover()
	holding := len(pull.Held) > 0
	due := slices.DeleteFunc(course.Due(course.cycle), func(p trial.Point) bool { return slices.Contains(pull.Held, p) })
	if len(due) == 0 && !holding && course.Cycle >= course.stepUntil {
		course.stepUntil = 0
	}
	end, control := course.budgetReached(), &trial.Job{Control: true, Settings: l.settings}
	switch {
	case holding && (len(due) == 0 || end != "" || course.halted()):
		return control, nil
	case end != "":
		return nil, func(ctx context.Context) error { return l.finish(ctx, end) }
	case !course.Started():
		return control, nil
	case course.halted(), l.manual && len(due) > 0:
		return nil, l.waitForCommand
	case (course.needsControl || pull.NeedsControl) && !l.manual:
		return control, nil
	case len(due) == 0:
		return nil, l.propose
	}
	point := due[0]
	index := slices.IndexFunc(course.cycle.Batch.Tests, func(test search.Proposal) bool { return test.Point == point })
	return &trial.Job{ID: l.firstJob + index, Point: point, Settings: l.settings, Tried: l.attempts[point].Attempts, Rerun: l.rerun}, nil
}

// Beat shows that the worker is using the rig.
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
		l.note(func() { l.course.activity = StateWaiting })
		err = l.idle(ctx, time.After(backoff))
	}
	halted := func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.course.halted()
	}
	for err == nil && halted() {
		paused, err = true, l.waitForCommand(ctx)
	}
	if paused {
		l.waiting = false
		l.note(func() { l.course.activity = StateRecovering })
	}
	return paused, err
}

// propose tells the search of the current cycle and stores the next. Until then, failures that are
// entered by hand still join the current one.
func (l *loop) propose(ctx context.Context) error {
	var batch search.Batch
	return l.writeUnlessFinished(ctx, func() error {
		course := l.course
		if !course.told {
			l.cover()
			l.strategy.Tell(course.cycle.Told())
			batch, course.told = l.strategy.Ask(0, nil), true
		}
		if len(batch.Tests) == 0 {
			return l.end(store.EndExhausted)
		}
		next := store.Cycle{
			Number: course.Cycle + 1, Position: course.cycle.Position + len(course.cycle.Batch.Tests), Batch: batch,
		}
		if err := l.store.AddCycle(l.id, next); err != nil {
			return err
		}
		course.Cycle, course.cycle, course.told = next.Number, next, false
		l.cycleNumber, l.firstJob, l.covered = next.Number, next.Position, 0
		clear(l.attempts)
		return nil
	})
}

func (l *loop) finish(ctx context.Context, reason store.EndReason) error {
	l.measureGap()
	return l.writeUnlessFinished(ctx, func() error { return l.end(reason) })
}

// end finishes the campaign. The caller holds mu.
func (l *loop) end(reason store.EndReason) error {
	if err := l.store.Commit(l.id, l.course.Running, nil); err != nil {
		return err
	}
	if err := l.course.finish(l.store, reason); err != nil {
		return err
	}
	l.log.Info("the campaign has finished", zap.String("reason", string(reason)),
		zap.Int("tested", l.course.Tested), zap.Int("failures", l.course.Failures))
	return nil
}

func (l *loop) waitForCommand(ctx context.Context) error {
	l.measureGap()
	l.note(func() { l.course.activity = StatePaused })
	began := time.Now()
	err := l.idle(ctx, nil)
	l.note(func() {
		if !l.course.halted() {
			l.course.activity = StateRunning
		}
		l.pausedFor += time.Since(began)
		l.course.needsControl = l.course.needsControl || l.pausedFor > staleAfter
	})
	return err
}

// idle sleeps without counting the time as running.
func (l *loop) idle(ctx context.Context, timer <-chan time.Time) error {
	l.mu.Lock()
	l.clock()
	l.mu.Unlock()
	defer func() { l.clocked = time.Now() }()
	return l.sleep(ctx, timer)
}

// clock brings the running time up to date. The caller holds mu.
func (l *loop) clock() {
	now := time.Now()
	l.course.Running += now.Sub(l.clocked)
	l.clocked = now
}

// cover adds the current cycle's new outcomes to the coverage. The caller holds mu.
func (l *loop) cover() {
	l.addCoverage(l.course.cycle.Outcomes[l.covered:])
	l.covered = len(l.course.cycle.Outcomes)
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
	l.note(func() { l.course.largestGap = gap })
}
