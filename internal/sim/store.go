package sim

import (
	"slices"
	"time"
)

// store is the ECU's non-volatile memory.
type store struct {
	slots int
	// records has the newest first.
	records     []slot
	powerCycles int
}

type slot struct {
	data []byte
	// done is when the write ends and the record is marked complete.
	done   time.Duration
	locked bool
}

// add overwrites the oldest record that is not locked, and drops the new one if all are.
func (s *store) add(record slot) {
	if len(s.records) == s.slots {
		oldest := len(s.records) - 1
		for oldest >= 0 && s.records[oldest].locked {
			oldest--
		}
		if oldest < 0 {
			return
		}
		s.records = slices.Delete(s.records, oldest, oldest+1)
	}
	s.records = slices.Insert(s.records, 0, record)
}

// writing reports whether a write is in progress. One that has stalled is not.
func (s *store) writing(now, writeTime time.Duration) bool {
	return len(s.records) > 0 && now < s.records[0].done && s.records[0].done-now <= writeTime
}
