package socketcan

import (
	"encoding/binary"

	einride "go.einride.tech/can/pkg/socketcan"
	"golang.org/x/sys/unix"

	"edrbench/internal/can"
)

// The layout that the kernel's can_frame and canfd_frame share.
const (
	offsetLen   = 4
	offsetFlags = 5
	// offsetTag is a reserved byte. It never reaches the wire, and it comes back in the echo, which
	// is the very buffer that was sent.
	offsetTag  = 6
	offsetData = 8

	classicSize = offsetData + can.MaxClassicLen
	fdSize      = offsetData + can.MaxFDLen

	flagBitRateSwitch = 0x01
)

// wireFrame is a frame as the kernel takes and gives it.
type wireFrame [fdSize]byte

// encode returns the bytes to write for a valid frame.
func (w *wireFrame) encode(frame *can.Frame, tag uint8) []byte {
	*w = wireFrame{offsetLen: frame.Len, offsetTag: tag}
	binary.NativeEndian.PutUint32(w[:], wireID(frame.ID))
	copy(w[offsetData:], frame.Payload())
	if !frame.FD {
		return w[:classicSize]
	}
	if frame.BitRateSwitch {
		w[offsetFlags] = flagBitRateSwitch
	}
	return w[:]
}

func (w *wireFrame) decode(size int, frame *can.Frame) {
	id := binary.NativeEndian.Uint32(w[:])
	frame.ID = can.ID{Value: id & unix.CAN_SFF_MASK}
	if id&unix.CAN_EFF_FLAG != 0 {
		frame.ID = can.ID{Value: id & unix.CAN_EFF_MASK, Extended: true}
	}
	frame.FD = size == fdSize
	frame.BitRateSwitch = frame.FD && w[offsetFlags]&flagBitRateSwitch != 0
	frame.SetPayload(w[offsetData:min(offsetData+int(w[offsetLen]), size)])
	if frame.FD {
		// vcan passes on lengths that a controller would pad.
		frame.Len = uint8(can.PaddedLen(int(frame.Len)))
	}
}

func (w *wireFrame) isError() bool { return binary.NativeEndian.Uint32(w[:])&unix.CAN_ERR_FLAG != 0 }

// fault reads an error frame as the gravest thing that it reports.
func (w *wireFrame) fault() (can.FaultKind, einride.ErrorFrame) {
	var frame einride.Frame
	frame.UnmarshalBinary(w[:])
	report := frame.DecodeErrorFrame()
	var controller einride.ControllerError
	if report.ErrorClass&einride.ErrorClassController != 0 {
		controller = report.ControllerError
	}
	switch {
	case report.ErrorClass&einride.ErrorClassBusOff != 0:
		return can.FaultBusOff, report
	case controller&(einride.ControllerErrorRxPassive|einride.ControllerErrorTxPassive) != 0:
		return can.FaultErrorPassive, report
	case report.ErrorClass&einride.ErrorClassNoAck != 0,
		// Some drivers, sja1000 among them, only say that sending failed in the acknowledgement slot.
		report.ErrorClass&einride.ErrorClassProtocolViolation != 0 && report.ProtocolError&unix.CAN_ERR_PROT_TX != 0 &&
			report.ProtocolViolationErrorLocation == unix.CAN_ERR_PROT_LOC_ACK:
		return can.FaultNoAck, report
	case controller&einride.ControllerErrorRxBufferOverflow != 0:
		return can.FaultOverflow, report
	case controller&einride.ControllerErrorTxBufferOverflow != 0, report.ErrorClass&einride.ErrorClassTxTimeout != 0:
		return can.FaultQueueFull, report
	}
	return can.FaultNotice, report
}

func wireID(id can.ID) uint32 {
	if id.Extended {
		return id.Value&unix.CAN_EFF_MASK | unix.CAN_EFF_FLAG
	}
	return id.Value & unix.CAN_SFF_MASK
}

// wireFilters also keep remote frames out.
func wireFilters(filters []can.Filter) []unix.CanFilter {
	if len(filters) == 0 {
		return []unix.CanFilter{{Mask: unix.CAN_RTR_FLAG}}
	}
	wire := make([]unix.CanFilter, len(filters))
	for i, filter := range filters {
		wire[i] = unix.CanFilter{Id: wireID(filter.ID), Mask: filter.Mask&unix.CAN_EFF_MASK | unix.CAN_EFF_FLAG | unix.CAN_RTR_FLAG}
	}
	return wire
}
