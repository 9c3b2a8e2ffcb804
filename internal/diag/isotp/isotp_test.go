package isotp

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"edrbench/internal/can"
)

const ms = time.Millisecond

var (
	tester = Address{ID: can.ID{Value: 0x7F1}}
	ecu    = Address{ID: can.ID{Value: 0x7F9}}
)

func testConfig() Config {
	return Config{Padding: 0xCC, NAs: time.Second, NBs: time.Second, NCr: time.Second, MaxWaits: 2, MaxLength: 8192}
}

func frameOf(from Address, text string) *can.Frame {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	frame := &can.Frame{ID: from.ID, FD: len(data) > can.MaxClassicLen}
	frame.SetPayload(data)
	return frame
}

func counting(length int) []byte {
	message := make([]byte, length)
	for i := range message {
		message[i] = byte(i + i>>8 + 1)
	}
	return message
}

type transfer struct {
	config Config
	flow   Flow
	prefix bool
}

// run joins a Sender and a Receiver, and returns the message that arrived and the Sender's frames.
func (x transfer) run(tb testing.TB, message []byte) (got []byte, frames []can.Event) {
	tb.Helper()
	from, to := ecu, tester
	from.Prefixed, from.Prefix, to.Prefixed, to.Prefix = x.prefix, 0xF1, x.prefix, 0x01
	sender, receiver := NewSender(x.config, to), NewReceiver(x.config, from, to)
	receiver.Flow = x.flow
	err := sender.Start(0, from, message)
	for err == nil && sender.Busy() {
		var frame can.Frame
		now := min(sender.Due(), receiver.Due())
		if filled, _ := receiver.Step(now, &frame); filled {
			err = sender.Receive(now, &frame)
		} else if filled, err = sender.Step(now, &frame); filled {
			sender.Confirm(now, &frame)
			frames = append(frames, can.Event{At: now, Frame: frame})
			got, err = receiver.Receive(now, &frame)
		}
	}
	if err != nil {
		tb.Fatal(err)
	}
	return got, frames
}

func TestWireFormat(t *testing.T) {
	for _, test := range []struct {
		length      int
		fd, prefix  bool
		first, last string
		frames      int
		lastLen     uint8
	}{
		{3, false, false, "03010203CCCCCCCC", "03", 1, 8},
		{7, false, false, "0701020304050607", "07", 1, 8},
		{8, false, false, "1008010203040506", "210708CCCCCCCCCC", 2, 8},
		{7, false, true, "F110070102030405", "F1210607CC", 2, 8},
		{775, false, false, "1307", "2E", 111, 8},
		{4095, false, false, "1FFF", "29", 586, 8},
		{4096, false, false, "1000000010000102", "29", 586, 8},
		{7, true, false, "07", "07", 1, 8},
		{8, true, false, "00080102030405060708CCCC", "00", 1, 12},
		{7, true, true, "F10007", "F1", 1, 12},
		{62, true, false, "003E", "00", 1, 64},
		{63, true, false, "103F", "213FCC", 2, 8},
		{775, true, false, "1307", "2C", 13, 24},
	} {
		x := transfer{config: testConfig(), prefix: test.prefix}
		x.config.FD = test.fd
		_, frames := x.run(t, counting(test.length))
		first, last := fmt.Sprintf("%X", frames[0].Frame.Payload()), frames[len(frames)-1].Frame
		if len(frames) != test.frames || !strings.HasPrefix(first, test.first) ||
			!strings.HasPrefix(fmt.Sprintf("%X", last.Payload()), test.last) || last.Len != test.lastLen {
			t.Errorf("%+v: %d frames from %s to %X", test, len(frames), first, last.Payload())
		}
	}
}

func TestRoundTrip(t *testing.T) {
	transfers := rapid.Custom(func(t *rapid.T) transfer {
		x := transfer{config: testConfig(), prefix: rapid.Bool().Draw(t, "prefix")}
		x.config.FD, x.config.Echo = rapid.Bool().Draw(t, "fd"), rapid.Bool().Draw(t, "echo")
		x.flow = Flow{BlockSize: rapid.Uint8().Draw(t, "block"), STmin: time.Duration(rapid.Int64Range(0, int64(MaxSTmin)).Draw(t, "st_min"))}
		return x
	})
	for seed := range 1500 {
		x, length := transfers.Example(seed), seed%150+1
		if seed%10 == 0 {
			length = 4020 + seed/10
		}
		got, frames := x.run(t, counting(length))
		if !bytes.Equal(got, counting(length)) {
			t.Fatalf("%d bytes with %+v: got %d bytes", length, x, len(got))
		}
		for i, event := range frames {
			if err := event.Frame.Validate(); err != nil || i > 0 && event.At-frames[i-1].At < x.flow.STmin {
				t.Fatalf("%d bytes with %+v: frame %d at %v, %v", length, x, i, event.At, err)
			}
		}
	}
}

func TestSTmin(t *testing.T) {
	const us = time.Microsecond
	for code, want := range map[byte]time.Duration{
		0: 0, 1: ms, 0x7F: 127 * ms, 0xF1: 100 * us, 0xF9: 900 * us,
		0x80: 127 * ms, 0xF0: 127 * ms, 0xFA: 127 * ms, 0xFF: 127 * ms,
	} {
		if got := decodeSTmin(code); got != want {
			t.Errorf("%02X is %v, want %v", code, got, want)
		}
	}
	for gap, want := range map[time.Duration]byte{0: 0, us: 0xF1, 101 * us: 0xF2, 900 * us: 0xF9, 901 * us: 1, 1001 * us: 2, time.Hour: 0x7F} {
		if got := encodeSTmin(gap); got != want {
			t.Errorf("%v is %02X, want %02X", gap, got, want)
		}
	}
}
