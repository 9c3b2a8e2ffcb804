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
	quiet = 0.02
	// An event gets the first free slot of evidence. A trivial event's moves on to the last, archiveSlot.
	archiveSlot, noSlot = 4, 0xFF
)

// burst is a stretch of acceleration above quiet.
type burst struct{ start, end stamp }

// event is what the recorder knows of one event.
type event struct {
	zero, end stamp
	// burst is the one that woke the recorder.
	burst burst
	gain  float32
	// series and preCrash are the slots of evidence that the record is made from.
	series, preCrash        uint8
	used, triggered, locked bool
	// store asks for a record, and finalise for its mark of completeness.
	store, finalise bool
	_               uint8
}

// evidence is the data of one event, in external memory.
type evidence struct {
	preCrash snapshot
	deltaV   []float64
}

func (f *firmware) speed(t stamp) float64 { return f.speeds[(f.boot+int(t))&(historySize-1)] }

// change is the size of delta-V over the last window milliseconds.
func (f *firmware) change(window stamp) float64 {
	return math.Abs(f.speed(f.os.clock) - f.speed(f.os.clock-window))
}

// task is the 1 ms task: wake-up, trigger, end of event and capture.
func (f *firmware) task(tick int, acceleration reading) {
	now := f.os.clock
	f.speeds[tick&(historySize-1)] = f.speed(now-1) + acceleration.mean*edr.SpeedPerG
	f.takeSignals()
	f.buffer.sample(tick, now)
	if f.os.trap {
		return
	}
	f.expireIncidents()
	f.measureBurst(acceleration)

	awake := f.change(f.cal.activation.window) > f.cal.activation.deltaV
	if f.cal.wakeOnLevel != 0 {
		awake = acceleration.peak > f.cal.wakeLevel
	}
	if awake {
		if f.lastAwake = now; !f.active.used {
			f.wake(tick)
		}
	}
	if f.tail.used {
		if f.gather(&f.tail); now-f.tail.end >= f.cal.afterEnd {
			f.finish()
		}
	}
	if f.active.used {
		f.follow()
	}
}

func (f *firmware) measureBurst(acceleration reading) {
	now, level := f.os.clock, math.Abs(acceleration.mean)
	if f.cal.wakeOnLevel != 0 {
		level = acceleration.peak
	}
	if level <= quiet {
		if f.burst.end == now-1 && !f.tail.used && !f.active.triggered {
			f.addIncident(f.change(min(now-f.burst.start, longestWindow)))
		}
		return
	}
	if f.burst.end != now-1 {
		f.burst.start = now - 1
	}
	f.burst.end = now
	if f.active.used && f.active.burst.start == f.burst.start {
		f.active.burst = f.burst
	}
}

func (f *firmware) wake(tick int) {
	var slot uint8
	for f.tail.holds(slot) || f.trivial.holds(slot) {
		slot++
	}
	back := min(int(f.cal.zeroBack), tick)
	f.active = event{
		zero: f.os.clock - stamp(back), burst: f.burst, gain: 1, series: slot, preCrash: noSlot, used: true, store: true, finalise: true,
	}
	f.evidence[slot] = evidence{f.buffer.freeze(tick - back), append(f.evidence[slot].deltaV[:0], 0)}
	f.post(newsWake, 0)
}

func (e *event) holds(slot uint8) bool { return e.used && (e.series == slot || e.preCrash == slot) }

// gather brings the delta-V series up to date.
func (f *firmware) gather(e *event) {
	series := &f.evidence[e.series].deltaV
	for t := stamp(len(*series)); t <= min(f.os.clock-e.zero, f.cal.span); t++ {
		*series = append(*series, (*series)[t-1]+f.speed(e.zero+t)-f.speed(e.zero+t-1))
	}
}

func (f *firmware) follow() {
	e, now := &f.active, f.os.clock
	f.gather(e)
	reaches := func(level threshold) bool { return f.change(min(level.window, now-e.zero)) >= level.deltaV }
	if !e.triggered && reaches(f.cal.recording) {
		e.triggered, e.preCrash = true, pick(f.has(firstSnapshot), 0, e.series)
		f.post(newsTrigger, now-e.zero)
		f.strike()
	}
	e.locked = e.locked || reaches(f.cal.locking)
	if now-f.lastAwake < f.cal.resetTime {
		return
	}
	if e.end = now; !e.triggered {
		f.post(newsRest, now-e.zero)
		f.trivial, f.active = *e, event{}
		return
	}
	if f.tail.used {
		f.finish()
	}
	f.tail, f.active, f.trivial, f.dip, f.load, f.incidents = *e, event{}, event{}, dip{}, 0, nil
}

// strike lets each defect with a region of its own act that the drive before the crash has brought out.
func (f *firmware) strike() {
	crash, trivial, onset := &f.active, &f.trivial, f.active.burst.start
	woken := trivial.used && onset-trivial.burst.end <= f.cal.memory && trivial.burst.start != onset
	for _, defect := range f.defects {
		strikes := woken && defect.strikes(int(trivial.burst.start-onset), int(trivial.burst.end-onset))
		switch defect.needs {
		case reserveDrained:
			strikes = strikes && f.dip.drained() && onset-f.dip.end <= f.cal.memory
		case queueOverflowed:
			strikes = f.headroom() <= 0
		}
		if !strikes {
			continue
		}
		switch defect.effect {
		case loseRecord:
			crash.store = false
		case stopWriting:
			crash.finalise = false
		case halveDeltaV:
			crash.gain = 0.5
		case keepTimeZero:
			crash.series, crash.preCrash = trivial.series, trivial.series
			// The trivial event's series went on, flat, after its end.
			for series := &f.evidence[crash.series].deltaV; len(*series) <= int(f.cal.span); {
				*series = append(*series, (*series)[len(*series)-1])
			}
		case keepPreCrash:
			crash.preCrash = trivial.series
		case hang:
			f.os.trap = true
		}
	}
}
