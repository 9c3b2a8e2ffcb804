package store

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"edrbench/internal/trial"
)

// Kind says why a trial was run.
type Kind string

// A test that the search proposed, a failure run again, the crash alone, or a test of a finding's edge after the search.
const (
	KindSearch  Kind = "search"
	KindRerun   Kind = "rerun"
	KindControl Kind = "control"
	KindOutline Kind = "outline"
)

// Kinds lists every kind of trial.
func Kinds() []Kind { return []Kind{KindSearch, KindRerun, KindControl, KindOutline} }

// Proposed reports whether a trial of this kind is an attempt to give a point its verdict.
func (k Kind) Proposed() bool { return k == KindSearch || k == KindOutline }

// Trial is one run of the rig, whatever its verdict. Its ID is unique in the data folder.
type Trial struct {
	ID       int64 `json:"id"`
	Campaign int64 `json:"campaign"`
	Cycle    int   `json:"cycle"`
	Kind     Kind  `json:"kind"`
	// Rig is empty outside a fleet.
	Rig string `json:"rig,omitempty"`
	// Point is zero in a control trial.
	Point trial.Point `json:"point,omitzero"`
	// RerunOf is the failure that a rerun repeats.
	RerunOf    int64         `json:"rerun_of,omitempty"`
	Variation  uint64        `json:"variation"`
	Time       time.Time     `json:"time"`
	Verdict    trial.Verdict `json:"verdict"`
	Reason     trial.Reason  `json:"reason"`
	Detail     string        `json:"detail"`
	Stimulated bool          `json:"stimulated"`
	SlotsFull  bool          `json:"slots_full"`
	Phases     trial.Phases  `json:"phases"`
	SendError  trial.Spread  `json:"send_error"`
	// HasChecks and HasTrace say which evidence is still kept.
	HasChecks bool `json:"has_checks"`
	HasTrace  bool `json:"has_trace"`
}

// Request asks a rig to play the trial again, with the same pre-crash drive.
func (t Trial) Request() trial.Request {
	return trial.Request{Point: t.Point, Control: t.Kind == KindControl, Variation: t.Variation}
}

const selectTrials = `SELECT id, campaign, cycle, kind, rig, point, rerun_of, variation, time, verdict, reason, detail,
	stimulated, slots_full, prepare_ns, play_ns, readback_ns, median_ns, p99_ns, max_ns,
	length(checks) IS NOT NULL, length(trace) IS NOT NULL
	FROM trials LEFT JOIN evidence ON evidence.trial = id `

func trialColumns(t *Trial) []any {
	return []any{
		&t.ID, &t.Campaign, &t.Cycle, &t.Kind, &t.Rig, asJSON(&t.Point), &t.RerunOf, &t.Variation, timeColumn{&t.Time},
		&t.Verdict, &t.Reason, &t.Detail, &t.Stimulated, &t.SlotsFull,
		&t.Phases.Prepare, &t.Phases.Play, &t.Phases.Readback, &t.SendError.Median, &t.SendError.P99, &t.SendError.Max,
		&t.HasChecks, &t.HasTrace,
	}
}

// Trial returns one trial, or ErrNotFound.
func (s *Store) Trial(id int64) (Trial, error) {
	t, err := first(s.readers, trialColumns, selectTrials+`WHERE id = ?`, id)
	if err != nil {
		return t, fmt.Errorf("trial %d in %s: %w", id, s.dir, err)
	}
	return t, nil
}

// Filter selects trials of one campaign. A field left zero selects all.
type Filter struct {
	Campaign int64
	Kind     Kind
	Verdict  trial.Verdict
	Rig      string
	Cycle    *int
	// Traced selects the trials that have kept their trace.
	Traced bool
	// Before selects the trials with a lower id. For the next page, pass the last id of this one.
	Before      int64
	NewestFirst bool
	Limit       int
}

// Trials lists trials in the order in which they were run, or its reverse.
func (s *Store) Trials(f Filter) ([]Trial, error) {
	// Ids grow with the cycle, so bounds on the cycle let the index find a page at once.
	low, high := 0, math.MaxInt
	if f.Cycle != nil {
		low, high = *f.Cycle, *f.Cycle
	}
	order := `ORDER BY cycle, id`
	if f.NewestFirst {
		order = `ORDER BY cycle DESC, id DESC`
	}
	return collect(s.readers, trialColumns, selectTrials+`WHERE campaign = ?1 AND id < ?2 AND cycle >= ?3
		AND cycle <= min(?4, coalesce((SELECT cycle FROM trials WHERE id = ?2 AND campaign = ?1), ?4))
		AND ?5 IN ('', kind) AND ?6 IN ('', verdict) AND ?8 IN ('', rig) AND (NOT ?9 OR length(trace) IS NOT NULL) `+order+` LIMIT ?7`,
		f.Campaign, cmp.Or(f.Before, math.MaxInt64), low, high, f.Kind, f.Verdict, cmp.Or(f.Limit, -1), f.Rig, f.Traced)
}

// Tally counts the trials of one kind, verdict and reason, and sums their rig time.
type Tally struct {
	Kind    Kind          `json:"kind"`
	Verdict trial.Verdict `json:"verdict"`
	Reason  trial.Reason  `json:"reason"`
	Trials  int           `json:"trials"`
	Phases  trial.Phases  `json:"phases"`
}

// Tallies is the counts of a whole campaign.
type Tallies []Tally

// Tallies counts a campaign's trials by kind, verdict and reason.
func (s *Store) Tallies(campaign int64) (Tallies, error) {
	return collect(s.readers, func(t *Tally) []any {
		return []any{&t.Kind, &t.Verdict, &t.Reason, &t.Trials, &t.Phases.Prepare, &t.Phases.Play, &t.Phases.Readback}
	}, `SELECT kind, verdict, reason, trials, prepare_ns, play_ns, readback_ns FROM tallies
		WHERE campaign = ? AND trials > 0 ORDER BY kind, verdict, reason`, campaign)
}

// RigTime sums the time that the rig spent in each phase.
func (all Tallies) RigTime() trial.Phases {
	var sum trial.Phases
	for _, t := range all {
		sum.Prepare += t.Phases.Prepare
		sum.Play += t.Phases.Play
		sum.Readback += t.Phases.Readback
	}
	return sum
}

// Count is the number of trials of one kind.
func (all Tallies) Count(kind Kind) int {
	count := 0
	for _, t := range all {
		if t.Kind == kind {
			count += t.Trials
		}
	}
	return count
}
