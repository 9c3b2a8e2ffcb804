package isotp

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"edrbench/internal/can"
)

func TestReceiver(t *testing.T) {
	const first, second, third = "10 0F 01 02 03 04 05 06", "21 07 08 09 0A 0B 0C 0D", "22 0E 0F"
	for name, test := range map[string]struct {
		frames []string
		want   string
		err    error
	}{
		"unpadded":               {[]string{first, second, third}, "0102030405060708090A0B0C0D0E0F", nil},
		"flow control between":   {[]string{first, second, "30 00 00", third}, "0102030405060708090A0B0C0D0E0F", nil},
		"malformed single frame": {[]string{first, second, "05 01", "00", "", third}, "0102030405060708090A0B0C0D0E0F", nil},
		"stray":                  {[]string{second, third}, "", nil},
		"reordered":              {[]string{first, third, second}, "", ErrBroken},
		"doubled":                {[]string{first, second, second, third}, "", ErrBroken},
		"short in the middle":    {[]string{first, "21 07 08", "22 09 0A 0B 0C 0D 0E 0F"}, "", ErrBroken},
		"short at the end":       {[]string{first, second, "22 0E"}, "", ErrBroken},
		"interrupted":            {[]string{first, "02 7E 00", second, third}, "7E00", ErrBroken},
		"begun again":            {[]string{first, second, "10 08 A1 A2 A3 A4 A5 A6", "21 A7 A8"}, "A1A2A3A4A5A6A7A8", ErrBroken},
		"short first frame":      {[]string{"10 0F 01 02", second, third}, "", nil},
		"needless first frame":   {[]string{"10 03 01 02 03 04 05 06", second}, "", nil},
		"FD frames of 12 bytes":  {[]string{"10 0C 01 02 03 04 05 06 07 08 09 0A", "21 0B 0C"}, "0102030405060708090A0B0C", nil},
	} {
		receiver := NewReceiver(testConfig(), ecu, tester)
		var (
			got  string
			errs error
		)
		for _, text := range test.frames {
			message, err := receiver.Receive(0, frameOf(ecu, text))
			got, errs = got+fmt.Sprintf("%X", message), errors.Join(errs, err)
		}
		if got != test.want || !errors.Is(errs, test.err) || receiver.Busy() {
			t.Errorf("%s: got %q, %v", name, got, errs)
		}
	}
}

func TestOtherAddressesAreIgnored(t *testing.T) {
	from := Address{ID: ecu.ID, Prefixed: true, Prefix: 0xF1}
	extended := Address{ID: can.ID{Value: ecu.ID.Value, Extended: true}}
	for _, frame := range []*can.Frame{frameOf(ecu, "F2 01 7E"), frameOf(ecu, "F1"), frameOf(tester, "F1 01 7E"), frameOf(extended, "F1 01 7E")} {
		if message, err := NewReceiver(testConfig(), from, tester).Receive(0, frame); message != nil || err != nil {
			t.Errorf("%v % X gave % X, %v", frame.ID, frame.Payload(), message, err)
		}
	}
}

func TestOversizedMessageIsRefusedBeforeAllocating(t *testing.T) {
	for _, first := range []string{"10 00 00 00 20 01 00 00", "10 00 FF FF FF FF 00 00"} {
		receiver, frame := NewReceiver(testConfig(), ecu, tester), new(can.Frame)
		_, err := receiver.Receive(0, frameOf(ecu, first))
		filled, _ := receiver.Step(0, frame)
		if !errors.Is(err, ErrLength) || cap(receiver.message) != 0 || !filled || *frame != *frameOf(tester, "32 00 00 CC CC CC CC CC") {
			t.Errorf("%s: %v, answered % X", first, err, frame.Payload())
		}
	}
}

func TestNCrRunsFromTheFlowControl(t *testing.T) {
	receiver, frame := NewReceiver(testConfig(), ecu, tester), new(can.Frame)
	receiver.Flow = Flow{BlockSize: 1, STmin: 300 * time.Microsecond}
	for i, text := range []string{"10 20 00 00 00 00 00 00", "21 00 00 00 00 00 00 00"} {
		at := time.Duration(i) * 1800 * ms
		_, err := receiver.Receive(at, frameOf(ecu, text))
		if filled, _ := receiver.Step(at+900*ms, frame); err != nil || !filled || *frame != *frameOf(tester, "30 01 F3 CC CC CC CC CC") {
			t.Fatalf("%v, answered % X", err, frame.Payload())
		}
	}
	_, err := receiver.Step(receiver.Due(), frame)
	if want := "the ISO-TP transfer broke off: no consecutive frame in 2s, and N_Cr allows 1s"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

// FuzzReceiver sends any frames. Limits must hold, and a sound message must get through afterwards.
func FuzzReceiver(f *testing.F) {
	f.Add(false, []byte{8, 0x10, 8, 1, 2, 3, 4, 5, 6, 3, 0x21, 7, 8})
	f.Add(true, []byte{8, 0, 0x10, 0, 0xFF, 0xFF, 0xFF, 0xFF, 0, 12, 0, 0, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9})
	_, sound := transfer{config: testConfig()}.run(f, counting(30))
	f.Fuzz(func(t *testing.T, prefixed bool, input []byte) {
		config, from := testConfig(), Address{ID: ecu.ID, Prefixed: prefixed}
		receiver := NewReceiver(config, from, tester)
		var now time.Duration
		for len(input) > 0 {
			frame, length := can.Frame{ID: ecu.ID}, min(int(input[0])%(can.MaxFDLen+1), len(input)-1)
			now += time.Duration(input[0]/64) * 400 * ms
			frame.SetPayload(input[1 : 1+length])
			input = input[1+length:]
			if message, _ := receiver.Receive(now, &frame); message != nil && len(message) == 0 || len(receiver.message) > config.MaxLength {
				t.Fatalf("holds a message of %d bytes", len(receiver.message))
			}
			if filled, _ := receiver.Step(now, &frame); filled && frame.Len != can.MaxClassicLen {
				t.Fatalf("sent % X", frame.Payload())
			}
		}
		var got []byte
		for _, event := range sound {
			if prefixed {
				event.Frame.SetPayload(slices.Insert(event.Frame.Payload(), 0, 0))
			}
			got, _ = receiver.Receive(now, &event.Frame)
		}
		if !bytes.Equal(got, counting(30)) {
			t.Fatalf("then got % X", got)
		}
	})
}
