package trial

import (
	"cmp"
	"strings"
)

// BusKind names the kind of bus that a result was measured on.
type BusKind string

// Results come from a SocketCAN interface, the in-process bus, a program in virtual time, or a person who ran the tests elsewhere.
const (
	BusSocketCAN BusKind = "socketcan"
	BusSim       BusKind = "sim"
	BusProcess   BusKind = "process"
	BusManual    BusKind = "manual"
	// BusLog stands for files that were judged afterwards. The Target's Interface names them.
	BusLog BusKind = "log"
)

// Target names what a result was measured on. A campaign never changes it.
type Target struct {
	Bus       BusKind `json:"bus"`
	Interface string  `json:"interface,omitempty"`
	// ECU is the ECU's own identification, as read over UDS.
	ECU string `json:"ecu"`
	// Firmware is the identification without the serial number, if that makes it another.
	Firmware string `json:"firmware,omitempty"`
	// Simulated is set for all that is no hardware: edrbench's simulator on any bus, and a program on the process bus.
	Simulated bool `json:"simulated"`
	// EarlyEcho says that the frames' times are those of their handing over to the adapter, so a delay on the wire goes unseen.
	EarlyEcho bool `json:"early_echo,omitempty"`
}

// Same reports whether both name one bus and ECU. It leaves out what older campaigns did not store.
func (t Target) Same(other Target) bool {
	other.EarlyEcho, other.Firmware = t.EarlyEcho, t.Firmware
	return t == other
}

// FirmwareName is the identification without what differs between units. The faults that a simulated ECU lists
// stand for the defects of one unit.
func (t Target) FirmwareName() string {
	name := cmp.Or(t.Firmware, t.ECU)
	if t.OwnSimulator() {
		name, _, _ = strings.Cut(name, " (faults: ")
	}
	return name
}

// SameFirmware reports whether both are ECUs of one type, on one kind of bus.
func (t Target) SameFirmware(other Target) bool {
	return t.Bus == other.Bus && t.Simulated == other.Simulated && (t.ECU == other.ECU || t.FirmwareName() == other.FirmwareName())
}

// OwnSimulator reports whether the ECU is edrbench's simulator.
func (t Target) OwnSimulator() bool { return t.Simulated && t.Bus != BusProcess }

// VirtualTime reports whether the bus has a clock of its own, which runs as fast as it can.
func (t Target) VirtualTime() bool { return t.Bus == BusSim || t.Bus == BusProcess }

// BusState is the error state of the CAN controller.
type BusState string

// The states of a controller, from healthy to gone.
const (
	BusActive  BusState = "active"
	BusWarning BusState = "warning"
	BusPassive BusState = "passive"
	BusOff     BusState = "bus_off"
	BusDown    BusState = "down"
)

// Health is the rig's latest view of its bus.
type Health struct {
	State BusState `json:"state"`
	// ErrorFrames counts the error frames seen since the rig was opened.
	ErrorFrames uint64 `json:"error_frames"`
	// RealTime is set if the sending thread has real-time priority, or needs none.
	RealTime bool `json:"real_time"`
}
