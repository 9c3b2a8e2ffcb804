package sim

import (
	"math"

	"edrbench/internal/edr"
)

const (
	// longestWindow is the most that a profile may ask the firmware to look back, in milliseconds.
	longestWindow = 1000
	historySize   = 1024
	// quiet is the acceleration in g below which the firmware takes the car to be undisturbed.
	quiet = 0.1
)

// recorder is the firmware's 1 ms task: wake-up, trigger, end of event and capture.
type recorder struct {
	calibration
	defects []Defect
	write   func(tick int, crash *capture)
	buffer  buffer

	// speeds is a ring of the summed change of speed.
	speeds [historySize]float64
	// active is the event in progress, and tail one that ended and is still being captured.
	active, tail *capture
	lastAwake    int
	// burst is the latest stretch of acceleration above quiet.
	burst burst
	// trivial is the last event that woke the recorder and came to nothing.
	trivial *capture
	hung    bool
	dip     dip
	backlog backlog
}

// calibration is the profile in the task's units.
type calibration struct {
	wakeOnLevel                         bool
	wakeLevel                           float64
	activation, recording, locking      threshold
	resetTime, zeroBack, span, afterEnd int
	memory                              int
}

type threshold struct {
	deltaV float64
	window int
}

type burst struct{ start, end int }

// capture is what the firmware gathers about one event.
type capture struct {
	zero, end int
	// burst is the stretch of acceleration that woke the recorder.
	burst             burst
	preCrash          snapshot
	deltaV            []float64
	triggered, locked bool
	effects           []effect
}

func newRecorder(build Build, defects []Defect, write func(int, *capture)) recorder {
	rules := build.Rules
	calibrate := func(level edr.Level) threshold { return threshold{level.DeltaV, edr.Millis(level.Window)} }
	c := calibration{
		activation: calibrate(rules.Activation), recording: calibrate(rules.Recording), locking: calibrate(rules.Locking),
		resetTime: 1, span: edr.Millis(rules.Crash.MaxSpan), afterEnd: edr.Millis(rules.Crash.AfterEnd),
		memory: edr.Millis(rules.PreCrash.Window + rules.PreCrash.Early),
	}
	if rules.Algorithm.Kind == edr.WakeUp {
		c.wakeOnLevel, c.wakeLevel = true, rules.Algorithm.WakeLevel
		c.resetTime, c.zeroBack = edr.Millis(rules.Algorithm.ResetTime), 1
	} else if rules.ZeroAtWindowStart() {
		c.zeroBack = c.activation.window
	}
	return recorder{calibration: c, defects: defects, write: write, buffer: newBuffer(rules.PreCrash, build.Wiring.Elements())}
}

// restart is what a reset leaves of the task's state.
func (r *recorder) restart() {
	r.active, r.tail, r.trivial, r.hung, r.dip, r.backlog = nil, nil, nil, false, dip{}, backlog{}
}

func (r *recorder) speed(tick int) float64 { return r.speeds[tick&(historySize-1)] }

// change is the size of delta-V over the last window milliseconds.
func (r *recorder) change(tick, window int) float64 {
	return math.Abs(r.speed(tick) - r.speed(tick-window))
}

func (r *recorder) task(tick int, acceleration reading) {
	r.speeds[tick&(historySize-1)] = r.speed(tick-1) + acceleration.mean*edr.SpeedPerG
	r.buffer.sample(tick)
	if r.hung {
		return
	}
	r.backlog.expire(tick - r.memory)
	r.measureBurst(tick, acceleration)

	awake := r.change(tick, r.activation.window) > r.activation.deltaV
	if r.wakeOnLevel {
		awake = acceleration.peak > r.wakeLevel
	}
	if awake {
		if r.lastAwake = tick; r.active == nil {
			r.wake(tick)
		}
	}
	if r.tail != nil {
		r.finish(tick)
	}
	if r.active != nil {
		r.follow(tick)
	}
}

func (r *recorder) measureBurst(tick int, acceleration reading) {
	level := math.Abs(acceleration.mean)
	if r.wakeOnLevel {
		level = acceleration.peak
	}
	if level <= quiet {
		if r.burst.end == tick-1 && r.tail == nil && (r.active == nil || !r.active.triggered) {
			r.backlog.add(tick, r.change(tick, min(tick-r.burst.start, longestWindow)))
		}
		return
	}
	if r.burst.end != tick-1 {
		r.burst.start = tick - 1
	}
	r.burst.end = tick
	if r.active != nil && r.active.burst.start == r.burst.start {
		r.active.burst = r.burst
	}
}

func (r *recorder) wake(tick int) {
	zero := max(tick-r.zeroBack, 0)
	r.active = &capture{zero: zero, burst: r.burst, preCrash: r.buffer.freeze(zero), deltaV: make([]float64, 0, r.span+1)}
}

// gather brings the delta-V series up to date.
func (r *recorder) gather(c *capture, tick int) {
	if len(c.deltaV) == 0 {
		c.deltaV = append(c.deltaV, 0)
	}
	for t := c.zero + len(c.deltaV); t <= min(tick, c.zero+r.span); t++ {
		c.deltaV = append(c.deltaV, c.deltaV[len(c.deltaV)-1]+r.speed(t)-r.speed(t-1))
	}
}

func (r *recorder) follow(tick int) {
	c := r.active
	r.gather(c, tick)
	reaches := func(level threshold) bool { return r.change(tick, min(level.window, tick-c.zero)) >= level.deltaV }
	if !c.triggered && reaches(r.recording) {
		c.triggered = true
		r.strike(c)
	}
	c.locked = c.locked || reaches(r.locking)
	if tick-r.lastAwake < r.resetTime {
		return
	}
	if c.end, r.active = tick, nil; !c.triggered {
		r.trivial = c
		return
	}
	if r.tail != nil {
		r.write(tick, r.tail)
	}
	r.tail, r.trivial, r.dip, r.backlog = c, nil, dip{}, backlog{}
}

func (r *recorder) finish(tick int) {
	if r.gather(r.tail, tick); tick >= r.tail.end+r.afterEnd {
		r.write(tick, r.tail)
		r.tail = nil
	}
}

// strike lets each defect act that the drive before the crash has brought out.
func (r *recorder) strike(crash *capture) {
	trivial, onset := r.trivial, crash.burst.start
	woken := trivial != nil && onset-trivial.burst.end <= r.memory && trivial.burst.start != onset
	for _, defect := range r.defects {
		strikes := woken && defect.strikes(trivial.burst.start-onset, trivial.burst.end-onset)
		switch defect.needs {
		case reserveDrained:
			strikes = strikes && r.dip.drained() && onset-r.dip.end <= r.memory
		case queueOverflowed:
			strikes = r.backlog.headroom() <= 0
		}
		if !strikes {
			continue
		}
		switch defect.effect {
		case keepTimeZero:
			crash.preCrash = trivial.preCrash
			crash.deltaV = append(crash.deltaV[:0], trivial.deltaV...)
			// The trivial event's series went on, flat, after its end.
			for len(crash.deltaV) <= r.span {
				crash.deltaV = append(crash.deltaV, crash.deltaV[len(crash.deltaV)-1])
			}
		case keepPreCrash:
			crash.preCrash = trivial.preCrash
		case hang:
			r.hung = true
		default:
			crash.effects = append(crash.effects, defect.effect)
		}
	}
}
