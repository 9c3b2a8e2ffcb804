package wiring

import (
	"encoding/binary"
	"math"

	"edrbench/internal/can"
)

// Reader returns a function like Read, for one goroutine. It is faster, because it does not decode
// a value again that a classic frame repeats, as most frames do.
func (a *Acceleration) Reader() func(*can.Frame) float64 {
	const wordSize = 8
	if a.Message.Length > wordSize {
		return a.Read
	}
	var probe can.Frame
	last, g := uint64(0), a.Read(&probe)
	a.Signal.Put(&probe, math.MaxUint64)
	mask := binary.LittleEndian.Uint64(probe.Data[:])
	return func(frame *can.Frame) float64 {
		if bits := binary.LittleEndian.Uint64(frame.Data[:]) & mask; bits != last {
			last, g = bits, a.Read(frame)
		}
		return g
	}
}
