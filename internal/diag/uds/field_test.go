package uds

import (
	"errors"
	"strings"
	"testing"
	"time"

	"edrbench/internal/diag/isotp"
)

// Each test here re-creates behaviour that users of other diagnostic tools have met in the field.

func TestFieldECUIgnoresUnpaddedFrames(t *testing.T) {
	record := pattern(recordLen, 1)
	answer := recordServer(record, ms)
	b, _ := newScript(t, DefaultSettings(), func(ecu *script, data []byte) {
		if len(data) == 8 {
			answer(ecu, data)
		}
	})
	b.wantRead(newestDID, record)
}

func TestFieldECURepliesWithShortFrames(t *testing.T) {
	s := DefaultSettings()
	s.Session = SessionExtended
	b, _ := newScript(t, s, func(ecu *script, data []byte) {
		if starts(data, "02 10 03") {
			ecu.send(ms, "02 50 03")
		} else {
			ecu.send(ms, "05 62 FA 13 EE") // Shorter than it says, and so no message.
			ecu.send(2*ms, "04 62 FA 13 2A")
		}
	})
	b.wantRead(newestDID, []byte{0x2A})
}

func TestFieldLongReplyOutlastsP2(t *testing.T) {
	record := pattern(recordLen, 3)
	b, _ := newScript(t, DefaultSettings(), recordServer(record, 60*ms))
	b.wantRead(newestDID, record)
	if took := b.port.Now(); took < b.p2Star() || b.count("03 22") != 1 {
		t.Errorf("%d requests in %v; want one that outlasts P2 and P2*", b.count("03 22"), took)
	}
}

func TestFieldShortAnnouncedP2StartsAfterTheRequest(t *testing.T) {
	s := DefaultSettings()
	s.Session, s.P2, s.P2Star, s.Margin = SessionExtended, ms, ms, 5*ms
	b, _ := newScript(t, s, func(ecu *script, data []byte) {
		switch {
		case starts(data, "02 10 03"):
			ecu.send(ms, "06 50 03 00 19 01 F4") // 25 ms and 5 s.
		case starts(data, "10 1B 2E"):
			ecu.send(100*ms, "30 00 64")
		case starts(data, "23"):
			ecu.send(28*ms, "03 7F 2E 78")
			ecu.send(4900*ms, "03 6E 41 00")
		}
	})
	if err := b.Run(t.Context(), []Step{{Write: &Write{DID: 0x4100, Data: strings.Repeat("01", 24)}}}); err != nil {
		t.Fatal(err)
	}
}

func TestFieldEachResponsePendingRestartsTheWait(t *testing.T) {
	b, _ := newScript(t, DefaultSettings(), func(ecu *script, _ []byte) {
		for i := range time.Duration(5) {
			ecu.send(ms+i*4900*ms, "03 7F 22 78")
		}
		ecu.send(24*time.Second, "04 62 FA 13 05")
	})
	b.wantRead(newestDID, []byte{5})
	if len(b.sent) != 1 {
		t.Errorf("sent %d frames; want only the request", len(b.sent))
	}
}

func TestFieldECUAnswersSuppressedTesterPresent(t *testing.T) {
	s := DefaultSettings()
	s.Session = SessionExtended
	for _, answer := range []string{"02 7E 00", "03 7F 3E 12"} {
		b, _ := newScript(t, s, func(ecu *script, data []byte) {
			switch {
			case starts(data, "02 10 03"):
				ecu.send(ms, "02 50 03")
			case starts(data, "02 3E 80"):
				ecu.send(60*ms, answer)
			case starts(data, "03 22"):
				ecu.send(20*ms, "03 7F 22 78")
				ecu.send(4*time.Second, "04 62 FA 13 06")
			}
		})
		if err := errors.Join(b.Open(t.Context()), b.listen(t.Context(), 2*time.Second), b.KeepAlive(t.Context())); err != nil {
			t.Fatal(err)
		}
		b.wantRead(newestDID, []byte{6})
		if len(b.sent) != 3 || b.count("02 3E 80") != 1 {
			t.Fatalf("sent %d frames; want no keep-alive while the reply is pending", len(b.sent))
		}
		if pause := b.sent[2].At - b.sent[1].At; pause < s.P2 {
			t.Errorf("the read came %v after the keep-alive; want P2", pause)
		}
	}
}

