package worker

import (
	"fmt"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

const (
	lockWarning = "A locked record is never overwritten, so edrbench stops before it locks another."
	lockAdvice  = lockWarning + " Choose a gentler stimulus.crash, or set stimulus.allow_locking to true"
)

func locked(format string, arguments ...any) *trial.Fault {
	return &trial.Fault{Reason: trial.ReasonLocked, Detail: fmt.Sprintf(format, arguments...)}
}

// findLock looks in the latest snapshot for a lock that was not asked for.
func (t *Tester) findLock(recording *trial.Recording, procedure trial.Procedure, plainCrash bool) *trial.Fault {
	switch {
	case t.Rig.Stimulus.AllowLocking:
		return nil
	case !recording.Stimulated:
		return t.findOldLock(recording.Snapshots[0].Records(), procedure)
	}
	layout, locking := t.Judge.Layout, t.Judge.Rules.Locking
	for _, slot := range t.NewRecords(recording) {
		if sign := layout.Lock(slot.Data); sign != "" {
			return locked("the crash locked record %s (%s). %s", slot.Name(), sign, lockAdvice)
		}
		// After a trivial event, such a delta-V is a defect of the record. With the crash alone, the ECU reads
		// the acceleration on another scale, and each further control trial would lock a record.
		if !plainCrash {
			continue
		}
		if severity := layout.Severity(slot.Data, edr.Millis(locking.Window)); severity >= locking.DeltaV {
			return locked("record %s shows %g km/h, and the locking level is %v. %s Check the scale and unit of the "+
				"acceleration signal, and of delta_v in the layout", slot.Name(), severity, locking, lockWarning)
		}
	}
	return nil
}

// findOldLock refuses to play on an ECU in which a crash like those of this bench has already locked a record.
// A record from a harder crash, such as a sled test, does not stand in the way.
func (t *Tester) findOldLock(records []trial.Slot, procedure trial.Procedure) *trial.Fault {
	layout, rules := t.Judge.Layout, t.Judge.Rules
	for _, slot := range records {
		sign := layout.Lock(slot.Data)
		if sign == "" {
			continue
		}
		hardest := t.Rig.Stimulus.Hardest
		for _, action := range procedure.Actions {
			if plan, err := t.Rig.Stimulus.Plan(action.Script, 0, 0, time.Millisecond); err == nil {
				hardest = max(hardest, plan.Severity)
			}
		}
		severity := layout.Severity(slot.Data, edr.Millis(rules.Locking.Window))
		if severity <= hardest*(1+rules.Crash.Accuracy)+layout.Find(edr.FieldDeltaV).Resolution()/2 {
			return locked("record %s is locked (%s) by a crash of %g km/h, and this bench plays up to %.1f km/h. %s",
				slot.Name(), sign, severity, hardest, lockAdvice)
		}
	}
	return nil
}

// FullStore words a crash alone that an ECU with no empty slot did not record.
func (t *Tester) FullStore(recording *trial.Recording, missing string) *trial.Fault {
	records, locks := recording.Snapshots[0].Records(), 0
	for _, slot := range records {
		if t.Judge.Layout.Lock(slot.Data) != "" {
			locks++
		}
	}
	advice := "set steps.erase, or fit another ECU"
	if t.Rig.Can(trial.ActionErase) {
		advice = "steps.erase must empty it"
	}
	return &trial.Fault{Reason: trial.ReasonStoreFull, Detail: fmt.Sprintf(
		"%s, and the record store is full: all %d slots hold a record, %d of them marked as locked. If this ECU does not overwrite them, %s",
		missing, len(records), locks, advice)}
}
