package store

import (
	"time"

	"edrbench/internal/trial"
)

// IncidentKind says what held a campaign up.
type IncidentKind string

// Control trials did not pass, another ECU answered, the disk was full, or a test stayed undecided.
const (
	IncidentRigFault     IncidentKind = "rig_fault"
	IncidentBenchChanged IncidentKind = "bench_changed"
	IncidentDiskFull     IncidentKind = "disk_full"
	IncidentLeftOut      IncidentKind = "left_out"
)

// IncidentKinds lists every kind of incident.
func IncidentKinds() []IncidentKind {
	return []IncidentKind{IncidentRigFault, IncidentBenchChanged, IncidentDiskFull, IncidentLeftOut}
}

// Incident is one spell of trouble, however long.
type Incident struct {
	ID       int64        `json:"id,omitempty"`
	Campaign int64        `json:"campaign"`
	Kind     IncidentKind `json:"kind"`
	// Reason and Detail describe the latest trial that did not pass.
	Reason trial.Reason `json:"reason,omitempty"`
	Detail string       `json:"detail"`
	Began  time.Time    `json:"began"`
	// Ended is zero while the trouble lasts.
	Ended time.Time `json:"ended,omitzero"`
	// Probes counts the control trials that did not pass.
	Probes   int         `json:"probes,omitempty"`
	Remedies []RemedyUse `json:"remedies,omitempty"`
}

// RemedyUse is how often a remedy was tried in an incident.
type RemedyUse struct {
	Remedy trial.Remedy `json:"remedy"`
	Times  int          `json:"times"`
	// Error is why the latest try failed, if it did.
	Error string `json:"error,omitempty"`
}

const endIncidents = `UPDATE incidents SET ended = ? WHERE campaign = ? AND ended IS NULL`

// SaveIncident adds an incident, or updates it if it has an id, and returns the id.
func (s *Store) SaveIncident(incident Incident) (int64, error) {
	id := incident.ID
	var ended *int64
	if !incident.Ended.IsZero() {
		ended = new(incident.Ended.UnixMilli())
	}
	incident.ID, incident.Ended = 0, time.Time{}
	err := s.writer.transact(func(t *tx) error {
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

// EndIncidents ends a campaign's open incidents, also those that an earlier process left open.
func (s *Store) EndIncidents(campaign int64, at time.Time) error {
	return s.update(endIncidents, at.UnixMilli(), campaign)
}

// Incidents lists a campaign's incidents, oldest first.
func (s *Store) Incidents(campaign int64) ([]Incident, error) {
	return collect(s.readers, func(i *Incident) []any { return []any{asJSON(i), &i.ID, timeColumn{&i.Ended}} },
		`SELECT incident, id, ended FROM incidents WHERE campaign = ? ORDER BY id`, campaign)
}
