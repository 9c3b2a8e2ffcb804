package store

import (
	"errors"
	"fmt"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// purgeChunk bounds the trials that one transaction removes, so that a running campaign can commit in between.
const purgeChunk = 500

// Create adds a campaign. Its cycle 0 holds the plan's known failures and those of the waiting
// failures that lie in its search space. A suite takes none, because the rig must play all its tests.
// No other campaign may be unfinished. A manual campaign needs no control trial, and has started at once.
func (s *Store) Create(plan Plan, paused bool) (Campaign, error) {
	var created Campaign
	err := s.writer.transact(func(t *tx) error {
		if other, found, err := unfinished(t); err != nil {
			return err
		} else if found {
			return fmt.Errorf("campaign %d is unfinished", other.ID)
		}
		id := t.exec(`INSERT INTO campaigns (plan, created, paused) VALUES (?, ?, ?)`,
			asJSON(&plan), time.Now().UnixMilli(), paused)
		if plan.Mode == ModeManual {
			t.exec(`UPDATE campaigns SET bench = ? WHERE id = ?`, asJSON(&trial.Target{Bus: trial.BusManual}), id)
		}
		t.exec(`INSERT INTO cycles VALUES (?, 0, 0, '[]', NULL)`, id)
		waiting, err := waitingFailures(t)
		if err != nil {
			return err
		}
		known := append([]trial.Point{}, plan.Search.KnownFailures...)
		for _, point := range waiting {
			if plan.Search.Strategy != search.Listed && plan.Search.Check(point) == nil {
				known = append(known, point)
				t.exec(`DELETE FROM waiting_failures WHERE point = ?`, asJSON(&point))
			}
		}
		t.addFailures(Campaign{ID: id, Plan: plan}, known)
		created, _, err = unfinished(t)
		return err
	})
	return created, err
}

// Bind starts a campaign on a bench. It does nothing to a campaign that has started.
func (s *Store) Bind(id int64, bench trial.Target) error {
	return s.update(`UPDATE campaigns SET bench = ? WHERE id = ? AND bench IS NULL`, asJSON(&bench), id)
}

// SetModel records the model with which a campaign starts. It does nothing to a campaign that has started.
func (s *Store) SetModel(id int64, model *edr.Model) error {
	return s.update(`UPDATE campaigns SET plan = json_set(plan, '$.model', json(?)) WHERE id = ? AND bench IS NULL`, asJSON(model), id)
}

// Amend gives a campaign the name and the limits of another plan.
func (s *Store) Amend(id int64, plan Plan) error {
	return s.update(`UPDATE campaigns SET plan = json_set(plan, '$.name', ?, '$.budget', json(?), '$.outline_trials', ?) WHERE id = ?`,
		plan.Name, asJSON(&plan.Budget), plan.OutlineTrials, id)
}

// SetPaused records whether a campaign is to stay paused when the daemon restarts.
func (s *Store) SetPaused(id int64, paused bool) error {
	return s.update(`UPDATE campaigns SET paused = ? WHERE id = ?`, paused, id)
}

func (s *Store) update(query string, args ...any) error {
	return s.writer.transact(func(t *tx) error {
		t.exec(query, args...)
		return nil
	})
}

// Finish ends a campaign for good, and its open incidents with it. Failures that were entered for it
// wait for the next campaign again if it tested nothing, or if they came before its first test and it is stopped.
func (s *Store) Finish(id int64, reason EndReason, at time.Time) error {
	return s.writer.transact(func(t *tx) error {
		switch c, found, err := unfinished(t); {
		case err != nil:
			return err
		case !found || c.ID != id:
		case c.Tested == 0:
			t.keepEntered(c, c.Cycle)
		case reason == EndStopped:
			t.keepEntered(c, 0)
		}
		t.exec(`UPDATE campaigns SET end_reason = ?, ended = ?, paused = 0 WHERE id = ? AND end_reason = ''`,
			reason, at.UnixMilli(), id)
		t.exec(`INSERT OR REPLACE INTO finished_plan SELECT 1, plan FROM campaigns WHERE id = ? AND plan ->> 'origin' = ?`,
			id, OriginConfig)
		t.exec(endIncidents, at.UnixMilli(), id)
		t.exec(`DELETE FROM receipts`)
		return nil
	})
}

// Discard removes a campaign that never started. Failures that were added to it wait for the next one.
func (s *Store) Discard(c Campaign) error {
	if c.Started() {
		return fmt.Errorf("campaign %d has started", c.ID)
	}
	err := s.writer.transact(func(t *tx) error {
		t.keepEntered(c, c.Cycle)
		t.exec(`UPDATE campaigns SET deleted = 1 WHERE id = ?`, c.ID)
		return nil
	})
	if err != nil {
		return err
	}
	return s.purge()
}

// Cleared is what clearing the history did.
type Cleared struct {
	// Removed counts the campaigns.
	Removed int `json:"removed"`
	// FailuresKept counts their failures that were entered by hand, and now wait for the next campaign.
	FailuresKept int `json:"failures_kept"`
}

// ClearHistory removes the campaigns before the current one, with their evidence and memory dumps.
// Failures that were entered by hand cannot be found again by a rig, so they wait for the next campaign.
func (s *Store) ClearHistory(current int64) (Cleared, error) {
	var cleared Cleared
	err := s.writer.transact(func(t *tx) error {
		earlier, err := collect(t, campaignColumns, selectCampaigns+`AND id < ? ORDER BY id`, current)
		if err != nil {
			return err
		}
		cleared.Removed = len(earlier)
		for _, c := range earlier {
			cleared.FailuresKept += t.keepEntered(c, c.Cycle)
		}
		t.exec(`UPDATE campaigns SET deleted = 1 WHERE id < ?`, current)
		return nil
	})
	if err != nil {
		return Cleared{}, err
	}
	return cleared, errors.Join(s.removeDumps(current), s.purge())
}

// purge removes the rows of hidden campaigns, also those that an interrupted purge left.
func (s *Store) purge() error {
	for {
		err := s.writer.transact((*tx).purgeSome)
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		if err == nil {
			err = s.writer.configure(`PRAGMA incremental_vacuum`)
		}
		if err != nil {
			return err
		}
	}
}

func (t *tx) purgeSome() error {
	id, err := first(t, scalar[int64], `SELECT id FROM campaigns WHERE deleted LIMIT 1`)
	if err != nil {
		return err
	}
	trials, err := collect(t, scalar[int64],
		`DELETE FROM trials WHERE id IN (SELECT id FROM trials WHERE campaign = ? LIMIT ?) RETURNING id`, id, purgeChunk)
	for _, trialID := range trials {
		t.dropEvidence(trialID)
	}
	if err != nil || len(trials) > 0 {
		return err
	}
	for _, table := range []string{"cycles", "outcomes", "tallies", "trace_groups", "incidents", "rigs"} {
		t.exec(`DELETE FROM `+table+` WHERE campaign = ?`, id)
	}
	t.exec(`DELETE FROM campaigns WHERE id = ?`, id)
	return nil
}
