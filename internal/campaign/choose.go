package campaign

import (
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/search/strategies"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// choose decides which campaign Run or Serve begins with. The caller holds mu.
func (c *Controller) choose() error {
	wanted := c.setup.plan()
	stored, found, err := c.store.Unfinished()
	if err != nil {
		return err
	}
	if found {
		differences := c.differences(stored, wanted)
		switch {
		case len(differences) == 0 && !c.setup.New:
			return c.resume(stored, wanted)
		case !stored.Started():
			err = c.store.Discard(stored)
		case c.setup.New:
			c.log.Info("stopping the unfinished campaign", zap.Int64("campaign", stored.ID))
			err = c.store.Finish(stored.ID, store.EndStopped, time.Now())
		default:
			err = &MismatchError{Campaign: stored.ID, Dir: c.store.Dir(), Differences: differences}
		}
		if err != nil {
			return err
		}
	}
	if c.serving && !c.setup.New {
		if done, err := c.ranBefore(wanted); err != nil {
			return err
		} else if done {
			c.log.Info("the configured campaign has finished; change its settings or add --new to run another")
			return c.showLatest()
		}
	}
	return c.create(wanted, c.serving && c.setup.Paused)
}

// isConfigured reports whether a stored campaign is the configured one. The daemon resumes a campaign that
// was started on request with that request's search and budget.
func (c *Controller) isConfigured(stored store.Campaign) bool {
	return !c.serving || stored.Origin == store.OriginConfig
}

func (c *Controller) differences(stored store.Campaign, wanted store.Plan) []Difference {
	if check := stored.Conformance; check != nil && c.serving {
		// The daemon resumes a check as it was asked for, but locks records only while it is allowed to.
		resumed := *check
		resumed.AllowLocking = check.AllowLocking && c.setup.AllowLocking
		wanted.Conformance = &resumed
	}
	differences := conformanceFacts(stored.Plan).differences(conformanceFacts(wanted))
	if len(differences) == 0 && c.isConfigured(stored) {
		differences = searchDifferences(stored.Plan, wanted)
	}
	if stored.Mode == store.ModeRig {
		differences = append(differences, c.setup.Differences(stored.Plan)...)
		if stored.Started() && c.bench != (trial.Target{}) {
			differences = append(differences, benchDifferences(stored.Bench, c.bench)...)
		}
	}
	return differences
}

func (c *Controller) resume(stored store.Campaign, wanted store.Plan) error {
	if c.isConfigured(stored) && (stored.Name != wanted.Name || stored.Budget != wanted.Budget || stored.OutlineTrials != wanted.OutlineTrials) {
		if err := c.store.Amend(stored.ID, wanted); err != nil {
			return err
		}
	}
	if err := c.storeAdjustable(stored); err != nil {
		return err
	}
	if paused := c.serving && (stored.Paused || c.setup.Paused); paused != stored.Paused {
		if err := c.store.SetPaused(stored.ID, paused); err != nil {
			return err
		}
	}
	resumed, err := loadLive(c.store, stored.ID)
	if err != nil {
		return err
	}
	resumed.resumed = stored.Started()
	c.current = resumed
	c.log.Info("resuming the campaign", zap.Int64("campaign", stored.ID), zap.Uint64("seed", stored.Seed()),
		zap.Int("tested", stored.Tested), zap.Bool("paused", resumed.Paused))
	return nil
}

// storeAdjustable stores the settings and paths that may change on a resume, for the next resume. The files keep
// their first hashes.
func (c *Controller) storeAdjustable(stored store.Campaign) error {
	before, now := stored.Provenance, c.setup.Provenance
	files := slices.Clone(before.Files)
	for i := range min(len(files), len(now.Files)) {
		if _, shipped := now.Files[i].Shipped(); !shipped && files[i].Role == now.Files[i].Role {
			files[i].Path = now.Files[i].Path
		}
	}
	if stored.Mode != store.ModeRig || slices.Equal(files, before.Files) && slices.Equal(now.Adjustable, before.Adjustable) {
		return nil
	}
	return c.store.Readjust(stored.ID, files, now.Adjustable)
}

func (c *Controller) ranBefore(wanted store.Plan) (bool, error) {
	last, found, err := c.store.FinishedPlan()
	differences := c.setup.Differences(last)
	if benchFileHash(last) == benchFileHash(wanted) {
		// The bench file is unchanged, so a default that differs comes from a newer edrbench. That alone must not start a
		// campaign.
		differences = slices.DeleteFunc(differences, func(d Difference) bool {
			key, _, _ := strings.Cut(d.Key, "[")
			return slices.Contains(c.setup.Defaulted, key)
		})
	}
	return found && last.Name == wanted.Name && last.Budget == wanted.Budget &&
		len(searchDifferences(last, wanted))+len(differences) == 0, err
}

// benchFileHash is empty for the reference bench.
func benchFileHash(plan store.Plan) string {
	for _, file := range plan.Provenance.Files {
		if _, shipped := file.Shipped(); file.Role == "bench" && !shipped {
			return file.SHA256
		}
	}
	return ""
}

func (c *Controller) showLatest() error {
	all, err := c.store.Campaigns()
	if len(all) > 0 {
		c.current, err = loadLive(c.store, all[len(all)-1].ID)
	}
	return err
}

func (c *Controller) create(plan store.Plan, paused bool) error {
	if plan.Search.Seed == nil {
		plan.Search.Seed = new(strategies.DrawSeed())
	}
	created, err := c.store.Create(plan, paused)
	if err != nil {
		return err
	}
	if c.current, err = loadLive(c.store, created.ID); err != nil {
		return err
	}
	c.log.Info("starting a campaign", zap.Int64("campaign", created.ID),
		zap.String("strategy", plan.Strategy()), zap.Uint64("seed", plan.Seed()))
	outside, err := c.store.WaitingFailures()
	if len(outside) > 0 && plan.Conformance == nil {
		c.log.Warn("failures that were added lie outside this search space, and wait for a later campaign",
			zap.Int("failures", len(outside)), zap.Stringer("first", outside[0]))
	}
	return err
}
