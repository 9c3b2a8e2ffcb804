package xcp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/virtual"
)

const task = 10 * time.Millisecond

// lean is a slave as a supplier may build it, with a task of its own.
type lean struct {
	*Slave
	// lacks lists the commands that it refuses, or with silent ignores.
	lacks  []command
	silent bool
	// Its DAQ packets have extra bytes after their number, the first a timestamp, and they may go unpadded.
	extra, timestamp int
	unpadded         bool
	// Entries are multiples of smallest, up to largest. tellsID answers GET_DAQ_ID.
	smallest, largest int
	tellsID           bool
	nextTask          time.Duration
}

func (l *lean) Receive(at time.Duration, frame *can.Frame) {
	refuse := func(code Code) { l.send([]byte{packetError, byte(code)}) }
	switch c, size := command(frame.Data[0]), int(frame.Data[2]); {
	case slices.Contains(l.lacks, c) && l.silent:
	case slices.Contains(l.lacks, c):
		refuse(CodeUnknown)
	case c == cmdStartStopSynch && l.list.entries == 0:
		refuse(CodeDAQConfig)
	case c == cmdWriteDAQ && l.largest > 0 && (size > l.largest || size%l.smallest != 0):
		refuse(CodeOutOfRange)
	case c == cmdTransport && l.tellsID:
		l.send(binary.LittleEndian.AppendUint32([]byte{packetReply, 1, 0, 0}, l.settings.DAQIDs[0]|extendedID))
	default:
		if c == cmdSetListMode {
			frame.Data[1] = 0
		}
		l.Slave.Receive(at, frame)
	}
}

func (l *lean) Due() time.Duration { return min(l.Slave.Due(), l.nextTask) }

func (l *lean) Step(now time.Duration, frame *can.Frame) bool {
	if now >= l.nextTask {
		l.nextTask += task
		// The first bytes are a counter, which cannot serve to find the data in a packet.
		l.device.Memory[0], l.device.Memory[1] = byte(now/task)+2, byte(now/task)+9
		l.Sample()
	}
	if !l.Slave.Step(now, frame) {
		return false
	}
	if number := frame.Data[0]; number < packetService && int(number) < len(l.list.packets) {
		packet := append([]byte{number}, make([]byte, l.extra)...)
		if number == 0 {
			packet = append(packet, binary.LittleEndian.AppendUint32(nil, uint32(now/time.Microsecond))[:l.timestamp]...)
		}
		packet = append(packet, frame.Data[1:][:len(slices.Concat(l.list.packets[number]...))]...)
		if *frame = l.settings.Frame(frame.ID, packet); l.unpadded {
			frame.Len = uint8(len(packet))
		}
	}
	return true
}

func (l *lean) measure(t *testing.T, slaves, masters Settings) ([]byte, error) {
	t.Helper()
	l.Slave = newWire(slaves, Device{}).Slave
	master, port := NewMaster(masters), virtual.New(l).Open()
	if _, err := master.Connect(t.Context(), port); err != nil {
		return nil, err
	}
	if err := master.Explore(t.Context(), []Block{{ramStart, 512}}, nil, task); err != nil {
		return nil, err
	}
	samples, err := master.Start(t.Context(), []Block{{ramStart + 100, 40}})
	if err != nil {
		return nil, err
	}
	err = Listen(t.Context(), port, port.Now()+task, func(e *can.Event) bool { samples.Take(e); return true })
	return samples.Data, errors.Join(err, samples.Err, master.Disconnect(t.Context()))
}

func TestSlavesWithoutTheOptionalCommands(t *testing.T) {
	info := []command{cmdProcessorInfo, cmdResolutionInfo}
	for name, slave := range map[string]*lean{
		"no list to stop":        {},
		"no info":                {lacks: info},
		"no answer":              {lacks: append(info, cmdTransport), silent: true},
		"a list number":          {lacks: info, extra: 1},
		"a list and a timestamp": {lacks: info, extra: 1, timestamp: 4},
		"only a timestamp":       {lacks: info[1:], timestamp: 2},
		"entries of words":       {lacks: info, extra: 1, smallest: 2, largest: 4},
		"no upload":              {lacks: append(info, cmdSetMTA), extra: 3, timestamp: 1, unpadded: true},
	} {
		if got, err := slave.measure(t, DefaultSettings(), DefaultSettings()); err != nil || !bytes.Equal(got, slave.device.Memory[100:140]) {
			t.Errorf("%s: % X, %v", name, got, err)
		}
	}
	if _, err := (&lean{lacks: append(info, cmdSetMTA)}).measure(t, DefaultSettings(), DefaultSettings()); !errors.Is(err, ErrUnsupported) {
		t.Errorf("a layout that cannot be known: %v", err)
	}
}

func TestDAQPacketsWithTheirOwnID(t *testing.T) {
	own := DefaultSettings()
	own.DAQIDs = []uint32{0x1234_5678}
	for name, test := range map[string]struct {
		slave   *lean
		masters Settings
		size    int
	}{
		"told":       {&lean{tellsID: true}, DefaultSettings(), 40},
		"configured": {&lean{}, own, 40},
		"unknown":    {&lean{}, DefaultSettings(), 0},
	} {
		if got, err := test.slave.measure(t, own, test.masters); err != nil || len(got) != test.size {
			t.Errorf("%s: % X, %v", name, got, err)
		}
	}
}
