package store

import (
	"fmt"

	"edrbench/internal/trial"
)

// Mark says how an outcome is drawn.
type Mark int

// A pass, a test that failed, a failure that was added by hand, and an earlier pass that was marked as failed.
const (
	MarkPass Mark = iota
	MarkFail
	MarkManual
	MarkOverride
)

// Plot holds outcomes column by column, in the order of entry. Unlike the archive it keeps a pass
// that was overridden later, so a cycle never changes once the next has begun.
type Plot struct {
	Points struct {
		Start []int `json:"t_start"`
		End   []int `json:"t_end"`
	} `json:"points"`
	Mark  []Mark  `json:"mark"`
	Cycle []int   `json:"cycle"`
	Trial []int64 `json:"trial"`
	// Outline is set for the outline's tests. Their Cycle is the one that they came after.
	Outline []bool `json:"outline"`
}

// PlotSince returns a campaign's passes and failures from a cycle on. SQLite joins the columns,
// which is several times faster than scanning rows.
func (s *Store) PlotSince(campaign int64, cycle int) (Plot, error) {
	return first(s.readers, func(p *Plot) []any {
		return []any{asJSON(&p.Points.Start), asJSON(&p.Points.End), asJSON(&p.Mark), asJSON(&p.Cycle), asJSON(&p.Trial), asJSON(&p.Outline)}
	}, `SELECT json_group_array(point ->> '$.t_start'), json_group_array(point ->> '$.t_end'),
			json_group_array(CASE WHEN verdict = 'pass' THEN ? WHEN source = 'manual' THEN ? WHEN source = 'override' THEN ? ELSE ? END),
			json_group_array(shown), json_group_array(trial), json_group_array(json(iif(cycle < 0, 'true', 'false')))
		FROM (SELECT *, cycle AS shown, 0 AS place FROM outcomes WHERE campaign = ?5 AND cycle >= ?6 AND verdict IN ('pass', 'fail')
			UNION ALL SELECT *, (SELECT cycle FROM trials WHERE id = trial) AS shown, trial AS place FROM outcomes
				WHERE campaign = ?5 AND `+outlineVerdict+` AND shown >= ?6
			ORDER BY shown, place, sequence)`,
		MarkPass, MarkManual, MarkOverride, MarkFail, campaign, cycle)
}

// Sigmas is the mutation step of each cycle that had one, in milliseconds.
type Sigmas struct {
	Cycle []int     `json:"cycle"`
	Sigma []float64 `json:"sigma"`
}

// SigmasSince returns a campaign's mutation steps from a cycle on.
func (s *Store) SigmasSince(campaign int64, cycle int) (Sigmas, error) {
	return first(s.readers, func(all *Sigmas) []any { return []any{asJSON(&all.Cycle), asJSON(&all.Sigma)} },
		`SELECT json_group_array(number), json_group_array(sigma) FROM (
			SELECT number, tests ->> '$[0].score.sigma' AS sigma FROM cycles WHERE campaign = ? AND number >= ? ORDER BY number
		) WHERE sigma IS NOT NULL`, campaign, cycle)
}

// OutcomeAt returns the archive's entry for a point, or else the outline's, or ErrNotFound.
func (s *Store) OutcomeAt(campaign int64, point trial.Point) (Outcome, error) {
	outcome, err := first(s.readers, outcomeColumns, selectOutcomes+`AND (archived OR `+outlineVerdict+`) AND point = ? ORDER BY archived DESC`, campaign, asJSON(&point))
	if err != nil {
		return outcome, fmt.Errorf("%v in campaign %d: %w", point, campaign, err)
	}
	return outcome, nil
}
