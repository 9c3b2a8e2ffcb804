package xcp

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/virtual"
)

const ramStart = 0x12345600

// wire is a master and a slave. Tamper may change each of the slave's packets, or drop it by returning false.
type wire struct {
	*Slave
	master   *Master
	port     *virtual.Port
	commands [][]byte
	// locked makes the slave ask for longKey. key is what has come of it so far.
	locked bool
	key    []byte
	tamper func(last command, frame *can.Frame) bool
}

func newWire(settings Settings, device Device) *wire {
	device.Address, device.Memory = ramStart, make([]byte, 512)
	for i := range device.Memory {
		device.Memory[i] = byte(i * 7)
	}
	if device.Entries == 0 {
		device.Entries = 100
	}
	if device.Queue == 0 {
		device.Queue = 100
	}
	w := &wire{Slave: NewSlave(settings, device), master: NewMaster(settings)}
	w.port = virtual.New(w).Open()
	return w
}

func (w *wire) Receive(at time.Duration, frame *can.Frame) {
	w.commands = append(w.commands, slices.Clone(frame.Payload()))
	if reply := w.replyWhileLocked(frame.Payload()); reply != nil {
		w.send(reply)
	} else {
		w.Slave.Receive(at, frame)
	}
}

// replyWhileLocked returns nil for the commands that the lock leaves to the slave.
func (w *wire) replyWhileLocked(packet []byte) []byte {
	const part = can.MaxClassicLen - 2
	switch c := command(packet[0]); {
	case !w.locked || c == cmdConnect:
		return nil
	case c == cmdGetStatus:
		return []byte{packetReply, 0, resourceDAQ}
	case c == cmdGetSeed:
		rest := longSeed[part*int(packet[1]):]
		w.key = nil
		return append([]byte{packetReply, byte(len(rest))}, rest[:min(len(rest), part)]...)
	case c == cmdUnlock:
		w.key = append(w.key, packet[2:][:min(packet[1], part)]...)
		if packet[1] > part {
			return []byte{packetReply, resourceDAQ}
		}
		if bytes.Equal(w.key, longKey) {
			w.locked = false
			return []byte{packetReply, 0}
		}
	}
	return []byte{packetError, byte(CodeLocked)}
}

func (w *wire) Step(now time.Duration, frame *can.Frame) bool {
	return w.Slave.Step(now, frame) && (w.tamper == nil || w.tamper(command(w.commands[len(w.commands)-1][0]), frame))
}

func (w *wire) start(t testing.TB, blocks ...Block) (*Samples, error) {
	if _, err := w.master.Connect(t.Context(), w.port); err != nil {
		return nil, err
	}
	if err := w.master.Explore(t.Context(), []Block{{ramStart, 512}}, nil, 10*time.Millisecond); err != nil {
		return nil, err
	}
	return w.master.Start(t.Context(), blocks)
}

func (w *wire) mustStart(t testing.TB, blocks ...Block) *Samples {
	t.Helper()
	samples, err := w.start(t, blocks...)
	if err != nil {
		t.Fatal(err)
	}
	return samples
}

// period runs the task once, and delivers its packets.
func (w *wire) period(t testing.TB, samples *Samples) {
	t.Helper()
	w.Sample()
	if err := Listen(t.Context(), w.port, w.port.Now()+10*time.Millisecond, func(e *can.Event) bool { samples.Take(e); return true }); err != nil {
		t.Fatal(err)
	}
}

func (w *wire) count(c command) int {
	return len(slices.DeleteFunc(slices.Clone(w.commands), func(packet []byte) bool { return command(packet[0]) != c }))
}

func TestSamplesAreTheMemoryAtEachEvent(t *testing.T) {
	for _, bigEndian := range []bool{false, true} {
		for _, fd := range []bool{false, true} {
			settings := DefaultSettings()
			settings.FD, settings.ExtendedIDs = fd, fd
			w := newWire(settings, Device{BigEndian: bigEndian})
			samples, memory := w.mustStart(t, Block{ramStart + 3, 2}, Block{ramStart + 300, 100}), w.device.Memory
			var want []byte
			for i := range 3 {
				memory[4], memory[399] = byte(i), byte(9-i)
				want = slices.Concat(want, memory[3:5], memory[300:400])
				w.period(t, samples)
			}
			if samples.Err != nil || !bytes.Equal(samples.Data, want) || len(samples.Times) != 3 || w.master.limits.BigEndian != bigEndian {
				t.Errorf("big-endian %v, FD %v: %v, % X", bigEndian, fd, samples.Err, samples.Data)
			}
			if err := w.master.Disconnect(t.Context()); err != nil || w.Measuring() {
				t.Errorf("the list runs on: %v", err)
			}
		}
	}
}

// The key that rotator gives has the seed's first byte at its end.
var (
	rotator  = []string{"sh", "-c", `[ "$1" = 04 ] && echo "${2#??} ${2%${2#??}}"`, "key"}
	longSeed = []byte{1, 2, 3, 4, 5, 6, 7, 0xAB}
	longKey  = []byte{2, 3, 4, 5, 6, 7, 0xAB, 1}
)

func TestSeedAndKey(t *testing.T) {
	for _, test := range []struct {
		command []string
		want    string
	}{
		{rotator, ""},
		{nil, "set xcp.key_command"},
		{[]string{"sh", "-c", "echo 0102"}, "did not accept"},
		{[]string{"sh", "-c", "echo secret"}, "in hex"},
		{[]string{"false"}, "exit status 1"},
	} {
		settings := DefaultSettings()
		settings.KeyCommand = test.command
		w := newWire(settings, Device{})
		w.locked = true
		for range 2 {
			_, err := w.start(t, Block{ramStart, 1})
			if test.want == "" && err != nil || test.want != "" && (!errors.Is(err, ErrKey) || !strings.Contains(err.Error(), test.want)) ||
				strings.Contains(fmt.Sprint(err), "secret") {
				t.Errorf("%q: %v", test.command, err)
			}
		}
		if test.want != "" && w.count(cmdUnlock) > 1 {
			t.Errorf("%q: a refused key was sent again", test.command)
		}
	}
}

