package conform

import (
	"slices"

	"edrbench/internal/trial"
)

const (
	survives, survivesLocking = "locking.survives", "locking.survives_locking"
	needsSlotToLock           = "steps.erase, or two slots that are not locked"
)

// lockedRecords lists the records that were locked before the test.
func (p *play) lockedRecords() []trial.Slot {
	return slices.DeleteFunc(slices.Clone(p.held), func(slot trial.Slot) bool { return p.Layout.Lock(slot.Data) == "" })
}

// hasSlotToLock keeps one slot for the crash alone, without which no failure could be confirmed.
func (p *play) hasSlotToLock() bool { return p.slotsToLock() > 0 }

func (p *play) slotsToLock() int {
	if p.canErase {
		return p.model.Slots
	}
	return p.model.Slots - 1 - len(p.lockedRecords())
}

// lockingPlan says whether the test locks a first record of its own, and a second. Without steps.erase,
// a record that is locked already serves as the first, so that a rerun spends no further slot.
func (p *play) lockingPlan() (first, second bool) {
	first = p.canErase || len(p.lockedRecords()) == 0 && p.hasSlotToLock()
	if first {
		return true, p.slotsToLock() > 1
	}
	return false, len(p.lockedRecords()) == 1 && p.hasSlotToLock()
}

func lockingTests() []test {
	locking := test{
		name: "a locking crash, and crashes of both kinds after it", clauses: []string{survives, survivesLocking}, locks: 2, check: checkLocking,
		actions: func(p *play) []trial.Action {
			const aboveLevel, duration = 1.12, 80
			hard := script(halfSine(directions()[0], aboveLevel*p.Profile.Locking.DeltaV, duration))
			lock := []trial.Action{trial.Play(hard), trial.Poll(p.patience), trial.Read()}
			first, second := p.lockingPlan()
			actions := p.eraseIfPossible()
			if first {
				actions = append(actions, lock...)
			}
			actions = append(actions, p.fill(1)...)
			if p.canCutPower {
				// A lock that is kept only in RAM ends here.
				actions = append(append(actions, cutPower()...), trial.Read())
			}
			actions = append(actions, p.fill(min(p.model.Slots, mostSlots))...)
			if second {
				actions = append(actions, lock...)
			}
			if p.canErase {
				actions = append(actions, trial.Action{Kind: trial.ActionErase})
			}
			return actions
		},
	}
	return append([]test{locking}, clippingTests()...)
}

func checkLocking(o *outcome) {
	first, second := o.lockingPlan()
	var record []byte
	if first {
		record = o.matches[0].Record
	} else if locked := o.lockedRecords(); len(locked) > 0 {
		record = locked[0].Data
	}
	last, sign := len(o.matches)-1, ""
	if record != nil {
		sign = o.Layout.Lock(record)
	}
	judgeAfter := func(id string, crash int, what string) {
		switch kept := o.Layout.Holds(o.after(crash), record); {
		case kept:
			o.note(id, true, "the record is unchanged after %s", what)
		case sign != "":
			o.note(id, false, "a locked record (%s) was overwritten or changed by %s", sign, what)
		default:
			// A maker may lock only on a deployment, which this crash need not cause.
			o.skip(id, "a record that shows its lock: this one showed none, and was overwritten")
		}
	}
	switch {
	case record == nil:
	case second:
		judgeAfter(survives, last-1, "more plain crashes than the store holds")
		judgeAfter(survivesLocking, last, "those, and a second locking crash")
	default:
		judgeAfter(survives, last, "more plain crashes than the store holds")
	}
	o.skip(survives, needsSlotToLock)
	o.skip(survivesLocking, needsSlotToLock)
}
