package sim

import (
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/uds"
)

const (
	// reserveTime is how long the task runs on after a cut, and bootTime how long the ECU is deaf after power-on.
	reserveTime = 400 * time.Millisecond
	bootTime    = 100 * time.Millisecond
)

// Power switches the supply. An ECU without it hears and answers nothing.
func (e *ECU) Power(at time.Duration, on bool) {
	switch isOn := e.deafUntil != can.Never; {
	case isOn && !on:
		e.advance(at)
		e.sensor.hold(e.ownTime(at), 0, 0)
		e.sensor.shaken = nil
		e.Abort()
		e.slave.Reset()
		e.cutAt, e.deafUntil = at, can.Never
	case on && !isOn:
		// Nobody could see the ECU meanwhile, so the work on its energy reserve is done only now.
		e.advance(min(at, e.cutAt+reserveTime))
		e.firmware.shutDown()
		e.store.outlastCut(e.ownTime(at))
		e.tick, e.sensor = int(e.ownTime(at)/time.Millisecond), sensor{}
		e.firmware.buffer.erase()
		e.restart()
		for i := range e.inputs {
			e.inputs[i].checker = e.inputs[i].message.Protection.NewChecker()
		}
		e.deafUntil = at + bootTime
	default:
		return
	}
	e.status.outbox = nil
}

// restart is a reset or a power-on. Either counts as an ignition cycle.
func (e *ECU) restart() {
	e.firmware.restart(e.tick)
	for _, component := range e.components {
		component.Reset()
	}
	e.slave.Reset()
	e.session.kind, e.upload = uds.SessionDefault, upload{}
	if !e.firmware.flaws.has(stuckCounter) {
		e.store.powerCycles++
	}
	if e.behaviour.Readout == AfterReset {
		e.store.publish()
	}
}

// shutDown records a crash that is still open, as far as it has got.
func (f *firmware) shutDown() {
	if f.os.trap {
		return
	}
	if f.active.used {
		f.endEvent()
	}
	if f.minor.used {
		f.finishMinor()
	}
	if f.tail.used {
		f.finish()
	}
}

// ownTime turns the bus's time into that of the ECU's clock.
func (e *ECU) ownTime(at time.Duration) time.Duration {
	if e.behaviour.DriftPPM == 0 {
		return at
	}
	return at + time.Duration(float64(at)*e.behaviour.DriftPPM/1e6)
}

// busTime is a time of the bus by which the ECU's clock has just reached its own.
func (e *ECU) busTime(own time.Duration) time.Duration {
	if e.behaviour.DriftPPM == 0 {
		return own
	}
	return own - time.Duration(float64(own)*e.behaviour.DriftPPM/(1e6+e.behaviour.DriftPPM)) + time.Microsecond
}
