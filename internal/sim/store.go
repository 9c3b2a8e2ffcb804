package sim

import (
	"slices"
	"time"

	"edrbench/internal/can"
)

// store is the ECU's non-volatile memory.
type store struct {
	slots        int
	dropWhenFull bool
	flaws        flaw
	// records has the newest first.
	records []slot
	// published is the copy that a tester reads, in an ECU that does not show new records at once.
	published   []slot
	powerCycles int
	// previous is the last recorded event: its time zero in ticks, and its number within a multi-event.
	previous struct{ zero, number int }
}

type slot struct {
	data []byte
	// done is when the write ends and the record is marked complete.
	done   time.Duration
	locked bool
	// powerCycles is the count when the record was stored.
	powerCycles int
}

// add overwrites the oldest record that is not locked, and drops the new one if all are.
func (s *store) add(record slot) {
	if len(s.records) == s.slots {
		victim := -1
		for i, old := range s.records {
			if (!old.locked || s.flaws.has(overwriteLocked)) && (victim < 0 || !s.flaws.has(overwriteNewest)) {
				victim = i
			}
		}
		if victim < 0 || s.dropWhenFull && !record.locked {
			return
		}
		s.records = slices.Delete(s.records, victim, victim+1)
	}
	record.powerCycles = s.powerCycles
	s.records = slices.Insert(s.records, 0, record)
}

func (s *store) publish() { s.published = slices.Clone(s.records) }

// count gives an event its number, and the milliseconds since the one before. Number 1 has none before it.
func (s *store) count(zero int) (number, gap int) {
	const longestGap = 5000
	if gap = zero - s.previous.zero; gap > longestGap {
		s.previous.number = 0
	}
	s.previous.zero = zero
	s.previous.number++
	// A soft crash can be dated from before a trivial event that was part of it.
	return s.previous.number, max(gap, 0)
}

// outlastCut completes the writes that were under way, as the energy reserve does.
func (s *store) outlastCut(now time.Duration) {
	for i, record := range s.records {
		if record.done != can.Never {
			s.records[i].done = min(record.done, now)
		}
		s.records[i].locked = record.locked && !s.flaws.has(powerUnlocks)
	}
	if s.flaws.has(powerLosesRecord) && len(s.records) > 0 && !s.records[0].locked {
		s.records = s.records[1:]
	}
}

// writing reports whether a write is in progress. One that has stalled is not.
func (s *store) writing(now time.Duration) bool {
	return len(s.records) > 0 && now < s.records[0].done && s.records[0].done != can.Never
}
