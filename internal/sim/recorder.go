package sim

import (
	"math"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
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
	// deltaV has a sample for each millisecond from time zero.
	deltaV []sample
	// fired is when the restraints of each axis fired, from time zero, or 0.
	fired trial.Axes[int]
}

// sample is the change of speed up to a millisecond, and whether the sensor was at its limit in it.
type sample struct {
	speed   trial.Axes[float64]
	clipped trial.Axes[bool]
}

func (f *firmware) sampleAt(t stamp) *sample { return &f.history[(f.boot+int(t))&(historySize-1)] }

// task is the 1 ms task: wake-up, trigger, end of event and capture.
func (f *firmware) task(tick int, acceleration reading) {
	now := f.os.clock
	felt, latest, before := acceleration, f.sampleAt(now), f.sampleAt(now-1)
	latest.clipped = trial.Axes[bool]{}
	if !f.front.plain || felt.peak >= f.front.limit {
		felt, latest.clipped = f.front.condition(acceleration, f.active.used || f.tail.used)
	}
	latest.speed[trial.X] = before.speed[trial.X] + felt.mean*edr.SpeedPerG
	latest.speed[trial.Y] = before.speed[trial.Y] + felt.lateral*edr.SpeedPerG
	f.takeSignals()
	f.buffer.sample(tick, now)
	if f.os.trap {
		return
	}
	f.expireIncidents()
	f.measureBurst(acceleration)
	f.detect(felt)
	if f.minor.used && f.captured(&f.minor) {
		f.finishMinor()
	}
	if f.tail.used && f.captured(&f.tail) {
		f.finish()
	}
	if f.active.used {
		f.follow()
	}
}

// captured adds to the series of an event that has ended, and reports whether that was the last sample.
func (f *firmware) captured(e *event) bool {
	f.gather(e)
	now := f.os.clock
	return now-e.end >= f.cal.afterEnd && (f.behaviour.AfterEnd == FillValues || now-e.zero >= f.cal.span)
}

// measureBurst takes the acceleration before the front end, so that a defect has the same region in every variant.
func (f *firmware) measureBurst(acceleration reading) {
	now, level := f.os.clock, acceleration.peak
	if f.cal.wakeOnLevel == 0 {
		level = math.Abs(acceleration.mean) + math.Abs(acceleration.lateral)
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

func (f *firmware) wake(back stamp) {
	var slot uint8
	for f.tail.holds(slot) || f.trivial.holds(slot) || f.minor.holds(slot) {
		slot++
	}
	zero := max(f.boot+int(f.os.clock-back), 0)
	f.active = event{
		zero: stamp(zero - f.boot), burst: f.burst, gain: 1, series: slot, preCrash: noSlot, used: true, store: true, finalise: true,
	}
	f.evidence[slot] = evidence{preCrash: f.buffer.freeze(zero), deltaV: append(f.evidence[slot].deltaV[:0], sample{})}
	f.post(newsWake, 0)
}

func (e *event) holds(slot uint8) bool { return e.used && (e.series == slot || e.preCrash == slot) }

// gather brings the delta-V series up to date.
func (f *firmware) gather(e *event) {
	series := &f.evidence[e.series].deltaV
	for t := stamp(len(*series)); t <= min(f.os.clock-e.zero, f.cal.span); t++ {
		next, before := *f.sampleAt(e.zero + t), f.sampleAt(e.zero+t-1)
		for axis := range next.speed {
			next.speed[axis] = (*series)[t-1].speed[axis] + next.speed[axis] - before.speed[axis]
		}
		*series = append(*series, next)
	}
}

func (f *firmware) follow() {
	e, now := &f.active, f.os.clock
	f.gather(e)
	if level := f.cal.recording; !e.triggered && f.change(min(level.window, now-e.zero)) >= level.deltaV {
		f.trigger()
	}
	// The restraints count the whole pulse, of which a late time zero leaves a part out.
	window := min(f.cal.locking.window, max(now-e.zero, now-e.burst.start))
	for axis := range trial.Y + 1 {
		if fired := &f.evidence[e.series].fired[axis]; *fired == 0 && f.moved(axis, now, window) >= f.cal.locking.deltaV {
			// A time of 0 would mean that the restraint did not fire.
			e.locked, *fired = true, max(int(now-e.zero), 1)
		}
	}
	if now-f.lastAwake >= f.cal.resetTime {
		f.endEvent()
	}
}

func (f *firmware) trigger() {
	e := &f.active
	e.triggered, e.preCrash = true, pick(f.has(firstSnapshot), 0, e.series)
	f.post(newsTrigger, f.os.clock-e.zero)
	f.strike()
}

func (f *firmware) endEvent() {
	e, now := &f.active, f.os.clock
	if f.owed && !e.triggered {
		f.trigger()
	}
	if f.minor.used {
		f.finishMinor()
	}
	if e.end = now; !e.triggered {
		f.post(newsRest, now-e.zero)
		if f.behaviour.RecordTrivial {
			f.minor = *e
		}
		f.trivial, f.active = *e, event{}
		return
	}
	f.recordedUntil = now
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
		strikes := woken && defect.strikes(int(trivial.burst.start-onset), int(trivial.burst.end-onset), f.boot+int(onset))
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
