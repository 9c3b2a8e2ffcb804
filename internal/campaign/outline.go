package campaign

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"edrbench/internal/search/boundary"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// outlining reports whether the search's budget is spent, and the outline has taken its place. A campaign that is
// out of time is not prolonged.
func (c *liveCampaign) outlining() bool {
	return c.searchBudgetReached() != "" && !c.outOfTime() && c.OutlineLimit() > 0 && c.Failures+c.Added > 0 && !c.Finished()
}

// outlineLeft is how many more tests the outline may close. A test that was left out counts too, so that the outline ends.
func (c *liveCampaign) outlineLeft() int {
	left := c.OutlineLimit()
	for _, round := range c.rounds {
		left -= len(round.Outcomes)
	}
	return max(left, 0)
}

// latestRound is the outline's current round. Before the first it has the number 0 and no tests.
func (c *liveCampaign) latestRound() *store.Cycle {
	if len(c.rounds) == 0 {
		return &store.Cycle{}
	}
	return &c.rounds[len(c.rounds)-1]
}

// proposeRound stores the next round of the outline, or ends the campaign if no test is left that is worth its time.
func (l *loop) proposeRound(ctx context.Context) error {
	verdicts, err := l.store.Verdicts(l.id)
	if err != nil {
		return err
	}
	var (
		plan store.Plan
		left int
		all  = store.Cycle{Outcomes: verdicts}.Told()
	)
	l.update(func() {
		plan, left = l.live.Plan, l.live.outlineLeft()
		// A test that was left out has no verdict, and must not be proposed again.
		for _, round := range l.live.rounds {
			all.Batch.Tests = append(all.Batch.Tests, round.Batch.Tests...)
		}
	})
	batch := boundary.Outline(plan.Search.Domain(), all, plan.Seed(), plan.ResolutionMs, left)
	if len(batch.Tests) == 0 {
		return l.finish(ctx)
	}
	return l.writeUnlessFinished(ctx, func() error {
		live := l.live
		next := store.Cycle{Number: live.latestRound().Number - 1, Position: live.proposed(), Batch: batch}
		if err := l.store.AddCycle(l.id, next); err != nil {
			return err
		}
		if len(live.rounds) == 0 {
			l.log.Info("the search's budget is spent; outlining what it found", zap.Int("most_tests", left))
		}
		live.rounds = append(live.rounds, next)
		clear(l.attempts)
		return nil
	})
}

// proposedKind is the kind of the latest job's trials.
func (l *loop) proposedKind() store.Kind {
	if l.round != 0 {
		return store.KindOutline
	}
	return store.KindSearch
}

// sparedReruns lists, as if they had been run again, the failures at a point for which the outline's tests serve
// as well as reruns. Those are the failures with the reason of one that always came back: at any of the outline's own
// points, and at a search's point that may lie in the same band. The caller holds mu.
func (l *loop) sparedReruns(point trial.Point) (spared []trial.Outcome) {
	live := l.live
	budget := live.Budget
	outlineIsCertain := live.OutlineLimit() > 0 && budget.Duration == 0 && budget != store.Budget{}
	current := live.current()
	for _, earlier := range l.rerun {
		// Whether a failure of the current cycle is stored yet depends on the control trials, which a resume moves.
		if earlier.Cycle == current.Number || earlier.Reproduced < earlier.Reruns {
			continue
		}
		if current.IsRound() || outlineIsCertain && l.inOneBand(earlier.Point, point) {
			spared = append(spared, trial.Outcome{Point: point, Reason: earlier.Reason})
		}
	}
	return slices.Compact(spared)
}

// inOneBand reports whether two points would be near each other if one of their times did not matter.
func (l *loop) inOneBand(a, b trial.Point) bool {
	sameStart, sameEnd := b, b
	sameStart.Start, sameEnd.End = a.Start, a.End
	return l.terms.Ranges.Near(a, sameStart) || l.terms.Ranges.Near(a, sameEnd)
}
