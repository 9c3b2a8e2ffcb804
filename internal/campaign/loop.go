package campaign

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/search"
	"edrbench/internal/search/coverage"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const (
	// staleAfter is how long a step may follow a pause without a control trial.
	staleAfter = time.Minute
	// gapInterval spares the in-process bus a measure of coverage after every trial.
	gapInterval = time.Second
)

// loop runs one campaign. Only course is shared with other goroutines.
//
// Whatever it needs after a commit follows from the store, so a loop that was killed and restored
// goes on as if nothing had happened.
type loop struct {
	*Controller
	course   *course
	id       int64
	seed     uint64
	manual   bool
	boundTo  trial.Bench
	settings Settings
	log      *zap.Logger
	packer   *store.Packer
	strategy search.Strategy

	// held is the trials since the first failure that no pass has followed yet.
	held     []*store.Entry
	attempts map[trial.Point]attempts
	// rerun is the failures that have been run again.
	rerun []trial.Outcome

	cycleNumber, position int
	// controls counts the control trials at this position, and openings those of the whole campaign.
	controls, openings int
	// sinceControl counts the trials after the last passing control trial.
	sinceControl int
	// opening lasts until the first control trial passes.
	opening bool
	// doubted lasts from a trial that calls for a control trial until one has passed.
	doubted      bool
	leftOutInRow int

	coverage *coverage.Tracker
	// covered is how many outcomes of the current cycle coverage holds.
	covered     int
	gapMeasured time.Time
	// clocked is the moment up to which running time is counted.
	clocked time.Time
	// parkedFor is how long the loop has waited for commands since the last trial.
	parkedFor time.Duration
}

// runCourse runs a campaign, if there is one, until it has ended.
func (c *Controller) runCourse(ctx context.Context, course *course) error {
	if course == nil {
		return nil
	}
	running, interrupt := context.WithCancel(ctx)
	defer interrupt()
	c.mu.Lock()
	course.interrupt = interrupt
	campaign := course.Campaign
	c.mu.Unlock()

	l, err := c.restore(running, course, campaign)
	if err == nil {
		err = l.run(running)
	}
	switch {
	case ctx.Err() != nil && err != nil:
		return ctx.Err()
	case running.Err() != nil && errors.Is(err, context.Canceled):
		if l != nil {
			l.abandonHeld()
		}
		return nil
	}
	return err
}

func (l *loop) run(ctx context.Context) error {
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		l.beat()
		l.mu.Lock()
		step := l.decide()
		l.mu.Unlock()
		if step == nil {
			return nil
		}
		if time.Since(l.gapMeasured) > gapInterval {
			l.measureGap()
		}
		if err := step(ctx); err != nil {
			return err
		}
	}
}

// decide chooses the next step, or nil if the campaign has ended. The caller holds mu.
func (l *loop) decide() func(context.Context) error {
	course := l.course
	if course.Finished() {
		return nil
	}
	l.clock()
	l.cover()
	due := slices.DeleteFunc(course.Due(course.cycle), l.holds)
	if len(due) == 0 && len(l.held) == 0 && course.Cycle >= course.stepUntil {
		course.stepUntil = 0
	}
	end := course.budgetReached()
	switch {
	case len(l.held) > 0 && (len(due) == 0 || end != "" || course.halted()):
		return l.verify
	case end != "":
		return func(ctx context.Context) error { return l.finish(ctx, end) }
	case !course.Started():
		return l.verify
	case course.halted(), l.manual && len(due) > 0:
		return l.park
	case course.unchecked && !l.manual:
		return l.verify
	case len(due) == 0:
		return l.propose
	}
	point := due[0]
	index := slices.IndexFunc(course.cycle.Batch.Tests, func(test search.Proposal) bool { return test.Point == point })
	if position := course.cycle.Position + index; position != l.position {
		l.position, l.controls = position, 0
	}
	return func(ctx context.Context) error { return l.test(ctx, point) }
}

// propose tells the search of the current cycle and stores the next. Until then, failures that are
// entered by hand still join the current one.
func (l *loop) propose(ctx context.Context) error {
	var batch search.Batch
	return l.write(ctx, func() error {
		course := l.course
		if course.Finished() {
			return nil
		}
		if !course.told {
			l.cover()
			l.strategy.Tell(course.cycle.Told())
			batch, course.told = l.strategy.Ask(), true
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
		l.cycleNumber, l.covered = next.Number, 0
		clear(l.attempts)
		return nil
	})
}

func (l *loop) finish(ctx context.Context, reason store.EndReason) error {
	l.measureGap()
	return l.write(ctx, func() error {
		if l.course.Finished() {
			return nil
		}
		return l.end(reason)
	})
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

// park waits for a command.
func (l *loop) park(ctx context.Context) error {
	l.measureGap()
	l.note(func() { l.course.activity = StatePaused })
	parked := time.Now()
	err := l.idle(ctx, nil)
	l.note(func() {
		if !l.course.halted() {
			l.course.activity = StateRunning
		}
		l.parkedFor += time.Since(parked)
		l.course.unchecked = l.course.unchecked || l.parkedFor > staleAfter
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
