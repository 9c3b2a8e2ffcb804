// Package sim is a model of a recorder's firmware. It sees only timestamped frames, never the tuple,
// and shares no event logic with the judge.
package sim

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/e2e"
	"edrbench/internal/diag/uds"
	"edrbench/internal/diag/xcp"
	"edrbench/internal/edr"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/sim/dssad"
	"edrbench/internal/trial"
)

// Marker starts every identification that the simulated ECU gives, so that it cannot pass for a real one.
const Marker = "edrbench simulated ECU"

// The XCP slave's DAQ memory in entries, and its transmit queue in packets.
const daqEntries, daqQueue = 255, 4096

// The time that the XCP slave takes for a command, and for each byte of a checksum.
const xcpLatency, checksumPerByte = 500 * time.Microsecond, time.Microsecond

// Component is further software in the ECU, which has RAM of its own and no effect on the recorder.
type Component interface {
	// RAM is the live memory and its address.
	RAM() (address uint32, memory []byte)
	Reset()
	// Task runs at the end of the 10 ms task. It may read the recorder's RAM.
	Task(recorder []byte)
}

// Add links a component into the firmware.
func (e *ECU) Add(component Component) {
	e.components = append(e.components, component)
	e.slave.Map(component.RAM())
}

// Build is what a supplier would compile into the firmware.
type Build struct {
	Settings
	Rules       edr.Rules
	Layout      *edr.Layout
	Wiring      *wiring.Wiring
	Diagnostics uds.Settings
	XCP         xcp.Settings
	// Shaker stands in for the rig that plays the acceleration, where the wiring sends parameters.
	Shaker Shaker
	// Supply stands for the supply voltage. State and Headroom are what the ECU tells of itself. Each may be nil.
	Supply          *wiring.Tap
	State, Headroom *wiring.Tap
	// DSSAD lists the occurrences of automated driving to log. Without it the ECU has no such log.
	DSSAD *dssad.Test
}

// ECU is the simulated recorder as a can.Node. It does its 1 ms task lazily, when a frame arrives.
type ECU struct {
	*uds.Server
	build     Build
	behaviour Behaviour
	identity  string
	inputs    []inputMessage
	sensor    sensor
	// readers decode the acceleration of each axis. One without a signal reads 0.
	readers    trial.Axes[func(*can.Frame) float64]
	firmware   *firmware
	slave      *xcp.Slave
	components []Component
	store      store
	// dssad is nil unless the build has one.
	dssad *dssad.Logger
	// badFrames counts frames with a wrong counter or checksum.
	badFrames uint32
	// tick is the time, in milliseconds, up to which the task has run.
	tick    int
	session session
	status  status
	upload  upload
	// replyDelay holds back the reply to the request in hand.
	replyDelay time.Duration
	// deafUntil is the end of the boot, or can.Never while the supply is off. cutAt is when it was last cut.
	deafUntil, cutAt time.Duration
	// hosted is set once the ECU runs on a real interface.
	hosted bool
}

// inputMessage is a message that the ECU listens to.
type inputMessage struct {
	message *wiring.Message
	checker *e2e.Checker
	// channel is the place of the message's first element in the pre-crash buffer.
	channel int
}

// New returns an ECU with an empty store.
func New(build Build) (*ECU, error) {
	defects, err := ParseDefects(build.Faults)
	if err != nil {
		return nil, err
	}
	e := &ECU{build: build, identity: identity(build.Settings, defects)}
	e.firmware = newFirmware(build, defects, e.write)
	e.behaviour = e.firmware.behaviour
	e.store = store{slots: build.Layout.SlotCount(), dropWhenFull: e.behaviour.DropWhenFull, flaws: e.firmware.flaws, powerCycles: 1}
	e.slave = xcp.NewSlave(build.XCP, xcp.Device{
		Memory: e.firmware.bytes(), Address: RAMAddress, BigEndian: hostIsBigEndian(), Entries: daqEntries, Queue: daqQueue,
		Latency: xcpLatency, PerByte: checksumPerByte,
	})
	e.slave.Map(epkAddress, []byte(epk()))
	if build.DSSAD != nil {
		e.dssad = dssad.New(build.DSSAD, FaultsOf(e.identity), &e.firmware.dssad)
	}
	for axis, signal := range build.Wiring.Axes {
		e.readers[axis] = func(*can.Frame) float64 { return 0 }
		if signal != nil {
			e.readers[axis] = signal.Reader()
		}
	}
	channel := 0
	for _, message := range build.Wiring.Messages() {
		e.inputs = append(e.inputs, inputMessage{message: message, checker: message.Protection.NewChecker(), channel: channel})
		for _, drive := range message.Drives {
			if drive.Element != nil {
				channel++
			}
		}
	}
	e.Server, err = uds.NewServer(build.Diagnostics, e)
	return e, err
}