func TestFieldReplyForAnotherDID(t *testing.T) {
	b, _ := newScript(t, DefaultSettings(), func(ecu *script, data []byte) {
		ecu.send(ms, "04 62 FA 13 13")
		if starts(data, "03 22 FA 14") {
			ecu.send(2*ms, "04 62 FA 14 14")
		}
	})
	b.wantRead(0xFA14, []byte{0x14})
	_, err := b.Read(t.Context(), 0xFA15)
	if !errors.Is(err, ErrSilent) || !strings.Contains(err.Error(), "62 FA 13 13") {
		t.Errorf("got %v; want silence, naming the reply that came", err)
	}
}

func TestFieldZeroSeedWithWrongEcho(t *testing.T) {
	for _, allow := range []bool{false, true} {
		s := DefaultSettings()
		s.Security.Level, s.Security.KeyCommand, s.Security.AllowBadEcho = 1, []string{"false"}, allow
		b, _ := newScript(t, s, func(ecu *script, _ []byte) { ecu.send(ms, "05 67 00 00 00 00") })
		if err := b.Open(t.Context()); (err == nil) != allow || len(b.sent) != 1 {
			t.Errorf("allow_bad_echo %v: sent %d frames and got %v", allow, len(b.sent), err)
		}
	}
}

func TestFieldSlowConsecutiveFramesReportTheGap(t *testing.T) {
	record := pattern(20, 9)
	s := DefaultSettings()
	b, _ := newScript(t, s, recordServer(record, 1050*ms))
	_, err := b.Read(t.Context(), newestDID)
	timeout, ok := errors.AsType[*isotp.TimeoutError](err)
	if !ok || timeout.Gap != 1050*ms || !strings.Contains(err.Error(), "came after 1.05s, and N_Cr allows 1s") {
		t.Errorf("got %v; want the measured gap", err)
	}
	s.NCr = 1100 * ms
	b, _ = newScript(t, s, recordServer(record, 1050*ms))
	b.wantRead(newestDID, record)
}

func TestFieldAdapterReordersFastFrames(t *testing.T) {
	record := pattern(recordLen, 11)
	answer := recordServer(record, ms)
	b, _ := newScript(t, DefaultSettings(), func(ecu *script, data []byte) {
		answer(ecu, data)
		if starts(data, "30") && data[2] < 4 && len(ecu.queue) > 5 {
			ecu.queue[4].Frame, ecu.queue[5].Frame = ecu.queue[5].Frame, ecu.queue[4].Frame
		}
	})
	b.wantRead(newestDID, record)
	b.wantRead(newestDID, record)
	if reads := b.count("03 22"); reads != 4 {
		t.Errorf("%d requests; want three until it was slow enough, then one at that pace", reads)
	}
}

func TestFieldSeveralECUsAnswerAndOneOmitsItsTiming(t *testing.T) {
	s := DefaultSettings()
	s.Functional, s.Session = true, SessionExtended
	record := pattern(recordLen, 12)
	answer := recordServer(record, ms)
	first, rest := recordFrames(pattern(recordLen, 99))
	b, _ := newScript(t, s, func(ecu *script, data []byte) {
		switch {
		case starts(data, "02 10 03"):
			ecu.sendOn(0x7E8, ms, checkedHex("06 50 03 FF FF FF FF"))
			ecu.sendOn(0x7E9, ms, checkedHex("03 7F 10 22"))
			ecu.send(2*ms, "02 50 03")
		case starts(data, "03 22"):
			ecu.sendOn(0x7E8, 0, first)
			ecu.sendOn(0x7E8, 2*ms, rest[0])
		}
		answer(ecu, data)
	})
	b.wantRead(newestDID, record)
	if b.p2() != s.P2+s.Margin || b.p2Star() != s.P2Star+s.Margin {
		t.Errorf("P2 is %v and P2* %v; want the configured ones", b.p2(), b.p2Star())
	}
	if b.sent[1].Frame.ID != s.FunctionalCANID() || b.sent[2].Frame.ID != s.RequestCANID() {
		t.Errorf("request on %v, flow control on %v", b.sent[1].Frame.ID, b.sent[2].Frame.ID)
	}
}
