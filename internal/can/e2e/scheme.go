package e2e

import (
	"fmt"
	"math/bits"
	"slices"

	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
)

const (
	longestCounter = 32
	// Profile 1 keeps the counter value 15 to mean "invalid".
	profile1Values = 15
)

// Scheme protects the frames of one message. It never changes, so goroutines may share it.
type Scheme struct {
	algorithm, mode   string
	counter, checksum *dbc.Signal
	// The counter takes counterValues values, from counterFirst up.
	counterFirst, counterValues uint64
	length                      int
	// The checksum lies in the bytes from checksumAt up to checksumEnd.
	checksumAt, checksumEnd int
	// dataID holds the low and high byte, or profile 2's list.
	dataID   []byte
	nibbleAt int
	signals  []*dbc.Signal
}

// New checks the settings against the message.
func New(message *dbc.Message, s Settings) (*Scheme, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	s = s.lowerCase()
	scheme := &Scheme{algorithm: s.Algorithm, mode: s.DataIDMode, length: message.Length}
	if s.DataID != nil {
		scheme.dataID = []byte{byte(*s.DataID), byte(*s.DataID >> 8)}
	}
	for _, id := range s.DataIDList {
		scheme.dataID = append(scheme.dataID, byte(id))
	}
	if err := scheme.setCounter(message, s.Counter); err != nil {
		return nil, fmt.Errorf("counter: %w", err)
	}
	if err := scheme.setChecksum(message, s.Checksum); err != nil {
		return nil, fmt.Errorf("checksum: %w", err)
	}
	if err := scheme.setNibble(message); err != nil {
		return nil, fmt.Errorf("data_id_mode: %w", err)
	}
	if err := message.Check(scheme.signals...); err != nil {
		return nil, err
	}
	return scheme, nil
}

func (s *Scheme) use(message *dbc.Message, name string) (*dbc.Signal, error) {
	signal, err := message.Signal(name)
	if err != nil {
		return nil, err
	}
	if signal.Float {
		return nil, fmt.Errorf("signal %s is a float", name)
	}
	s.signals = append(s.signals, signal)
	return signal, message.Check(signal)
}

func (s *Scheme) setCounter(message *dbc.Message, name string) (err error) {
	if name == "" {
		return nil
	}
	if s.counter, err = s.use(message, name); err != nil {
		return err
	}
	c := s.counter
	if c.Length > longestCounter {
		return fmt.Errorf("signal %s has %d bits; the limit is %d", name, c.Length, longestCounter)
	}
	s.counterValues = 1 << c.Length
	switch s.algorithm {
	case E2EProfile1:
		s.counterValues = profile1Values
		return s.needLength(c, 4)
	case E2EProfile2:
		return s.needLength(c, 4)
	case E2EProfile5:
		return s.needLength(c, 8)
	}
	if last := min(c.Max, float64(s.counterValues-1)); c.Scale == 1 && c.Offset == 0 && c.Min >= 0 && last >= c.Min+1 {
		s.counterFirst = uint64(c.Min)
		s.counterValues = uint64(last) - s.counterFirst + 1
	}
	return nil
}

func (s *Scheme) setChecksum(message *dbc.Message, name string) (err error) {
	if name == "" {
		return nil
	}
	if s.checksum, err = s.use(message, name); err != nil {
		return err
	}
	first, last, filled := s.checksum.Bytes()
	s.checksumAt, s.checksumEnd = first, last+1
	switch s.algorithm {
	case XOR:
		return s.needLength(s.checksum, 4, 8)
	case Sum:
		return s.needLength(s.checksum, 4, 8, 16)
	case E2EProfile5:
		err = s.needLength(s.checksum, 16)
	default:
		err = s.needLength(s.checksum, 8)
	}
	if err == nil && !filled {
		return fmt.Errorf("signal %s does not start on a byte boundary, as %s needs", name, s.algorithm)
	}
	return err
}

