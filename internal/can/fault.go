package can

import "errors"

// FaultKind names something that went wrong on the bus or in the host.
type FaultKind string

// The faults that a Bus reports.
const (
	FaultBusOff       FaultKind = "bus-off"
	FaultErrorPassive FaultKind = "error-passive"
	FaultNoAck        FaultKind = "no acknowledgement"
	FaultQueueFull    FaultKind = "transmit queue full"
	// FaultLinkDown covers an interface that is down or gone. The connection must be opened again.
	FaultLinkDown  FaultKind = "link down"
	FaultOverflow  FaultKind = "receive overflow"
	FaultClockStep FaultKind = "step of the wall clock"
	// FaultNotice is an error frame that costs no frame: a bit error that the controller mends by
	// sending again, a warning level, or the return to error-active.
	FaultNotice FaultKind = "error frame"
)

// Fault is an error of the rig, as opposed to one of the ECU under test.
type Fault struct {
	Kind   FaultKind
	Detail string
}

func (f *Fault) Error() string {
	if f.Detail == "" {
		return string(f.Kind)
	}
	return string(f.Kind) + ": " + f.Detail
}

// Unacknowledged reports whether an error is one that a sender gets when no other node is awake.
func Unacknowledged(err error) bool {
	fault, ok := errors.AsType[*Fault](err)
	return ok && (fault.Kind == FaultNoAck || fault.Kind == FaultErrorPassive || fault.Kind == FaultQueueFull)
}
