package sim

import "edrbench/internal/edr"

// taskPeriod is that of the task which the XCP event follows, in milliseconds.
const taskPeriod = 10

// firmware is the ECU's program with its RAM, and the external memory whose size depends on the bench.
type firmware struct {
	ram
	defects   []Defect
	mutations mutation
	write     func(crash capture)

	// boot is the hardware timer's tick at which the clock was 0. The timer runs on through a reset.
	boot int
	// speeds is a ring of the summed change of speed.
	speeds    [historySize]float64
	buffer    buffer
	evidence  [archiveSlot + 1]evidence
	incidents []incident
}

func newFirmware(build Build, defects []Defect, write func(capture)) *firmware {
	f := &firmware{defects: defects, write: write}
	for _, defect := range defects {
		f.mutations |= defect.mutation
	}
	f.cal = calibrate(build.Rules)
	f.buffer = newBuffer(build.Rules.PreCrash, build.Wiring.Elements(), f.signals[:0])
	f.restart(0)
	return f
}

// restart is the start-up code. It leaves the RAM as it does every time, but for os.lifetime.
func (f *firmware) restart(tick int) {
	if tick != f.boot+int(f.os.clock) {
		// Time has jumped, and an old crash in the ring would look like a new one.
		clear(f.speeds[:])
	}
	f.ram = ram{os: kernel{clock: stamp(tick % taskPeriod), lifetime: f.os.lifetime}, cal: f.cal, signals: f.signals}
	f.boot, f.incidents = tick-tick%taskPeriod, nil
	f.buffer.invalidate()
	f.release()
}

// run is one millisecond of the scheduler. It reports whether the 10 ms task ran.
func (f *firmware) run(tick int, acceleration reading) bool {
	f.os.clock++
	f.task(tick, acceleration)
	if tick%taskPeriod != 0 {
		return false
	}
	f.os.lifetime++
	f.monitor(acceleration)
	if f.dispatch(); !f.os.trap {
		f.serve()
	}
	return true
}

// receive is the interrupt that queues a pre-crash signal.
func (f *firmware) receive(channel int, value float64) {
	q := &f.rx
	if int(q.head-q.tail) == len(q.slots) {
		f.takeSignals()
	}
	q.slots[int(q.head)%len(q.slots)] = received{value, f.os.clock, int32(channel)}
	q.head++
}

func (f *firmware) takeSignals() {
	for q := &f.rx; q.tail != q.head; q.tail++ {
		f.buffer.update(q.slots[int(q.tail)%len(q.slots)])
	}
}

func (f *firmware) post(what news, duration stamp) {
	const longest = 60_000
	m := &f.mail
	m.slots[int(m.head)%len(m.slots)] = letter{f.os.clock, uint16(min(duration, longest)), what}
	m.head++
}

// calibration is the profile in the task's units.
type calibration struct {
	wakeLevel                           float64
	activation, recording, locking      threshold
	resetTime, zeroBack, span, afterEnd stamp
	memory                              stamp
	// wakeOnLevel is 1 for a wake-up algorithm.
	wakeOnLevel int32
}

type threshold struct {
	deltaV float64
	window stamp
	_      int32
}

func calibrate(rules edr.Rules) calibration {
	level := func(l edr.Level) threshold { return threshold{deltaV: l.DeltaV, window: stamp(edr.Millis(l.Window))} }
	c := calibration{
		activation: level(rules.Activation), recording: level(rules.Recording), locking: level(rules.Locking),
		resetTime: 1, span: stamp(edr.Millis(rules.Crash.MaxSpan)), afterEnd: stamp(edr.Millis(rules.Crash.AfterEnd)),
		memory: stamp(edr.Millis(rules.PreCrash.Window + rules.PreCrash.Early)),
	}
	if rules.Algorithm.Kind == edr.WakeUp {
		c.wakeOnLevel, c.wakeLevel = 1, rules.Algorithm.WakeLevel
		c.resetTime, c.zeroBack = stamp(edr.Millis(rules.Algorithm.ResetTime)), 1
	} else if rules.ZeroAtWindowStart() {
		c.zeroBack = c.activation.window
	}
	return c
}
