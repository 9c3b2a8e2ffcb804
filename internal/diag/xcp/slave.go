package xcp

import (
	"hash/crc32"
	"math"
	"time"

	"edrbench/internal/can"
)

// Device is what a slave serves.
type Device struct {
	// Memory is the live RAM, which starts at Address.
	Memory    []byte
	Address   uint32
	BigEndian bool
	// Entries is the size of the DAQ memory, and Queue that of the transmit queue in packets.
	Entries, Queue int
	// Latency is the time to answer a command, and a checksum takes PerByte more for each byte.
	Latency, PerByte time.Duration
}

type segment struct {
	address uint32
	memory  []byte
}

// Slave is a can.Node with one event channel, 0, and room for one dynamic DAQ list. It asks for no key.
type Slave struct {
	settings  Settings
	device    Device
	order     byteOrder
	connected bool
	list      slaveList
	outbox    []can.Frame
	sent      int
	segments  []segment
	// mta is the address that the next upload or checksum starts at.
	mta uint32
	// reply, unless nil, is sent at replyAt.
	reply   []byte
	replyAt time.Duration
}

// NewSlave returns a slave that waits for CONNECT.
func NewSlave(settings Settings, device Device) *Slave {
	return &Slave{settings: settings, device: device, order: orderOf(device.BigEndian), segments: []segment{{device.Address, device.Memory}}}
}

// Map lets the master read further memory.
func (s *Slave) Map(address uint32, memory []byte) {
	s.segments = append(s.segments, segment{address, memory})
}

// at is the live memory of a block, or nil if it may not be read.
func (s *Slave) at(address uint32, size int) []byte {
	for _, segment := range s.segments {
		if offset := int64(address) - int64(segment.address); offset >= 0 && offset+int64(size) <= int64(len(segment.memory)) {
			return segment.memory[offset:][:size]
		}
	}
	return nil
}

// Reset ends the session, as a restart of the ECU does.
func (s *Slave) Reset() {
	s.connected, s.list, s.outbox, s.sent, s.reply = false, slaveList{}, s.outbox[:0], 0, nil
}

// Measuring reports whether Sample has anything to do.
func (s *Slave) Measuring() bool { return s.list.running }

// Receive answers a command.
func (s *Slave) Receive(at time.Duration, frame *can.Frame) {
	if frame.ID != s.settings.CommandCANID() || frame.Len == 0 || !s.connected && command(frame.Data[0]) != cmdConnect {
		return
	}
	s.replyAt = at + s.device.Latency
	if data, refusal := s.serve(frame.Payload()); refusal != 0 {
		s.reply = []byte{packetError, byte(refusal)}
	} else {
		s.reply = append([]byte{packetReply}, data...)
	}
}

func (s *Slave) send(packet []byte) {
	s.outbox = append(s.outbox, s.settings.Frame(s.settings.ResponseCANID(), packet))
}

// Due is at once while a packet waits.
func (s *Slave) Due() time.Duration {
	switch {
	case len(s.outbox) > 0:
		return 0
	case s.reply != nil:
		return s.replyAt
	}
	return can.Never
}

// Step fills in the next packet.
func (s *Slave) Step(now time.Duration, frame *can.Frame) bool {
	if s.reply != nil && now >= s.replyAt {
		s.send(s.reply)
		s.reply = nil
	}
	if len(s.outbox) == 0 {
		return false
	}
	*frame = s.outbox[s.sent]
	s.sent++
	if s.sent == len(s.outbox) {
		s.outbox, s.sent = s.outbox[:0], 0
	}
	return true
}

func (s *Slave) serve(packet []byte) ([]byte, Code) {
	c := command(packet[0])
	switch form, known := forms[c]; {
	case !known || c == cmdGetID || c == cmdTransport:
		return nil, CodeUnknown
	case len(packet) < form.request:
		return nil, CodeSyntax
	}
	switch c {
	case cmdConnect:
		const version = 1
		var mode byte
		s.connected = true
		if s.device.BigEndian {
			mode = modeBigEndian
		}
		return append(s.order.AppendUint16([]byte{resourceDAQ, mode, can.MaxClassicLen}, uint16(s.settings.longestFrame())), version, version), 0
	case cmdDisconnect:
		s.connected, s.list = false, slaveList{}
		return nil, 0
	case cmdGetStatus:
		const daqRunning = 0x40
		if s.Measuring() {
			return []byte{daqRunning, 0, 0, 0, 0}, 0
		}
		return []byte{0, 0, 0, 0, 0}, 0
	case cmdGetSeed:
		// A seed of length 0 says that nothing is locked.
		return []byte{0}, 0
	case cmdUnlock:
		return nil, CodeSequence
	case cmdSetMTA:
		s.mta = s.order.Uint32(packet[4:])
		return nil, 0
	case cmdUpload:
		return s.read(int(packet[1]), can.MaxClassicLen-1)
	case cmdChecksum:
		memory, refusal := s.read(int(min(s.order.Uint32(packet[4:]), math.MaxInt32)), math.MaxUint16)
		s.replyAt += time.Duration(len(memory)) * s.device.PerByte
		return s.order.AppendUint32([]byte{checksumCRC32, 0, 0}, crc32.ChecksumIEEE(memory)), refusal
	}
	return s.serveDAQ(c, packet)
}

// read returns the memory at the MTA, and moves that on.
func (s *Slave) read(size, most int) ([]byte, Code) {
	if size == 0 || size > most {
		return nil, CodeOutOfRange
	}
	memory := s.at(s.mta, size)
	if memory == nil {
		return nil, CodeAccessDenied
	}
	s.mta += uint32(size)
	return memory, 0
}
