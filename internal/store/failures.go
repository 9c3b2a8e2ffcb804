package store

import (
	"fmt"
	"strings"

	"edrbench/internal/trial"
)

// Effect is what became of a failure that was entered by hand.
type Effect string

const (
	// EffectAdded is a point that was never tested. It joins the current cycle with the source "manual".
	EffectAdded Effect = "added"
	// EffectMarked is a test of the current cycle. It becomes a failure and keeps the source "hil".
	EffectMarked Effect = "marked"
	// EffectOverridden is a pass of an earlier cycle. It moves to the current one with the source "override".
	EffectOverridden Effect = "overridden"
	// EffectKnown is a failure already, and is left as it is.
	EffectKnown Effect = "already_known"
	// EffectWaiting is kept for cycle 0 of the next campaign, because none is unfinished.
	EffectWaiting Effect = "waiting"
)

// Addition reports on one failure that was entered by hand.
type Addition struct {
	Point  trial.Point `json:"point"`
	Effect Effect      `json:"effect"`
}

// BadPoint is a point that was refused. Index is its place in the list given, from 0.
type BadPoint struct {
	Index   int    `json:"index"`
	Problem string `json:"problem"`
}

// BadPointsError refuses a whole list of points because of some of them.
type BadPointsError struct{ Points []BadPoint }

func (e *BadPointsError) Error() string {
	const shown = 10
	var text strings.Builder
	text.WriteString("nothing was entered:")
	for _, bad := range e.Points[:min(shown, len(e.Points))] {
		text.WriteString("\n  " + bad.Problem)
	}
	if len(e.Points) > shown {
		fmt.Fprintf(&text, "\n  and %d more", len(e.Points)-shown)
	}
	return text.String()
}

// AddFailures enters failures in the current cycle of the unfinished campaign. If there is none they
// wait for the next, and must lie in the space next. One point outside the space refuses them all
// with a *BadPointsError. While a campaign runs, go through its controller instead.
func (s *Store) AddFailures(points []trial.Point, next trial.Space) ([]Addition, error) {
	var additions []Addition
	err := s.writer.transact(func(t *tx) error {
		c, found, err := unfinished(t)
		if err != nil {
			return err
		}
		if !found {
			t.fail(checkPoints(points, next.Check))
			additions = t.addWaiting(points)
			return nil
		}
		t.fail(checkPoints(points, c.Search.Check))
		additions = t.addFailures(c, points)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return additions, nil
}

// ArchivedAt returns the archive's entries for those of the points that have one.
func (s *Store) ArchivedAt(campaign int64, points []trial.Point) (map[trial.Point]Outcome, error) {
	return archivedAt(s.readers, campaign, points)
}

// CorrectPasses turns passes of a campaign into failures. The campaign may have ended.
func (s *Store) CorrectPasses(c Campaign, points []trial.Point) error {
	return s.writer.transact(func(t *tx) error {
		t.addFailures(c, points)
		return nil
	})
}

func checkPoints(points []trial.Point, check func(trial.Point) error) error {
	var bad []BadPoint
	for i, point := range points {
		if err := check(point); err != nil {
			bad = append(bad, BadPoint{Index: i, Problem: err.Error()})
		}
	}
	if bad != nil {
		return &BadPointsError{Points: bad}
	}
	return nil
}

// WaitingFailures lists the failures that wait for the next campaign.
func (s *Store) WaitingFailures() ([]trial.Point, error) { return waitingFailures(s.readers) }

func waitingFailures(from querier) ([]trial.Point, error) {
	return collect(from, func(p *trial.Point) []any { return []any{asJSON(p)} },
		`SELECT point FROM waiting_failures ORDER BY rowid`)
}

func (t *tx) addWaiting(points []trial.Point) []Addition {
	additions := make([]Addition, len(points))
	for i, point := range points {
		inserted, err := collect(t, scalar[int], `INSERT OR IGNORE INTO waiting_failures VALUES (?) RETURNING 1`, asJSON(&point))
		t.fail(err)
		additions[i] = Addition{Point: point, Effect: EffectWaiting}
		if len(inserted) == 0 {
			additions[i].Effect = EffectKnown
		}
	}
	return additions
}

// keepEntered makes the failures that a person entered, up to a cycle, wait for the next campaign, and counts them.
// It leaves out those that the bench file lists, and those that the newest campaign has taken over.
func (t *tx) keepEntered(c Campaign, lastCycle int) int {
	listed := []trial.Point{}
	if c.Origin == OriginConfig {
		listed = append(listed, c.Search.KnownFailures...)
	}
	kept, err := collect(t, scalar[int], `INSERT OR IGNORE INTO waiting_failures SELECT point FROM outcomes
		WHERE campaign = ?1 AND cycle <= ?2 AND reason = ?3 AND point NOT IN (SELECT value FROM json_each(?4))
		AND point NOT IN (SELECT point FROM outcomes WHERE reason = ?3
			AND campaign = (SELECT max(id) FROM campaigns WHERE NOT deleted AND id > ?1))
		ORDER BY cycle, sequence RETURNING 1`, c.ID, lastCycle, trial.ReasonReported, asJSON(&listed))
	t.fail(err)
	return len(kept)
}

func (t *tx) addFailures(c Campaign, points []trial.Point) []Addition {
	if len(points) == 0 {
		return []Addition{}
	}
	known, err := archivedAt(t, c.ID, points)
	t.fail(err)
	awaited := t.awaitedVerdicts(c)

	var gain Progress
	additions := make([]Addition, len(points))
	for i, point := range points {
		earlier, tested := known[point]
		failure := Outcome{Cycle: c.Cycle, Trial: earlier.Trial}
		failure.Outcome = trial.Outcome{Point: point, Verdict: trial.Fail, Reason: trial.ReasonReported}
		var effect Effect
		switch {
		case earlier.Failed():
			effect = EffectKnown
		case tested && earlier.Cycle == c.Cycle:
			effect = EffectMarked
			t.exec(`UPDATE outcomes SET verdict = ?, reason = ? WHERE campaign = ? AND cycle = ? AND point = ?`,
				failure.Verdict, failure.Reason, c.ID, c.Cycle, asJSON(&point))
			gain.Failures++
		case tested:
			effect, failure.Source = EffectOverridden, trial.SourceOverride
			t.exec(`UPDATE outcomes SET archived = 0 WHERE campaign = ? AND cycle = ? AND point = ?`,
				c.ID, earlier.Cycle, asJSON(&point))
		case awaited[point]:
			effect, failure.Source = EffectMarked, trial.SourceRig
		default:
			effect, failure.Source = EffectAdded, trial.SourceManual
		}
		if failure.Source != "" {
			t.addOutcome(c.ID, failure, &gain)
		}
		known[point], additions[i] = failure, Addition{Point: point, Effect: effect}
	}
	t.advance(c.ID, gain)
	return additions
}

// awaitedVerdicts is the tests for which entering a failure is the same as giving the verdict.
func (t *tx) awaitedVerdicts(c Campaign) map[trial.Point]bool {
	if c.Mode != ModeManual {
		return nil
	}
	cycle, err := oneCycle(t, c.ID, c.Cycle)
	t.fail(err)
	awaited := map[trial.Point]bool{}
	for _, point := range c.Due(cycle) {
		awaited[point] = true
	}
	return awaited
}

// Due lists the open tests of the campaign's current cycle that fit in its trial budget.
func (c Campaign) Due(current Cycle) []trial.Point {
	open := current.Open()
	if c.Budget.Trials > 0 {
		return open[:min(len(open), max(0, c.Budget.Trials-c.Tested))]
	}
	return open
}
