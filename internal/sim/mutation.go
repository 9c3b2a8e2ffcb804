package sim

// mutation is a set of statements of the firmware that are compiled wrong. Each does no harm to a crash
// alone or to a trivial event alone, and its region follows from the timing of the jobs.
type mutation uint16

const (
	flashOwner mutation = 1 << iota
	crashMode
	pageCount
	exportCursor
	coarseRange
	thermalInhibit
	spareSector
	firstSnapshot
	reserveTest
	recalibratedGain
	journalAbort
	selfTestBias
	noticeTrap
)

func namedMutations() map[string]mutation {
	return map[string]mutation{
		"flash-owner": flashOwner, "crash-mode": crashMode, "page-count": pageCount, "export-cursor": exportCursor,
		"coarse-range": coarseRange, "thermal-inhibit": thermalInhibit, "spare-sector": spareSector, "first-snapshot": firstSnapshot,
		"reserve-test": reserveTest, "recalibrated-gain": recalibratedGain, "journal-abort": journalAbort,
		"self-test-bias": selfTestBias, "notice-trap": noticeTrap,
	}
}

func (f *firmware) has(m mutation) bool { return f.mutations&m != 0 }

// pick chooses one of two values, such as the mutated and the right form of an expression.
func pick[T any](condition bool, ifTrue, ifFalse T) T {
	if condition {
		return ifTrue
	}
	return ifFalse
}
