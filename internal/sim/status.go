package sim

import (
	"time"

	"edrbench/internal/can"
	"edrbench/internal/rig/wiring"
)

// The values of the state signal, as dbc/reference.dbc names them.
const (
	stateIdle = iota
	stateAwake
	stateSustained
	stateOverlong
	stateRearming
	stateTriggered
	stateWriting
	stateReserve
	stateAwakeOnReserve
	stateWritingOnReserve
	stateDepleted
)

// The ages of an event, and the time since its end, at which the state changes, in milliseconds.
const sustainedAfter, overlongAfter, rearmingFor = 150, 4096, 90

// status holds what the ECU last told of itself, and the frames that wait to be sent.
type status struct {
	state, headroom float64
	outbox          []can.Frame
}

func (s *status) due() time.Duration {
	if len(s.outbox) > 0 {
		return 0
	}
	return can.Never
}

func (s *status) pop(frame *can.Frame) bool {
	if len(s.outbox) == 0 {
		return false
	}
	*frame, s.outbox = s.outbox[0], s.outbox[1:]
	return true
}

// Due is when the ECU next has a frame to send, or a measurement needs its task to run.
func (e *ECU) Due() time.Duration { return min(e.status.due(), e.testerDue(0)) }

// Step fills in a frame of the status, of the diagnostics or of XCP.
func (e *ECU) Step(now time.Duration, frame *can.Frame) bool {
	return e.status.pop(frame) || e.stepTester(now, 0, frame)
}

// testerDue is for the diagnostic bus. The task runs without a frame of the stimulus only lag after its time.
func (e *ECU) testerDue(lag time.Duration) time.Duration {
	due := min(e.Server.Due(), e.slave.Due())
	if e.slave.Measuring() {
		due = min(due, e.busTime(time.Duration(e.tick-e.firmware.sinceTask(e.tick)+taskPeriod)*time.Millisecond)+lag)
	}
	return due
}

func (e *ECU) stepTester(now, lag time.Duration, frame *can.Frame) bool {
	if e.slave.Step(now, frame) {
		return true
	}
	if e.slave.Measuring() {
		e.advance(now - lag)
	}
	return e.Server.Due() <= now && e.Server.Step(now, frame)
}

// reportStatus sends the status on every change, and once a second.
func (e *ECU) reportStatus() {
	const heartbeat, longestOutbox = 1000, 64
	if e.build.State == nil && e.build.Headroom == nil {
		return
	}
	s, state, headroom := &e.status, float64(e.state()), e.firmware.headroom()
	if state == s.state && headroom == s.headroom && e.tick%heartbeat != 0 || len(s.outbox) >= longestOutbox {
		return
	}
	s.state, s.headroom = state, headroom
	queued := len(s.outbox)
	put := func(tap *wiring.Tap, value float64) {
		if tap == nil {
			return
		}
		if len(s.outbox) == queued || s.outbox[queued].ID != tap.Message.ID {
			s.outbox = append(s.outbox, tap.Message.NewFrame(tap.Signal))
		}
		// A signal too narrow for the value keeps its start value.
		_ = tap.Signal.Encode(&s.outbox[len(s.outbox)-1], value)
	}
	put(e.build.State, state)
	put(e.build.Headroom, headroom)
}

func (e *ECU) state() int {
	r := e.firmware
	writing := r.tail.used || e.store.writing(time.Duration(e.tick)*time.Millisecond)
	switch onReserve := r.dip.ongoing; {
	case r.active.triggered:
		return stateTriggered
	case writing && onReserve:
		return stateWritingOnReserve
	case writing:
		return stateWriting
	case onReserve && r.dip.emptied():
		return stateDepleted
	case onReserve && r.active.used:
		return stateAwakeOnReserve
	case onReserve:
		return stateReserve
	case r.active.used && r.os.clock-r.active.zero >= overlongAfter:
		return stateOverlong
	case r.active.used && r.os.clock-r.active.zero >= sustainedAfter:
		return stateSustained
	case r.active.used:
		return stateAwake
	case r.trivial.used && r.os.clock-r.trivial.end < rearmingFor:
		return stateRearming
	}
	return stateIdle
}
