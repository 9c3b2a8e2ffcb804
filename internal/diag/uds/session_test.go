package uds

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"edrbench/internal/can"
)

// guarded is an ECU that gives its record only when unlocked in the extended session.
type guarded struct {
	extended, unlocked bool
	last, readyAt      time.Duration
	// refusal is the code for a read in the default session.
	refusal byte
}

func (g *guarded) handle(now time.Duration, request []byte) Reply {
	if now-g.last > 5*time.Second {
		g.extended, g.unlocked = false, false
	}
	g.last = now
	refuse := func(code byte) Reply { return Reply{Data: Negative(request[0], code)} }
	switch {
	case starts(request, "10"):
		g.extended, g.unlocked = request[1] == SessionExtended, false
	case starts(request, "3E"):
	case !g.extended:
		return refuse(g.refusal)
	case starts(request, "27 11") && now < g.readyAt:
		return refuse(NRCTimeDelayNotExpired)
	case starts(request, "27 11"):
		return positive(request, 0x0A, 0xBC)
	case starts(request, "27 12"):
		if g.unlocked = starts(request, "27 12 0A BC 11"); !g.unlocked {
			return refuse(NRCInvalidKey)
		}
		return positive(request[:2])
	case !g.unlocked:
		return refuse(NRCSecurityAccessDenied)
	case starts(request, "22"):
		return positive(request, 0x2A)
	}
	return positive(request)
}

func guardedSettings(keyScript string) Settings {
	s := DefaultSettings()
	s.Session, s.Security.Level = SessionExtended, 0x11
	s.Security.KeyCommand = []string{"sh", "-c", keyScript, "key"}
	return s
}

const (
	rightKey = `printf '0x%s %s\r\n' "$2" "$1"`
	opening  = "1003 2711 27120ABC11 "
)

// wantRequests checks what reached the handler since the last call.
func (b *bench) wantRequests(want string) {
	b.tb.Helper()
	if got := strings.Trim(fmt.Sprintf("%X", b.requests), "[]"); got != strings.TrimSpace(want) {
		b.tb.Errorf("the ECU got\n%s, want\n%s", got, want)
	}
	b.requests = nil
}

func TestSessionIsOpenedOnceAndAgainWhenLost(t *testing.T) {
	for _, refusal := range []byte{NRCServiceNotSupportedInSession, NRCRequestOutOfRange} {
		ecu := &guarded{refusal: refusal}
		b := serve(t, guardedSettings(rightKey), ecu.handle)
		b.wantRead(newestDID, []byte{0x2A})
		b.wantRead(newestDID, []byte{0x2A})
		b.wantRequests(opening + "22FA13 22FA13")
		for _, state := range []*bool{&ecu.extended, &ecu.unlocked} {
			*state = false
			b.wantRead(newestDID, []byte{0x2A})
			b.wantRequests("22FA13 " + opening + "22FA13")
		}
		for _, lose := range []func(){b.Forget, func() { b.dropTraffic(6 * time.Second) }} {
			lose()
			b.wantRead(newestDID, []byte{0x2A})
			b.wantRequests(opening + "22FA13")
		}
	}
}

func TestLostSessionIsFoundDespiteFunctionalSilence(t *testing.T) {
	s, ecu := guardedSettings(rightKey), &guarded{refusal: NRCServiceNotSupportedInSession}
	s.Functional = true
	b := serve(t, s, ecu.handle)
	b.wantRead(newestDID, []byte{0x2A})
	ecu.extended = false
	b.wantRead(newestDID, []byte{0x2A})
}

func TestRefusalInAFreshSessionStands(t *testing.T) {
	s := DefaultSettings()
	s.Session = SessionExtended
	b := serve(t, s, func(_ time.Duration, request []byte) Reply {
		if request[0] == ServiceReadData {
			return Reply{Data: Negative(request[0], NRCRequestOutOfRange)}
		}
		return positive(request)
	})
	if _, err := b.Read(t.Context(), newestDID); !IsNegative(err, NRCRequestOutOfRange) {
		t.Error(err)
	}
	b.wantRequests("1003 22FA13 1003 22FA13")
}

