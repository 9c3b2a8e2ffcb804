package xcp

import (
	"slices"
	"testing"

	"edrbench/internal/can"
)

// FuzzMaster flips the bits of a slave's packets, from CONNECT to the samples.
func FuzzMaster(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte{0, 0, 1, 0, 0, 0, 0, 0})
	f.Add(append(make([]byte, 23), 0xC0, 0, 3, 3, 0, 0, 0x0C))
	f.Fuzz(func(t *testing.T, flips []byte) {
		w := newWire(DefaultSettings(), Device{})
		w.tamper = func(_ command, frame *can.Frame) bool {
			for i := 0; i < can.MaxClassicLen && len(flips) > 0; i, flips = i+1, flips[1:] {
				frame.Data[i] ^= flips[0]
			}
			return true
		}
		samples, err := w.start(t, Block{ramStart, 16})
		if err != nil {
			return
		}
		w.period(t, samples)
		if w.period(t, samples); len(samples.Data)/samples.Size != len(samples.Times) {
			t.Errorf("%d bytes for %d samples", len(samples.Data), len(samples.Times))
		}
	})
}

// FuzzSlave sends commands of nine bytes each: the length, and the data.
func FuzzSlave(f *testing.F) {
	for _, device := range []Device{{}, {BigEndian: true}} {
		w := newWire(DefaultSettings(), device)
		w.mustStart(f, Block{ramStart, 16})
		f.Add(device.BigEndian, slices.Concat(slices.Collect(func(yield func([]byte) bool) {
			for _, packet := range w.commands {
				yield(append([]byte{8}, packet...))
			}
		})...))
	}
	f.Add(false, []byte{2, 0xFF, 0, 0, 0, 0, 0, 0, 0, 3, 0xF8, 0, 4, 0, 0, 0, 0, 0, 3, 0xF7, 1, 7, 0, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, bigEndian bool, commands []byte) {
		slave := newWire(DefaultSettings(), Device{BigEndian: bigEndian}).Slave
		before := slices.Clone(slave.device.Memory)
		for packet := range slices.Chunk(commands, 9) {
			frame := can.Frame{ID: slave.settings.CommandCANID()}
			frame.SetPayload(packet[1:min(len(packet), 1+int(packet[0]))])
			slave.Receive(0, &frame)
			for slave.Sample(); slave.Step(0, &frame); {
				if err := frame.Validate(); err != nil {
					t.Fatal(err)
				}
			}
		}
		if !slices.Equal(before, slave.device.Memory) {
			t.Error("the memory was written")
		}
	})
}
