package dbc

import (
	einride "go.einride.tech/can"

	"edrbench/internal/can"
)

// piece is a run of bits in a window of eight bytes, which is all that einride.Data can address.
type piece struct {
	window, start, length uint8
	// shift is where the piece's lowest bit lies in the raw value.
	shift uint8
}

// firstBit counts from the start of the frame in the direction in which the signal's bits run.
func (s *Signal) firstBit() int {
	if s.BigEndian {
		return s.Start ^ 7
	}
	return s.Start
}

func (s *Signal) lastByte() int { return (s.firstBit() + s.Length - 1) / 8 }

// Bytes returns the first and last byte that the signal touches, and whether it fills them.
func (s *Signal) Bytes() (first, last int, filled bool) {
	return s.Start / 8, s.lastByte(), s.firstBit()%8 == 0 && s.Length%8 == 0
}

// place cuts the signal into pieces. A second is needed only if it touches nine bytes.
func (s *Signal) place() {
	window := min(s.Start/8, can.MaxFDLen-einride.MaxDataLength)
	length := min(s.Length, 64-(s.firstBit()-8*window))
	head := piece{window: uint8(window), start: uint8(s.Start - 8*window), length: uint8(length)}
	tail := piece{window: head.window + 1, start: 56, length: uint8(s.Length - length), shift: head.length}
	if s.BigEndian {
		head.shift, tail.shift, tail.start = tail.length, 0, 63
	}
	s.pieces = []piece{head}
	if tail.length > 0 {
		s.pieces = append(s.pieces, tail)
	}
}

// Put writes the low bits of raw into the signal's place, and touches no other bit.
func (s *Signal) Put(frame *can.Frame, raw uint64) {
	for _, p := range s.pieces {
		data, bits := (*einride.Data)(frame.Data[p.window:]), raw>>p.shift&lowBits(int(p.length))
		if s.BigEndian {
			data.SetUnsignedBitsBigEndian(p.start, p.length, bits)
		} else {
			data.SetUnsignedBitsLittleEndian(p.start, p.length, bits)
		}
	}
}

// Get reads the signal's bits, without sign extension.
func (s *Signal) Get(frame *can.Frame) uint64 {
	var raw uint64
	for _, p := range s.pieces {
		data := (*einride.Data)(frame.Data[p.window:])
		if s.BigEndian {
			raw |= data.UnsignedBitsBigEndian(p.start, p.length) << p.shift
		} else {
			raw |= data.UnsignedBitsLittleEndian(p.start, p.length) << p.shift
		}
	}
	return raw
}

// footprint is a payload in which the bits of some signals are set.
type footprint [can.MaxFDLen]byte

func (s *Signal) footprint() footprint {
	var frame can.Frame
	s.Put(&frame, lowBits(s.Length))
	return frame.Data
}

func (f footprint) overlaps(other footprint) bool {
	for i := range f {
		if f[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

func (f footprint) union(other footprint) footprint {
	for i := range f {
		f[i] |= other[i]
	}
	return f
}
