package rig

import (
	"cmp"
	"errors"

	"edrbench/internal/can"
	"edrbench/internal/diag/uds"
	"edrbench/internal/trial"
)

// FaultOf gives an error its reason, which is never one about the ECU's records.
func FaultOf(err error) *trial.Fault {
	fault := &trial.Fault{Reason: trial.ReasonDiagnostics, Detail: err.Error()}
	if known, ok := errors.AsType[*trial.Fault](err); ok {
		fault.Reason = known.Reason
	} else if _, ok := errors.AsType[*ForeignSenderError](err); ok {
		fault.Reason = trial.ReasonForeignSender
	} else if ofBus, ok := errors.AsType[*can.Fault](err); ok {
		fault.Reason = cmp.Or(map[can.FaultKind]trial.Reason{
			can.FaultBusOff:       trial.ReasonBusOff,
			can.FaultErrorPassive: trial.ReasonErrorPassive,
			can.FaultNoAck:        trial.ReasonNoAck,
			can.FaultQueueFull:    trial.ReasonQueueFull,
			can.FaultOverflow:     trial.ReasonOverflow,
			can.FaultClockStep:    trial.ReasonClockStep,
		}[ofBus.Kind], trial.ReasonLinkDown)
	} else if errors.Is(err, uds.ErrSilent) {
		fault.Reason = trial.ReasonSilent
	}
	return fault
}
