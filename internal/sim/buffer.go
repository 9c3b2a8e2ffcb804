package sim

import (
	"math"
	"slices"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/rig/wiring"
)

// buffer is the pre-crash ring buffer. Its sampler runs free, on multiples of its interval.
type buffer struct {
	interval int
	channels []channel
	// rows holds one value per channel for each sampling time; NaN stands for a signal that timed out.
	rows   [][]float64
	newest int
}

type channel struct {
	value            float64
	timeout, validTo stamp
}

// newBuffer keeps its channels in room, unless the bench has more than fit there.
func newBuffer(rules edr.PreCrashRules, interval time.Duration, elements []*wiring.Drive, room []channel) buffer {
	const cyclesUntilTimeout, shortestTimeout = 5, 500
	b := buffer{interval: edr.Millis(interval), channels: room}
	for _, drive := range elements {
		b.channels = append(b.channels, channel{timeout: stamp(max(cyclesUntilTimeout*edr.Millis(drive.Element.Cycle), shortestTimeout))})
	}
	// Time zero can lie a trigger window in the past, and the rows since then do not count.
	b.rows = make([][]float64, edr.Millis(rules.Window)/b.interval+1+longestWindow/b.interval+1)
	for i := range b.rows {
		b.rows[i] = slices.Repeat([]float64{math.NaN()}, len(elements))
	}
	return b
}

func (b *buffer) update(signal received) {
	c := &b.channels[signal.channel]
	c.value, c.validTo = signal.value, signal.at+c.timeout
}

func (b *buffer) invalidate() {
	for i, c := range b.channels {
		b.channels[i] = channel{value: math.NaN(), timeout: c.timeout}
	}
}

// erase forgets every row, as a loss of power does.
func (b *buffer) erase() {
	for _, row := range b.rows {
		for i := range row {
			row[i] = math.NaN()
		}
	}
}

func (b *buffer) sample(tick int, now stamp) {
	if tick < (b.newest+1)*b.interval {
		return
	}
	b.newest = tick / b.interval
	row := b.rows[b.newest%len(b.rows)]
	for i, c := range b.channels {
		if row[i] = c.value; now-c.validTo > 0 {
			row[i] = math.NaN()
		}
	}
}

// snapshot is a copy of the buffer up to a time zero, newest first.
type snapshot struct {
	interval int
	// age is the time from the newest row to time zero.
	age  int
	rows [][]float64
}

func (b *buffer) freeze(zero int) snapshot {
	s := snapshot{interval: b.interval, age: zero % b.interval}
	for n := zero / b.interval; n >= 0 && n > b.newest-len(b.rows); n-- {
		s.rows = append(s.rows, slices.Clone(b.rows[n%len(b.rows)]))
	}
	return s
}

// at is a channel's value for a time at or before time zero.
func (s snapshot) at(index, t int) float64 {
	if back := -t / s.interval; back < len(s.rows) {
		return s.rows[back][index]
	}
	return math.NaN()
}
