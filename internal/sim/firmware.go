package sim

import (
	"cmp"
	"math"
	"math/rand/v2"
	"time"

	"edrbench/internal/edr"
)

// taskPeriod is that of the task which the XCP event follows, in milliseconds.
const taskPeriod = 10

// firmware is the ECU's program with its RAM, and the external memory whose size depends on the bench.
type firmware struct {
	ram
	detector
	behaviour Behaviour
	front     frontEnd
	defects   []Defect
	mutations mutation
	flaws     flaw
	write     func(crash capture)

	// boot is the hardware timer's tick at which the clock was 0. The timer runs on through a reset.
	boot int
	// history is a ring of the summed change of speed.
	history   [historySize]sample
	buffer    buffer
	evidence  [archiveSlot + 1]evidence
	incidents []incident
	// minor is a trivial event that ended and is still being captured, in an ECU that records those.
	minor event
	// delayed holds the pre-crash signals that are still on their way to the task.
	delayed []received
	// chance draws the sensor's noise and the tasks' phase. Its seed is fixed, so that a campaign repeats.
	chance      *rand.Rand
	noise       float64
	randomPhase bool
}

func newFirmware(build Build, defects []Defect, write func(capture)) *firmware {
	f := &firmware{behaviour: build.Resolve(build.Rules), defects: defects, write: write}
	f.chance, f.noise, f.randomPhase = rand.New(rand.NewPCG(build.Variant, 0)), build.Noise, build.RandomPhase
	for _, defect := range defects {
		f.mutations |= defect.mutation
		f.flaws |= defect.flaw
	}
	f.cal, f.front = f.calibrate(build.Rules.Profile, build.DeploysAt), newFrontEnd(f.behaviour)
	preCrash := build.Rules.PreCrash
	f.buffer = newBuffer(preCrash, f.behaviour.samplingInterval(preCrash), build.Wiring.Elements(), f.signals[:0])
	f.restart(0)
	return f
}

// restart is the start-up code. It leaves the RAM as it does every time, but for os.lifetime.
func (f *firmware) restart(tick int) {
	if tick != f.boot+int(f.os.clock) {
		// Time has jumped, and an old crash in the ring would look like a new one.
		clear(f.history[:])
	}
	age := tick % taskPeriod
	if f.randomPhase {
		const slowestCycle = 1000
		age = f.chance.IntN(slowestCycle)
	}
	f.ram = ram{os: kernel{clock: stamp(age), lifetime: f.os.lifetime}, cal: f.cal, signals: f.signals}
	f.os.runs[0], f.trace.head = uint32(age/taskPeriod), uint8(age/taskPeriod)
	f.boot, f.incidents = tick-age, nil
	f.detector, f.minor, f.delayed = detector{recordedUntil: f.os.clock}, event{}, nil
	f.front.reset()
	f.buffer.invalidate()
	f.release()
}

// run is one millisecond of the scheduler. It reports whether the 10 ms task ran.
func (f *firmware) run(tick int, acceleration reading) bool {
	f.os.clock++
	if f.noise > 0 {
		acceleration.mean += f.noise * f.chance.NormFloat64()
		acceleration.lateral += f.noise * f.chance.NormFloat64()
		acceleration.peak = max(acceleration.peak, math.Abs(acceleration.mean), math.Abs(acceleration.lateral))
	}
	f.task(tick, acceleration)
	if f.sinceTask(tick) != 0 {
		return false
	}
	f.os.lifetime++
	f.monitor(acceleration)
	if f.dispatch(); !f.os.trap {
		f.serve()
	}
	return true
}

// sinceTask is the milliseconds from the last start of the 10 ms task to tick.
func (f *firmware) sinceTask(tick int) int { return (tick - f.boot) % taskPeriod }

// receive is the interrupt that queues a pre-crash signal.
func (f *firmware) receive(channel int, value float64) {
	if latency := f.behaviour.Latency; latency > 0 {
		f.delayed = append(f.delayed, received{value, f.os.clock + stamp(latency/time.Millisecond), int32(channel)})
		return
	}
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
	for ; len(f.delayed) > 0 && f.os.clock-f.delayed[0].at > 0; f.delayed = f.delayed[1:] {
		f.buffer.update(f.delayed[0])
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

func (f *firmware) calibrate(profile *edr.Profile, deploysAt float64) calibration {
	b := f.behaviour
	millis := func(d time.Duration) stamp { return stamp(edr.Millis(d)) }
	triggerAt := pick(f.flaws.has(highThreshold), highThresholdAt, b.TriggerAt)
	deploysAt = cmp.Or(deploysAt, b.share()*profile.Locking.DeltaV)
	c := calibration{
		activation: threshold{deltaV: profile.Activation.DeltaV, window: millis(profile.Activation.Window)},
		recording:  threshold{deltaV: b.Gain * triggerAt, window: millis(profile.Recording.Window)},
		locking:    threshold{deltaV: b.Gain * deploysAt, window: millis(profile.Locking.Window)},
		resetTime:  1 + millis(b.EndHold), span: millis(profile.Crash.MaxSpan), afterEnd: millis(profile.Crash.AfterEnd),
		memory: millis(profile.PreCrash.Window + profile.PreCrash.Early),
	}
	if b.Algorithm == edr.WakeUp {
		c.wakeOnLevel, c.wakeLevel = 1, b.WakeLevel
		c.resetTime, c.zeroBack = millis(b.ResetTime), 1
	} else if b.TimeZero == edr.WindowStart {
		c.zeroBack = c.activation.window
	}
	return c
}