// setNibble finds the place of the data id's high nibble: the upper half of the counter's byte.
func (s *Scheme) setNibble(message *dbc.Message) error {
	if s.mode != ModeNibble {
		return nil
	}
	s.nibbleAt, _, _ = s.counter.Bytes()
	if s.bitsInCounterByte(s.counter) != 0x0F {
		return fmt.Errorf("%s needs the counter %s in the low half of a byte", ModeNibble, s.counter.Name)
	}
	for _, signal := range message.Signals {
		if signal.Length == 4 && s.bitsInCounterByte(signal) == 0xF0 && message.Check(s.counter, signal) == nil {
			s.signals = append(s.signals, signal)
			break
		}
	}
	return nil
}

func (s *Scheme) bitsInCounterByte(signal *dbc.Signal) byte {
	var frame can.Frame
	signal.Put(&frame, ^uint64(0))
	return frame.Data[s.nibbleAt]
}

func (s *Scheme) needLength(signal *dbc.Signal, lengths ...int) error {
	if slices.Contains(lengths, signal.Length) {
		return nil
	}
	wanted := fmt.Sprint(lengths[0])
	for _, length := range lengths[1:] {
		wanted += fmt.Sprint(" or ", length)
	}
	return fmt.Errorf("signal %s has %d bits, but %s needs %s", signal.Name, signal.Length, s.algorithm, wanted)
}

// Signals returns the signals that Apply writes.
func (s *Scheme) Signals() []*dbc.Signal { return slices.Clone(s.signals) }

// Apply sets the counter for the sequence-th frame, counted from 0, and then the checksum.
func (s *Scheme) Apply(frame *can.Frame, sequence uint64) {
	if s.counter != nil {
		s.counter.Put(frame, s.counterFirst+sequence%s.counterValues)
	}
	if s.mode == ModeNibble {
		frame.Data[s.nibbleAt] = s.dataID[1]<<4 | frame.Data[s.nibbleAt]&0x0F
	}
	if s.checksum != nil {
		s.checksum.Put(frame, s.compute(frame))
	}
}

// compute returns the raw value that the checksum signal should have.
func (s *Scheme) compute(frame *can.Frame) uint64 {
	before, after := frame.Data[:s.checksumAt], frame.Data[s.checksumEnd:s.length]
	switch s.algorithm {
	case CRC8J1850:
		return uint64(^tableJ1850.crc8(tableJ1850.crc8(0xFF, before), after))
	case E2EProfile1:
		return uint64(tableJ1850.crc8(tableJ1850.crc8(s.profile1Start(frame), before), after))
	case E2EProfile2:
		counter, data := s.counter.Get(frame), tableH2F.crc8(tableH2F.crc8(0xFF, before), after)
		return uint64(^tableH2F.crc8(data, s.dataID[counter:counter+1]))
	case E2EProfile5:
		crc := tableCCITT.crc16(0xFFFF, before, after, s.dataID)
		// The low byte goes first on the wire, however the DBC describes the signal.
		if s.checksum.BigEndian {
			crc = bits.ReverseBytes16(crc)
		}
		return uint64(crc)
	default:
		return s.fold(*frame)
	}
}

// profile1Start is the CRC over the data id. Unlike SAE J1850, the profile starts at 0 and inverts nothing.
func (s *Scheme) profile1Start(frame *can.Frame) byte {
	switch s.mode {
	case ModeLow:
		return tableJ1850.crc8(0, s.dataID[:1])
	case ModeAlternating:
		odd := s.counter.Get(frame) % 2
		return tableJ1850.crc8(0, s.dataID[odd:odd+1])
	case ModeNibble:
		return tableJ1850.crc8(0, []byte{s.dataID[0], 0})
	default:
		return tableJ1850.crc8(0, s.dataID)
	}
}

// fold is the XOR or sum of the bytes, or of the nibbles for a checksum of four bits, with the checksum as zero.
func (s *Scheme) fold(frame can.Frame) uint64 {
	s.checksum.Put(&frame, 0)
	var xor, sum, highNibbles uint64
	for _, b := range frame.Data[:s.length] {
		xor ^= uint64(b)
		sum += uint64(b)
		highNibbles += uint64(b >> 4)
	}
	if s.checksum.Length == 4 {
		xor, sum = xor^xor>>4, sum+highNibbles
	}
	mask := uint64(1)<<s.checksum.Length - 1
	if s.algorithm == XOR {
		return xor & mask
	}
	return sum & mask
}
