package campaign

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/region/coverage"
	"edrbench/internal/search/strategies"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// firstVariations keeps variations small enough to be exact in floating point.
const firstVariations = 1 << 20

// restore builds the loop of a new or stored campaign. It reads only what commands cannot change.
func (c *Controller) restore(ctx context.Context, live *liveCampaign, campaign store.Campaign) (*loop, error) {
	strategy, err := strategies.New(campaign.Search, campaign.Seed(), campaign.ResolutionMs)
	if err != nil {
		return nil, err
	}
	tallies, err := c.store.Tallies(campaign.ID)
	if err != nil {
		return nil, err
	}
	if learner := c.setup.Learner; learner != nil && campaign.Mode == store.ModeRig {
		if err := learner.Follow(campaign); err != nil {
			return nil, fmt.Errorf("the ECU's model in campaign %d: %w", campaign.ID, err)
		}
	}
	settings := c.setup.Settings
	l := &loop{
		Controller: c, live: live, id: campaign.ID, manual: campaign.Mode == store.ModeManual,
		settings: c.setup.Hash(), log: c.log.With(zap.Int64("campaign", campaign.ID)),
		packer: c.store.NewPacker(), strategy: strategy, coverage: coverage.NewTracker(campaign.Search.Space),
		attempts: map[trial.Point]attempts{}, delivered: map[string]int{}, cycleNumber: campaign.Cycle,
		terms: trial.Assignment{
			Bench: campaign.Bench, Controls: tallies.Count(store.KindControl), Serving: c.serving, Ranges: campaign.Search.Ranges(),
			FirstVariation: rand.NewPCG(campaign.Seed(), 0).Uint64() % firstVariations,
			Reruns:         settings.Reruns, ControlEvery: settings.ControlEvery, Retries: settings.Retries,
			GiveUpAfter: settings.GiveUpAfter, MaxBackoff: settings.MaxBackoff,
		},
	}
	if campaign.Conformance != nil {
		// Tests with nearby numbers are not alike, so each failure is rerun.
		l.terms.Ranges.Parameters = nil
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
	oldest := l.cycleNumber
	c.update(func() {
		if open := live.cycle.OpenTests(); len(open) > 0 {
			oldest = open[0].Cycle
		}
		l.noteReruns(live.cycle.Outcomes)
		for _, round := range live.rounds {
			l.noteReruns(round.Outcomes)
		}
		l.terms.FirstJob, l.round = live.current().Position, min(live.current().Number, 0)
		if l.manual {
			live.activity = StateRunning
		}
	})
	for cycle := oldest; cycle <= l.cycleNumber; cycle++ {
		trials, err := c.store.Trials(store.Filter{Campaign: l.id, Kind: l.proposedKind(), Cycle: &cycle})
		if err != nil {
			return nil, err
		}
		for _, stored := range trials {
			l.noteAttempt(stored)
		}
	}
	if l.terms.Follows, err = l.driveToFollow(); err != nil {
		return nil, err
	}
	if err := c.store.SetDurable(!campaign.Bench.VirtualTime()); err != nil {
		return nil, err
	}
	// An earlier process may have left an incident open.
	l.incidentOpen = true
	l.countedUntil = time.Now()
	return l, nil
}

// driveToFollow finds the drive of the last point that was played.
func (l *loop) driveToFollow() (uint64, error) {
	const page = 16
	for filter := (store.Filter{Campaign: l.id, NewestFirst: true, Limit: page}); ; {
		trials, err := l.store.Trials(filter)
		if err != nil || len(trials) == 0 {
			return 0, err
		}
		for _, stored := range trials {
			if stored.Kind != store.KindControl {
				return trial.ToFollow(stored.Variation, stored.Verdict), nil
			}
			filter.Before = stored.ID
		}
	}
}

func (l *loop) noteReruns(outcomes []store.Outcome) {
	for _, outcome := range outcomes {
		if outcome.Reruns > 0 {
			l.rerun = append(l.rerun, outcome)
		}
	}
}
