package isotp

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
)

// Receiver joins frames into messages and answers them with flow control.
type Receiver struct {
	// Flow may be changed between messages.
	Flow Flow

	config   Config
	to, from Address
	message  []byte
	// length is that of the message in progress, or 0.
	length int
	// frameLen is the first frame's length, which every consecutive frame but the last must have.
	frameLen  uint8
	sequence  byte
	blockLeft int
	since     time.Duration
	oweFlow   bool
}

// NewReceiver returns an idle Receiver of messages from one address, which sends flow control to the other.
func NewReceiver(config Config, from, to Address) *Receiver {
	return &Receiver{config: config, from: from, to: to}
}

// Abort drops the message in progress.
func (r *Receiver) Abort() { r.length, r.oweFlow = 0, false }

// Busy reports whether a message has begun and not ended.
func (r *Receiver) Busy() bool { return r.length > 0 }

// Due is when Step should next be called, or can.Never.
func (r *Receiver) Due() time.Duration {
	switch {
	case r.oweFlow:
		return r.since
	case r.Busy():
		return r.since + patience*r.config.NCr
	}
	return can.Never
}

// Step reports whether it filled in a flow control to send. An error ends the message.
func (r *Receiver) Step(now time.Duration, frame *can.Frame) (bool, error) {
	switch {
	case now < r.Due():
		return false, nil
	case !r.oweFlow:
		return false, r.fail(&TimeoutError{Timer: TimerCr, Limit: r.config.NCr, Gap: now - r.since})
	case r.Busy():
		r.config.fill(frame, r.to, nil, flowControl|flowContinue, r.Flow.BlockSize, encodeSTmin(r.Flow.STmin))
	default:
		r.config.fill(frame, r.to, nil, flowControl|flowOverflow, 0, 0)
	}
	r.oweFlow, r.since, r.blockLeft = false, now, int(r.Flow.BlockSize)
	return true, nil
}

// Receive takes a frame from the bus and returns the message that it completes, which is valid until
// the next call. An error says that a message was dropped; a single frame that interrupts one gives both.
func (r *Receiver) Receive(at time.Duration, frame *can.Frame) ([]byte, error) {
	payload := r.from.Payload(frame)
	if payload == nil {
		return nil, nil
	}
	switch payload[0] & typeMask {
	case singleFrame:
		if data := Single(r.from, frame); data != nil {
			err := r.interrupt()
			r.message = append(r.message[:0], data...)
			return r.message, err
		}
	case firstFrame:
		return nil, r.begin(at, frame.Len, payload)
	case consecutiveFrame:
		if r.Busy() {
			return r.extend(at, frame.Len, payload)
		}
	}
	return nil, nil
}

// Single returns the message in a single frame from the address, or nil for any other frame.
func Single(from Address, frame *can.Frame) []byte {
	payload := from.Payload(frame)
	if payload == nil || payload[0]&typeMask != singleFrame {
		return nil
	}
	length, data := int(payload[0]), payload[1:]
	if length == 0 && frame.Len > can.MaxClassicLen {
		length, data = int(data[0]), data[1:]
	}
	if length == 0 || length > len(data) {
		return nil
	}
	return data[:length]
}

func (r *Receiver) begin(at time.Duration, frameLen uint8, payload []byte) error {
	if frameLen < can.MaxClassicLen {
		return nil
	}
	length, data := uint32(binary.BigEndian.Uint16(payload)&maxShortLength), payload[2:]
	if length == 0 {
		length, data = binary.BigEndian.Uint32(data), data[4:]
	}
	if length <= uint32(len(data)) {
		return nil
	}
	err := r.interrupt()
	r.since, r.oweFlow = at, true
	if limit := min(r.config.MaxLength, MaxLength); length > uint32(limit) {
		return fmt.Errorf("%w: %d bytes announced, and the limit is %d", ErrLength, length, limit)
	}
	r.length, r.frameLen, r.sequence = int(length), frameLen, 0
	r.message = append(slices.Grow(r.message[:0], r.length), data...)
	return err
}

func (r *Receiver) extend(at time.Duration, frameLen uint8, payload []byte) ([]byte, error) {
	r.sequence = (r.sequence + 1) & lowNibble
	data, missing := payload[1:], r.length-len(r.message)
	switch gap, sequence := at-r.since, payload[0]&lowNibble; {
	case gap > r.config.NCr:
		return nil, r.fail(&TimeoutError{Timer: TimerCr, Limit: r.config.NCr, Gap: gap, Late: true})
	case sequence != r.sequence:
		return nil, r.broken(fmt.Sprintf("frame %d came in place of frame %d", sequence, r.sequence))
	case len(data) >= missing:
		r.Abort()
		r.message = append(r.message, data[:missing]...)
		return r.message, nil
	case frameLen != r.frameLen:
		return nil, r.broken(fmt.Sprintf("a frame had %d bytes in place of %d", frameLen, r.frameLen))
	}
	r.message, r.since = append(r.message, data...), at
	r.blockLeft--
	r.oweFlow = r.oweFlow || r.blockLeft == 0
	return nil, nil
}

func (r *Receiver) interrupt() error {
	if r.Busy() {
		return r.broken("another message began")
	}
	r.Abort()
	return nil
}

func (r *Receiver) broken(cause string) error {
	return r.fail(fmt.Errorf("%w after %d of %d bytes: %s", ErrBroken, len(r.message), r.length, cause))
}

func (r *Receiver) fail(err error) error {
	r.Abort()
	return err
}
