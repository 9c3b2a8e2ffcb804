package canlog

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/klauspost/compress/zlib"

	"edrbench/internal/can"
)

// Limits of a BLF file. Vector's tools write containers of 128 KiB, which inflate about tenfold.
const (
	// MaxBLFObject bounds an object, and a container before and after it is inflated.
	MaxBLFObject = 16 << 20
	// MaxBLFRatio bounds how much a file inflates, beyond its first MaxBLFObject bytes.
	MaxBLFRatio = 100
)

const (
	blfSignature, objectSignature = "LOGG", "LOBJ"
	// The sizes of the part of the file's header that is read, of every object's header, and of a container's own.
	blfHeaderSize, objectHeaderSize, containerHeaderSize = 72, 16, 16

	objectCAN, objectContainer, objectCAN2, objectFD, objectFD64 = 1, 10, 86, 100, 101
)

var little = binary.LittleEndian

// blfReader reads Vector's Binary Logging Format. Its objects lie in containers, and may run from one into the next.
type blfReader struct {
	visit func(*Entry) error
	start time.Time
	entry Entry
	// pending holds the inflated bytes that are not yet a whole object.
	pending  bytes.Buffer
	inflated int64
}

func scanBLF(in *bufio.Reader, visit func(*Entry) error) error {
	header, err := in.Peek(blfHeaderSize)
	if err != nil {
		return fmt.Errorf("byte %d: the BLF header is cut short", len(header))
	}
	b := blfReader{visit: visit, start: systemTime(header[40:])}
	offset := int64(little.Uint32(header[4:]))
	if offset < blfHeaderSize || offset > MaxBLFObject {
		return fmt.Errorf("byte 4: a BLF header cannot have %d bytes", offset)
	}
	var object bytes.Buffer
	for _, err = in.Discard(int(offset)); err == nil; {
		head, peekErr := in.Peek(3 + objectHeaderSize)
		if err = peekErr; err != nil {
			break
		}
		var padding, size int
		if padding, size, err = objectAt(head); err != nil {
			break
		}
		object.Reset()
		_, cut := io.CopyN(&object, in, int64(padding+size))
		if err = b.take(object.Bytes()[padding:], offset+int64(object.Len()), cut != nil); err == nil {
			offset, err = offset+int64(object.Len()), cut
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("the object at byte %d: %w", offset, err)
}

func systemTime(b []byte) time.Time {
	at := func(i int) int { return int(little.Uint16(b[2*i:])) }
	if at(0) < 1970 || at(0) > 2200 {
		return time.Unix(0, 0).UTC()
	}
	return time.Date(at(0), time.Month(at(1)), at(3), at(4), at(5), at(6), at(7)*1e6, time.UTC)
}

// objectAt finds the next object. Writers differ on the up to three bytes of padding before it.
func objectAt(data []byte) (padding, size int, err error) {
	for ; string(data[padding:padding+4]) != objectSignature; padding++ {
		if padding == 3 {
			return 0, 0, errors.New("the signature " + objectSignature + " is missing")
		}
	}
	if size = int(little.Uint32(data[padding+8:])); size < objectHeaderSize || size > MaxBLFObject {
		return 0, 0, fmt.Errorf("a size of %d bytes is not from %d to %d", size, objectHeaderSize, MaxBLFObject)
	}
	return padding, size, nil
}

// take reads an object at the top of the file, which ends at the byte end. One that is cut gives what it has.
func (b *blfReader) take(object []byte, end int64, cut bool) error {
	isContainer := little.Uint32(object[12:]) == objectContainer
	switch short := len(object) < objectHeaderSize+containerHeaderSize; {
	case cut && (short || !isContainer):
		return nil
	case !isContainer:
		return b.frame(object)
	case short:
		return errors.New("the container is too short")
	}
	const stored, deflated = 0, 2
	var (
		content io.Reader = bytes.NewReader(object[objectHeaderSize+containerHeaderSize:])
		n       int64
		err     error
	)
	if method := little.Uint16(object[objectHeaderSize:]); method == deflated {
		content, err = zlib.NewReader(content)
	} else if method != stored {
		return fmt.Errorf("the compression method %d is unknown", method)
	}
	if err == nil {
		n, err = b.pending.ReadFrom(io.LimitReader(content, MaxBLFObject+1))
	}
	if b.inflated += n; n > MaxBLFObject || b.inflated > MaxBLFObject+MaxBLFRatio*end {
		return fmt.Errorf("it inflates to over %d MiB, or the file to over %d times its size", MaxBLFObject>>20, MaxBLFRatio)
	} else if err != nil && !cut {
		return fmt.Errorf("inflating it: %s", err.Error())
	}
	for b.pending.Len() >= 3+objectHeaderSize {
		padding, size, err := objectAt(b.pending.Bytes())
		if err != nil || padding+size > b.pending.Len() {
			return err
		}
		if err := b.frame(b.pending.Next(padding + size)[padding:]); err != nil {
			return err
		}
	}
	return nil
}

// frame visits an object if it is a data frame.
func (b *blfReader) frame(object []byte) error {
	const timedHeaderSize, tenMicroseconds, extendedBit = 32, 1, 1 << 31
	// data is where the frame's bytes start in the object's body.
	var data int
	kind := little.Uint32(object[12:])
	switch kind {
	case objectCAN, objectCAN2:
		data = 8
	case objectFD:
		data = 20
	case objectFD64:
		data = 40
	default:
		return nil
	}
	headerSize := int(little.Uint16(object[4:]))
	if headerSize < timedHeaderSize || headerSize+data > len(object) {
		return errors.New("a frame in it is too short")
	}
	body, e := object[headerSize:], &b.entry
	channel, length, remote := int(little.Uint16(body)), int(min(body[3], can.MaxClassicLen)), body[2]&0x80 != 0
	*e = Entry{Sent: body[2]&1 != 0}
	switch kind {
	case objectFD:
		length, e.Frame.FD, e.Frame.BitRateSwitch = int(body[14]), body[13]&1 != 0, body[13]&2 != 0
	case objectFD64:
		flags := little.Uint32(body[12:])
		channel, length, remote, e.Sent = int(body[0]), int(body[2]), flags&ascFlagRemote != 0, body[34] != 0
		e.Frame.FD, e.Frame.BitRateSwitch = flags&ascFlagFD != 0, flags&ascFlagBitRateSwitch != 0
	}
	if remote {
		return nil
	}
	if !e.Frame.FD {
		length = min(length, can.MaxClassicLen)
	}
	at, id := time.Duration(little.Uint64(object[24:])), little.Uint32(body[4:])
	if little.Uint32(object[16:]) == tenMicroseconds {
		at *= 10 * time.Microsecond
	}
	e.Time, e.Channel = b.start.Add(at), strconv.Itoa(channel)
	e.Frame.ID, e.Frame.Len = can.ID{Value: id & can.MaxExtendedID, Extended: id&extendedBit != 0}, uint8(length)
	if err := e.Frame.Validate(); err != nil {
		return err
	}
	// An object may hold fewer bytes than its frame had. Vector's tools then show zeros.
	copy(e.Frame.Payload(), body[data:])
	return b.visit(e)
}