func TestKeepAliveOnlyWhenDueAndNeeded(t *testing.T) {
	for session, want := range map[int]string{0: "", SessionDefault: "1001", SessionExtended: "1003 3E00 3E00 3E00"} {
		s := DefaultSettings()
		s.Session = session
		b := serve(t, s, recorder)
		err := b.Open(t.Context())
		for range 70 {
			b.dropTraffic(100 * ms)
			before := b.port.Now()
			if err = errors.Join(err, b.KeepAlive(t.Context())); err != nil || b.port.Now() != before {
				t.Fatalf("took %v: %v", b.port.Now()-before, err)
			}
		}
		b.wantRequests(want)
	}
}

func TestBadKeyIsNeverRetried(t *testing.T) {
	b := serve(t, guardedSettings("echo FFFF"), new(guarded).handle)
	for range 3 {
		if _, err := b.Read(t.Context(), newestDID); !errors.Is(err, ErrKeyRefused) || !IsNegative(err, NRCInvalidKey) {
			t.Error(err)
		}
		b.Forget()
	}
	b.wantRequests("1003 2711 2712FFFF 1003 1003")
}

func TestFailedKeyCommandSendsNoKey(t *testing.T) {
	for keyScript, want := range map[string]string{
		"echo no dongle >&2; exit 1": "no dongle", "true": "must print the key in hex",
		"echo key: AB": "must print the key in hex", "echo ABC": "must print the key in hex",
	} {
		b := serve(t, guardedSettings(keyScript), new(guarded).handle)
		if err := b.Open(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", keyScript, err)
		}
		b.wantRequests("1003 2711")
	}
}

func TestSeedDelayIsOutwaitedUpToItsLimit(t *testing.T) {
	for readyAt, succeeds := range map[time.Duration]bool{10 * time.Second: true, time.Minute: false} {
		b := serve(t, guardedSettings(rightKey), (&guarded{readyAt: readyAt}).handle)
		if err := b.Open(t.Context()); (err == nil) != succeeds || b.port.Now() > 13*time.Second {
			t.Errorf("ready at %v: %v at %v", readyAt, err, b.port.Now())
		}
	}
}

func TestOverflowIsExcusedOnlyAfterTimeAway(t *testing.T) {
	b := serve(t, DefaultSettings(), recorder)
	b.port.Play(&ticker{})
	_ = b.network.Open(can.Exactly(can.ID{})).Receive(10*time.Second, &can.Event{})
	b.Forget()
	b.wantRead(newestDID, pattern(recordLen, 0))
	b.port.Inject(&can.Fault{Kind: can.FaultOverflow})
	if _, err := b.Read(t.Context(), newestDID); err == nil {
		t.Error("a later overflow was excused too")
	}
}

func TestResetWaitsForTheECU(t *testing.T) {
	ecu, backAt := &guarded{refusal: NRCServiceNotSupportedInSession}, time.Duration(0)
	b := serve(t, guardedSettings(rightKey), func(now time.Duration, request []byte) Reply {
		if now < backAt {
			return Reply{}
		}
		reply := ecu.handle(now, request)
		if starts(reply.Data, "51") {
			ecu.extended, backAt = false, now+3*time.Second
		}
		return reply
	})
	if err := b.Ping(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := b.Reset(t.Context()); err != nil || backAt == 0 || b.port.Now() < backAt || b.port.Now() > backAt+300*ms {
		t.Fatalf("%v at %v; the ECU was back at %v", err, b.port.Now(), backAt)
	}
	b.requests = nil
	b.wantRead(newestDID, []byte{0x2A})
	b.wantRequests(opening + "22FA13")
}
