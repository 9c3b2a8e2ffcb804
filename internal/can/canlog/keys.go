package canlog

import (
	"slices"

	"edrbench/internal/can"
)

// KeyIDs says which frames can carry a security key.
type KeyIDs struct {
	// UDS lists the ids of requests. With ExtendedAddressing, each such frame starts with an address byte.
	UDS                []can.ID
	ExtendedAddressing bool
	// XCP is the id of commands.
	XCP can.ID
}

// BlankKeys puts zeros in place of the key of each UDS send-key request and XCP UNLOCK. The events must be in order of time.
func BlankKeys(events []can.Event, ids KeyIDs) {
	const unlock, unlockHeader = 0xF7, 2
	inKey := map[can.ID]bool{}
	for i := range events {
		id, data := events[i].Frame.ID, events[i].Frame.Payload()
		switch {
		case events[i].Played || len(data) < 2:
		case slices.Contains(ids.UDS, id):
			if ids.ExtendedAddressing {
				data = data[1:]
			}
			inKey[id] = blankRequest(data, inKey[id])
		case id == ids.XCP && data[0] == unlock:
			clear(data[unlockHeader:])
		}
	}
}

// blankRequest takes one ISO-TP frame, and reports whether the consecutive frames that follow hold a key.
func blankRequest(frame []byte, inKey bool) bool {
	const single, first, consecutive, securityAccess = 0, 1, 2, 0x27
	var header int
	switch kind := frame[0] >> 4; {
	case frame[0] == 0: // a single frame of CAN FD
		header = 2
	case kind == single:
		header = 1
	case kind == first && len(frame) > 1 && frame[0]&0x0F == 0 && frame[1] == 0: // a length of 32 bits
		header = 6
	case kind == first:
		header = 2
	case kind == consecutive && inKey:
		clear(frame[1:])
		return true
	default:
		return inKey
	}
	// An odd sub-function asks for the seed, and an even one sends the key.
	request := frame[min(header, len(frame)):]
	if len(request) < 2 || request[0] != securityAccess || request[1]%2 == 1 {
		return false
	}
	clear(request[2:])
	return true
}
