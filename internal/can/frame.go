// Package can holds the frame and bus types that every back end and protocol shares.
// It has its own Frame because that of go.einride.tech/can stops at eight bytes.
package can

import (
	"fmt"
	"slices"
)

// Limits of a frame.
const (
	MaxStandardID = 0x7FF
	MaxExtendedID = 0x1FFFFFFF
	MaxClassicLen = 8
	MaxFDLen      = 64
)

// ID is an identifier together with its format: 0x100 in 11 bits and 0x100 in 29 bits differ.
type ID struct {
	Value    uint32
	Extended bool
}

// Validate reports an identifier that does not fit its format.
func (id ID) Validate() error {
	if id.Value > MaxExtendedID || !id.Extended && id.Value > MaxStandardID {
		return fmt.Errorf("CAN id 0x%X does not fit in %d bits", id.Value, id.bits())
	}
	return nil
}

func (id ID) bits() int {
	if id.Extended {
		return 29
	}
	return 11
}

// String writes the identifier as candump does: three hex digits, or eight if extended.
func (id ID) String() string {
	if id.Extended {
		return fmt.Sprintf("%08X", id.Value)
	}
	return fmt.Sprintf("%03X", id.Value)
}

// Frame is a classic or FD data frame. Bytes past Len are zero, so frames compare with ==.
type Frame struct {
	ID ID
	FD bool
	// BitRateSwitch sends an FD frame's data at the data bitrate.
	BitRateSwitch bool
	Len           uint8
	Data          [MaxFDLen]byte
}

// Payload is the used part of Data.
func (f *Frame) Payload() []byte { return f.Data[:f.Len] }

// SetPayload copies in at most MaxFDLen bytes and clears the rest.
func (f *Frame) SetPayload(payload []byte) {
	n := copy(f.Data[:], payload)
	clear(f.Data[n:])
	f.Len = uint8(n)
}

// Validate reports a frame that no controller could send.
func (f *Frame) Validate() error {
	switch {
	case !f.FD && f.Len > MaxClassicLen:
		return fmt.Errorf("a classic frame holds %d bytes at most, not %d", MaxClassicLen, f.Len)
	case f.Len > MaxFDLen || PaddedLen(int(f.Len)) != int(f.Len):
		return fmt.Errorf("an FD frame cannot hold exactly %d bytes", f.Len)
	}
	return f.ID.Validate()
}

// PaddedLen is the shortest frame length that holds n bytes, or MaxFDLen if none does.
func PaddedLen(n int) int {
	if n <= MaxClassicLen {
		return n
	}
	lengths := [...]int{12, 16, 20, 24, 32, 48, MaxFDLen}
	i, _ := slices.BinarySearch(lengths[:], n)
	return lengths[min(i, len(lengths)-1)]
}
