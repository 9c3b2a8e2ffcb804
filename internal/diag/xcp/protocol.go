// Package xcp measures an ECU's memory with XCP on CAN: a master that sets up one dynamic DAQ list or
// polls, and a slave that serves it. Neither writes to the ECU's memory.
package xcp

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
)

type command byte

const (
	cmdConnect        command = 0xFF
	cmdDisconnect     command = 0xFE
	cmdGetStatus      command = 0xFD
	cmdGetID          command = 0xFA
	cmdGetSeed        command = 0xF8
	cmdUnlock         command = 0xF7
	cmdSetMTA         command = 0xF6
	cmdUpload         command = 0xF5
	cmdChecksum       command = 0xF3
	cmdTransport      command = 0xF2
	cmdSetDAQPointer  command = 0xE2
	cmdWriteDAQ       command = 0xE1
	cmdSetListMode    command = 0xE0
	cmdStartStopList  command = 0xDE
	cmdStartStopSynch command = 0xDD
	cmdProcessorInfo  command = 0xDA
	cmdResolutionInfo command = 0xD9
	cmdFreeDAQ        command = 0xD6
	cmdAllocDAQ       command = 0xD5
	cmdAllocODT       command = 0xD4
	cmdAllocEntry     command = 0xD3
)

// form is a command's name, and the least lengths of its packet and of a positive reply.
type form struct {
	name           string
	request, reply int
}

var forms = map[command]form{
	cmdConnect: {"CONNECT", 2, 8}, cmdDisconnect: {"DISCONNECT", 1, 1}, cmdGetStatus: {"GET_STATUS", 1, 3},
	cmdGetSeed: {"GET_SEED", 3, 2}, cmdUnlock: {"UNLOCK", 2, 2},
	cmdGetID: {"GET_ID", 2, 8}, cmdTransport: {"TRANSPORT_LAYER_CMD", 4, 8},
	cmdSetMTA: {"SET_MTA", 8, 1}, cmdUpload: {"UPLOAD", 2, 1}, cmdChecksum: {"BUILD_CHECKSUM", 8, 8},
	cmdSetDAQPointer: {"SET_DAQ_PTR", 6, 1}, cmdWriteDAQ: {"WRITE_DAQ", 8, 1}, cmdSetListMode: {"SET_DAQ_LIST_MODE", 8, 1},
	cmdStartStopList: {"START_STOP_DAQ_LIST", 4, 2}, cmdStartStopSynch: {"START_STOP_SYNCH", 2, 1},
	cmdProcessorInfo: {"GET_DAQ_PROCESSOR_INFO", 1, 8}, cmdResolutionInfo: {"GET_DAQ_RESOLUTION_INFO", 1, 6},
	cmdFreeDAQ: {"FREE_DAQ", 1, 1}, cmdAllocDAQ: {"ALLOC_DAQ", 4, 1}, cmdAllocODT: {"ALLOC_ODT", 5, 1},
	cmdAllocEntry: {"ALLOC_ODT_ENTRY", 6, 1},
}

// The first byte of a slave's packet. Any lower value numbers a DAQ packet.
const (
	packetService = 0xFC
	packetEvent   = 0xFD
	packetError   = 0xFE
	packetReply   = 0xFF
)

const (
	eventPending, eventOverload, eventTerminated = 0x05, 0x06, 0x07

	resourceDAQ = 0x04
	// The bits of CONNECT's communication mode.
	modeBigEndian, modeGranularity = 0x01, 0x06
	// The bits of the DAQ processor's properties.
	daqDynamic, daqOverloadInID, daqOverloadEvent = 0x01, 0x40, 0x80
	// overloadBit is set in a packet's number by a slave with daqOverloadInID.
	overloadBit = 0x80
	// The bits of the resolution's timestamp mode, and the one that asks for timestamps in a list's mode.
	timestampSize, timestampFixed, listTimestamp = 0x07, 0x08, 0x10

	listStop, listStart, listSelect = 0, 1, 2
	stopAll, startSelected          = 0, 1
	wholeElement                    = 0xFF

	// transportDAQID is the subcommand GET_DAQ_ID, whose reply marks a 29-bit id with extendedID.
	transportDAQID, extendedID = 0xFE, 1 << 31
	// idEPK asks GET_ID for the EPK. With idInReply the text follows in the reply, and otherwise it is uploaded.
	idEPK, idInReply = 5, 0x01
)

// Code is the reason that a slave gives for a refusal.
type Code byte

// The refusals that a measurement can meet.
const (
	CodeBusy           Code = 0x10
	CodeDAQActive      Code = 0x11
	CodeUnknown        Code = 0x20
	CodeSyntax         Code = 0x21
	CodeOutOfRange     Code = 0x22
	CodeAccessDenied   Code = 0x24
	CodeLocked         Code = 0x25
	CodeModeNotValid   Code = 0x27
	CodeSequence       Code = 0x29
	CodeDAQConfig      Code = 0x2A
	CodeMemoryOverflow Code = 0x30
)

func (c Code) String() string {
	return fmt.Sprintf("%s (0x%02X)", cmp.Or(map[Code]string{
		CodeBusy: "busy", CodeDAQActive: "a measurement is running", CodeUnknown: "unknown command", CodeSyntax: "wrong syntax",
		CodeOutOfRange: "out of range", CodeAccessDenied: "the memory may not be read", CodeLocked: "locked",
		CodeModeNotValid: "mode not valid", CodeSequence: "wrong sequence", CodeDAQConfig: "the DAQ list is not valid",
		CodeMemoryOverflow: "out of DAQ memory",
	}[c], "error"), byte(c))
}

// RefusalError is a slave's negative reply.
type RefusalError struct {
	Command string
	Code    Code
}

func (e *RefusalError) Error() string {
	return fmt.Sprintf("the ECU refused the XCP command %s: %v", e.Command, e.Code)
}

// IsRefusal reports whether the slave refused with this code.
func IsRefusal(err error, code Code) bool {
	refusal, ok := errors.AsType[*RefusalError](err)
	return ok && refusal.Code == code
}

// Unavailable reports whether an optional command failed in the way of a slave that does not offer it.
// Some slaves refuse such a command, and some ignore it.
func Unavailable(err error) bool {
	_, refused := errors.AsType[*RefusalError](err)
	return refused || errors.Is(err, ErrSilent) || errors.Is(err, errShortReply)
}

var errShortReply = errors.New("too short")

// What can go wrong besides a refusal, for errors.Is.
var (
	ErrSilent      = errors.New("no XCP reply")
	ErrUnsupported = errors.New("the ECU's XCP cannot be used")
	// ErrKey is final: the master sends no second key, since an ECU may lock out a tester that guesses.
	ErrKey       = errors.New("the ECU's DAQ stays locked")
	ErrOverload  = errors.New("the ECU reports a DAQ overload")
	ErrNoPackets = errors.New("the ECU sends no DAQ packets; check xcp.event and xcp.period, and set xcp.daq_ids if they have ids of their own")
	ErrLost      = errors.New("DAQ packets were lost")
)

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func orderOf(bigEndian bool) byteOrder {
	if bigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}
