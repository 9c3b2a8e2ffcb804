package sim

// flaw is a set of defects that need no trivial event. Each breaks one topic of the regulation.
type flaw uint16

const (
	highThreshold flaw = 1 << iota
	lateTimeZero
	lateralSign
	lateMaximum
	lateAcceleration
	coarseSpeed
	stuckCounter
	staleReadout
	eventGap
	overwriteNewest
	powerLosesRecord
	overwriteLocked
	powerUnlocks
	shortRecord
)

// The sizes of the flaws, in km/h and in milliseconds.
const (
	highThresholdAt, coarseSpeedBy                    = 10, 3
	lateTimeZeroBy, lateMaximumBy, lateAccelerationBy = 15, 20, 20
	eventGapBy                                        = 500
)

func namedFlaws() map[string]flaw {
	return map[string]flaw{
		"high-threshold": highThreshold, "late-time-zero": lateTimeZero, "lateral-sign": lateralSign, "late-maximum": lateMaximum,
		"late-acceleration": lateAcceleration, "coarse-speed": coarseSpeed, "stuck-counter": stuckCounter, "event-gap": eventGap,
		"overwrite-newest": overwriteNewest, "power-loses-record": powerLosesRecord, "overwrite-locked": overwriteLocked,
		"stale-readout": staleReadout, "power-unlocks": powerUnlocks,
		"short-record": shortRecord,
	}
}

func (set flaw) has(f flaw) bool { return set&f != 0 }

// adds is the error that a flaw makes if it is in the set, and 0 if not.
func (set flaw) adds(f flaw, size int) int { return pick(set.has(f), size, 0) }
