package store

import (
	"time"

	"edrbench/internal/trial"
)

const endIncidents = `UPDATE incidents SET ended = ? WHERE campaign = ? AND ended IS NULL`

// SaveIncident adds an incident, or updates it if it has an id, and returns the id. A worker outlives the
// daemon and knows no ids, so the incident of a named rig is found by the moment when it began.
func (s *Store) SaveIncident(incident trial.Incident) (int64, error) {
	id := incident.ID
	var ended *int64
	if !incident.Ended.IsZero() {
		ended = new(incident.Ended.UnixMilli())
	}
	incident.ID, incident.Ended = 0, time.Time{}
	err := s.writer.transact(func(t *tx) error {
		if id == 0 && incident.Rig != "" {
			known, _, err := optional(first(t, scalar[int64], `SELECT id FROM incidents WHERE campaign = ? AND rig = ? AND incident -> 'began' = ?`,
				incident.Campaign, incident.Rig, asJSON(&incident.Began)))
			t.fail(err)
			id = known
		}
		if id == 0 {
			id = t.exec(`INSERT INTO incidents VALUES (NULL, ?, ?, ?)`, incident.Campaign, ended, asJSON(&incident))
		} else {
			t.exec(`UPDATE incidents SET ended = coalesce(ended, ?), incident = ? WHERE id = ?`, ended, asJSON(&incident), id)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return id, nil
}

// EndIncidents ends the open incidents of one rig of a campaign, also those that an earlier process left open.
func (s *Store) EndIncidents(campaign int64, rig string, at time.Time) error {
	return s.update(endIncidents+` AND rig = ?`, at.UnixMilli(), campaign, rig)
}

// Incidents lists a campaign's incidents, oldest first.
func (s *Store) Incidents(campaign int64) ([]trial.Incident, error) {
	return collect(s.readers, func(i *trial.Incident) []any { return []any{asJSON(i), &i.ID, timeColumn{&i.Ended}} },
		`SELECT incident, id, ended FROM incidents WHERE campaign = ? ORDER BY id`, campaign)
}
