package xcp

import (
	"bytes"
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
	// DAQ is locked if there is a Key, which is the right answer to Seed.
	Seed, Key []byte
}

// Slave is a can.Node with one event channel, 0, and room for one dynamic DAQ list.
type Slave struct {
	settings Settings
	device   Device
	order    byteOrder
	session  slaveSession
	outbox   []can.Frame
	sent     int
}

type slaveSession struct {
	connected, unlocked bool
	// seed is what remains to be sent, and key what has come so far.
	seed, key []byte
	seeded    bool
	list      slaveList
}

// NewSlave returns a slave that waits for CONNECT.
func NewSlave(settings Settings, device Device) *Slave {
	return &Slave{settings: settings, device: device, order: orderOf(device.BigEndian)}
}

// Reset ends the session, as a restart of the ECU does.
func (s *Slave) Reset() { s.session, s.outbox, s.sent = slaveSession{}, s.outbox[:0], 0 }

// Measuring reports whether Sample has anything to do.
func (s *Slave) Measuring() bool { return s.session.list.running }

// Receive answers a command.
func (s *Slave) Receive(_ time.Duration, frame *can.Frame) {
	if frame.ID != s.settings.CommandCANID() || frame.Len == 0 || !s.session.connected && command(frame.Data[0]) != cmdConnect {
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
	if s.sent++; s.sent == len(s.outbox) {
		s.outbox, s.sent = s.outbox[:0], 0
	}
	return true
}

// protection is the resource that is still locked.
func (s *Slave) protection() byte {
	if len(s.device.Key) > 0 && !s.session.unlocked {
		return resourceDAQ
	}
	return 0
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
		if s.session.connected = true; s.device.BigEndian {
			mode = modeBigEndian
		}
		return append(s.order.AppendUint16([]byte{resourceDAQ, mode, can.MaxClassicLen}, uint16(s.settings.longestFrame())), version, version), 0
	case cmdDisconnect:
		s.session = slaveSession{}
		return nil, 0
	case cmdGetStatus:
		const daqRunning = 0x40
		if s.Measuring() {
			return []byte{daqRunning, s.protection(), 0, 0, 0}, 0
		}
		return []byte{0, s.protection(), 0, 0, 0}, 0
	case cmdGetSeed:
		return s.giveSeed(packet[1] == 0)
	case cmdUnlock:
		return s.takeKey(int(packet[1]), packet[2:min(len(packet), can.MaxClassicLen)])
	}
	if s.protection() != 0 {
		return nil, CodeLocked
	}
	return s.serveDAQ(c, packet)
}

func (s *Slave) giveSeed(first bool) ([]byte, Code) {
	session := &s.session
	switch {
	case s.protection() == 0:
		return []byte{0}, 0
	case first:
		session.seed, session.key, session.seeded = s.device.Seed, nil, true
	case len(session.seed) == 0:
		return nil, CodeSequence
	}
	n := min(len(session.seed), can.MaxClassicLen-2)
	reply := append([]byte{byte(len(session.seed))}, session.seed[:n]...)
	session.seed = session.seed[n:]
	return reply, 0
}

func (s *Slave) takeKey(remaining int, part []byte) ([]byte, Code) {
	session := &s.session
	if !session.seeded || len(session.seed) > 0 || len(session.key) > len(s.device.Key) {
		return nil, CodeSequence
	}
	if session.key = append(session.key, part[:min(remaining, len(part))]...); remaining <= len(part) {
		if !bytes.Equal(session.key, s.device.Key) {
			s.session = slaveSession{}
			return nil, CodeLocked
		}
		session.unlocked = true
	}
	return []byte{s.protection()}, 0
}
