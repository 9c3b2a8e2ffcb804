package sim

import (
	"encoding/binary"
	"slices"
	"time"

	"edrbench/internal/diag/uds"
)

// RoutinePrepare readies the records for reading. Its arguments are a function and a slot, which counts from 1.
const RoutinePrepare = 0xE210

const (
	serviceRequestUpload, serviceTransferData, serviceTransferExit = 0x35, 0x36, 0x37

	nrcWrongBlock = 0x73
	routineDone   = 0x80
	// uploadBlock is the bytes of a record in one response.
	uploadBlock = 256
)

// upload is the state of a readout by upload.
type upload struct {
	// slot counts from 1, and is 0 until the routine has named one.
	slot int
	// record is nil unless a transfer is open. blocks counts those that were sent.
	record []byte
	blocks int
}

// readSlot gives the record in a slot, which counts from 0. It may make the reply wait for a write.
func (e *ECU) readSlot(now time.Duration, slot int) (data []byte, refusal byte) {
	now = e.ownTime(now)
	if e.store.writing(now) {
		switch done := e.store.records[0].done; e.behaviour.WhileWriting {
		case Refuse:
			return nil, uds.NRCConditionsNotCorrect
		case ResponsePending:
			e.replyDelay, now = done-now, done
		}
	}
	records := e.store.records
	if e.behaviour.Readout == AfterReset || e.behaviour.Readout == AfterRoutine {
		records = e.store.published
	}
	if slot >= len(records) {
		return nil, uds.NRCRequestOutOfRange
	}
	return e.readOut(records[slot], now), 0
}

func (e *ECU) routine(arguments []byte) (data []byte, refusal byte) {
	const header = 3
	switch {
	case len(arguments) < header:
		return nil, uds.NRCIncorrectLength
	case binary.BigEndian.Uint16(arguments[1:]) != RoutinePrepare:
		return nil, uds.NRCRequestOutOfRange
	case arguments[0] == uds.RoutineResults:
	case arguments[0] != uds.RoutineStart:
		return nil, uds.NRCSubFunctionNotSupported
	case e.behaviour.Readout == AfterRoutine:
		e.store.publish()
	case len(arguments) != header+2:
		return nil, uds.NRCIncorrectLength
	default:
		slot := int(arguments[header+1])
		if slot < 1 || slot > e.store.slots {
			return nil, uds.NRCRequestOutOfRange
		}
		e.upload = upload{slot: slot}
	}
	return append(slices.Clone(arguments[:header]), routineDone), 0
}

// transfer serves the three services of an upload. The routine picks the record, so address and size are ignored.
func (e *ECU) transfer(now time.Duration, service byte, arguments []byte) (data []byte, refusal byte) {
	u := &e.upload
	switch {
	case u.slot == 0, service != serviceRequestUpload && u.record == nil:
		return nil, uds.NRCRequestSequenceError
	case service == serviceTransferExit:
		u.record = nil
		return nil, 0
	case service == serviceTransferData && len(arguments) == 1:
		return u.block(arguments[0])
	case service == serviceTransferData, len(arguments) < 2, len(arguments) != 2+int(arguments[1]>>4+arguments[1]&0xF):
		return nil, uds.NRCIncorrectLength
	}
	u.blocks = 0
	u.record, refusal = e.readSlot(now, u.slot-1)
	// The longest response, in two bytes, counts the service and the block's number too.
	return binary.BigEndian.AppendUint16([]byte{0x20}, uploadBlock+2), refusal
}

// block gives the next block, or the last one again.
func (u *upload) block(number byte) (data []byte, refusal byte) {
	switch {
	case u.blocks > 0 && number == byte(u.blocks):
	case u.blocks*uploadBlock >= len(u.record):
		return nil, uds.NRCRequestSequenceError
	case number != byte(u.blocks+1):
		return nil, nrcWrongBlock
	default:
		u.blocks++
	}
	return append([]byte{number}, u.record[(u.blocks-1)*uploadBlock:min(u.blocks*uploadBlock, len(u.record))]...), 0
}
