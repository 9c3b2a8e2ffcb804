package campaign

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// fleetTick is how often the budget of time and the wait for rigs are looked at when nothing else happens.
const fleetTick = 250 * time.Millisecond

// NewFleetController returns an idle controller that drives no rig itself. It offers its jobs to a fleet.
func NewFleetController(st *store.Store, fleet trial.Fleet, log *zap.Logger, observers ...Observer) *Controller {
	c := NewController(st, nil, log, observers...)
	c.fleet = fleet
	return c
}

// fleetLoop runs one campaign on many rigs. It keeps no record of who has which job: the fleet's queue does that.
type fleetLoop struct {
	*loop
	notice trial.Notice
	rigs   []trial.RigState
	checks crossChecks
	// outages has the latest outage of each rig, until a control trial passes there.
	outages map[string]trial.Incident
	// lockingRig plays the tests that lock records.
	lockingRig string
	// stuckSince is zero while a rig can work or is starting.
	stuckSince time.Time
}

// runOnFleet runs the campaign until it has ended. If it is only interrupted, the workers keep their jobs.
func (l *loop) runOnFleet(ctx context.Context, campaign store.Campaign) error {
	if l.manual {
		l.fleet.Announce(trial.Notice{})
		_, err := l.Next(ctx, trial.Pull{})
		return err
	}
	f, err := l.restoreFleet(campaign)
	if err != nil {
		return err
	}
	defer l.update(func() {
		if l.live.Finished() {
			l.fleet.Offer(nil)
			l.fleet.Announce(trial.Notice{})
		}
	})
	tick := time.NewTicker(fleetTick)
	defer tick.Stop()
	for err == nil && ctx.Err() == nil {
		l.beat()
		if time.Since(l.gapMeasured) > gapInterval {
			l.measureGap()
		}
		var (
			step     func(context.Context) error
			finished bool
		)
		f.rigs = l.fleet.Rigs()
		l.update(func() {
			if finished = l.live.Finished(); !finished {
				step = f.plan()
			}
		})
		switch {
		case finished:
			return nil
		case step != nil:
			err = step(ctx)
		default:
			err = f.await(ctx, tick.C)
		}
	}
	if err == nil {
		err = ctx.Err()
	}
	return err
}

func (l *loop) restoreFleet(campaign store.Campaign) (*fleetLoop, error) {
	f := &fleetLoop{
		loop: l, outages: map[string]trial.Incident{}, checks: crossChecks{terms: l.terms},
		notice: trial.Notice{Campaign: fmt.Sprintf("%d-%d", l.id, campaign.Created.UnixMilli()), Created: campaign.Created},
	}
	if c := campaign.Conformance; c != nil {
		f.notice.Conformance, f.notice.AllowLocking, f.notice.Only = true, c.AllowLocking, c.Only
	}
	played, err := l.store.RigTrials(l.id)
	if err != nil {
		return nil, err
	}
	for _, t := range played {
		f.checks.note(t)
	}
	l.standsStill = true
	// The campaign may have been in an outage on a rig of its own.
	return f, l.store.EndIncidents(l.id, "", time.Now())
}

// await takes the next delivery, or waits for anything else that may change the plan.
func (f *fleetLoop) await(ctx context.Context, tick <-chan time.Time) error {
	select {
	case receipt := <-f.fleet.Deliveries():
		if err := f.receive(ctx, receipt.Delivery); err != nil {
			return err
		}
		receipt.Ack()
	case <-f.fleet.Changed():
	case <-f.wake:
	case <-tick:
	case <-ctx.Done():
	}
	return nil
}

