// Package isotp is the ISO 15765-2 transport as two state machines, a Sender and a Receiver. They do no
// I/O and read no clock: the caller hands them frames and times, and sends the frames that they fill in.
package isotp

import (
	"time"

	"edrbench/internal/can"
)

// MaxLength is the longest message that is sent or received, whatever the Config says.
const MaxLength = 1 << 20

// Frame types, in the high nibble of the first protocol byte.
const (
	typeMask         = 0xF0
	singleFrame      = 0x00
	firstFrame       = 0x10
	consecutiveFrame = 0x20
	flowControl      = 0x30
)

// Flow statuses, in the low nibble of a flow control frame.
const (
	flowContinue = 0
	flowWait     = 1
	flowOverflow = 2
)

const (
	lowNibble      = 0x0F
	maxShortLength = 0xFFF
)

// Address is where frames go: a CAN id and, with extended or mixed addressing, a first data byte.
type Address struct {
	ID       can.ID
	Prefixed bool
	Prefix   byte
}

// Payload is the frame's data after any address byte, or nil if the frame is for another address.
func (a Address) Payload(frame *can.Frame) []byte {
	offset := a.offset()
	if frame.ID != a.ID || int(frame.Len) <= offset || a.Prefixed && frame.Data[0] != a.Prefix {
		return nil
	}
	return frame.Data[offset:frame.Len]
}

func (a Address) offset() int {
	if a.Prefixed {
		return 1
	}
	return 0
}

// Config is how one end sends and how patient it is. Both frame formats are always received.
type Config struct {
	// FD sends FD frames of up to 64 bytes.
	FD            bool
	BitRateSwitch bool
	Padding       byte
	// Echo says that the caller passes its own frames to Sender.Confirm, so that only one is ever queued.
	Echo bool
	// Gap is added to the peer's STmin. Without echoes, it stands for the time that a frame takes to leave.
	Gap time.Duration
	// NAs, NBs and NCr limit the wait for an echo, a flow control and a consecutive frame.
	NAs, NBs, NCr time.Duration
	// MaxWaits is how many "wait" flow controls in a row the Sender accepts.
	MaxWaits int
	// MaxLength is the longest message that the Receiver accepts.
	MaxLength int
}

// FitsSingleFrame reports whether a message needs no flow control, as a functional request must not.
func (c Config) FitsSingleFrame(to Address, length int) bool {
	return length <= singleCapacity(c.frameLen(), to.offset())
}

func (c Config) frameLen() int {
	if c.FD {
		return can.MaxFDLen
	}
	return can.MaxClassicLen
}

func singleCapacity(frameLen, offset int) int {
	if frameLen > can.MaxClassicLen {
		return frameLen - offset - 2
	}
	return frameLen - offset - 1
}

// fill builds a frame from the header and as much of the data as fits, and returns how much that was.
// It always pads, since some ECUs ignore frames shorter than eight bytes.
func (c Config) fill(frame *can.Frame, to Address, data []byte, header ...byte) int {
	*frame = can.Frame{ID: to.ID, FD: c.FD, BitRateSwitch: c.FD && c.BitRateSwitch}
	if to.Prefixed {
		frame.Data[0] = to.Prefix
	}
	start := to.offset() + copy(frame.Data[to.offset():], header)
	taken := copy(frame.Data[start:c.frameLen()], data)
	length := can.PaddedLen(max(start+taken, can.MaxClassicLen))
	for i := start + taken; i < length; i++ {
		frame.Data[i] = c.Padding
	}
	frame.Len = uint8(length)
	return taken
}
