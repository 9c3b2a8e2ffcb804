package xcp

import (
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
}

// NewSlave returns a slave that waits for CONNECT.
func NewSlave(settings Settings, device Device) *Slave {
	return &Slave{settings: settings, device: device, order: orderOf(device.BigEndian)}
}

// Reset ends the session, as a restart of the ECU does.
func (s *Slave) Reset() { s.connected, s.list, s.outbox, s.sent = false, slaveList{}, s.outbox[:0], 0 }

// Measuring reports whether Sample has anything to do.
func (s *Slave) Measuring() bool { return s.list.running }

// Receive answers a command.
func (s *Slave) Receive(_ time.Duration, frame *can.Frame) {
	if frame.ID != s.settings.CommandCANID() || frame.Len == 0 || !s.connected && command(frame.Data[0]) != cmdConnect {
		return
	}
	if data, refusal := s.serve(frame.Payload()); refusal != 0 {
		s.send([]byte{packetError, byte(refusal)})
	} else {
		s.send(append([]byte{packetReply}, data...))
	}
}

func (s *Slave) send(packet []byte) {
	s.outbox = append(s.outbox, s.settings.Frame(s.settings.ResponseCANID(), packet))
}

// Due is at once while a packet waits.
func (s *Slave) Due() time.Duration {
	if len(s.outbox) > 0 {
		return 0
	}
	return can.Never
}

// Step fills in the next packet.
func (s *Slave) Step(_ time.Duration, frame *can.Frame) bool {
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
	case !known:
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
	}
	return s.serveDAQ(c, packet)
}
