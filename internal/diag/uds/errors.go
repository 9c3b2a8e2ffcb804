package uds

import (
	"errors"
	"fmt"
	"slices"
)

// ErrSilent means that no reply began in time, or that the ECU put it off for too long.
var ErrSilent = errors.New("the ECU did not answer")

// ErrKeyRefused means that the ECU turned down a key. The Client sends no other after that, since each
// bad key brings the ECU closer to locking out.
var ErrKeyRefused = errors.New("the ECU refused the key, and no other will be tried")

// Negative response codes.
const (
	NRCGeneralReject                    = 0x10
	NRCServiceNotSupported              = 0x11
	NRCSubFunctionNotSupported          = 0x12
	NRCIncorrectLength                  = 0x13
	NRCResponseTooLong                  = 0x14
	NRCBusyRepeatRequest                = 0x21
	NRCConditionsNotCorrect             = 0x22
	NRCRequestSequenceError             = 0x24
	NRCRequestOutOfRange                = 0x31
	NRCSecurityAccessDenied             = 0x33
	NRCAuthenticationRequired           = 0x34
	NRCInvalidKey                       = 0x35
	NRCExceededAttempts                 = 0x36
	NRCTimeDelayNotExpired              = 0x37
	NRCTransferNotAccepted              = 0x70
	NRCProgrammingFailure               = 0x72
	NRCResponsePending                  = 0x78
	NRCSubFunctionNotSupportedInSession = 0x7E
	NRCServiceNotSupportedInSession     = 0x7F
	NRCEngineRunning                    = 0x83
	NRCSpeedTooHigh                     = 0x88
	NRCVoltageTooHigh                   = 0x92
	NRCVoltageTooLow                    = 0x93
)

var codeNames = map[byte]string{
	NRCGeneralReject:                    "general reject",
	NRCServiceNotSupported:              "service not supported",
	NRCSubFunctionNotSupported:          "sub-function not supported",
	NRCIncorrectLength:                  "incorrect message length or format",
	NRCResponseTooLong:                  "response too long",
	NRCBusyRepeatRequest:                "busy, repeat the request",
	NRCConditionsNotCorrect:             "conditions not correct",
	NRCRequestSequenceError:             "request sequence error",
	NRCRequestOutOfRange:                "request out of range",
	NRCSecurityAccessDenied:             "security access denied",
	NRCAuthenticationRequired:           "authentication required",
	NRCInvalidKey:                       "invalid key",
	NRCExceededAttempts:                 "too many attempts",
	NRCTimeDelayNotExpired:              "required time delay not expired",
	NRCTransferNotAccepted:              "upload or download not accepted",
	NRCProgrammingFailure:               "general programming failure",
	NRCResponsePending:                  "response pending",
	NRCSubFunctionNotSupportedInSession: "sub-function not supported in the active session",
	NRCServiceNotSupportedInSession:     "service not supported in the active session",
	NRCEngineRunning:                    "engine is running",
	NRCSpeedTooHigh:                     "vehicle speed too high",
	NRCVoltageTooHigh:                   "voltage too high",
	NRCVoltageTooLow:                    "voltage too low",
}

// NegativeError is the ECU's refusal of a request.
type NegativeError struct{ Service, Code byte }

func (e *NegativeError) Error() string {
	name, known := codeNames[e.Code]
	if !known {
		name = "see the supplier's list of codes"
	}
	return fmt.Sprintf("the ECU refused service 0x%02X with NRC 0x%02X (%s)", e.Service, e.Code, name)
}

// Negative builds a negative response.
func Negative(service, code byte) []byte { return []byte{NegativeResponse, service, code} }

// IsRefusal reports whether err is a refusal with any code.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[*NegativeError](err)
	return refused
}

// IsNegative reports whether err is a refusal with one of the codes.
func IsNegative(err error, codes ...byte) bool {
	negative, ok := errors.AsType[*NegativeError](err)
	return ok && slices.Contains(codes, negative.Code)
}

// excerpt writes the start of a message in hex.
func excerpt(message []byte) string {
	const shown = 8
	if len(message) > shown {
		return fmt.Sprintf("% X ...", message[:shown])
	}
	return fmt.Sprintf("% X", message)
}

// requestHeader names a request without its data, which may be a key or a password.
func requestHeader(request []byte) string {
	shown := 2 // the service and its sub-function
	switch request[0] {
	case ServiceReadData, ServiceWriteData:
		shown = 3
	case ServiceRoutineControl:
		shown = routineHeader
	}
	if len(request) > shown {
		return fmt.Sprintf("% X ...", request[:shown])
	}
	return fmt.Sprintf("% X", request)
}
