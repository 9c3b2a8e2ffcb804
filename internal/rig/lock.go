package rig

import (
	"fmt"

	"edrbench/internal/edr"
	"edrbench/internal/stimulus"
	"edrbench/internal/trial"
)

const lockAdvice = "A locked record is never overwritten, so edrbench stops before it locks another. " +
	"Choose a gentler stimulus.crash, or set stimulus.allow_locking to true"

// checkOldLocks refuses to play on an ECU in which a crash like those of this bench has already locked a record.
// A record from a harder crash, such as a sled test, does not stand in the way.
func (r *Rig) checkOldLocks(slots []Slot, plan *stimulus.Plan) error {
	layout, rules := r.Judge.Layout, r.Judge.Rules
	hardest := max(plan.Severity, r.Stimulus.Hardest)
	for _, slot := range slots {
		if r.Stimulus.AllowLocking || slot.Empty != "" {
			continue
		}
		sign := layout.Lock(slot.Data)
		if sign == "" {
			continue
		}
		severity := layout.Severity(slot.Data, edr.Millis(rules.Locking.Window))
		if severity <= hardest*(1+rules.Crash.Accuracy)+layout.Find(edr.FieldDeltaV).Resolution()/2 {
			return &unfairError{trial.ReasonLocked, fmt.Sprintf(
				"record %04X is locked (%s) by a crash of %g km/h, and this bench plays up to %.1f km/h. %s",
				slot.DID, sign, severity, hardest, lockAdvice)}
		}
	}
	return nil
}

// checkNewLock reports a record that this trial has locked.
func (r *Rig) checkNewLock(slot Slot, control bool) error {
	layout, locking := r.Judge.Layout, r.Judge.Rules.Locking
	if complete, _ := layout.Complete(slot.Data); r.Stimulus.AllowLocking || !complete {
		return nil
	}
	if sign := layout.Lock(slot.Data); sign != "" {
		return &unfairError{trial.ReasonLocked, fmt.Sprintf("the crash locked record %04X (%s). %s", slot.DID, sign, lockAdvice)}
	}
	// After a trivial event, such a delta-V is a defect of the record. With the crash alone, the ECU reads
	// the acceleration on another scale, and each further control trial would lock a record.
	if !control {
		return nil
	}
	if severity := layout.Severity(slot.Data, edr.Millis(locking.Window)); severity >= locking.DeltaV {
		return &unfairError{trial.ReasonLocked, fmt.Sprintf(
			"record %04X shows %g km/h, and the locking level is %v. A locked record is never overwritten, so edrbench stops "+
				"before it locks another. Check the scale and unit of the acceleration signal, and of delta_v in the layout",
			slot.DID, severity, locking)}
	}
	return nil
}

// fullStore words a store with no empty slot.
func (r *Rig) fullStore(slots []Slot) string {
	locked := 0
	for _, slot := range slots {
		if r.Judge.Layout.Lock(slot.Data) != "" {
			locked++
		}
	}
	advice := "set steps.erase, or fit another ECU"
	if len(r.Steps.Erase) > 0 {
		advice = "steps.erase must empty it"
	}
	return fmt.Sprintf("the record store is full: all %d slots hold a record, %d of them marked as locked. "+
		"If this ECU does not overwrite them, %s", len(slots), locked, advice)
}
