// Package offline judges what another rig has played: the crashes in a CAN log, or a sled test. It sends nothing.
package offline

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/canlog"
	"edrbench/internal/can/dbc"
	"edrbench/internal/edr"
	"edrbench/internal/judge"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/trial"
)

// Bench is what the bench file tells of a log.
type Bench struct {
	Readout
	Stimulus *stimulus.Stimulus
	Judge    *judge.Judge
	// Judges has one judge for each algorithm that an ECU may have, given the parts of its identification.
	Judges func(identification []string) []*judge.Judge
	// Channel is the one with the acceleration. It may be empty if only one has that message.
	Channel string
}

// Limits of what is kept while a log is read.
const (
	// lookBack, in ms, is how far before the pre-crash window a crash's Recording may start.
	lookBack = 15_000
	// longestCrash, in ms, ends a crash whose motion does not end.
	longestCrash = 5000
	// mostValues bounds the values of one signal within that time.
	mostValues = 1 << 20
	// mostSnapshots is kept of the readings after a crash, and earlierSnapshots of those before it.
	mostSnapshots, earlierSnapshots = 64, 4
)

// Log turns frames into judged crashes. It keeps only the last seconds of the signals, and the crashes that
// wait for a reading. Its times are in ms from its first frame.
type Log struct {
	Bench
	witness  witness
	listener *listener
	sources  map[uint32]*source
	// axes and elements hold the signals' recent values.
	axes     trial.Axes[track]
	elements []*track
	moved    *source
	channel  string

	epoch          time.Time
	now, trimmedAt float64
	trigger        trigger
	gaps           []float64
	crashes        []*crash
	earlier, later []trial.Snapshot
	lastCrashEnd   float64
	erased         float64
	// Frames counts all frames, and Accelerations those with the acceleration.
	Frames, Accelerations int
}

// source is a message of the bench, on the channel that it is taken from.
type source struct {
	channel string
	message *dbc.Message
	tracks  []*track
	// role is the listener's index of a diagnostic id, or -1.
	role int
}

// track is a signal's recent values. It has been on the bus without a break from since to seen.
type track struct {
	trial.Signal
	signal      *dbc.Signal
	read        func(*can.Frame) float64
	since, seen float64
}

// NewLog returns a Log that hands each crash to emit, in order, once its verdict stands.
func NewLog(b Bench, emit func(Crash) error) *Log {
	l := &Log{Bench: b, witness: witness{emit: emit}, listener: newListener(b.Readout), sources: map[uint32]*source{}}
	l.listener.onSlot, l.listener.onUpset = l.noteSlot, l.noteUpset
	for role, id := range l.listener.ids {
		l.sources[key(id)] = &source{role: role}
	}
	wires := b.Stimulus.Wiring
	for _, message := range wires.Cyclic {
		s := &source{message: message.Message, role: -1}
		for _, drive := range message.Drives {
			if drive.Element != nil {
				s.tracks = append(s.tracks, &track{signal: drive.Signal, read: drive.Recorded, Signal: trial.Signal{
					Name: message.Name + "." + drive.Signal.Name, Element: drive.Element.Field.Name, Cycle: edr.Millis(drive.Element.Cycle),
				}})
			}
		}
		l.sources[key(message.ID)], l.elements = s, append(l.elements, s.tracks...)
	}
	for axis, a := range wires.Axes {
		if a != nil {
			l.axes[axis] = track{signal: a.Signal, read: a.Reader(), Signal: trial.Signal{Name: a.Message.Name + "." + a.Signal.Name, Cycle: edr.Millis(a.Message.Cycle)}}
		}
	}
	message := wires.Axes[trial.X].Message
	l.moved = cmp.Or(l.sources[key(message.ID)], &source{message: message.Message, role: -1})
	l.sources[key(message.ID)], l.channel = l.moved, b.Channel
	return l
}

// key makes an id one word, which a map finds much faster.
func key(id can.ID) uint32 {
	if id.Extended {
		return id.Value | 1<<31
	}
	return id.Value
}

// ECU is the identification that the log has shown so far.
func (l *Log) ECU() string { return strings.Join(l.listener.identity(), ", ") }

// OnSimulatedBus reports whether the latest acceleration came from a trace of a simulated bus.
func (l *Log) OnSimulatedBus() bool { return l.channel == canlog.SimulatedChannel }

// NextFile lets the next frames continue the log, on channels that may have other names.
func (l *Log) NextFile() {
	l.channel = l.Channel
	for _, s := range l.sources {
		s.channel = ""
	}
}

