package store

import (
	"errors"
	"math"
	"slices"

	"edrbench/internal/search"
)

// The outline comes after a search's budget, and tests the edges of what the search found. Its rounds are stored as
// the cycles -1, -2 and so on, and its outcomes are never archived. So nothing that reads the search's cycles or its
// archive sees them, and the search can go on if its budget is raised.

// IsRound reports whether the cycle is a round of the outline.
func (c Cycle) IsRound() bool { return c.Number < 0 }

// OutlineLimit is the most tests that the outline may propose. Only a search on a rig has an outline, and the
// drives of a stress test have no edges.
func (p Plan) OutlineLimit() int {
	if p.Mode != ModeRig || p.Search.Strategy == search.Listed || p.Search.Episode.Steps > 0 {
		return 0
	}
	return p.OutlineTrials
}

// Rounds returns the rounds of a campaign's outline, in the order in which they were run.
func (s *Store) Rounds(campaign int64) ([]Cycle, error) {
	rounds, err := readCycles(s.readers, campaign, math.MinInt, -1)
	slices.Reverse(rounds)
	return rounds, err
}

// Verdicts returns all that findings rest on: the archive, and then the passes and failures of the outline.
func (s *Store) Verdicts(campaign int64) ([]Outcome, error) {
	archive, archiveErr := s.Archive(campaign)
	outline, outlineErr := collect(s.readers, outcomeColumns, selectOutcomes+`AND `+outlineVerdict+` ORDER BY cycle DESC, sequence`, campaign)
	return append(archive, outline...), errors.Join(archiveErr, outlineErr)
}

// outlineVerdict selects the outline's passes and failures among the outcomes.
const outlineVerdict = `cycle < 0 AND verdict IN ('pass', 'fail')`
