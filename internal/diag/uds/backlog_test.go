package uds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/isotp"
)

// readFresh polls until a read succeeds, and checks that its one byte numbers the latest request.
func (b *bench) readFresh() {
	b.tb.Helper()
	for range 400 {
		data, err := b.Read(b.tb.Context(), newestDID)
		if errors.Is(err, ErrSilent) {
			continue
		}
		if latest := b.count("03 22"); err != nil || int(data[0]) != latest {
			b.tb.Fatalf("request %d got % X, %v", latest, data, err)
		}
		return
	}
	b.tb.Fatal("no read succeeded")
}

// dropTraffic reads the bus as the rig does between requests.
func (b *bench) dropTraffic(duration time.Duration) {
	var err error
	for end := b.port.Now() + duration; !errors.Is(err, can.ErrTimeout); {
		err = b.port.Receive(end, &can.Event{})
	}
}

func TestLateReplyIsNeverTheNextAnswer(t *testing.T) {
	for _, late := range []string{"04 62 FA 13 01", "03 7F 22 31"} {
		for delay := 260 * ms; delay < 20*time.Second; delay += 137 * ms {
			// The ECU works in order, and stalls on the first request.
			reads, free := 0, time.Duration(0)
			b, _ := newScript(t, DefaultSettings(), func(ecu *script, data []byte) {
				reply, work := "02 7E 00", 40*ms
				if starts(data, "03 22") {
					reads++
					if reply = fmt.Sprintf("04 62 FA 13 %02X", reads); reads == 1 {
						reply, work = late, delay
					}
				}
				free = max(free, ecu.now) + work
				ecu.send(free-ecu.now, reply)
			})
			b.readFresh()
		}
	}
}

func TestPendingReplyOfAnAbandonedRequestIsOutwaited(t *testing.T) {
	for away := time.Duration(0); away < 14*time.Second; away += 450 * ms {
		// This ECU answers tester present even while it works, so the fence alone would not do.
		reads, done := 0, 12*time.Second
		var b *bench
		b, _ = newScript(t, DefaultSettings(), func(ecu *script, data []byte) {
			if starts(data, "02 3E") {
				ecu.send(ms, "02 7E 00")
				return
			}
			if reads++; reads == 1 {
				for at := ms; at < done; at += 4 * time.Second {
					ecu.send(at, "03 7F 22 78")
				}
				ecu.send(done, "04 62 FA 13 01")
			} else {
				ecu.send(max(done-ecu.now, 0)+ms, fmt.Sprintf("04 62 FA 13 %02X", reads))
			}
		})
		b.Reconnect(&faultAt{Bus: b.port, at: 100 * ms, fault: &can.Fault{Kind: can.FaultErrorPassive}})
		if _, err := b.Read(t.Context(), newestDID); err == nil {
			t.Fatal("the fault did not end the read")
		}
		b.dropTraffic(away)
		b.readFresh()
	}
}

func TestQueuedReplyIsNotTheNextAnswer(t *testing.T) {
	b, ecu := newScript(t, DefaultSettings(), func(ecu *script, _ []byte) { ecu.send(ms, "04 62 FA 13 01") })
	ecu.send(0, "04 62 FA 13 EE")
	b.readFresh()
}

func TestTransferUnderWayIsNotTheNextAnswer(t *testing.T) {
	for _, away := range []time.Duration{0, 5 * ms, 3 * time.Second} {
		salt := byte(0)
		b := serve(t, DefaultSettings(), func(_ time.Duration, request []byte) Reply {
			if request[0] != ServiceReadData {
				return positive(request)
			}
			salt++
			return positive(request, pattern(recordLen, salt)...)
		})
		b.Reconnect(&faultAt{Bus: b.port, at: 20 * ms, fault: &can.Fault{Kind: can.FaultOverflow}})
		if _, err := b.Read(t.Context(), newestDID); err == nil {
			t.Fatal("the fault did not end the read")
		}
		b.dropTraffic(away)
		b.wantRead(newestDID, pattern(recordLen, 2))
	}
}

func TestAnyOneLostFrameCostsOneReread(t *testing.T) {
	record := pattern(recordLen, 0)
	for lost := range 110 {
		answer, spoiled := recordServer(record, ms), false
		b, _ := newScript(t, DefaultSettings(), func(ecu *script, data []byte) {
			if answer(ecu, data); starts(data, "30") && !spoiled {
				spoiled, ecu.queue = true, slices.Delete(ecu.queue, lost, lost+1)
			}
		})
		b.wantRead(newestDID, record)
		if b.count("03 22") != 2 {
			t.Fatalf("frame %d lost: %d requests", lost, b.count("03 22"))
		}
	}
}

func TestOnlyReadsAreRepeatedAndNotForever(t *testing.T) {
	for request, want := range map[string]int{"22 FA 13": 4, "31 03 E2 10": 4, "31 01 E2 10": 1, "2E 41 00 01": 1, "27 01": 1} {
		tries := 0
		b, _ := newScript(t, DefaultSettings(), func(ecu *script, data []byte) {
			switch {
			case starts(data, "02 3E"):
				ecu.send(ms, "02 7E 00")
			case starts(data, "30"):
				ecu.send(ms, "22 00 00 00 00 00 00 00")
			default:
				tries++
				ecu.send(ms, "10 20 00 00 00 00 00 00")
			}
		})
		if _, err := b.Request(t.Context(), checkedHex(request)); !errors.Is(err, isotp.ErrBroken) || tries != want {
			t.Errorf("%s: %d tries and %v; want %d", request, tries, err, want)
		}
	}
}

func TestECUThatIgnoresTesterPresentIsReadAgainAfterTheTimeout(t *testing.T) {
	reads := 0
	b, _ := newScript(t, DefaultSettings(), func(ecu *script, data []byte) {
		if starts(data, "03 22") {
			if reads++; reads > 1 {
				ecu.send(ms, "04 62 FA 13 02")
			}
		}
	})
	b.readFresh()
	if now := b.port.Now(); now < 30*time.Second || now > 32*time.Second {
		t.Errorf("read again after %v", now)
	}
}

func TestResetGetsPastAStuckRequest(t *testing.T) {
	stuck := true
	b, _ := newScript(t, DefaultSettings(), func(ecu *script, data []byte) {
		switch {
		case starts(data, "02 11 01"):
			stuck, ecu.queue = false, nil
			ecu.send(ms, "02 51 01")
		case stuck:
			for i := range time.Duration(100) {
				ecu.send(i*time.Second, "03 7F 22 78")
			}
		case starts(data, "02 3E"):
			ecu.send(ms, "02 7E 00")
		default:
			ecu.send(ms, "04 62 FA 13 02")
		}
	})
	if _, err := b.Read(t.Context(), newestDID); !errors.Is(err, ErrSilent) {
		t.Fatal(err)
	}
	if err := b.Reset(t.Context()); err != nil || b.port.Now() > 32*time.Second {
		t.Fatalf("%v at %v", err, b.port.Now())
	}
	b.readFresh()
}

// faultAt is a bus that reports a fault, or cancels a context, once at a given time.
type faultAt struct {
	can.Bus
	at     time.Duration
	fault  error
	cancel context.CancelFunc
}

func (f *faultAt) Receive(deadline time.Duration, event *can.Event) error {
	if f.Now() >= f.at {
		if f.at = can.Never; f.cancel == nil {
			return f.fault
		}
		f.cancel()
	}
	return f.Bus.Receive(deadline, event)
}