// Take is given each frame in turn.
func (l *Log) Take(e *canlog.Entry) error {
	l.Frames++
	s := l.sources[key(e.Frame.ID)]
	if s == nil {
		return nil
	}
	if e.Channel != s.channel {
		if wanted, err := l.choose(s, e.Channel); !wanted {
			return err
		}
	}
	// Channels are written a little out of order. A greater step back is a clock that was set, or another log.
	const disorder, longestRun = 1000, 1e12
	at := float64(e.Time.Sub(l.epoch)) / float64(time.Millisecond)
	if l.epoch.IsZero() || at < l.now-disorder || at > longestRun {
		if err := l.restart(e.Time); err != nil {
			return err
		}
		at = 0
	}
	l.now = max(l.now, at)
	l.followMotion(s, max(at, l.axes[trial.X].seen), &e.Frame)
	for _, t := range s.tracks {
		if s.message.Carries(&e.Frame, t.signal) {
			t.add(max(at, t.seen), t.read(&e.Frame))
		}
	}
	if s.role >= 0 {
		l.listener.take(s.role, l.now, &e.Frame)
	}
	if l.now-l.trimmedAt > lookBack || l.Frames%mostValues == 0 {
		return cmp.Or(l.trim(), l.witness.err)
	}
	return l.witness.err
}

// choose takes a message from the acceleration's channel if it is there, and else from the first that has it.
func (l *Log) choose(s *source, channel string) (wanted bool, _ error) {
	switch {
	case s == l.moved && l.channel == "":
		l.channel = strings.Clone(channel)
	case channel == l.channel:
	case s == l.moved && l.Channel == "":
		return false, fmt.Errorf("the message %s is on the channels %s and %s; name the ECU's with --channel", s.message.Name, l.channel, channel)
	case s == l.moved || s.channel != "":
		return false, nil
	}
	if s.channel != "" {
		for _, t := range s.tracks {
			t.clear()
		}
	}
	s.channel = strings.Clone(channel)
	return true, nil
}

func (t *track) add(at, value float64) {
	const missedCycles, leastBreak = 5, 200
	if len(t.Values) == 0 || at-t.seen > float64(max(missedCycles*t.Cycle, leastBreak)) {
		t.since = at
	}
	t.seen = at
	t.Add(at, value)
}

func (t *track) clear() { t.Times, t.Values, t.seen = nil, nil, 0 }

func (t *track) last() float64 {
	if len(t.Values) == 0 {
		return 0
	}
	return t.Values[len(t.Values)-1]
}

func (l *Log) tracks() []*track {
	return append([]*track{&l.axes[trial.X], &l.axes[trial.Y]}, l.elements...)
}

// memory is how far back a crash's Recording reaches, in ms.
func (l *Log) memory() float64 { return float64(edr.Millis(l.Judge.Rules.PreCrash.Window) + lookBack) }

func (l *Log) trim() error {
	l.trimmedAt = l.now
	oldest := l.now - 2*l.memory() - longestCrash
	for _, t := range l.tracks() {
		i := t.IndexAt(oldest)
		t.Times, t.Values = slices.Delete(t.Times, 0, i), slices.Delete(t.Values, 0, i)
		if len(t.Times) > mostValues {
			return fmt.Errorf("%s changes over %d times within %.0f s", t.Name, mostValues, (l.now-oldest)/1000)
		}
	}
	l.gaps = slices.DeleteFunc(l.gaps, func(at float64) bool { return at < oldest })
	return nil
}

// restart ends all that is under way, and starts the time anew.
func (l *Log) restart(epoch time.Time) error {
	if err := l.Close(); err != nil {
		return err
	}
	for _, t := range l.tracks() {
		t.clear()
	}
	l.epoch, l.now, l.trimmedAt, l.lastCrashEnd = epoch, 0, 0, math.Inf(-1)
	l.trigger, l.gaps, l.earlier, l.later, l.erased = trigger{}, nil, nil, nil, 0
	return nil
}

// Close judges the crashes that are left. A failure that no pass has followed is inconclusive.
func (l *Log) Close() error {
	l.closeGroup()
	return l.witness.flush()
}

// noteSlot adds a slot to the reading in progress. A slot that is read again starts the next reading.
func (l *Log) noteSlot(slot trial.Slot, began, ended float64) {
	same := func(other trial.Slot) bool { return other.DID == slot.DID && other.Number == slot.Number }
	if n := len(l.later); n > 0 && len(l.later[n-1].Slots) > 1 {
		// A tester that is refused may renew its session and ask again, within one reading.
		if slots := l.later[n-1].Slots; same(slots[len(slots)-1]) && bytes.Equal(slots[len(slots)-1].Data, slot.Data) {
			return
		}
	}
	if n := len(l.later); n == 0 || slices.ContainsFunc(l.later[n-1].Slots, same) || l.later[n-1].Ended < l.erased && l.erased <= began {
		if n == mostSnapshots {
			l.later = slices.Delete(l.later, n/2, n/2+1)
		}
		l.later = append(l.later, trial.Snapshot{Began: began})
	}
	s := &l.later[len(l.later)-1]
	s.Slots, s.Ended = append(s.Slots, slot), ended
	s.Whole = len(s.Slots) == l.Layout.SlotCount()
}

func (l *Log) noteUpset(at float64, erasure bool) {
	if erasure {
		l.erased = at
	}
	for _, c := range l.crashes {
		if erasure || at < c.end+float64(edr.Millis(l.Judge.WriteTimeout))-resetSlack {
			c.upset = min(c.upset, at)
		}
	}
}

// resetSlack, in ms, allows for a tester that counts the write time from the end of the pulse, not of its event.
const resetSlack = 50
