package isotp

import (
	"errors"
	"slices"
	"testing"
	"time"

	"edrbench/internal/can"
)

// begun is a Sender whose first frame has gone out at time 0.
func begun(tb testing.TB, config Config, length int) (*Sender, *can.Frame) {
	tb.Helper()
	sender, frame := NewSender(config, ecu), new(can.Frame)
	if err := sender.Start(0, tester, counting(length)); err != nil {
		tb.Fatal(err)
	}
	if filled, err := sender.Step(0, frame); !filled {
		tb.Fatal(err)
	}
	return sender, frame
}

func TestFlowControl(t *testing.T) {
	for name, test := range map[string]struct {
		flows []string
		err   error
		due   time.Duration
	}{
		"continue":              {[]string{"30 00 05"}, nil, 905 * ms},
		"waits restart N_Bs":    {[]string{"31 00 7F", "31 00 7F", "30 00 00"}, nil, 2700 * ms},
		"too many waits":        {[]string{"31 00 00", "31 00 00", "31 00 00"}, ErrRefused, can.Never},
		"overflow":              {[]string{"32 00 00"}, ErrRefused, can.Never},
		"unknown status":        {[]string{"33 00 00"}, ErrRefused, can.Never},
		"too short to count":    {[]string{"30 00"}, nil, 2 * time.Second},
		"unasked for":           {[]string{"30 00 00", "32 00 00"}, nil, 900 * ms},
		"late after other data": {[]string{"02 7E 00", "30 00 00"}, ErrBroken, can.Never},
	} {
		sender, _ := begun(t, testConfig(), 100)
		var err error
		for i, flow := range test.flows {
			err = sender.Receive(time.Duration(i+1)*900*ms, frameOf(ecu, flow))
		}
		if !errors.Is(err, test.err) || sender.Due() != test.due {
			t.Errorf("%s: %v, due at %v", name, err, sender.Due())
		}
	}
}

func TestSenderTimeouts(t *testing.T) {
	for echo, want := range map[bool]TimeoutError{
		false: {Timer: TimerBs, Limit: time.Second, Gap: 2 * time.Second},
		true:  {Timer: TimerAs, Limit: time.Second, Gap: time.Second},
	} {
		config := testConfig()
		config.Echo = echo
		sender, frame := begun(t, config, 100)
		_, err := sender.Step(sender.Due(), frame)
		if got, ok := errors.AsType[*TimeoutError](err); !ok || *got != want || sender.Busy() {
			t.Errorf("got %v, want %v", err, &want)
		}
	}
}

func TestOnlyOneFrameIsEverQueued(t *testing.T) {
	config := testConfig()
	config.Echo = true
	sender, frame := begun(t, config, 775)
	first := *frame
	// The flow control overtakes the first frame's echo.
	if err := sender.Receive(0, frameOf(ecu, "30 00 01")); err != nil {
		t.Fatal(err)
	}
	for now := ms; sender.Busy(); now += 6 * ms {
		if filled, err := sender.Step(now, frame); !filled || sender.Confirm(now, &first) {
			t.Fatalf("at %v: filled %v, %v", now, filled, err)
		}
		if filled, _ := sender.Step(now+4*ms, new(can.Frame)); filled {
			t.Fatal("a second frame went out before the echo of the first")
		}
		if !sender.Confirm(now+5*ms, frame) || sender.Busy() && sender.Due() != now+6*ms {
			t.Fatalf("echo at %v, and the next frame is due at %v", now+5*ms, sender.Due())
		}
	}
}

func TestSenderRefusesImpossibleLengths(t *testing.T) {
	for _, length := range []int{0, MaxLength + 1} {
		if err := NewSender(testConfig(), ecu).Start(0, tester, make([]byte, length)); !errors.Is(err, ErrLength) {
			t.Errorf("%d bytes: %v", length, err)
		}
	}
}

// FuzzSender answers with any flow control. The Sender must end, and what it sent must be the message.
func FuzzSender(f *testing.F) {
	f.Add(uint16(775), false, []byte{0x31, 0, 0, 0x30, 2, 0xF1, 0x30, 0, 0})
	f.Add(uint16(5000), true, []byte{0x30, 1, 0x80, 0x32, 0, 0})
	f.Fuzz(func(t *testing.T, size uint16, fd bool, flows []byte) {
		config, length := testConfig(), int(size)%8000+1
		config.FD = fd
		sender, frame := begun(t, config, length)
		receiver := NewReceiver(config, tester, ecu)
		got, _ := receiver.Receive(0, frame)
		var (
			now time.Duration
			err error
		)
		for sender.Busy() {
			if sender.needFlow && len(flows) >= 3 {
				flow := can.Frame{ID: ecu.ID}
				flow.SetPayload(flows[:3])
				flows, err = flows[3:], sender.Receive(now, &flow)
				continue
			}
			var filled bool
			now = sender.Due()
			if filled, err = sender.Step(now, frame); filled {
				got, _ = receiver.Receive(now, frame)
			}
		}
		if (err == nil) != slices.Equal(got, counting(length)) {
			t.Fatalf("%d of %d bytes arrived, %v", len(got), length, err)
		}
	})
}
