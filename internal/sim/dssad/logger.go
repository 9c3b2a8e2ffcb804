// Package dssad is the simulated ECU's data storage for automated driving. Like the recorder, it sees only frames.
package dssad

import (
	"bytes"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/edr"
	"edrbench/internal/rig/wiring"
)

// The defects, by the names that --fault takes.
const (
	// Coalesce has one input latch, so an occurrence that closely follows another is lost.
	Coalesce = "dssad-coalesce"
	// LateStamp holds back an occurrence while the EDR writes, and stamps it when it is filed.
	LateStamp = "dssad-late-stamp"
	// Reorder lets the EDR trigger jump the queue of entries that wait to be written.
	Reorder = "dssad-reorder"
	// StaleReason keeps the last reason in a register for too long.
	StaleReason = "dssad-stale-reason"
)

// Defects lists them all.
func Defects() []string { return []string{Coalesce, LateStamp, Reorder, StaleReason} }

const (
	capacity                       = 24
	queueTime                      = 300 * time.Millisecond
	latchTime, registerTime        = 100 * time.Millisecond, 700 * time.Millisecond
	recorderBusy, lateStampSeconds = 600 * time.Millisecond, 3
)

// Test is the supplier's list of occurrences with their signals. Clock is nil if the DSSAD keeps its own time.
type Test struct {
	Log         *edr.LogLayout
	Occurrences []Wired
	Clock       *wiring.Tap
}

// Wired is an occurrence with its signal, which is nil for the EDR trigger.
type Wired struct {
	edr.Occurrence
	Tap *wiring.Tap
}

// RAM is the logger's variables. It holds no pointer and no padding.
type RAM struct {
	// reason is the register for an occurrence's reason.
	reason float32
	// accepted counts the occurrences that passed the input latch.
	accepted uint16
	// lateBy is the seconds that were added to the last time stamp, and overtaken the entries that the last trigger passed.
	lateBy, overtaken uint8
}

// Logger keeps the log.
type Logger struct {
	test    *Test
	defects []string
	// levels holds each occurrence's signal as it was last seen.
	levels []uint64
	// clock is the last time that was heard, or else the ECU's own since power-up.
	clock *float64
	// entries has the oldest first.
	entries                      []entry
	latched, reasoned, triggered time.Duration
	*RAM
}

type entry struct {
	data    []byte
	written time.Duration
}

// New returns an empty log for the occurrences of a test.
func New(test *Test, defects []string, ram *RAM) *Logger {
	const longAgo = -time.Hour
	l := &Logger{RAM: ram, test: test, defects: defects, latched: longAgo, reasoned: longAgo, triggered: longAgo}
	l.levels = make([]uint64, len(test.Occurrences))
	for i, o := range test.Occurrences {
		if o.Tap != nil {
			l.levels[i] = o.Tap.Signal.Get(&o.Tap.Sent.Template)
		}
	}
	return l
}

func (l *Logger) has(defect string) bool { return slices.Contains(l.defects, defect) }

// Receive takes a frame whose counter and checksum are good.
func (l *Logger) Receive(at time.Duration, frame *can.Frame) {
	if clock := l.test.Clock; clock != nil && clock.Message.ID == frame.ID {
		l.clock = new(clock.Signal.Decode(frame))
	}
	for i, o := range l.test.Occurrences {
		if o.Tap == nil || o.Tap.Message.ID != frame.ID {
			continue
		}
		level := o.Tap.Signal.Get(frame)
		changed := level != l.levels[i] && level != o.Tap.Signal.Get(&o.Tap.Sent.Template)
		if l.levels[i] = level; changed {
			l.occur(at, o, o.Tap.Signal.Decode(frame))
		}
	}
}

func (l *Logger) occur(at time.Duration, o Wired, value float64) {
	if l.has(Coalesce) && at-l.latched <= latchTime {
		return
	}
	l.latched, l.accepted, l.lateBy = at, l.accepted+1, 0
	var reason float64
	if o.Reason != "" {
		if !l.has(StaleReason) || at-l.reasoned > registerTime {
			l.reason = float32(value)
		}
		reason, l.reasoned = float64(l.reason), at
	}
	if l.has(LateStamp) && at-l.triggered <= recorderBusy {
		l.lateBy = lateStampSeconds
	}
	l.file(len(l.entries), entry{l.encode(o.Flag, reason, l.now(at)+float64(l.lateBy)), at + queueTime})
}

// Trigger is the recorder's signal that it has begun a record.
func (l *Logger) Trigger(at time.Duration) {
	i := slices.IndexFunc(l.test.Occurrences, func(o Wired) bool { return o.Tap == nil })
	if l.triggered = at; i < 0 {
		return
	}
	place := len(l.entries)
	for l.has(Reorder) && place > 0 && l.entries[place-1].written > at {
		place--
	}
	l.overtaken = uint8(len(l.entries) - place)
	l.file(place, entry{l.encode(l.test.Occurrences[i].Flag, 0, l.now(at)), at + queueTime})
}

func (l *Logger) now(at time.Duration) float64 {
	const factorySetting = 1_577_836_800
	if l.clock != nil {
		return *l.clock
	}
	return float64(factorySetting + at/time.Second)
}

func (l *Logger) file(place int, e entry) {
	l.entries = slices.Insert(l.entries, place, e)
	l.entries = l.entries[max(len(l.entries)-capacity, 0):]
}

func (l *Logger) encode(flag int, reason, seconds float64) []byte {
	layout, date := l.test.Log, time.Unix(int64(seconds), 0).UTC()
	data := bytes.Repeat([]byte{0xFF}, layout.Size)
	put := func(name string, value float64) {
		if field := layout.Find(name); field != nil && field.Type != edr.Text {
			if raw, fits := field.Encode(value); fits {
				field.PutRaw(data, 0, raw)
			}
		}
	}
	put(edr.FieldFlag, float64(flag))
	put(edr.FieldReason, reason)
	put(edr.FieldTimestamp, seconds)
	for i, part := range []int{date.Year(), int(date.Month()), date.Day(), date.Hour(), date.Minute(), date.Second()} {
		put(edr.CalendarFields()[i], float64(part))
	}
	return data
}

// Read gives the entries that have been written, all under the layout's first DID, or nil for another DID.
func (l *Logger) Read(now time.Duration, did uint16) []byte {
	layout := l.test.Log
	if did != layout.DIDs[0] {
		return nil
	}
	var written [][]byte
	for _, e := range l.entries {
		if e.written <= now {
			written = append(written, e.data)
		}
	}
	if layout.NewestFirst {
		slices.Reverse(written)
	}
	return slices.Concat(append([][]byte{make([]byte, layout.Header)}, written...)...)
}
