// Package memory reads the frames of a capture as variables and as maps of updates.
package memory

import (
	"cmp"
	"math"
	"regexp"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/symbols"
)

// Variable is a number in a frame.
type Variable struct {
	symbols.Variable
	// Offset is its place in the frame.
	Offset int
	// Family is the index of the first variable that is the same member of the same array, or else its own.
	Family  int
	InArray bool
}

// Layout divides a frame into variables, each byte to one.
type Layout struct {
	Variables []Variable
	owners    []int32
}

// arrayIndex matches an index as C writes it, and as A2L generators do that list elements one by one.
var arrayIndex = regexp.MustCompile(`\[\d+\]|\._\d+_`)

// NewLayout names the bytes of a set's frames. One without a symbol is a variable named by its address.
func NewLayout(set *capture.Set) *Layout {
	layout := &Layout{}
	families := map[string]int{}
	for _, region := range set.Regions {
		for address := region.Address; address < region.End(); {
			index := len(layout.Variables)
			v := Variable{Variable: variableAt(set, address, region), Offset: len(layout.owners), Family: index}
			if name := arrayIndex.ReplaceAllString(v.Name, "[]"); name != v.Name {
				if _, known := families[name]; !known {
					families[name] = index
				}
				v.Family, v.InArray = families[name], true
			}
			layout.Variables = append(layout.Variables, v)
			for range v.Size {
				layout.owners = append(layout.owners, int32(index))
			}
			address = v.End()
		}
	}
	return layout
}

func variableAt(set *capture.Set, address symbols.Address, region symbols.Range) symbols.Variable {
	v, named := set.Symbols.At(address)
	if !named {
		v.Name, v.Symbol = address.String(), address.String()
	}
	if !named || v.Address != address || v.End() > region.End() {
		v.Range, v.Kind = symbols.Range{Address: address, Size: 1}, symbols.Untyped
	}
	v.Order = cmp.Or(v.Order, set.ByteOrder)
	return v
}

// FrameSize is the number of bytes in a frame.
func (l *Layout) FrameSize() int { return len(l.owners) }

// Owner is the index of the variable that holds the byte at offset.
func (l *Layout) Owner(offset int) int { return int(l.owners[offset]) }

// At is the variable that holds the byte at offset.
func (l *Layout) At(offset int) *Variable { return &l.Variables[l.owners[offset]] }

// Address is the address of the byte at offset.
func (l *Layout) Address(offset int) symbols.Address {
	v := l.At(offset)
	return v.Address + symbols.Address(offset-v.Offset)
}

// Frame is one frame of a run.
func (l *Layout) Frame(run *capture.Run, frame int) []byte {
	return run.Dump[frame*len(l.owners):][:len(l.owners)]
}

// Frames is the number of frames in a run.
func (l *Layout) Frames(run *capture.Run) int { return len(run.Dump) / len(l.owners) }

// Bits is the variable's content in a frame.
func (v *Variable) Bits(frame []byte) uint64 {
	var bits uint64
	for i, b := range frame[v.Offset:][:v.Size] {
		if v.Order == symbols.BigEndian {
			bits = bits<<8 | uint64(b)
		} else {
			bits |= uint64(b) << (8 * i)
		}
	}
	return bits
}

func (v *Variable) signed(bits uint64) int64 {
	unused := 64 - 8*v.Size
	return int64(bits<<unused) >> unused
}

func (v *Variable) float(bits uint64) float64 {
	if v.Size == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// Minus is a - b. Integers go the shorter way round, as counters wrap; what is no number is infinitely far.
func (v *Variable) Minus(a, b uint64) float64 {
	if a == b || v.Kind != symbols.Float {
		return float64(v.signed(a - b))
	}
	if difference := v.float(a) - v.float(b); !math.IsNaN(difference) {
		return difference
	}
	return math.Inf(1)
}
