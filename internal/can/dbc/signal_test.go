package dbc

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"edrbench/internal/can"
)

// putBitByBit follows the format's definition: up through the bytes, or down each byte in turn.
func putBitByBit(frame *can.Frame, s *Signal, raw uint64) {
	position := s.Start
	for i := range s.Length {
		bit := i
		if s.BigEndian {
			bit = s.Length - 1 - i
		}
		frame.Data[position/8] = frame.Data[position/8]&^(1<<(position%8)) | byte(raw>>bit&1)<<(position%8)
		switch {
		case !s.BigEndian:
			position++
		case position%8 == 0:
			position += 15
		default:
			position--
		}
	}
}

func TestEveryPlaceInAnFDFrame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var background can.Frame
	for i := range background.Data {
		background.Data[i] = byte(random.Uint32())
	}
	for _, bigEndian := range []bool{false, true} {
		for start := range 8 * can.MaxFDLen {
			for length := 1; length <= 64; length++ {
				s := &Signal{Start: start, Length: length, BigEndian: bigEndian}
				if s.lastByte() >= can.MaxFDLen {
					break
				}
				s.place()
				got, want, raw := background, background, random.Uint64()
				s.Put(&got, raw)
				putBitByBit(&want, s, raw)
				if got != want || s.Get(&got) != raw&lowBits(length) {
					t.Fatalf("%d|%d, big-endian %v", start, length, bigEndian)
				}
			}
		}
	}
}

func TestKnownEncodings(t *testing.T) {
	for _, c := range []struct {
		signal  string
		value   float64
		payload string
	}{
		{"Intel.Speed", 46.6, "3412000000000000"},
		{"Intel.Acceleration", -0.05, "0000f8ff00000000"},
		{"Intel.Flag", 7, "0000000000080000"},
		{"Intel.Reversed", -52.3, "000000000000ff03"},
		{"Motorola.Angle", -25.6, "ff00000000000000"},
		{"Motorola.Sign", -1, "0000000200000000"},
		{"Floats.Single", -1.5, "0000c0bf00000000"},
		{"Floats.Scaled", 0.75, "000000003fc00000"},
		{"Double.Value", 0.1, "9a9999999999b93f"},
	} {
		var frame can.Frame
		s := feature(t, c.signal)
		err := s.Encode(&frame, c.value)
		if got := hex.EncodeToString(frame.Data[:8]); got != c.payload || err != nil || math.Abs(s.Decode(&frame)-c.value) > 1e-12 {
			t.Errorf("%s = %v: got %s, %v, decoded as %v", c.signal, c.value, got, err, s.Decode(&frame))
		}
	}
}

func TestEncodingRoundsToTheNearestStep(t *testing.T) {
	s := lone(t, "0|16@1+ (0.01,0) [0|655.35]")
	for want := range uint64(1 << 16) {
		for _, off := range []float64{0, -0.004, 0.004} {
			if raw, err := s.Raw(float64(want)/100 + off); raw != want || err != nil {
				t.Fatalf("step %d%+v: got %d, %v", want, off, raw, err)
			}
		}
	}
}

