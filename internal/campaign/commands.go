package campaign

import (
	"cmp"
	"errors"

	"go.uber.org/zap"

	"edrbench/internal/input"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// maxStep bounds the cycles of one Step.
const maxStep = 1_000_000

// Start asks Serve for a new campaign on its bench, and returns before the control trial has run.
// No campaign may be unfinished. An empty mode is store.ModeRig.
func (c *Controller) Start(
	name string, settings search.Settings, budget store.Budget, mode store.Mode, paused bool,
) (Status, error) {
	mode = cmp.Or(mode, store.ModeRig)
	if err := errors.Join(search.Errors(RequestProblems(name, budget, mode)), settings.Validate()); err != nil {
		return c.Status(), &InputError{err}
	}
	err := c.command(func() error {
		switch {
		case !c.driving || !c.serving:
			return ErrNotServing
		case c.current != nil && !c.current.Finished():
			return ErrActive
		}
		plan := c.setup.plan()
		plan.Name, plan.Search, plan.Budget, plan.Mode, plan.Origin = name, settings, budget, mode, store.OriginRequest
		return c.create(plan, paused)
	})
	return c.Status(), err
}

// Step runs to the end of that many cycles, an unfinished one counting as the first, and then pauses.
// The outline is part of the last cycle.
func (c *Controller) Step(cycles int) error {
	if err := input.InRange("cycles", cycles, 1, maxStep); err != nil {
		return &InputError{err}
	}
	return c.commandUnfinished(func(current *liveCampaign) error {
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
func (c *Controller) Pause() error {
	return c.commandUnfinished(func(current *liveCampaign) error { return c.setPaused(current, true) })
}

// Resume lets a paused campaign go on after a control trial. In an outage it probes at once.
func (c *Controller) Resume() error {
	return c.commandUnfinished(func(current *liveCampaign) error {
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

// Stop ends the campaign for good, and breaks off the trial in progress.
func (c *Controller) Stop() error {
	return c.commandUnfinished(func(current *liveCampaign) error {
		if err := current.finish(c.store, store.EndStopped); err != nil {
			return err
		}
		current.interrupt(trial.ErrStopped)
		c.log.Info("the campaign was stopped", zap.Int64("campaign", current.ID))
		return nil
	})
}

// ClearHistory removes every campaign but the current one.
func (c *Controller) ClearHistory() (store.Cleared, error) { return c.store.ClearHistory() }

// commandUnfinished runs a command that needs an unfinished campaign.
func (c *Controller) commandUnfinished(body func(*liveCampaign) error) error {
	return c.command(func() error {
		if !c.driving || c.current == nil || c.current.Finished() {
			return ErrIdle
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
