package campaign

import (
	"context"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/search/coverage"
	"edrbench/internal/search/strategies"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// restore builds the loop of a new or stored campaign. It reads only what commands cannot change.
func (c *Controller) restore(ctx context.Context, course *course, campaign store.Campaign) (*loop, error) {
	strategy, err := strategies.New(campaign.Search, campaign.Seed(), campaign.ResolutionMs)
	if err != nil {
		return nil, err
	}
	l := &loop{
		Controller: c, course: course, id: campaign.ID, seed: campaign.Seed(), manual: campaign.Mode == store.ModeManual,
		settings: c.setup.Settings, log: c.log.With(zap.Int64("campaign", campaign.ID)),
		packer: c.store.NewPacker(), strategy: strategy, coverage: coverage.NewTracker(campaign.Search.Space),
		attempts: map[trial.Point]attempts{}, cycleNumber: campaign.Cycle, opening: true, boundTo: campaign.Bench,
	}
	for cycle, err := range c.store.Cycles(l.id, 0, campaign.Cycle-1) {
		if err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		c.beat()
		strategy.Tell(cycle.Told())
		l.addCoverage(cycle.Outcomes)
		l.noteReruns(cycle.Outcomes)
	}
	if err := l.restoreTrials(); err != nil {
		return nil, err
	}
	if err := c.store.SetDurable(campaign.Bench.Bus != trial.BusSim); err != nil {
		return nil, err
	}
	c.note(func() {
		l.noteReruns(course.cycle.Outcomes)
		l.position = course.cycle.Position
		if l.manual {
			course.activity = StateRunning
		}
	})
	l.clocked = time.Now()
	return l, nil
}

func (l *loop) noteReruns(outcomes []store.Outcome) {
	for _, outcome := range outcomes {
		if outcome.Reruns > 0 {
			l.rerun = append(l.rerun, outcome.Outcome)
		}
	}
}

func (l *loop) restoreTrials() error {
	tallies, err := l.store.Tallies(l.id)
	if err != nil {
		return err
	}
	l.openings = tallies.Count(store.KindControl)
	trials, err := l.store.Trials(store.Filter{Campaign: l.id, Kind: store.KindSearch, Cycle: &l.cycleNumber})
	if err != nil {
		return err
	}
	for i := range trials {
		l.noteAttempt(&trials[i])
	}
	return nil
}
