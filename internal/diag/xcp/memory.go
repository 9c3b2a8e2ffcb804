package xcp

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"math"
)

// Upload reads a block. The commands for it are optional.
func (m *Master) Upload(ctx context.Context, block Block) ([]byte, error) {
	return m.UploadFrom(ctx, m.settings.AddressExtension, block)
}

// UploadFrom reads a block of another address extension than the one that is measured.
func (m *Master) UploadFrom(ctx context.Context, extension int, block Block) ([]byte, error) {
	if _, err := m.request(ctx, cmdSetMTA, m.mtaArguments(extension, block.Address)...); err != nil {
		return nil, err
	}
	return m.uploadOn(ctx, block.Size)
}

// UploadSize is the number of bytes that one command reads.
func (m *Master) UploadSize() int { return m.commandSize - 1 }

// uploadOn reads from the slave's memory transfer address (MTA), which moves on by itself.
func (m *Master) uploadOn(ctx context.Context, size int) ([]byte, error) {
	var data []byte
	for len(data) < size {
		part := min(size-len(data), m.UploadSize())
		reply, err := m.request(ctx, cmdUpload, byte(part))
		if err == nil {
			reply, err = uploaded(reply, part)
		}
		if err != nil {
			return nil, err
		}
		data = append(data, reply...)
	}
	return data, nil
}

func uploaded(reply []byte, size int) ([]byte, error) {
	if len(reply) <= size {
		return nil, fmt.Errorf("the XCP reply % X to UPLOAD is %w", reply, errShortReply)
	}
	return reply[1:][:size], nil
}

func (m *Master) mtaArguments(extension int, address uint32) []byte {
	return m.order.AppendUint32([]byte{0, 0, byte(extension)}, address)
}

func (m *Master) checksumArguments(size int) []byte {
	return m.order.AppendUint32([]byte{0, 0, 0}, uint32(size))
}

// EPK asks for the name of the ECU's build. It is empty if the slave does not tell.
func (m *Master) EPK(ctx context.Context) (string, error) {
	reply, err := m.request(ctx, cmdGetID, idEPK)
	var text []byte
	if err == nil {
		if length := int(min(m.order.Uint32(reply[4:]), math.MaxUint8)); reply[1]&idInReply == 0 {
			text, err = m.uploadOn(ctx, length)
		} else if length <= len(reply[8:]) {
			text = reply[8:][:length]
		}
	}
	if Unavailable(err) {
		return "", nil
	}
	return string(bytes.TrimRight(text, "\x00")), err
}

// The kinds of checksum. Those before checksumCRC16 add up bytes or words.
const (
	checksumAdd11 = iota + 1
	checksumAdd12
	checksumAdd14
	checksumAdd22
	checksumAdd24
	checksumAdd44
	checksumCRC16
	checksumCCITT
	checksumCRC32
)

// ChecksumAlignment divides the address and the size of a block that a slave of any kind can add up.
const ChecksumAlignment = 4

// Checksum is a slave's checksum of a block.
type Checksum struct {
	kind  byte
	value uint32
	order byteOrder
}

// Checksum has the slave work out a block's checksum. The command is optional.
func (m *Master) Checksum(ctx context.Context, block Block) (Checksum, error) {
	reply, err := m.request(ctx, cmdSetMTA, m.mtaArguments(m.settings.AddressExtension, block.Address)...)
	if err == nil {
		reply, err = m.request(ctx, cmdChecksum, m.checksumArguments(block.Size)...)
	}
	if err != nil {
		return Checksum{}, err
	}
	return Checksum{reply[1], m.order.Uint32(reply[4:]), m.order}, nil
}

// Strong reports whether the checksum is a CRC. A sum misses changes that cancel, and safety
// firmware often keeps a value beside its inverse.
func (c Checksum) Strong() bool { return c.kind >= checksumCRC16 && c.kind <= checksumCRC32 }

// Of reports whether this is the checksum of data. It is false for a kind that the standard does not define.
func (c Checksum) Of(data []byte) bool {
	switch c.kind {
	case checksumAdd11:
		return uint8(c.value) == uint8(c.sum(data, 1))
	case checksumAdd12:
		return uint16(c.value) == uint16(c.sum(data, 1))
	case checksumAdd14:
		return c.value == c.sum(data, 1)
	case checksumAdd22:
		return uint16(c.value) == uint16(c.sum(data, 2))
	case checksumAdd24:
		return c.value == c.sum(data, 2)
	case checksumAdd44:
		return c.value == c.sum(data, 4)
	case checksumCRC16:
		return uint16(c.value) == crc16(data)
	case checksumCCITT:
		return uint16(c.value) == crcCCITT(data)
	}
	return c.kind == checksumCRC32 && c.value == crc32.ChecksumIEEE(data)
}

func (c Checksum) sum(data []byte, width int) (sum uint32) {
	for ; len(data) >= width; data = data[width:] {
		switch width {
		case 1:
			sum += uint32(data[0])
		case 2:
			sum += uint32(c.order.Uint16(data))
		default:
			sum += c.order.Uint32(data)
		}
	}
	return sum
}

func crc16(data []byte) (crc uint16) {
	const reflectedPolynomial = 0xA001
	for _, b := range data {
		crc ^= uint16(b)
		for range 8 {
			crc = crc>>1 ^ crc&1*reflectedPolynomial
		}
	}
	return crc
}

func crcCCITT(data []byte) uint16 {
	const polynomial = 0x1021
	crc := uint16(math.MaxUint16)
	for _, b := range data {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*polynomial
		}
	}
	return crc
}
