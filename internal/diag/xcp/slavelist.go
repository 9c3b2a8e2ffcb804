package xcp

import (
	"slices"

	"edrbench/internal/can"
)

// slaveList is a slave's DAQ list. Each entry is a piece of the live memory.
type slaveList struct {
	allocated, selected, running bool
	// overloaded is set from an overload event until a sample fits again.
	overloaded bool
	packets    [][][]byte
	entries    int
	// writing is the entries from the DAQ pointer to the end of its packet.
	writing [][]byte
}

// Sample queues the list's packets. The ECU calls it at the end of its task.
func (s *Slave) Sample() {
	list := &s.list
	if !list.running {
		return
	}
	if len(s.outbox)-s.sent+len(list.packets) > s.device.Queue {
		if !list.overloaded {
			s.send([]byte{packetEvent, eventOverload})
		}
		list.overloaded = true
		return
	}
	list.overloaded = false
	var buffer [can.MaxFDLen]byte
	id := s.settings.ResponseCANID()
	if len(s.settings.DAQIDs) > 0 {
		id = s.settings.id(s.settings.DAQIDs[0])
	}
	for number, entries := range list.packets {
		packet := append(buffer[:0], byte(number))
		for _, entry := range entries {
			packet = append(packet, entry...)
		}
		s.outbox = append(s.outbox, s.settings.Frame(id, packet))
	}
}

func (s *Slave) serveDAQ(c command, packet []byte) ([]byte, Code) {
	list, entrySize := &s.list, byte(s.settings.longestFrame()-1)
	switch c {
	case cmdProcessorInfo:
		const lists, events = 1, 1
		return append(s.order.AppendUint16(s.order.AppendUint16([]byte{daqDynamic | daqOverloadEvent}, lists), events), 0, 0), 0
	case cmdResolutionInfo:
		return []byte{1, entrySize, 1, 0, 0, 0, 0}, 0
	case cmdFreeDAQ:
		*list = slaveList{}
		return nil, 0
	case cmdStartStopSynch:
		if packet[1] == stopAll || list.selected {
			list.running, list.selected = packet[1] == startSelected, false
		}
		return nil, 0
	case cmdStartStopList:
		return []byte{0}, s.startOrStop(packet[1], s.order.Uint16(packet[2:]))
	}
	if list.running {
		return nil, CodeDAQActive
	}
	return nil, s.configure(c, packet)
}

func (s *Slave) startOrStop(mode byte, number uint16) Code {
	list := &s.list
	unfit := func(entries [][]byte) bool { return len(slices.Concat(entries...)) >= s.settings.longestFrame() }
	switch {
	case number != 0 || !list.allocated:
		return CodeOutOfRange
	case mode > listSelect:
		return CodeModeNotValid
	case mode != listStop && (list.entries == 0 || slices.ContainsFunc(list.packets, unfit)):
		return CodeDAQConfig
	case mode == listSelect:
		list.selected = true
	default:
		list.running = mode == listStart
	}
	return 0
}

func (s *Slave) configure(c command, packet []byte) Code {
	list, number := &s.list, s.order.Uint16(packet[2:])
	switch {
	case c == cmdWriteDAQ:
		return s.writeEntry(packet[1], int(packet[2]), s.order.Uint32(packet[4:]))
	case c == cmdAllocDAQ && list.allocated, c != cmdAllocDAQ && !list.allocated:
		return CodeSequence
	case c == cmdAllocDAQ && number > 1:
		return CodeMemoryOverflow
	case c == cmdAllocDAQ:
		list.allocated = number == 1
		return 0
	case number != 0:
		return CodeOutOfRange
	case c == cmdSetListMode && packet[1] != 0:
		return CodeModeNotValid
	case c == cmdSetListMode && (s.order.Uint16(packet[4:]) != 0 || packet[6] != 1):
		return CodeOutOfRange
	case c == cmdSetListMode:
		return 0
	case c == cmdAllocODT:
		return list.allocatePackets(int(packet[4]))
	case int(packet[4]) >= len(list.packets):
		return CodeOutOfRange
	}
	entries, count := &list.packets[packet[4]], int(packet[5])
	switch {
	case c == cmdSetDAQPointer && count >= len(*entries):
		return CodeOutOfRange
	case c == cmdSetDAQPointer:
		list.writing = (*entries)[count:]
	case *entries != nil:
		return CodeSequence
	case list.entries+count > s.device.Entries:
		return CodeMemoryOverflow
	default:
		*entries, list.entries = make([][]byte, count), list.entries+count
	}
	return 0
}

func (l *slaveList) allocatePackets(count int) Code {
	switch {
	case l.packets != nil:
		return CodeSequence
	case count > packetService:
		return CodeMemoryOverflow
	}
	l.packets = make([][][]byte, count)
	return 0
}

func (s *Slave) writeEntry(bit byte, size int, address uint32) Code {
	list, memory := &s.list, s.at(address, size)
	switch {
	case len(list.writing) == 0:
		return CodeSequence
	case bit != wholeElement || size >= s.settings.longestFrame():
		return CodeOutOfRange
	case memory == nil:
		return CodeAccessDenied
	}
	// What was selected has to be checked again.
	list.writing[0], list.writing, list.selected = memory, list.writing[1:], false
	return 0
}
