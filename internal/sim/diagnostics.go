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
	if e.firmware.os.trap && service != uds.ServiceECUReset {
		return uds.Reply{}
	}
	if now-e.session.last > sessionTimeout {
		e.session.kind = uds.SessionDefault
	}
	e.session.last = now
	e.firmware.diag.requests++
	e.firmware.diag.service = service
	data, refusal := e.serve(now, service, request[1:])
	if refusal != 0 {
		return uds.Reply{Data: uds.Negative(service, refusal)}
	}
	return uds.Reply{Data: append([]byte{service + uds.PositiveOffset}, data...)}
}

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
		if data = e.read(now, binary.BigEndian.Uint16(arguments)); data == nil {
			return nil, uds.NRCRequestOutOfRange
		}
		return slices.Concat(arguments, data), 0
	case uds.ServiceWriteData:
		switch {
		case len(arguments) < 3:
			return nil, uds.NRCIncorrectLength
		case binary.BigEndian.Uint16(arguments) != DIDErase:
			return nil, uds.NRCRequestOutOfRange
		case e.session.kind != uds.SessionExtended:
			return nil, uds.NRCServiceNotSupportedInSession
		}
		e.store.records = nil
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
		e.firmware.restart(e.tick)
		e.slave.Reset()
		e.session.kind = uds.SessionDefault
		e.store.powerCycles++
		return []byte{function}, 0
	case service == uds.ServiceTesterPresent && function == 0:
		return []byte{function}, 0
	}
	return nil, uds.NRCSubFunctionNotSupported
}

func (e *ECU) read(now time.Duration, did uint16) []byte {
	switch slot := slices.Index(e.build.Layout.DIDs, did); {
	case slot >= len(e.store.records):
		return nil
	case slot >= 0:
		return e.readOut(e.store.records[slot], now)
	case did == didVIN:
		return []byte(vin)
	case did >= didFirstIdentity && did <= didLastIdentity:
		return []byte(e.identity)
	case did == DIDBadFrames:
		return binary.BigEndian.AppendUint32(nil, e.badFrames)
	case e.dssad != nil:
		return e.dssad.Read(now, did)
	}
	return nil
}
