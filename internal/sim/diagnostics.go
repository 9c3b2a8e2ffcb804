package sim

import (
	"encoding/binary"
	"slices"
	"time"

	"edrbench/internal/diag/uds"
)

// The data identifiers besides those of the records.
const (
	didVIN = 0xF190
	// Every identifier of the identification range gives the ECU's identity.
	didFirstIdentity, didLastIdentity = 0xF180, 0xF19F
	// DIDBadFrames reads the count of frames with a wrong counter or checksum.
	DIDBadFrames = 0xFD00
	// DIDErase clears all records when it is written in the extended session.
	DIDErase = 0x4100
)

const (
	vin            = "SIMULATED00000000"
	sessionTimeout = 5 * time.Second
	// taskLag keeps a request on one interface from running the task past frames still queued on another.
	taskLag = signalTimeout
)

type session struct {
	kind byte
	last time.Duration
}

// Handle answers one UDS request.
func (e *ECU) Handle(now time.Duration, request []byte) uds.Reply {
	e.advance(now - taskLag)
	service := request[0]
	if e.firmware.os.trap && service != uds.ServiceECUReset || e.behaviour.Mute && e.ignores(request) {
		return uds.Reply{}
	}
	if now-e.session.last > sessionTimeout {
		e.session.kind = uds.SessionDefault
	}
	e.session.last = now
	e.firmware.diag.requests++
	e.firmware.diag.service = service
	e.replyDelay = 0
	data, refusal := e.serve(now, service, request[1:])
	if refusal != 0 {
		return uds.Reply{Data: uds.Negative(service, refusal), Delay: e.replyDelay}
	}
	return uds.Reply{Data: append([]byte{service + uds.PositiveOffset}, data...), Delay: e.replyDelay}
}

// ignores reports whether a request is one that a mute ECU leaves unanswered.
func (e *ECU) ignores(request []byte) bool {
	if request[0] == uds.ServiceReadData && len(request) == 3 {
		return !e.hosted && identifies(binary.BigEndian.Uint16(request[1:]))
	}
	return request[0] == uds.ServiceTesterPresent
}

func identifies(did uint16) bool { return did >= didFirstIdentity && did <= didLastIdentity }

func (e *ECU) serve(now time.Duration, service byte, arguments []byte) (data []byte, refusal byte) {
	switch service {
	case uds.ServiceSessionControl, uds.ServiceECUReset, uds.ServiceTesterPresent:
		if len(arguments) != 1 {
			return nil, uds.NRCIncorrectLength
		}
		return e.control(service, arguments[0])
	case uds.ServiceReadData:
		if len(arguments) != 2 {
			return nil, uds.NRCIncorrectLength
		}
		did := binary.BigEndian.Uint16(arguments)
		if slot := slices.Index(e.build.Layout.DIDs, did); slot >= 0 && e.behaviour.Readout != Upload {
			data, refusal = e.readSlot(now, slot)
		} else if data = e.read(now, did); data == nil {
			refusal = uds.NRCRequestOutOfRange
		}
		return slices.Concat(arguments, data), refusal
	case uds.ServiceRoutineControl:
		if e.behaviour.Readout == AfterRoutine || e.behaviour.Readout == Upload {
			return e.routine(arguments)
		}
	case serviceRequestUpload, serviceTransferData, serviceTransferExit:
		if e.behaviour.Readout == Upload {
			return e.transfer(now, service, arguments)
		}
	case uds.ServiceWriteData:
		switch {
		case len(arguments) < 3:
			return nil, uds.NRCIncorrectLength
		case binary.BigEndian.Uint16(arguments) != DIDErase:
			return nil, uds.NRCRequestOutOfRange
		case e.session.kind != uds.SessionExtended:
			return nil, uds.NRCServiceNotSupportedInSession
		}
		e.store.records, e.store.published = nil, nil
		return arguments[:2], 0
	case uds.ServiceClearDTCs:
		e.badFrames = 0
		return nil, 0
	}
	return nil, uds.NRCServiceNotSupported
}

func (e *ECU) control(service, function byte) (data []byte, refusal byte) {
	switch {
	case service == uds.ServiceSessionControl && (function == uds.SessionDefault || function == uds.SessionExtended):
		e.session.kind = function
		// P2 is 50 ms, and P2* 500 steps of 10 ms.
		return []byte{function, 0x00, 0x32, 0x01, 0xF4}, 0
	case service == uds.ServiceECUReset && function >= 1 && function <= 3:
		e.restart()
		return []byte{function}, 0
	case service == uds.ServiceTesterPresent && function == 0:
		return []byte{function}, 0
	}
	return nil, uds.NRCSubFunctionNotSupported
}

func (e *ECU) read(now time.Duration, did uint16) []byte {
	switch {
	case did == didVIN:
		return []byte(vin)
	case identifies(did):
		return []byte(e.identity)
	case did == DIDBadFrames:
		return binary.BigEndian.AppendUint32(nil, e.badFrames)
	case e.dssad != nil:
		return e.dssad.Read(now, did)
	}
	return nil
}
