package store

import (
	"cmp"
	"time"

	"edrbench/internal/trial"
)

// Entry is a trial on its way into the store. Pack makes one.
type Entry struct {
	Trial
	// Concludes makes the trial's verdict the outcome of its point.
	Concludes    bool
	Reproduction trial.Reproduction
	// Round is the number of the outline's round, or 0. The trial's own Cycle is then the search's last.
	Round int
	// CountOnly counts the trial in the tallies and keeps nothing else of it.
	CountOnly bool

	feedback              *trial.Feedback
	record, checks, trace []byte
	place                 place
}

// Outcome is what the entry concludes.
func (e *Entry) Outcome() Outcome {
	return Outcome{
		Outcome: trial.Outcome{Point: e.Point, Verdict: e.Verdict, Reason: e.Reason, Source: trial.SourceRig, Feedback: e.feedback},
		Cycle:   cmp.Or(e.Round, e.Cycle), Trial: e.ID, Reproduction: e.Reproduction,
	}
}

// Commit stores a campaign's trials, all or none, with its running time so far, and sets their ids.
// A rerun is linked to the proposed trial at its point before it in the list, if there is one.
func (s *Store) Commit(campaign int64, running time.Duration, entries []*Entry, receipts ...Receipt) error {
	return s.writer.transact(func(t *tx) error {
		gain := Progress{Running: running}
		var newest int64
		proposed := map[trial.Point]int64{}
		for _, receipt := range receipts {
			t.exec(`INSERT OR IGNORE INTO receipts VALUES (?, ?)`, receipt.Worker, receipt.Number)
		}
		t.loadShare(campaign)
		for _, e := range entries {
			t.tally(e.Trial, 1)
			if e.CountOnly {
				continue
			}
			if e.Kind == KindRerun {
				e.RerunOf = cmp.Or(proposed[e.Point], e.RerunOf)
			}
			e.ID = t.addTrial(e)
			newest = e.ID
			if e.Kind.Proposed() {
				proposed[e.Point] = e.ID
			}
			t.addEvidence(e)
			if e.Concludes {
				t.addOutcome(campaign, e.Outcome(), &gain)
			}
		}
		t.advance(campaign, gain)
		t.enforceCap(newest)
		return nil
	})
}

func (t *tx) addTrial(e *Entry) int64 {
	point := &e.Point
	if e.Kind == KindControl {
		point = nil
	}
	return t.exec(`INSERT INTO trials VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		e.Campaign, e.Cycle, e.Kind, asJSON(point), e.RerunOf, e.Variation, e.Time.UnixMilli(),
		e.Verdict, e.Reason, e.Detail, e.Stimulated, e.SlotsFull,
		e.Phases.Prepare, e.Phases.Play, e.Phases.Readback, e.SendError.Median, e.SendError.P99, e.SendError.Max, e.record, e.Rig)
}

// tally counts a trial in, or with a sign of -1 out again.
func (t *tx) tally(run Trial, sign time.Duration) {
	t.exec(`INSERT INTO tallies VALUES (?1, ?2, ?3, ?4, ?8, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET
		trials = trials + ?8, prepare_ns = prepare_ns + ?5, play_ns = play_ns + ?6, readback_ns = readback_ns + ?7`,
		run.Campaign, run.Kind, run.Verdict, run.Reason,
		sign*run.Phases.Prepare, sign*run.Phases.Play, sign*run.Phases.Readback, sign)
}

// Conclude gives a point the outcome that several stored attempts add up to. It rests on the trial
// last, which takes over the outcome's verdict and reason, and the detail.
func (s *Store) Conclude(last Trial, outcome Outcome, detail string) error {
	return s.writer.transact(func(t *tx) error {
		t.tally(last, -1)
		last.Verdict, last.Reason = outcome.Verdict, outcome.Reason
		t.tally(last, 1)
		t.exec(`UPDATE trials SET verdict = ?, reason = ?, detail = ? WHERE id = ?`, last.Verdict, last.Reason, detail, last.ID)
		if outcome.Failed() {
			t.exec(`UPDATE evidence SET worth = ? WHERE trial = ?`, worth(classFirstExample, last), last.ID)
		}
		var gain Progress
		t.addOutcome(last.Campaign, outcome, &gain)
		t.advance(last.Campaign, gain)
		return nil
	})
}