func identity(s Settings, defects []Defect) string {
	names := []string{"none"}
	for i, defect := range defects {
		names = append(names[:i], defect.name)
	}
	name := Marker
	if !s.Ideal() {
		name += fmt.Sprint(variantLabel, s.Variant)
	}
	if s.customised() {
		name += " customised"
	}
	return fmt.Sprintf("%s (faults: %s)", name, strings.Join(names, " "))
}

const variantLabel = " variant "

// IsIdeal reports whether an identity is that of a simulated ECU that does exactly what ecu.algorithm says.
func IsIdeal(identity string) bool {
	return strings.Contains(identity, Marker) && !strings.Contains(identity, Marker+variantLabel)
}

// VariantOf reads the variant back from a simulated ECU's identity.
func VariantOf(identity string) uint64 {
	_, rest, _ := strings.Cut(identity, Marker+variantLabel)
	number, _, _ := strings.Cut(rest, " ")
	variant, _ := strconv.ParseUint(number, 10, 64) // an identity without a number is that of variant 0
	return variant
}

// FaultsOf reads the faults back from a simulated ECU's identity.
func FaultsOf(identity string) []string {
	_, list, _ := strings.Cut(identity, "(faults: ")
	return strings.Fields(strings.TrimSuffix(list, ")"))
}

// Identity is what the ECU answers when it is asked who it is.
func (e *ECU) Identity() string { return e.identity }

// Behaviour is what the ECU does where the regulations leave a choice.
func (e *ECU) Behaviour() Behaviour { return e.behaviour }

// Ideal reports whether the ECU does exactly what ecu.algorithm says.
func (e *ECU) Ideal() bool { return e.build.Ideal() }

// Receive takes any frame of the bus.
func (e *ECU) Receive(at time.Duration, frame *can.Frame) {
	if !e.listen(at, frame) {
		e.hearTester(at, frame)
	}
}

func (e *ECU) hearTester(at time.Duration, frame *can.Frame) {
	if at < e.deafUntil {
		return
	}
	if frame.ID == e.build.XCP.CommandCANID() {
		// A measurement must not begin with the periods of a silence.
		e.advance(at - taskLag)
		e.slave.Receive(at, frame)
	}
	e.Server.Receive(at, frame)
}

// listen takes a frame of the stimulus, and reports whether it was one.
func (e *ECU) listen(at time.Duration, frame *can.Frame) bool {
	if at < e.deafUntil {
		return false
	}
	for i := range e.inputs {
		if in := &e.inputs[i]; in.message.ID == frame.ID {
			e.advance(at)
			e.accept(at, in, frame)
			return true
		}
	}
	return false
}

func (e *ECU) accept(at time.Duration, in *inputMessage, frame *can.Frame) {
	e.firmware.rx.frames++
	if int(frame.Len) < in.message.Length || in.checker.Check(frame) != nil {
		e.badFrames++
		e.firmware.addIncident(loadOfBadFrame)
		return
	}
	wires := e.build.Wiring
	switch {
	case wires.Acceleration != nil && in.message == wires.Acceleration.Message:
		e.sensor.hold(e.ownTime(at), e.readers[trial.X](frame), e.readers[trial.Y](frame))
	case wires.Request != nil && in.message == wires.Request.Message:
		e.sensor.shake(e.ownTime(at+wires.Request.Delay), e.build.Shaker.samples(wires.Request, frame))
	}
	if supply := e.build.Supply; supply != nil && supply.Message.ID == frame.ID {
		e.firmware.measureSupply(supply.Signal.Decode(frame))
	}
	if e.dssad != nil {
		e.dssad.Receive(at, frame)
	}
	channel := in.channel
	for _, drive := range in.message.Drives {
		if drive.Element != nil {
			if in.message.Carries(frame, drive.Signal) {
				e.firmware.receive(channel, drive.Recorded(frame))
			}
			channel++
		}
	}
}

// advance runs the task for every millisecond that has ended by now.
func (e *ECU) advance(now time.Duration) {
	until := int(e.ownTime(now) / time.Millisecond)
	// After a long silence nothing is left of the time before, so it need not be worked through.
	if memory := 2 * edr.Millis(e.build.Rules.PreCrash.Window+time.Minute); until-e.tick > memory {
		e.tick = until - memory
		e.firmware.restart(e.tick)
	}
	for e.tick < until {
		e.tick++
		triggered := e.firmware.active.triggered
		if e.firmware.run(e.tick, e.sensor.read(e.tick)) {
			for _, component := range e.components {
				component.Task(e.firmware.bytes())
			}
			e.slave.Sample()
		}
		if e.dssad != nil && e.firmware.active.triggered && !triggered {
			e.dssad.Trigger(e.busTime(time.Duration(e.tick) * time.Millisecond))
		}
		e.reportStatus()
	}
}