// plan tells the fleet what there is to do, and chooses a step of the campaign's own, if one is due. The caller holds mu.
func (f *fleetLoop) plan() (step func(context.Context) error) {
	live, due := f.live, f.live.due()
	f.countRunningTime()
	f.updateCoverage()
	if len(due) == 0 && live.Cycle >= live.stepUntil && !live.outlining() {
		live.stepUntil = 0
	}
	var jobs, checks []trial.Job
	if live.Started() && !live.outOfTime() {
		checks = f.checkJobs()
		jobs = f.testJobs(due, len(checks) > 0)
	}
	f.notice.Terms, f.notice.Paused, f.notice.Resumes = f.terms, live.waitsForResume(), live.resumes
	f.notice.Terms.Bench = live.Bench
	f.fleet.Announce(f.notice)
	f.fleet.Offer(slices.Concat(checks, jobs))
	f.showState(len(due) > 0 && len(jobs)+len(checks) == 0 && !live.outOfTime())

	checking := !live.outOfTime() && (len(checks) > 0 || f.awaitsChecker())
	switch {
	case live.budgetReached() != "" && !live.outlining():
		if !checking && f.held() == 0 {
			return f.finish
		}
	case !f.stuckSince.IsZero() && f.terms.GivesUp(f.stuckSince):
		err := fmt.Errorf("%w for %v (give_up_after): %s; the same command resumes the campaign",
			ErrNoRig, f.terms.GiveUpAfter, live.problem.Detail)
		return func(context.Context) error { return err }
	case !live.Started():
	case live.outlining():
		if len(due) == 0 && !checking {
			return f.proposeRound
		}
	case live.waitsForResume() || len(f.ready()) == 0:
	case len(due) == 0 && (len(live.cycle.Batch.Tests) > 0 || !checking), f.runsLow(jobs):
		return func(ctx context.Context) error { return f.proposeNext(ctx, !checking) }
	}
	return nil
}

// runsLow reports whether the next cycle must begin before this one is complete, so that no rig waits.
func (f *fleetLoop) runsLow(jobs []trial.Job) bool {
	live, ready := f.live, len(f.ready())
	switch budget := live.Budget; {
	case ready < 2 || !overlaps(live.Search.Strategy) || len(live.cycle.Batch.Tests) == 0,
		budget.Trials > 0 && live.Tested+len(live.cycle.Open()) >= budget.Trials,
		budget.Cycles > 0 && live.Cycle >= budget.Cycles,
		live.Paused && live.Cycle >= live.stepUntil:
		return false
	}
	// A few spare jobs feed the rigs while the search thinks. More would be chosen from older knowledge.
	const rigsPerSpare = 8
	forAny := len(slices.DeleteFunc(slices.Clone(jobs), func(job trial.Job) bool { return job.Rig != "" }))
	return forAny < ready+f.held()+ready/rigsPerSpare
}

// overlaps reports whether a strategy can propose while tests are out. The others breed from a whole generation.
func overlaps(strategy string) bool {
	return !slices.Contains([]string{search.EA, search.PathGA, search.CEM}, strategy)
}

// ready lists the rigs that take jobs.
func (f *fleetLoop) ready() []trial.RigState {
	return slices.DeleteFunc(slices.Clone(f.rigs), func(rig trial.RigState) bool { return rig.Activity != trial.RigReady })
}

// held counts the failures that wait for a witness.
func (f *fleetLoop) held() (count int) {
	for _, rig := range f.ready() {
		count += rig.Held
	}
	return count
}

// showState sums the rigs up. The campaign has a problem only if no rig can work. The caller holds mu.
func (f *fleetLoop) showState(noRigMayLock bool) {
	live, before := f.live, f.live.problem
	ready := len(f.ready()) > 0
	starting := slices.ContainsFunc(f.rigs, func(rig trial.RigState) bool { return rig.Activity == trial.RigStarting })
	live.problem = nil
	switch {
	case live.Started() && live.waitsForResume() && f.held() == 0:
		live.activity = StatePaused
	case live.Started() && ready && !noRigMayLock:
		live.activity = StateRunning
	case starting || ready && !live.Started():
		live.activity = StateStarting
	default:
		if f.stuckSince.IsZero() {
			f.stuckSince = time.Now()
		}
		live.activity, live.problem = StateWaiting, f.problem(ready)
		if before == nil {
			f.log.Warn("the campaign waits for a rig", zap.String("detail", live.problem.Detail))
		}
	}
	if f.standsStill = live.activity != StateRunning; live.problem == nil {
		f.stuckSince = time.Time{}
	}
}

// problem says why no rig works.
func (f *fleetLoop) problem(someAreReady bool) *trial.Incident {
	problem := &trial.Incident{Campaign: f.id, Kind: trial.IncidentRigFault, Began: f.stuckSince.UTC(), Detail: "no worker is connected"}
	if someAreReady {
		problem.Detail = "the tests that are left lock records, and no working rig allows that"
	} else if len(f.rigs) > 0 {
		rig := f.rigs[0]
		problem.Reason, problem.Detail = f.outages[rig.Name].Reason, fmt.Sprintf("no rig takes jobs; %s: %s", rig.Name, rig.Detail)
	}
	return problem
}
