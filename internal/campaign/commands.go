package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"edrbench/internal/input"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// maxStep bounds the cycles of one Step.
const maxStep = 1_000_000

// Current is the id by which a command means whichever campaign is current when it arrives. With any other id,
// a command never reaches a campaign that its sender has not seen.
const Current int64 = 0

// Request asks for a new campaign.
type Request struct {
	// After is the campaign that must still be the current one.
	After  int64
	Name   string
	Search search.Settings
	Budget store.Budget
	// An empty Mode is store.ModeRig.
	Mode   store.Mode
	Paused bool
	// SuiteFile is where the tests of Search.Suite came from, if that is known.
	SuiteFile *store.File
	// Conformance is nil for a search.
	Conformance *store.Conformance
}

// Start asks Serve for a new campaign on its bench, and returns before the control trial has run.
// No campaign may be unfinished.
func (c *Controller) Start(r Request) (Status, error) {
	r.Mode = cmp.Or(r.Mode, store.ModeRig)
	if err := errors.Join(search.Errors(RequestProblems(r.Name, r.Budget, r.Mode)), r.Search.Validate()); err != nil {
		return c.Status(), &InputError{err}
	}
	err := c.command(func() error {
		switch {
		case !c.driving || !c.serving:
			return ErrNotServing
		case !c.isCurrent(r.After):
			return c.notCurrent(r.After)
		case c.current != nil && !c.current.Finished():
			return ErrActive
		}
		plan := c.setup.plan()
		plan.Name, plan.Search, plan.Budget, plan.Mode = r.Name, r.Search, r.Budget, r.Mode
		plan.Origin, plan.Conformance = store.OriginRequest, r.Conformance
		// The daemon's own suite, if it has one, is not this campaign's.
		plan.Provenance.Files = slices.DeleteFunc(slices.Clone(plan.Provenance.Files), func(f store.File) bool { return f.Role == store.RoleSuite })
		if r.SuiteFile != nil {
			plan.Provenance.Files = append(plan.Provenance.Files, *r.SuiteFile)
		}
		return c.create(plan, r.Paused)
	})
	return c.Status(), err
}

// Step runs to the end of that many cycles, an unfinished one counting as the first, and then pauses.
// The outline is part of the last cycle.
func (c *Controller) Step(id int64, cycles int) error {
	if err := input.InRange("cycles", cycles, 1, maxStep); err != nil {
		return &InputError{err}
	}
	return c.commandUnfinished(id, func(current *liveCampaign) error {
		if err := c.setPaused(current, true); err != nil {
			return err
		}
		current.stepUntil = current.Cycle + cycles
		if len(current.due()) > 0 {
			current.stepUntil--
		}
		return nil
	})
}

// Pause holds the campaign once the trial in progress has its verdict. It outlasts a restart of Serve.
func (c *Controller) Pause(id int64) error {
	return c.commandUnfinished(id, func(current *liveCampaign) error { return c.setPaused(current, true) })
}

// Resume lets a paused campaign go on after a control trial. In an outage it probes at once.
func (c *Controller) Resume(id int64) error {
	return c.commandUnfinished(id, func(current *liveCampaign) error {
		current.needsControl = current.needsControl || current.waitsForResume()
		current.resumes++
		return c.setPaused(current, false)
	})
}

func (c *Controller) setPaused(current *liveCampaign, paused bool) error {
	if current.Paused != paused {
		if err := c.store.SetPaused(current.ID, paused); err != nil {
			return err
		}
	}
	current.Paused, current.stepUntil = paused, 0
	return nil
}

// Stop ends the campaign for good, and breaks off the trial in progress. A campaign that is named by its id and
// has ended already is left as it is.
func (c *Controller) Stop(id int64) error {
	err := c.commandUnfinished(id, func(current *liveCampaign) error {
		if err := current.finish(c.store, store.EndStopped); err != nil {
			return err
		}
		current.interrupt(trial.ErrStopped)
		c.log.Info("the campaign was stopped", zap.Int64("campaign", current.ID))
		return nil
	})
	if err != nil {
		if stored, readErr := c.store.Campaign(id); readErr == nil && stored.Finished() {
			return nil
		}
	}
	return err
}

// ClearHistory removes the campaigns before the current one.
func (c *Controller) ClearHistory(id int64) (store.Cleared, error) {
	err := c.change(func() error {
		if !c.isCurrent(id) {
			return c.notCurrent(id)
		}
		id = c.currentID()
		return nil
	})
	if err != nil {
		return store.Cleared{}, err
	}
	// Deleting takes long, so the campaign goes on meanwhile.
	cleared, err := c.store.ClearHistory(id)
	c.update(func() { c.clearedBefore = max(c.clearedBefore, id) })
	return cleared, err
}

// currentID is 0 without a campaign. The caller holds mu.
func (c *Controller) currentID() int64 {
	if c.current == nil {
		return 0
	}
	return c.current.ID
}

func (c *Controller) isCurrent(id int64) bool { return id == Current || id == c.currentID() }

func (c *Controller) notCurrent(id int64) error {
	return fmt.Errorf("campaign %d %w, which is now campaign %d; nothing was changed", id, ErrNotCurrent, c.currentID())
}

// requireUnfinished refuses a command unless its campaign is the one in progress. The caller holds mu.
func (c *Controller) requireUnfinished(id int64) error {
	switch {
	case !c.isCurrent(id):
		return c.notCurrent(id)
	case !c.driving || c.current == nil || c.current.Finished():
		return ErrIdle
	}
	return nil
}

// commandUnfinished runs a command that needs an unfinished campaign.
func (c *Controller) commandUnfinished(id int64, body func(*liveCampaign) error) error {
	return c.command(func() error {
		if err := c.requireUnfinished(id); err != nil {
			return err
		}
		return body(c.current)
	})
}

// command changes the state and wakes the loop.
func (c *Controller) command(body func() error) error {
	if err := c.change(body); err != nil {
		return err
	}
	select {
	case c.wake <- struct{}{}:
	default:
	}
	return nil
}
