package store

import "edrbench/internal/trial"

// Outcome is an entry of the archive, with where it came from.
type Outcome struct {
	trial.Outcome
	// Cycle is negative for a round of the outline.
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
func (s *Store) Archive(campaign int64) ([]Outcome, error) {
	return collect(s.readers, outcomeColumns, selectOutcomes+`AND archived ORDER BY cycle, sequence`, campaign)
}

// archivedAt returns the archive's entries for those of the points that have one.
func archivedAt(from querier, campaign int64, points []trial.Point) (map[trial.Point]Outcome, error) {
	outcomes, err := collect(from, outcomeColumns,
		selectOutcomes+`AND archived AND point IN (SELECT value FROM json_each(?))`, campaign, asJSON(&points))
	byPoint := make(map[trial.Point]Outcome, len(points))
	for _, outcome := range outcomes {
		byPoint[outcome.Point] = outcome
	}
	return byPoint, err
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
func (p *Progress) Count(o Outcome) {
	switch {
	case o.Cycle < 0:
		if o.Verdict.Decisive() {
			p.Outlined++
		}
		if o.Failed() {
			p.OutlineFailures++
		}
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
		o.Verdict.Decisive() && o.Cycle >= 0, asJSON(o.Feedback))
	gain.Count(o)
}

// advance adds gain to a campaign's counts. Running is a total, and never goes back.
func (t *tx) advance(campaign int64, gain Progress) {
	t.exec(`UPDATE campaigns SET tested = tested + ?, failures = failures + ?, added = added + ?,
		left_out = left_out + ?, running_ns = max(running_ns, ?) WHERE id = ?`,
		gain.Tested, gain.Failures, gain.Added, gain.LeftOut, gain.Running, campaign)
}
