package xcp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"testing"
	"time"

	"edrbench/internal/can"
)

// startPoll polls three blocks, of which the second follows the first, during a wait of 100 ms.
func startPoll(t testing.TB, w *wire, checksums bool, see func(int, time.Duration, []byte)) *Poll {
	t.Helper()
	var poller Poller
	bus := poller.On(w.port)
	poll := &Poll{Blocks: []Block{{ramStart, 7}, {ramStart + 7, 3}, {ramStart + 100, 4}}, Checksums: checksums, Gap: 2 * time.Millisecond, See: see}
	if _, poll.Err = w.master.Connect(t.Context(), bus); poll.Err != nil {
		return poll
	}
	w.commands = w.commands[:1]
	poller.Start(w.master, poll)
	if err := Listen(t.Context(), bus, bus.Now()+100*time.Millisecond, func(*can.Event) bool { return true }); err != nil {
		t.Fatal(err)
	}
	poller.Stop()
	return poll
}

func TestAPollReadsAtItsPaceWhileOthersWait(t *testing.T) {
	for _, checksums := range []bool{false, true} {
		w := newWire(DefaultSettings(), Device{Latency: time.Millisecond})
		want := [][]byte{w.device.Memory[:7], w.device.Memory[7:10], w.device.Memory[100:104]}
		poll := startPoll(t, w, checksums, func(block int, _ time.Duration, got []byte) {
			expected := want[block]
			if checksums {
				expected = binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(expected))
			}
			if !bytes.Equal(got, expected) {
				t.Errorf("block %d: % X", block, got)
			}
		})
		// A round has five commands, and the last command is sent as the wait ends.
		if poll.Err != nil || poll.Readings != 30 || w.count(cmdSetMTA) != 21 {
			t.Errorf("%d readings after %d SET_MTA: %v", poll.Readings, w.count(cmdSetMTA), poll.Err)
		}
		if got, err := w.master.Upload(t.Context(), Block{ramStart + 20, 16}); err != nil || !bytes.Equal(got, w.device.Memory[20:36]) {
			t.Errorf("after the poll: % X, %v", got, err)
		}
	}
}

func TestAPollEndsAtSilenceAndRidesOutABusySlave(t *testing.T) {
	w, ignore := newWire(DefaultSettings(), Device{}), func(int, time.Duration, []byte) {}
	w.tamper = func(last command, _ *can.Frame) bool { return last != cmdChecksum }
	if poll := startPoll(t, w, true, ignore); !errors.Is(poll.Err, ErrSilent) {
		t.Error(poll.Err)
	}
	w.tamper = func(last command, frame *can.Frame) bool {
		if last == cmdSetMTA && w.count(cmdSetMTA) < 3 {
			frame.SetPayload([]byte{packetError, byte(CodeBusy)})
		}
		return true
	}
	if poll := startPoll(t, w, true, ignore); poll.Err != nil || poll.Readings < 20 {
		t.Error(poll.Readings, poll.Err)
	}
}

func TestEachKindOfChecksum(t *testing.T) {
	for _, test := range []struct {
		kind  byte
		data  string
		value uint32
	}{
		// The check values of the three CRCs are those of the public catalogues.
		{checksumCRC16, "123456789", 0xBB3D}, {checksumCCITT, "123456789", 0x29B1}, {checksumCRC32, "123456789", 0xCBF43926},
		{checksumAdd11, "\xFF\x02\x03\xFE", 0x02}, {checksumAdd12, "\xFF\x02\x03\xFE", 0x202}, {checksumAdd14, "\xFF\x02\x03\xFE", 0x202},
		{checksumAdd22, "\xFF\x02\x03\xFE", 0x0300}, {checksumAdd24, "\xFF\x02\x03\xFE", 0x10300}, {checksumAdd44, "\xFF\x02\x03\xFE", 0xFF0203FE},
	} {
		if sum := (Checksum{test.kind, test.value, binary.BigEndian}); !sum.Of([]byte(test.data)) || sum.Of([]byte("x"+test.data[1:])) {
			t.Errorf("kind %d", test.kind)
		}
	}
}

func TestTheEPKByGetID(t *testing.T) {
	w := newWire(DefaultSettings(), Device{})
	w.mustStart(t, Block{ramStart, 1})
	if epk, err := w.master.EPK(t.Context()); epk != "" || err != nil {
		t.Errorf("a slave without GET_ID: %q, %v", epk, err)
	}
	copy(w.device.Memory, "build 2041\x00")
	w.tamper = func(last command, frame *can.Frame) bool {
		if last == cmdGetID {
			w.mta = ramStart
			frame.SetPayload([]byte{packetReply, 0, 0, 0, 11, 0, 0, 0})
		}
		return true
	}
	if epk, err := w.master.EPK(t.Context()); epk != "build 2041" || err != nil {
		t.Errorf("%q, %v", epk, err)
	}
}

// FuzzPoll flips the bits of a slave's replies to the commands that read memory.
func FuzzPoll(f *testing.F) {
	f.Add(true, []byte{})
	f.Add(false, append(make([]byte, 40), 0x01, 0x10, 0, 0, 0, 0, 0, 0, 0x02, 0x05))
	f.Fuzz(func(t *testing.T, checksums bool, flips []byte) {
		w := newWire(DefaultSettings(), Device{})
		w.tamper = func(_ command, frame *can.Frame) bool {
			for i := 0; i < can.MaxClassicLen && len(flips) > 0; i, flips = i+1, flips[1:] {
				frame.Data[i] ^= flips[0]
			}
			return true
		}
		poll := startPoll(t, w, checksums, func(block int, _ time.Duration, got []byte) {
			if want := []int{7, 3, 4}[block]; !checksums && len(got) != want {
				t.Errorf("block %d has %d bytes", block, len(got))
			}
		})
		if poll.master != nil {
			if epk, _ := w.master.EPK(t.Context()); len(epk) > 255 {
				t.Errorf("an EPK of %d bytes", len(epk))
			}
		}
	})
}
