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

// pick is an expression of the firmware in its mutated and in its right form.
func pick[T bool | uint8 | uint16](mutated bool, wrong, right T) T {
	if mutated {
		return wrong
	}
	return right
}
