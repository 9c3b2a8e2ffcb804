// Package uds is an ISO 14229 client for reading an ECU, and the server side for a simulated one.
package uds

import "bytes"

// Service identifiers.
const (
	ServiceSessionControl       = 0x10
	ServiceECUReset             = 0x11
	ServiceClearDTCs            = 0x14
	ServiceReadDTCs             = 0x19
	ServiceReadData             = 0x22
	ServiceReadMemory           = 0x23
	ServiceSecurityAccess       = 0x27
	ServiceCommunicationControl = 0x28
	ServiceAuthentication       = 0x29
	ServiceDefineData           = 0x2C
	ServiceWriteData            = 0x2E
	ServiceIOControl            = 0x2F
	ServiceRoutineControl       = 0x31
	ServiceRequestUpload        = 0x35
	ServiceTransferData         = 0x36
	ServiceTransferExit         = 0x37
	ServiceTesterPresent        = 0x3E
	ServiceControlDTCSetting    = 0x85
	ServiceLinkControl          = 0x87
)

// Parts of a message.
const (
	// PositiveOffset is added to the service in a positive response.
	PositiveOffset = 0x40
	// NegativeResponse starts a negative response.
	NegativeResponse = 0x7F
	// SuppressPositive is the bit of a sub-function that asks for no positive response.
	SuppressPositive = 0x80
)

// Sub-functions.
const (
	SessionDefault  = 0x01
	SessionExtended = 0x03
	ResetHard       = 0x01
	RoutineStart    = 0x01
	RoutineResults  = 0x03
)

func readRequest(did uint16) []byte { return []byte{ServiceReadData, byte(did >> 8), byte(did)} }

func hasSubFunction(request []byte) bool {
	switch request[0] {
	case ServiceSessionControl, ServiceECUReset, ServiceReadDTCs, ServiceSecurityAccess,
		ServiceCommunicationControl, ServiceAuthentication, ServiceDefineData, ServiceRoutineControl,
		ServiceTesterPresent, ServiceControlDTCSetting, ServiceLinkControl:
		return len(request) > 1
	}
	return false
}

func suppressed(request []byte) bool {
	return hasSubFunction(request) && request[1]&SuppressPositive != 0
}

// repeatable reports whether the request leaves the ECU as it was.
func repeatable(request []byte) bool {
	switch request[0] {
	case ServiceReadData, ServiceReadMemory, ServiceReadDTCs, ServiceTesterPresent:
		return true
	case ServiceRoutineControl:
		return len(request) > 1 && request[1] == RoutineResults
	}
	return false
}

// echoes reports whether a positive reply repeats the request's sub-function and identifier.
func echoes(request, reply []byte) bool {
	start, end := 1, 1
	if hasSubFunction(request) {
		if len(reply) < 2 || (reply[1]^request[1])&^SuppressPositive != 0 {
			return false
		}
		start, end = 2, 2
	}
	switch request[0] {
	case ServiceReadData:
		// The reply to a list of identifiers leaves out those that the ECU does not have.
		if len(request) == 3 {
			end += 2
		}
	case ServiceTransferData:
		end = min(blockHeader, len(request))
	case ServiceWriteData, ServiceIOControl, ServiceRoutineControl:
		end = min(end+2, len(request))
	}
	return len(reply) >= end && bytes.Equal(reply[start:end], request[start:end])
}

// negativeCode returns the code in a negative reply to the service.
func negativeCode(service byte, reply []byte) (code byte, ok bool) {
	if len(reply) < 3 || reply[0] != NegativeResponse || reply[1] != service {
		return 0, false
	}
	return reply[2], true
}

func isPending(reply []byte) bool {
	return len(reply) >= 3 && reply[0] == NegativeResponse && reply[2] == NRCResponsePending
}
