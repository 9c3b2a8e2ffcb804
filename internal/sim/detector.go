package sim

import (
	"math"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// lateralWindow is the milliseconds within which a lateral event must reach the activation level.
const lateralWindow = 5

// detector is the state that decides when an event starts and how long it lasts.
type detector struct {
	// still counts the milliseconds without any acceleration.
	still stamp
	// surplus is the delta-V that a wake-up algorithm has gathered above its level.
	surplus float64
	// recordedUntil is the end of the last crash. Its delta-V must not trigger a second record.
	recordedUntil stamp
	// soft marks an event that only the trigger level started. owed marks one that reached
	// that level only together with what came before its time zero.
	soft, owed bool
	// next is an event that is about to start.
	next opening
}

// opening is a start of an event: in wait milliseconds, with time zero back milliseconds before then.
type opening struct {
	due, soft  bool
	wait, back stamp
}

// moved is the size of delta-V on one axis in the window that ends at a time.
func (f *firmware) moved(axis trial.Axis, end, window stamp) float64 {
	return math.Abs(f.sampleAt(end).speed[axis] - f.sampleAt(end - window).speed[axis])
}

// change is the size of delta-V over the last window milliseconds, on the axis that has more of it.
func (f *firmware) change(window stamp) float64 {
	x, y := f.moved(trial.X, f.os.clock, window), f.moved(trial.Y, f.os.clock, window)
	return pick(y > x, y, x)
}

// inMotion reports whether the resultant delta-V up to a time is above the level that ends an event.
func (f *firmware) inMotion(end stamp) bool {
	level := f.cal.activation
	x, y := f.moved(trial.X, end, level.window), f.moved(trial.Y, end, level.window)
	return x > level.deltaV || y > 0 && math.Hypot(x, y) > level.deltaV
}

// detect starts an event, or notes that the one in progress goes on.
func (f *firmware) detect(felt reading) {
	f.still++
	if felt.peak != 0 {
		f.still = 0
	} else if f.still > f.cal.recording.window && f.still > f.cal.activation.window && !f.next.due {
		f.still, f.surplus = longestWindow+1, 0
		return
	}
	now := f.os.clock
	axis, back, awake := f.activated(felt)
	forced := !f.active.triggered && f.change(min(f.cal.recording.window, now-f.recordedUntil)) >= f.cal.recording.deltaV
	if f.active.used {
		if awake || (f.cal.wakeOnLevel == 0 || f.soft) && f.inMotion(now) {
			f.lastAwake = now
		}
		f.owed = f.owed || forced
		return
	}
	if !f.next.due && (awake || forced) {
		if !awake {
			axis, back = f.softStart()
		}
		f.next = opening{due: true, soft: !awake, back: back}
		if axis == trial.Y {
			f.next.wait = stamp(f.flaws.adds(lateTimeZero, lateTimeZeroBy))
		}
	}
	if f.next.wait > 0 {
		f.next.wait--
	} else if f.next.due {
		f.wake(f.next.back)
		f.lastAwake, f.soft, f.owed, f.next = now, f.next.soft, forced || f.next.soft, opening{}
	}
}

// activated reports whether the algorithm's condition holds, on which axis, and how long ago time zero would be.
func (f *firmware) activated(felt reading) (axis trial.Axis, back stamp, awake bool) {
	if f.cal.wakeOnLevel != 0 {
		needed := f.behaviour.WakeDeltaV
		f.surplus = min(max(f.surplus+(felt.peak-f.cal.wakeLevel)*edr.SpeedPerG, 0), needed)
		axis = pick(math.Abs(felt.lateral) > math.Abs(felt.mean), trial.Y, trial.X)
		return axis, f.cal.zeroBack, felt.peak > f.cal.wakeLevel && (f.active.used || f.surplus >= needed)
	}
	now, level := f.os.clock, f.cal.activation
	if f.moved(trial.X, now, level.window) > level.deltaV {
		return trial.X, f.cal.zeroBack, true
	}
	return trial.Y, min(f.cal.zeroBack, lateralWindow), f.moved(trial.Y, now, min(level.window, lateralWindow)) > level.deltaV
}

// softStart finds time zero for a crash that reached the trigger level and never activated the algorithm:
// the first window, within the trigger's, in which the resultant was above the activation level.
func (f *firmware) softStart() (axis trial.Axis, back stamp) {
	now := f.os.clock
	window := min(f.cal.recording.window, now-f.recordedUntil)
	axis = pick(f.moved(trial.Y, now, window) > f.moved(trial.X, now, window), trial.Y, trial.X)
	back = window
	for back > 0 && !f.inMotion(now-back) {
		back--
	}
	if f.behaviour.TimeZero != edr.ThresholdReached {
		back += f.cal.activation.window
	}
	return axis, min(back, longestWindow)
}
