package uds

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"edrbench/internal/can"
	"edrbench/internal/can/virtual"
	"edrbench/internal/diag/isotp"
)

func TestReadRecord(t *testing.T) {
	b := serve(t, DefaultSettings(), recorder)
	b.port.Play(&ticker{})
	b.wantRead(newestDID, pattern(recordLen, 0))
	if len(b.sent) != 2 || b.count("03 22 FA 13 00 00 00 00") != 1 || b.count("30 00 00 00 00 00 00 00") != 1 {
		t.Errorf("sent %v; want only the request and a flow control", b.sent)
	}
}

func TestRoundTripInEverySetUp(t *testing.T) {
	for seed := range 300 {
		s := rapid.Custom(func(t *rapid.T) Settings {
			s := DefaultSettings()
			s.FD, s.Functional, s.ExtendedIDs = rapid.Bool().Draw(t, "fd"), rapid.Bool().Draw(t, "functional"), rapid.Bool().Draw(t, "29")
			if s.ExtendedAddressing = rapid.Bool().Draw(t, "address"); s.ExtendedAddressing {
				s.RequestAddress, s.ResponseAddress, s.FunctionalAddress = 0x01, 0xF1, 0xDF
			}
			s.BlockSize = rapid.IntRange(0, 255).Draw(t, "block")
			s.STmin = time.Duration(rapid.IntRange(0, 3000).Draw(t, "st_min")) * time.Microsecond
			return s
		}).Example(seed)
		request := append([]byte{0x36}, pattern(rapid.IntRange(0, 5000).Example(seed), 0)...)
		b := serve(t, s, func(_ time.Duration, request []byte) Reply { return positive(request) })
		if reply, err := b.Request(t.Context(), request); err != nil || !bytes.Equal(reply, positive(request).Data) {
			t.Fatalf("%d bytes with %+v: got %d bytes, %v", len(request), s, len(reply), err)
		}
	}
}

func TestRefusalIsNamed(t *testing.T) {
	b := serve(t, DefaultSettings(), func(time.Duration, []byte) Reply { return Reply{Data: Negative(0x22, 0x31)} })
	_, err := b.Read(t.Context(), 0xFA15)
	const want = "reading DID 0xFA15: the ECU refused service 0x22 with NRC 0x31 (request out of range)"
	if !IsNegative(err, NRCRequestOutOfRange) || err.Error() != want || len(b.requests) != 1 {
		t.Errorf("%d requests, %v", len(b.requests), err)
	}
}

func TestBusyIsRepeatedABoundedNumberOfTimes(t *testing.T) {
	for busy, succeeds := range map[int]bool{10: true, 11: false} {
		b := serve(t, DefaultSettings(), func(now time.Duration, request []byte) Reply {
			if busy--; busy >= 0 {
				return Reply{Data: Negative(request[0], NRCBusyRepeatRequest)}
			}
			return recorder(now, request)
		})
		_, err := b.Read(t.Context(), newestDID)
		if (err == nil) != succeeds || len(b.requests) != 11 || b.port.Now() < 2*time.Second {
			t.Errorf("%d requests in %v: %v", len(b.requests), b.port.Now(), err)
		}
	}
}

func TestSilence(t *testing.T) {
	for name, test := range map[string]struct {
		pendings int
		after    time.Duration
	}{"no reply": {0, 250 * ms}, "one 0x78": {1, 5200 * ms}, "endless 0x78": {99, 30 * time.Second}} {
		b, _ := newScript(t, DefaultSettings(), func(ecu *script, _ []byte) {
			for i := range time.Duration(test.pendings) {
				ecu.send(i*time.Second, "03 7F 22 78")
			}
		})
		b.port.Play(&ticker{})
		if _, err := b.Read(t.Context(), newestDID); !errors.Is(err, ErrSilent) || b.port.Now() != test.after {
			t.Errorf("%s: %v after %v; want silence after %v", name, err, b.port.Now(), test.after)
		}
	}
}

func TestSuppressedRequestSucceedsBySilence(t *testing.T) {
	b := serve(t, DefaultSettings(), recorder)
	if reply, err := b.Request(t.Context(), []byte{0x85, 0x82}); reply != nil || err != nil {
		t.Errorf("got % X, %v", reply, err)
	}
}

func TestOversizedReplyIsRefusedAtItsFirstFrame(t *testing.T) {
	b, _ := newScript(t, DefaultSettings(), func(ecu *script, data []byte) {
		if starts(data, "03 22") {
			ecu.send(ms, "10 00 FF FF FF FF 62 FA")
		}
	})
	if _, err := b.Read(t.Context(), newestDID); !errors.Is(err, isotp.ErrLength) || b.count("03 22") != 1 || b.count("32") != 1 {
		t.Errorf("sent %d frames and got %v; want one request and an overflow", len(b.sent), err)
	}
}

