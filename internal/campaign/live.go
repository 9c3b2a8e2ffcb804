package campaign

import (
	"context"
	"errors"
	"slices"
	"time"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// recentTrials is how many trials are searched for the latest pass or fail. A worker gives up long before so many in
// a row are undecided.
const recentTrials = 160

// liveCampaign is the part of a campaign that the loop shares with the commands. Controller.mu guards it,
// and it changes only after the store has.
type liveCampaign struct {
	store.Campaign
	cycle store.Cycle
	// rounds are those of the outline.
	rounds []store.Cycle
	// told is set after the search was told of cycle, until the next one is stored.
	told    bool
	resumed bool
	// stepUntil lets a paused campaign run to the end of that cycle.
	stepUntil int
	// needsControl asks for a control trial before anything else is played.
	needsControl bool
	// resumes counts the commands to resume, each of which makes the rigs of a fleet play a control trial.
	resumes int
	// rigs has the stored part of each named rig's status.
	rigs []RigStatus
	// activity is StatePaused whenever the loop waits for a command.
	activity   State
	problem    *trial.Incident
	largestGap float64
	lastResult time.Time
	// completeness is zero until the campaign has finished.
	completeness store.Completeness
	// interrupt ends the trial in progress.
	interrupt context.CancelCauseFunc
}

func loadLive(from *store.Store, id int64) (*liveCampaign, error) {
	c := &liveCampaign{activity: StateStarting, needsControl: true, interrupt: func(error) {}}
	c.ID = id
	if err := c.reload(from); err != nil {
		return nil, err
	}
	if c.Finished() {
		if err := c.loadCompleteness(from); err != nil {
			return nil, err
		}
	}
	counts, err := from.RigCounts(id)
	if err := errors.Join(err, c.loadRigs(from)); err != nil {
		return nil, err
	}
	for _, count := range counts {
		c.rigs = withRig(c.rigs, count.Name, func(rig *RigStatus) { rig.RigCount = count })
	}
	recent, err := from.Trials(store.Filter{
		Campaign: id, Kind: store.KindSearch, NewestFirst: true, Limit: recentTrials,
	})
	if i := slices.IndexFunc(recent, func(t store.Trial) bool { return t.Verdict.Decisive() }); i >= 0 {
		c.lastResult = recent[i].Time
	}
	return c, err
}

func (c *liveCampaign) reload(from *store.Store) error {
	campaign, err := from.Campaign(c.ID)
	if err != nil {
		return err
	}
	cycle, err := from.Cycle(c.ID, campaign.Cycle)
	if err != nil {
		return err
	}
	rounds, err := from.Rounds(c.ID)
	if err != nil {
		return err
	}
	campaign.Running = max(campaign.Running, c.Running)
	c.Campaign, c.cycle, c.rounds = campaign, cycle, rounds
	return nil
}

// current is the cycle or round whose tests are being played.
func (c *liveCampaign) current() *store.Cycle {
	if len(c.rounds) > 0 && c.searchBudgetReached() != "" {
		return c.latestRound()
	}
	return &c.cycle
}

// due lists the open tests that fit in the search's budget or, after that, in the outline's limit.
func (c *liveCampaign) due() []trial.Point {
	if !c.outlining() {
		return c.Due(c.cycle)
	}
	open := c.latestRound().Open()
	return open[:min(len(open), c.outlineLeft())]
}

// proposed counts the tests of all cycles and rounds.
func (c *liveCampaign) proposed() int {
	round := c.latestRound()
	return max(c.cycle.Position+len(c.cycle.Batch.Tests), round.Position+len(round.Batch.Tests))
}

// conclude takes in an outcome that has been stored.
func (c *liveCampaign) conclude(outcome store.Outcome) {
	current := c.current()
	current.Outcomes = append(current.Outcomes, outcome)
	c.Count(outcome)
	if outcome.Verdict.Decisive() {
		c.lastResult = time.Now().UTC()
	}
}

// accepts reports whether a point is an open test.
func (c *liveCampaign) accepts(point trial.Point) bool {
	return !c.Finished() && slices.Contains(c.current().Open(), point)
}

func (c *liveCampaign) waitsForResume() bool { return c.Paused && c.stepUntil == 0 }

// budgetReached names the budget that ends the campaign now, if any.
func (c *liveCampaign) budgetReached() store.EndReason {
	if end := c.searchBudgetReached(); end != "" || !c.outOfTime() {
		return end
	}
	return store.EndDuration
}

func (c *liveCampaign) outOfTime() bool {
	return c.Budget.Duration > 0 && c.Running >= c.Budget.Duration
}

// searchBudgetReached is budgetReached for the budgets of trials and cycles.
func (c *liveCampaign) searchBudgetReached() store.EndReason {
	switch budget := c.Budget; {
	case budget.Trials > 0 && c.Tested >= budget.Trials:
		return store.EndTrials
	case budget.Cycles > 0 && (c.Cycle > budget.Cycles || c.Cycle == budget.Cycles && len(c.cycle.Open()) == 0):
		return store.EndCycles
	}
	return ""
}

func (c *liveCampaign) finish(in *store.Store, reason store.EndReason) error {
	now := time.Now().UTC().Truncate(time.Millisecond) // as the store keeps it
	if err := in.Finish(c.ID, reason, now); err != nil {
		return err
	}
	c.End, c.Ended, c.Paused, c.stepUntil, c.problem = reason, now, false, 0, nil
	return c.loadCompleteness(in)
}

func (c *liveCampaign) loadCompleteness(from *store.Store) error {
	incidents, err := from.Incidents(c.ID)
	if err == nil {
		c.completeness = c.Completeness(incidents)
	}
	return err
}

func (c *liveCampaign) status() Status {
	status := Status{
		State: StateFinished, Campaign: c.ID, Name: c.Name, Mode: c.Mode, Strategy: c.Strategy(), Seed: c.Seed(),
		Space: c.Search.Space, Budget: c.Budget, Bench: c.Bench, Progress: c.Progress, End: c.End, Resumed: c.resumed,
		Paused: c.Paused, StepUntil: c.stepUntil, LargestGap: c.largestGap, LastResult: c.lastResult, Completeness: c.completeness,
		Rigs: c.rigs, Defects: len(c.Defects()), OutlineLimit: c.OutlineLimit(), Outlining: c.outlining(),
	}
	if tests := c.cycle.Batch.Tests; len(tests) > 0 && tests[0].Score != nil {
		status.Sigma = tests[0].Score.Sigma
	}
	if c.Finished() {
		return status
	}
	status.Pending, status.Problem, status.State = c.due(), c.problem, c.activity
	if c.activity != StateRunning && c.activity != StatePaused {
		return status
	}
	switch {
	case c.Mode == store.ModeManual && len(status.Pending) > 0:
		status.State = StateAwaitingVerdicts
	case !c.waitsForResume():
		status.State = StateRunning
	case c.activity == StateRunning:
		status.State = StatePausing
	}
	return status
}
