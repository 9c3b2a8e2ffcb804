package store

import (
	"slices"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// Rig is a rig of a fleet, with the ECU that was on it from one trial on.
type Rig struct {
	Name       string       `json:"name"`
	FirstTrial int64        `json:"first_trial"`
	Bench      trial.Target `json:"bench"`
	// Model is nil for an ECU that is not characterised.
	Model *edr.Model `json:"-"`
}

// SaveRig records the ECU and the model of a rig's next trials, unless they are those of its last.
func (s *Store) SaveRig(campaign int64, rig Rig) error {
	return s.update(`INSERT OR REPLACE INTO rigs SELECT ?1, ?2, (SELECT coalesce(max(id), 0) + 1 FROM trials), ?3, ?4
		WHERE NOT EXISTS (SELECT 1 FROM (SELECT * FROM rigs WHERE campaign = ?1 AND name = ?2 ORDER BY first_trial DESC LIMIT 1)
			WHERE bench = ?3 AND model IS ?4)`, campaign, rig.Name, asJSON(&rig.Bench), asJSON(rig.Model))
}

// Rigs lists the rigs on which a control trial of a campaign has passed. It is empty outside a fleet.
type Rigs []Rig

// Rigs returns a campaign's rigs by name, and for one name in the order of time.
func (s *Store) Rigs(campaign int64) (Rigs, error) {
	return collect(s.readers, func(r *Rig) []any { return []any{&r.Name, &r.FirstTrial, asJSON(&r.Bench), asJSON(&r.Model)} },
		`SELECT name, first_trial, bench, model FROM rigs WHERE campaign = ? ORDER BY name, first_trial`, campaign)
}

// At returns the campaign with the bench and the model of the rig that played a trial.
func (all Rigs) At(c Campaign, played Trial) Campaign {
	found := false
	for _, rig := range all {
		if rig.Name == played.Rig && (!found || rig.FirstTrial <= played.ID) {
			c.Bench, c.Model, found = rig.Bench, rig.Model, true
		}
	}
	return c
}

// Defects lists the checks that the ECU, or any ECU of a fleet, fails with the crash alone.
func (c Campaign) Defects() []edr.Defect {
	defects := slices.Clone(c.Plan.Defects())
	for _, defect := range c.RigDefects {
		if !slices.ContainsFunc(defects, func(known edr.Defect) bool { return known.Check == defect.Check }) {
			defects = append(defects, defect)
		}
	}
	return defects
}

// OnRigOf is At for the stored rigs.
func (s *Store) OnRigOf(c Campaign, played Trial) (Campaign, error) {
	rigs, err := s.Rigs(c.ID)
	return rigs.At(c, played), err
}

// RigTrials lists the trials that named rigs played at a point, in order. They have no detail, times or evidence.
func (s *Store) RigTrials(campaign int64) ([]Trial, error) {
	return collect(s.readers, func(t *Trial) []any {
		return []any{&t.ID, &t.Kind, &t.Rig, asJSON(&t.Point), &t.RerunOf, &t.Verdict, &t.Reason, &t.Stimulated}
	}, `SELECT id, kind, rig, point, rerun_of, verdict, reason, stimulated FROM trials
		WHERE campaign = ?1 AND EXISTS (SELECT 1 FROM rigs WHERE campaign = ?1) AND rig != '' AND kind != ?2 ORDER BY cycle, id`,
		campaign, KindControl)
}

// Repeats reports whether a rerun shows the same as a failure. A hang takes several trials to prove, but only one to repeat.
func (t Trial) Repeats(failure Trial) bool {
	return t.Verdict == trial.Fail || failure.Reason == trial.ReasonHang && t.Reason == trial.ReasonSilent && t.Stimulated
}

// RigCount is how many proposed tests a rig has decided.
type RigCount struct {
	Name       string    `json:"name"`
	Tested     int       `json:"tested"`
	Failures   int       `json:"failures"`
	LastResult time.Time `json:"last_result,omitzero"`
}

// RigCounts counts a campaign's passes and failures by rig, with those of the outline.
func (s *Store) RigCounts(campaign int64) ([]RigCount, error) {
	return collect(s.readers, func(r *RigCount) []any { return []any{&r.Name, &r.Tested, &r.Failures, timeColumn{&r.LastResult}} },
		`SELECT rig, count(*), sum(verdict = 'fail'), max(time) FROM trials
		WHERE campaign = ?1 AND EXISTS (SELECT 1 FROM rigs WHERE campaign = ?1) AND rig != '' AND kind IN (?2, ?3)
		AND verdict IN ('pass', 'fail') GROUP BY rig ORDER BY rig`, campaign, KindSearch, KindOutline)
}

// Receipt names a delivery of a fleet's worker.
type Receipt struct {
	Worker string
	Number int
}

// Received reports whether a commit of the unfinished campaign had this receipt.
func (s *Store) Received(r Receipt) (bool, error) {
	return first(s.readers, scalar[bool], `SELECT count(*) FROM receipts WHERE worker = ? AND number = ?`, r.Worker, r.Number)
}
