package uds

import (
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/isotp"
)

// A node sees no echoes, so it spaces its frames by about twice their length at 500 kbit/s. That keeps
// a short transmit queue from filling and leaves half the bus to others.
const (
	classicFrameGap = 500 * time.Microsecond
	fdFrameGap      = 2500 * time.Microsecond
)

// Handler is an ECU's diagnostic application.
type Handler interface {
	// Handle gets a request of at least one byte, with the suppress bit cleared, valid during the call.
	Handle(now time.Duration, request []byte) Reply
}

// Reply is a Handler's answer.
type Reply struct {
	// Data is the whole response, or nil for silence. The Server copies it.
	Data []byte
	// Delay holds it back. Beyond P2, the Server sends "response pending" meanwhile.
	Delay time.Duration
}

// Server is the ECU's end of UDS on ISO-TP, as a can.Node. While a reply is delayed, it refuses other
// requests as busy; a new reply replaces one that is still being sent.
type Server struct {
	addresses
	handler    Handler
	p2, p2Star time.Duration
	sender     *isotp.Sender
	receiver   *isotp.Receiver
	due        time.Duration

	// reply is the response to service. It goes out at replyAt, and "response pending" at pendingAt.
	reply              []byte
	service            byte
	replyAt, pendingAt time.Duration
}

// NewServer returns a Server that listens on the request and functional ids.
func NewServer(s Settings, handler Handler) (*Server, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	config := s.transport()
	config.Gap = classicFrameGap
	if s.FD {
		config.Gap = fdFrameGap
	}
	server := &Server{addresses: s.addresses(), handler: handler, p2: s.P2, p2Star: s.P2Star}
	server.sender = isotp.NewSender(config, server.request)
	server.receiver = isotp.NewReceiver(config, server.request, server.response)
	server.receiver.Flow = s.flow()
	server.Abort()
	return server, nil
}

// Abort drops the transfers in progress and any delayed reply.
func (s *Server) Abort() {
	s.sender.Abort()
	s.receiver.Abort()
	s.due, s.replyAt, s.pendingAt = can.Never, can.Never, can.Never
}

// Receive takes a frame from the bus.
func (s *Server) Receive(at time.Duration, frame *can.Frame) {
	if frame.ID == s.request.ID || frame.ID == s.functional.ID {
		s.receive(at, frame)
	}
}

func (s *Server) receive(at time.Duration, frame *can.Frame) {
	// An ECU has nobody to tell of a failed transfer: it drops it, and the tester times out.
	if s.request.Payload(frame) != nil {
		_ = s.sender.Receive(at, frame)
		if request, _ := s.receiver.Receive(at, frame); request != nil {
			s.serve(at, request, false)
		}
	} else if request := isotp.Single(s.functional, frame); request != nil {
		s.serve(at, slices.Clone(request), true)
	}
	s.schedule()
}

func (s *Server) serve(now time.Duration, request []byte, functional bool) {
	service, suppress := request[0], suppressed(request)
	if keepAlive := suppress && service == ServiceTesterPresent; s.replyAt != can.Never && !keepAlive {
		s.send(now, Negative(service, NRCBusyRepeatRequest))
		return
	}
	if suppress {
		request[1] &^= SuppressPositive
	}
	reply := s.handler.Handle(now, request)
	// After "response pending" the tester needs a last word, whatever would have been suppressed.
	slow := reply.Delay > s.p2
	if len(reply.Data) == 0 || s.replyAt != can.Never || !slow && withheld(service, reply.Data, suppress, functional) {
		return
	}
	s.sender.Abort()
	s.service, s.reply = service, append(s.reply[:0], reply.Data...)
	s.replyAt = now + min(max(reply.Delay, 0), can.Never-1-now)
	if slow {
		s.pendingAt = now
	}
}

func withheld(service byte, reply []byte, suppress, functional bool) bool {
	code, negative := negativeCode(service, reply)
	if !negative {
		return suppress
	}
	return functional && slices.Contains([]byte{
		NRCServiceNotSupported, NRCSubFunctionNotSupported, NRCRequestOutOfRange,
		NRCSubFunctionNotSupportedInSession, NRCServiceNotSupportedInSession,
	}, code)
}

func (s *Server) send(now time.Duration, message []byte) {
	if err := s.sender.Start(now, s.response, message); err != nil {
		s.send(now, Negative(s.service, NRCResponseTooLong))
	}
}

// Due is when Step should next be called, or can.Never.
func (s *Server) Due() time.Duration { return s.due }

func (s *Server) schedule() { s.due = min(s.sender.Due(), s.receiver.Due(), s.replyAt, s.pendingAt) }

// Step does the work that is due, and reports whether it filled in a frame to send.
func (s *Server) Step(now time.Duration, frame *can.Frame) bool {
	defer s.schedule()
	if filled, _ := s.receiver.Step(now, frame); filled {
		return true
	}
	if filled, _ := s.sender.Step(now, frame); filled {
		return true
	}
	switch {
	case s.replyAt <= now:
		s.replyAt, s.pendingAt = can.Never, can.Never
		s.send(now, s.reply)
	case s.pendingAt <= now:
		s.pendingAt = now + s.p2Star/2
		s.send(now, Negative(s.service, NRCResponsePending))
	}
	filled, _ := s.sender.Step(now, frame)
	return filled
}
