package uds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
)

// Addressing is one of the three ways in which GB 39732 lets a tool reach an EDR.
type Addressing struct {
	Name       string
	Request    can.ID
	functional bool
	responses  can.Filter
}

// Addressings lists them.
func Addressings() []Addressing {
	long := func(value uint32) can.ID { return can.ID{Value: value, Extended: true} }
	return []Addressing{
		{"11-bit physical", can.ID{Value: 0x7F1}, false, can.Exactly(can.ID{Value: 0x7F9})},
		{"11-bit functional", can.ID{Value: 0x7DF}, true, can.Filter{ID: can.ID{Value: 0x700}, Mask: 0x700}},
		{"29-bit functional", long(0x18DBFFF1), true, can.Filter{ID: long(0x18DAF100), Mask: 0x1FFFFF00}},
	}
}

// Keys is the diagnostics section of a bench file for an ECU that answered on this id.
func (a Addressing) Keys(response can.ID) string {
	// By custom, an ECU listens 8 below the id on which it answers. In 29 bits, the two addresses change places.
	request := response.Value - 8
	if response.Extended {
		request = 0x18DA00F1 | response.Value&0xFF<<8
	}
	keys := fmt.Sprintf("request_id: 0x%X, response_id: 0x%X", request, response.Value)
	if a.functional {
		keys += fmt.Sprintf(", functional: true, functional_id: 0x%X", a.Request.Value)
	}
	return "diagnostics: {" + keys + "}"
}

// Try lists the ids on which something answers. It sends tester present, which some ECUs ignore, and asks for the
// newest record, which others do not answer while they have none. It takes only the first frame of a reply.
func (a Addressing) Try(ctx context.Context, bus can.Bus) ([]can.ID, error) {
	// By then the ECU has also given up a reply that got no flow control.
	const listen = 1500 * time.Millisecond
	const newestRecord = 0xFA13
	var (
		answered []can.ID
		event    can.Event
	)
	for _, request := range [][]byte{{ServiceTesterPresent, 0}, readRequest(newestRecord)} {
		frame := can.Frame{ID: a.Request, Len: can.MaxClassicLen}
		frame.Data[0] = byte(copy(frame.Data[1:], request))
		if err := bus.Send(&frame); err != nil {
			return nil, err
		}
		for end := bus.Now() + listen; bus.Now() < end && ctx.Err() == nil; {
			switch err := bus.Receive(min(end, bus.Now()+can.CancelLatency), &event); {
			case errors.Is(err, can.ErrTimeout):
			case err != nil:
				return nil, err
			case !event.Echo && a.responses.Accepts(event.Frame.ID) && startsReply(request, &event.Frame) && !slices.Contains(answered, event.Frame.ID):
				answered = append(answered, event.Frame.ID)
			}
		}
	}
	return answered, ctx.Err()
}

// startsReply reports whether a frame is the single or first frame of a reply to the request.
func startsReply(request []byte, frame *can.Frame) bool {
	const singleFrame, firstFrame = 0, 1
	var message []byte
	switch kind := frame.Data[0] >> 4; {
	case kind == singleFrame && frame.Data[0] != 0:
		message = frame.Data[1:]
	case kind == singleFrame, kind == firstFrame:
		// In a long FD frame, the length of a single frame takes a byte of its own.
		message = frame.Data[2:]
	default:
		return false
	}
	_, refused := negativeCode(request[0], message)
	return refused || message[0] == request[0]+PositiveOffset && echoes(request, message)
}