func TestFaultsEndARequestButNoticesDoNot(t *testing.T) {
	for _, kind := range []can.FaultKind{can.FaultNotice, can.FaultBusOff, can.FaultOverflow, can.FaultLinkDown} {
		for _, at := range []time.Duration{0, 20 * ms} {
			b := serve(t, DefaultSettings(), recorder)
			b.Reconnect(&faultAt{Bus: b.port, at: at, fault: &can.Fault{Kind: kind}})
			_, err := b.Read(t.Context(), newestDID)
			if fault, ok := errors.AsType[*can.Fault](err); kind == can.FaultNotice && err != nil ||
				kind != can.FaultNotice && (!ok || fault.Kind != kind) {
				t.Errorf("%s at %v: %v", kind, at, err)
			}
		}
	}
}

// mute is a bus on which nothing gets out.
type mute struct {
	can.Bus
	err error
}

func (m mute) Send(*can.Frame) error { return m.err }

func TestFrameThatNeverLeavesIsTheRigsFault(t *testing.T) {
	for want, sendErr := range map[can.FaultKind]error{can.FaultNoAck: nil, can.FaultQueueFull: &can.Fault{Kind: can.FaultQueueFull}} {
		b := serve(t, DefaultSettings(), recorder)
		b.Reconnect(mute{b.port, sendErr})
		_, err := b.Read(t.Context(), newestDID)
		if fault, ok := errors.AsType[*can.Fault](err); !ok || fault.Kind != want || errors.Is(err, ErrSilent) {
			t.Errorf("got %v; want %s", err, want)
		}
	}
}

func TestCancellationIsPrompt(t *testing.T) {
	b := serve(t, DefaultSettings(), func(_ time.Duration, request []byte) Reply {
		return Reply{Data: positive(request).Data, Delay: can.Never}
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b.Reconnect(&faultAt{Bus: b.port, at: time.Second, cancel: cancel})
	if _, err := b.Read(ctx, newestDID); !errors.Is(err, context.Canceled) || b.port.Now() > time.Second+can.CancelLatency {
		t.Errorf("%v at %v", err, b.port.Now())
	}
}

// stalling is a host that is descheduled for three seconds after it sends a flow control.
type stalling struct {
	can.Bus
	other *virtual.Port
}

func (s stalling) Send(frame *can.Frame) error {
	err := s.Bus.Send(frame)
	if frame.Data[0] == 0x30 {
		_ = s.other.Receive(s.Now()+3*time.Second, &can.Event{})
	}
	return err
}

func TestHostThatFallsBehindDoesNotBlameTheECU(t *testing.T) {
	b := serve(t, DefaultSettings(), recorder)
	b.port.Play(&ticker{})
	b.Reconnect(stalling{b.port, b.network.Open(can.Exactly(can.ID{}))})
	b.wantRead(newestDID, pattern(recordLen, 0))
	if len(b.requests) != 1 || b.port.Now() < 3*time.Second {
		t.Errorf("%d requests in %v", len(b.requests), b.port.Now())
	}
}

func TestOtherTrafficCostsNoAllocation(t *testing.T) {
	allocations := func(delay time.Duration) float64 {
		s := DefaultSettings()
		s.P2 = 4 * time.Second
		b := serve(t, s, func(_ time.Duration, request []byte) Reply {
			return Reply{Data: positive(request).Data, Delay: delay}
		})
		b.port.Play(&ticker{})
		return testing.AllocsPerRun(5, func() { b.wantRead(newestDID, nil) })
	}
	if quick, slow := allocations(0), allocations(3*time.Second); slow > quick+10 {
		t.Errorf("%v allocations with 3000 other frames, %v with none", slow, quick)
	}
}

func TestEmptyRequestIsRefused(t *testing.T) {
	b := serve(t, DefaultSettings(), recorder)
	if _, err := b.Request(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "not 0") || len(b.sent) != 0 {
		t.Errorf("sent %d frames, %v", len(b.sent), err)
	}
}

func BenchmarkReadRecord(b *testing.B) {
	s, reply := DefaultSettings(), recorder(0, []byte{0x22, 0xFA, 0x13})
	port := virtual.New(newServer(b, s, func(time.Duration, []byte) Reply { return reply })).Open()
	port.Play(&ticker{})
	client, err := NewClient(port, s)
	b.ReportAllocs()
	for err == nil && b.Loop() {
		_, err = client.Read(b.Context(), newestDID)
	}
	if err != nil {
		b.Fatal(err)
	}
}
