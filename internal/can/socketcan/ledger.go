package socketcan

import (
	"sort"
	"sync/atomic"
	"time"
)

const (
	// Half of ledgerSize is well above the number of frames that the receive buffer holds.
	ledgerSize = 1 << 16
	// tagCount tags, from 1 up, go round among played frames. Tag 0 marks a frame from Send.
	tagCount = 255
	// tagLead is how many frames later than its timestamp says an echo's entry is looked for. The other
	// tags cover the frames that wait in the kernel, whose number the send buffer limits.
	tagLead = 32
)

// ledger remembers when played frames were due. An echo's timestamp says roughly which frame it is,
// and its tag says exactly, so a lost or overtaken echo has no effect on the others. One goroutine
// writes and another reads, and neither waits.
type ledger struct {
	count   atomic.Int64
	entries [ledgerSize]struct{ written, due atomic.Int64 }
}

// add notes a frame that will be written no sooner than the given time, and returns its tag.
func (l *ledger) add(written, due time.Duration) uint8 {
	n := l.count.Load()
	entry := &l.entries[n%ledgerSize]
	entry.written.Store(int64(written))
	entry.due.Store(int64(due))
	l.count.Store(n + 1)
	return uint8(n%tagCount) + 1
}

// retract takes back the last frame, which was not sent.
func (l *ledger) retract() { l.count.Add(-1) }

// due finds the frame whose echo came at the given time, unless it is too old to be remembered.
func (l *ledger) due(tag uint8, at time.Duration) (time.Duration, bool) {
	count := l.count.Load()
	oldest := max(0, count-ledgerSize/2)
	earlier := sort.Search(int(count-oldest), func(i int) bool {
		return l.entries[(oldest+int64(i))%ledgerSize].written.Load() > int64(at)
	})
	if earlier == 0 && oldest > 0 {
		return 0, false
	}
	last := min(oldest+int64(earlier)+tagLead, count) - 1
	n := last - (last-int64(tag-1)+tagCount)%tagCount
	if n < oldest {
		return 0, false
	}
	due := l.entries[n%ledgerSize].due.Load()
	// Had the writer gone through the ring's other half meanwhile, it would have spoilt the search.
	return time.Duration(due), l.count.Load()-oldest < ledgerSize
}
