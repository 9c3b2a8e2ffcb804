package store

import "edrbench/internal/trial"

// Outcome is an entry of the archive, with where it came from.
type Outcome struct {
	trial.Outcome
	Cycle int `json:"cycle"`
	// Trial is the trial that tested the point, or 0. For a pass that was marked as failed by hand,
	// that trial keeps the rig's own verdict.
	Trial int64 `json:"trial,omitempty"`
	trial.Reproduction
}

const selectOutcomes = `SELECT point, verdict, reason, source, cycle, trial, reruns, reproduced, feedback
	FROM outcomes WHERE campaign = ? `

func outcomeColumns(o *Outcome) []any {
	return []any{
		asJSON(&o.Point), (*string)(&o.Verdict), (*string)(&o.Reason), (*string)(&o.Source),
		&o.Cycle, &o.Trial, &o.Reruns, &o.Reproduced, asJSON(&o.Feedback),
	}
}

// Archive returns a campaign's passes and failures, each point once, in the order of entry.
func (s *Store) Archive(campaign int64) ([]Outcome, error) { return s.ArchiveSince(campaign, 0) }

// ArchiveSince returns the archive's entries from a cycle on. Earlier cycles never change, except
// that a pass leaves its cycle when a later entry overrides it.
func (s *Store) ArchiveSince(campaign int64, cycle int) ([]Outcome, error) {
	return collect(s.readers, outcomeColumns,
		selectOutcomes+`AND cycle >= ? AND archived ORDER BY cycle, sequence`, campaign, cycle)
}

// Reproductions returns the failures that were rerun.
func (s *Store) Reproductions(campaign int64) ([]Outcome, error) {
	return collect(s.readers, outcomeColumns, selectOutcomes+`AND reruns > 0 ORDER BY cycle, sequence`, campaign)
}

// TrialsAt returns the trial that tested each of the points, or 0 where none did.
func (s *Store) TrialsAt(campaign int64, points []trial.Point) ([]int64, error) {
	outcomes, err := collect(s.readers, outcomeColumns,
		selectOutcomes+`AND archived AND point IN (SELECT value FROM json_each(?))`, campaign, asJSON(&points))
	tested := make(map[trial.Point]int64, len(outcomes))
	for _, outcome := range outcomes {
		tested[outcome.Point] = outcome.Trial
	}
	trials := make([]int64, len(points))
	for i, point := range points {
		trials[i] = tested[point]
	}
	return trials, err
}

// Plain strips an archive down to what a search is told.
func Plain(archive []Outcome) []trial.Outcome {
	plain := make([]trial.Outcome, len(archive))
	for i, outcome := range archive {
		plain[i] = outcome.Outcome
	}
	return plain
}

// Count adds a new outcome to the progress.
func (p *Progress) Count(o trial.Outcome) {
	switch {
	case !o.Verdict.Decisive():
		p.LeftOut++
	case o.Source == trial.SourceManual:
		p.Added++
	case o.Source == trial.SourceOverride:
		p.Failures++
	case o.Failed():
		p.Tested++
		p.Failures++
	default:
		p.Tested++
	}
}

func (t *tx) addOutcome(campaign int64, o Outcome, gain *Progress) {
	t.exec(`INSERT INTO outcomes VALUES (?1, ?2,
		(SELECT coalesce(max(sequence), 0) + 1 FROM outcomes WHERE campaign = ?1 AND cycle = ?2),
		?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)`,
		campaign, o.Cycle, asJSON(&o.Point), o.Verdict, o.Reason, o.Source, o.Trial, o.Reruns, o.Reproduced,
		o.Verdict.Decisive(), asJSON(o.Feedback))
	gain.Count(o.Outcome)
}

// advance adds gain to a campaign's counts. Running is a total, and never goes back.
func (t *tx) advance(campaign int64, gain Progress) {
	t.exec(`UPDATE campaigns SET tested = tested + ?, failures = failures + ?, added = added + ?,
		left_out = left_out + ?, running_ns = max(running_ns, ?) WHERE id = ?`,
		gain.Tested, gain.Failures, gain.Added, gain.LeftOut, gain.Running, campaign)
}
