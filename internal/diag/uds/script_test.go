package uds

import (
	"bytes"
	"cmp"
	"slices"
	"testing"
	"time"

	"edrbench/internal/can"
)

// script is an ECU that sends frames spelled out by the test, and so shares no code with the Client.
type script struct {
	// react gets the data of each frame that the tester sends.
	react func(data []byte)
	now   time.Duration
	queue []can.Event
}

func newScript(tb testing.TB, s Settings, react func(ecu *script, data []byte)) (*bench, *script) {
	tb.Helper()
	ecu := &script{}
	ecu.react = func(data []byte) { react(ecu, data) }
	return newBench(tb, s, ecu), ecu
}

func (s *script) Receive(at time.Duration, frame *can.Frame) {
	if frame.ID.Value == 0x7F1 || frame.ID.Value == 0x7DF {
		s.now = at
		s.react(frame.Payload())
	}
}

func (s *script) Due() time.Duration {
	if len(s.queue) == 0 {
		return can.Never
	}
	return s.queue[0].At
}

func (s *script) Step(_ time.Duration, frame *can.Frame) bool {
	*frame, s.queue = s.queue[0].Frame, s.queue[1:]
	return true
}

func (s *script) sendOn(id uint32, after time.Duration, data []byte) {
	event := can.Event{At: s.now + after, Frame: can.Frame{ID: can.ID{Value: id}, FD: len(data) > can.MaxClassicLen}}
	event.Frame.SetPayload(data)
	s.queue = append(s.queue, event)
	slices.SortStableFunc(s.queue, func(a, b can.Event) int { return cmp.Compare(a.At, b.At) })
}

func (s *script) send(after time.Duration, data string) { s.sendOn(0x7F9, after, checkedHex(data)) }

// sendAll sends the frames with a gap before each.
func (s *script) sendAll(gap time.Duration, frames [][]byte) {
	for i, data := range frames {
		s.sendOn(0x7F9, time.Duration(i+1)*gap, data)
	}
}

func starts(data []byte, prefix string) bool { return bytes.HasPrefix(data, checkedHex(prefix)) }

// recordFrames is the reply with a record, as a first frame and the consecutive frames.
func recordFrames(record []byte) (first []byte, rest [][]byte) {
	message := append([]byte{0x62, 0xFA, 0x13}, record...)
	for chunk := range slices.Chunk(message[6:], 7) {
		rest = append(rest, append([]byte{0x20 | byte(len(rest)+1)%16}, chunk...))
	}
	return append([]byte{0x10 | byte(len(message)>>8), byte(len(message))}, message[:6]...), rest
}

// recordServer reacts as an ECU that has one record and knows tester present.
func recordServer(record []byte, gap time.Duration) func(*script, []byte) {
	first, rest := recordFrames(record)
	var unsent [][]byte
	return func(ecu *script, data []byte) {
		switch {
		case starts(data, "03 22 FA 13"):
			unsent = rest
			ecu.sendOn(0x7F9, ms, first)
		case starts(data, "02 3E 00"):
			ecu.send(ms, "02 7E 00")
		case starts(data, "30"):
			block := min(cmp.Or(int(data[1]), len(unsent)), len(unsent))
			ecu.sendAll(gap, unsent[:block])
			unsent = unsent[block:]
		}
	}
}

func (b *bench) count(prefix string) (n int) {
	for _, event := range b.sent {
		if starts(event.Frame.Payload(), prefix) {
			n++
		}
	}
	return n
}

// ticker is a 1 kHz stimulus.
type ticker struct{ due time.Duration }

func (t *ticker) Next(frame *can.Frame) time.Duration {
	*frame = can.Frame{ID: can.ID{Value: 0x100}, Len: 8}
	t.due += ms
	return t.due
}