func TestRangeIsEnforcedAndNeverClamped(t *testing.T) {
	for definition, want := range map[string][2]float64{
		"0|8@1+ (1,0) [0|0]":        {0, 255},
		"0|8@1- (1,0) [0|0]":        {-128, 127},
		"0|8@1+ (0.5,-40) [-20|50]": {-20, 50},
		"0|8@1+ (1,0) [-5|1000]":    {0, 255},
		"0|8@1+ (-2,0) [-100|0]":    {-100, 0},
		"0|8@1+ (1,0) [50|10]":      {10, 50},
		"0|64@1+ (1,0) [0|0]":       {0, 1<<64 - 2048},
		"0|64@1- (1,0) [0|0]":       {-1 << 63, 1<<63 - 1024},
	} {
		s := lone(t, definition)
		low, high := s.Range()
		if low != want[0] || high != want[1] {
			t.Errorf("%s: range %v to %v", definition, low, high)
		}
		var frame can.Frame
		for _, value := range want {
			if err := s.Encode(&frame, value); err != nil || s.Decode(&frame) != value {
				t.Errorf("%s: %v comes back as %v, %v", definition, value, s.Decode(&frame), err)
			}
		}
		before, step := frame, math.Abs(s.Scale)
		for _, value := range []float64{math.Nextafter(low-step, math.Inf(-1)), math.Nextafter(high+step, math.Inf(1)), math.NaN(), math.Inf(1)} {
			wantError(t, s.Encode(&frame, value), "out of range for signal S")
		}
		if frame != before {
			t.Errorf("%s: a refused value changed the frame", definition)
		}
	}
	_, err := feature(t, "Floats.Scaled").Raw(1e39)
	wantError(t, err, "out of range")
	if got := feature(t, "Intel.Speed").Physical(40000); got != 400 {
		t.Errorf("decoding clamped 400 to %v", got)
	}
}

func TestValuesFromText(t *testing.T) {
	for _, c := range []struct {
		signal, text string
		want         float64
	}{
		{"Intel.Gear", " dRIVE ", 3}, {"Intel.Gear", "0x2", 2}, {"Intel.Speed", "12.5", 12.5},
		{"Intel.Temperature", "freezing", 0}, {"Motorola.Angle", "Just left", -0.1},
	} {
		s := feature(t, c.signal)
		if raw, err := s.ParseRaw(c.text); s.Physical(raw) != c.want || err != nil {
			t.Errorf("%s = %q: got %v, %v", c.signal, c.text, s.Physical(raw), err)
		}
	}
	for text, want := range map[string]string{"Drve": `did you mean "Drive"`, "Reserved": "both raw value 5 and 6", "NaN": "unknown value"} {
		_, err := feature(t, "Intel.Gear").ParseRaw(text)
		wantError(t, err, want)
	}
	_, err := feature(t, "Intel.Speed").ParseRaw("12,5")
	wantError(t, err, "not a number")
}

func TestParseRaw(t *testing.T) {
	for _, c := range []struct {
		signal, text string
		want         uint64
	}{
		{"Intel.Gear", "not available", 7},
		{"Intel.Speed", "2", 200},
		{"Wide.Unsigned", "0xFFFFFFFFFFFFFFFF", math.MaxUint64},
		{"Wide.Unsigned", "+9007199254740993.0", 1<<53 + 1},
		{"Wide.Signed", "-9223372036854775807", 1<<63 + 1},
	} {
		if got, err := feature(t, c.signal).ParseRaw(c.text); got != c.want || err != nil {
			t.Errorf("%s = %q: got %v, %v", c.signal, c.text, got, err)
		}
	}
	for _, c := range [][2]string{
		{"Intel.Gear", "7"}, {"Wide.Unsigned", "-1"}, {"Wide.Signed", "9223372036854775808"}, {"Wide.Signed", "-9223372036854775809"},
	} {
		_, err := feature(t, c[0]).ParseRaw(c[1])
		wantError(t, err, "out of range")
	}
}

func TestEncodingAllocatesNothing(t *testing.T) {
	m, s := lookUp(t, features(t), "Nested", "Low")
	allocations := testing.AllocsPerRun(10, func() {
		frame := can.Frame{ID: m.ID, Len: 4, Data: [can.MaxFDLen]byte{2, 1}}
		if s[0].Encode(&frame, 9) != nil || !m.Carries(&frame, s[0]) || s[0].Decode(&frame) != 9 {
			t.Error("the value did not come back")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkSignal(b *testing.B) {
	for _, name := range []string{"Intel.Acceleration", "Motorola.Angle"} {
		var frame can.Frame
		s := feature(b, name)
		b.Run(fmt.Sprint("Encode/", name), func(b *testing.B) {
			for b.Loop() {
				if err := s.Encode(&frame, -35.2); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint("Decode/", name), func(b *testing.B) {
			for b.Loop() {
				s.Decode(&frame)
			}
		})
	}
}
