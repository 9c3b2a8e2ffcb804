package uds

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/virtual"
)

const (
	ms        = time.Millisecond
	newestDID = 0xFA13
	recordLen = 772
)

type handlerFunc func(now time.Duration, request []byte) Reply

func (f handlerFunc) Handle(now time.Duration, request []byte) Reply { return f(now, request) }

func pattern(length int, salt byte) []byte {
	data := make([]byte, length)
	for i := range data {
		data[i] = byte(i) ^ byte(i>>8)*37 + salt
	}
	return data
}

func positive(request []byte, data ...byte) Reply {
	return Reply{Data: slices.Concat([]byte{request[0] + PositiveOffset}, request[1:], data)}
}

// recorder answers every read with the same record, and agrees to everything else.
func recorder(_ time.Duration, request []byte) Reply {
	if request[0] == ServiceReadData {
		return positive(request, pattern(recordLen, 0)...)
	}
	return positive(request[:min(len(request), 4)])
}

// bench is a Client and some nodes on a virtual bus, with a log of what the Client sent.
type bench struct {
	*Client
	tb      testing.TB
	network *virtual.Network
	port    *virtual.Port
	// sent is the Client's frames, and requests the messages that reached the Server's handler.
	sent     []can.Event
	requests [][]byte
}

func newBench(tb testing.TB, s Settings, nodes ...can.Node) *bench {
	tb.Helper()
	b := &bench{tb: tb}
	b.network = virtual.New(append(nodes, sniffer{b, s})...)
	b.port = b.network.Open()
	var err error
	if b.Client, err = NewClient(b.port, s); err != nil {
		tb.Fatal(err)
	}
	return b
}

func newServer(tb testing.TB, s Settings, handle handlerFunc) *Server {
	tb.Helper()
	server, err := NewServer(s, handle)
	if err != nil {
		tb.Fatal(err)
	}
	return server
}

func serve(tb testing.TB, s Settings, handle handlerFunc) *bench {
	tb.Helper()
	var b *bench
	b = newBench(tb, s, newServer(tb, s, func(now time.Duration, request []byte) Reply {
		b.requests = append(b.requests, bytes.Clone(request))
		return handle(now, request)
	}))
	return b
}

type sniffer struct {
	bench    *bench
	settings Settings
}

func (s sniffer) Receive(at time.Duration, frame *can.Frame) {
	if frame.ID == s.settings.RequestCANID() || frame.ID == s.settings.FunctionalCANID() {
		s.bench.sent = append(s.bench.sent, can.Event{At: at, Frame: *frame})
	}
}
func (sniffer) Due() time.Duration                  { return can.Never }
func (sniffer) Step(time.Duration, *can.Frame) bool { return false }

func (b *bench) wantRead(did uint16, want []byte) {
	b.tb.Helper()
	got, err := b.Read(b.tb.Context(), did)
	if err != nil || !bytes.Equal(got, want) {
		b.tb.Fatalf("Read(%04X) = %d bytes [%s], %v; want %d bytes [%s]", did, len(got), excerpt(got), err, len(want), excerpt(want))
	}
}