func TestLossAndOverloadAreNoticed(t *testing.T) {
	drop := func(number byte) func(command, *can.Frame) bool {
		return func(_ command, frame *can.Frame) bool { return frame.Data[0] != number }
	}
	for name, test := range map[string]struct {
		spoil func(*wire)
		want  error
	}{
		"first packet":  {func(w *wire) { w.tamper = drop(0) }, ErrLost},
		"middle packet": {func(w *wire) { w.tamper = drop(1) }, ErrLost},
		"last packet":   {func(w *wire) { w.tamper = drop(2) }, ErrLost},
		"short packet":  {func(w *wire) { w.tamper = func(_ command, f *can.Frame) bool { f.Len = 4; return true } }, ErrLost},
		"full queue":    {func(w *wire) { w.Sample() }, ErrOverload},
		"overload bit":  {func(w *wire) { w.tamper = func(_ command, f *can.Frame) bool { f.Data[0] |= overloadBit; return true } }, ErrOverload},
	} {
		w := newWire(DefaultSettings(), Device{Queue: 5})
		samples := w.mustStart(t, Block{ramStart, 21})
		samples.limits.overloadInID = true
		w.period(t, samples)
		test.spoil(w)
		w.period(t, samples)
		if w.period(t, samples); !errors.Is(samples.Err, test.want) {
			t.Errorf("%s: %v", name, samples.Err)
		}
	}
}

func TestTroubleHasItsOwnError(t *testing.T) {
	on := func(c command, change func(*can.Frame)) func(command, *can.Frame) bool {
		return func(last command, frame *can.Frame) bool {
			if last == c {
				change(frame)
			}
			return true
		}
	}
	for want, tamper := range map[string]func(command, *can.Frame) bool{
		"no XCP reply to CONNECT on id 7A1": func(command, *can.Frame) bool { return false },
		"no XCP reply to WRITE_DAQ":         func(last command, _ *can.Frame) bool { return last != cmdWriteDAQ },
		"it has no DAQ":                     on(cmdConnect, func(f *can.Frame) { f.Data[1] = 0 }),
		"count words":                       on(cmdConnect, func(f *can.Frame) { f.Data[2] = 2 }),
		"too short":                         on(cmdConnect, func(f *can.Frame) { f.Len = 3 }),
		"only static":                       on(cmdProcessorInfo, func(f *can.Frame) { f.Data[1] = 0 }),
		"no DAQ entry fits":                 on(cmdResolutionInfo, func(f *can.Frame) { f.Data[1] = 0 }),
		"FREE_DAQ: busy":                    on(cmdFreeDAQ, func(f *can.Frame) { f.SetPayload([]byte{packetError, byte(CodeBusy)}) }),
	} {
		w := newWire(DefaultSettings(), Device{})
		w.tamper = tamper
		if _, err := w.start(t, Block{ramStart, 4}); err == nil || !strings.Contains(err.Error(), want) || w.count(cmdWriteDAQ) > 1 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for code, block := range map[Code]Block{CodeAccessDenied: {ramStart + 510, 4}, CodeMemoryOverflow: {ramStart, 50}} {
		if _, err := newWire(DefaultSettings(), Device{Entries: 3}).start(t, block); !IsRefusal(err, code) {
			t.Errorf("got %v, want %v", err, code)
		}
	}
}

func TestASlaveMayAskForTime(t *testing.T) {
	w, asked := newWire(DefaultSettings(), Device{}), 0
	w.tamper = func(last command, frame *can.Frame) bool {
		if last == cmdFreeDAQ && asked < 3 {
			w.send(slices.Clone(frame.Payload()))
			frame.SetPayload([]byte{packetEvent, eventPending})
			asked++
		}
		return true
	}
	if w.mustStart(t, Block{ramStart, 4}); w.count(cmdFreeDAQ) != 1 || asked != 3 {
		t.Errorf("commands % X", w.commands)
	}
}

func TestOtherSlavesPacketLayouts(t *testing.T) {
	// Packets carry their list's number, the first a timestamp of 2 bytes, and entries are 2 or 4 bytes.
	w := newWire(DefaultSettings(), Device{})
	w.tamper = func(last command, frame *can.Frame) bool {
		switch last {
		case cmdProcessorInfo:
			frame.Data[7] = 1 << 6
		case cmdResolutionInfo:
			frame.SetPayload([]byte{packetReply, 2, 4, 1, 0, timestampFixed | 2, 1, 0})
		case cmdSetListMode:
			frame.SetPayload([]byte{packetReply})
		}
		return true
	}
	samples := w.mustStart(t, Block{ramStart, 10})
	for _, packet := range [][]byte{{1, 0, 9, 9, 9, 9, 9, 9}, {0, 0, 0xEE, 0xEE, 1, 2, 3, 4}, {1, 0, 5, 6, 7, 8, 9, 10}} {
		samples.Take(&can.Event{Frame: w.settings.Frame(samples.ids[0], packet)})
	}
	if !bytes.Equal(samples.Data, []byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) || samples.Err != nil || w.count(cmdWriteDAQ) != 3 {
		t.Errorf("% X, %v, after % X", samples.Data, samples.Err, w.commands)
	}
	if fit := w.master.limits.Fit([]Block{{ramStart, 100}}, 3); fit != 4+6+6 {
		t.Errorf("three packets hold %d bytes", fit)
	}
}
