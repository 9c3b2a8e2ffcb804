package store

import (
	"errors"
	"time"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// importBatch is the number of trials in one cycle, and in one commit, of an Import.
const importBatch = 100

// Import adds a campaign whose trials were played elsewhere. The campaign stays hidden until Finish, so an
// import that fails leaves nothing. It is never unfinished, so it disturbs no campaign that waits to be resumed.
type Import struct {
	store   *Store
	packer  *Packer
	id      int64
	cycle   Cycle
	entries []*Entry
	// concluded has the latest verdict of each point.
	concluded map[trial.Point]trial.Verdict
	// undecidedAlone counts the crashes without a trivial event or a verdict. Each is a test of its own.
	undecidedAlone int
}

// NewImport starts an import, which must end in Finish or Abandon.
func (s *Store) NewImport() (*Import, error) {
	i := &Import{store: s, packer: s.NewPacker(), cycle: Cycle{Number: 1}, concluded: map[trial.Point]trial.Verdict{}}
	// An import that was killed has left its trials.
	if err := s.purge(); err != nil {
		return nil, err
	}
	return i, s.writer.transact(func(t *tx) error {
		i.id = t.exec(`INSERT INTO campaigns (plan, created, paused, deleted, end_reason) VALUES ('{}', ?, 0, 1, ?)`, time.Now().UnixMilli(), EndExhausted)
		t.exec(`INSERT INTO cycles VALUES (?, 0, 0, '[]', NULL)`, i.id)
		return nil
	})
}

// Add stores a trial of which the kind, the point and the time are given. A point that is tested again
// keeps its outcome, unless the new verdict says more.
func (i *Import) Add(run Trial, result trial.Result) error {
	run.Campaign, run.Cycle = i.id, i.cycle.Number
	entry, err := i.packer.Pack(run, result)
	if err != nil {
		return err
	}
	if !run.Time.IsZero() {
		entry.Time = run.Time
	}
	if run.Kind == KindSearch && run.Point == (trial.Point{}) && !result.Verdict.Decisive() {
		i.undecidedAlone++
	}
	earlier, tested := i.concluded[run.Point]
	if run.Kind == KindSearch && (!tested || earlier != trial.Fail && earlier != result.Verdict && result.Verdict.Decisive()) {
		entry.Concludes, i.concluded[run.Point] = true, result.Verdict
		i.cycle.Batch.Tests = append(i.cycle.Batch.Tests, search.Proposal{Point: run.Point})
	}
	if i.entries = append(i.entries, entry); len(i.entries) < importBatch {
		return nil
	}
	return i.commit()
}

func (i *Import) commit() error {
	if len(i.entries) == 0 {
		return nil
	}
	err := i.store.AddCycle(i.id, i.cycle)
	if err == nil {
		err = i.store.Commit(i.id, 0, i.entries)
	}
	i.cycle, i.entries = Cycle{Number: i.cycle.Number + 1, Position: i.cycle.Position + len(i.cycle.Batch.Tests)}, nil
	return err
}

// Finish shows the campaign, with its plan and its bench.
func (i *Import) Finish(plan Plan, bench trial.Target) (Campaign, error) {
	// A point is not left out if a later attempt at it got a verdict.
	leftOut := i.undecidedAlone
	for point, verdict := range i.concluded {
		if point != (trial.Point{}) && !verdict.Decisive() {
			leftOut++
		}
	}
	err := i.commit()
	if err == nil {
		err = i.store.update(`UPDATE campaigns SET plan = ?, bench = ?, ended = ?, left_out = ?, deleted = 0 WHERE id = ?`,
			asJSON(&plan), asJSON(&bench), time.Now().UnixMilli(), leftOut, i.id)
	}
	if err != nil {
		return Campaign{}, errors.Join(err, i.Abandon())
	}
	return i.store.Campaign(i.id)
}

// Abandon removes what has been stored.
func (i *Import) Abandon() error { return i.store.purge() }
