package e2e

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"

	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
)

// Layouts give the checksum and the counter as a DBC does.
var (
	header8     = [2]string{"0|8@1+ (1,0) [0|0]", "8|4@1+ (1,0) [0|0]"}
	header16    = [2]string{"0|16@1+ (1,0) [0|0]", "16|8@1+ (1,0) [0|0]"}
	bigEndian16 = [2]string{"7|16@0+ (1,0) [0|0]", "23|8@0+ (1,0) [0|0]"}
	offset8     = [2]string{"64|8@1+ (1,0) [0|0]", "72|4@1+ (1,0) [0|0]"}
	offset16    = [2]string{"64|16@1+ (1,0) [0|0]", "80|8@1+ (1,0) [0|0]"}
	nibbles     = [2]string{"4|4@1+ (1,0) [0|0]", "0|4@1+ (1,0) [0|0]"}
)

func message(t testing.TB, length int, layout [2]string) *dbc.Message {
	t.Helper()
	text := fmt.Sprintf("BO_ 1 M: %d N\n SG_ Checksum : %s \"\" N\n SG_ Counter : %s \"\" N\n", length, layout[0], layout[1])
	database, err := dbc.Parse("test.dbc", []byte(text), "")
	if err != nil {
		t.Fatal(err)
	}
	return database.Messages[0]
}

func scheme(t testing.TB, length int, layout [2]string, s Settings) *Scheme {
	t.Helper()
	made, err := New(message(t, length, layout), s)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func frameOf(t testing.TB, payload string) can.Frame {
	t.Helper()
	data, err := hex.DecodeString(payload)
	if err != nil {
		t.Fatal(err)
	}
	var frame can.Frame
	frame.SetPayload(data)
	return frame
}

func using(algorithm string) Settings {
	s := Settings{Counter: "Counter", Checksum: "Checksum", Algorithm: algorithm}
	switch algorithm {
	case E2EProfile1:
		s.DataID = new(0x123)
	case E2EProfile2:
		s.DataIDList = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}
	case E2EProfile5:
		s.DataID = new(0x1234)
	}
	return s
}

func inMode(mode string) Settings {
	s := using(E2EProfile1)
	s.DataIDMode = mode
	return s
}

// The CRC and E2E values are those in the tests of https://github.com/zariiii9003/autosar-e2e.
func TestKnownFrames(t *testing.T) {
	const zeros6, zeros8 = "000000000000", "0000000000000000"
	crcOnly := Settings{Checksum: "Checksum", Algorithm: "CRC8_J1850"}
	for _, c := range []struct {
		settings Settings
		layout   [2]string
		sequence uint64
		want     string
	}{
		{crcOnly, header8, 0, "5900000000"},
		{crcOnly, header8, 0, "37f20183"},
		{crcOnly, header8, 0, "cb332255aabbccddeeff"},
		{using(E2EProfile1), header8, 0, "cc00" + zeros6},
		{using(E2EProfile1), header8, 1, "9101" + zeros6},
		{using(E2EProfile1), header8, 15, "cc00" + zeros6},
		{inMode(ModeAlternating), header8, 0, "ce00" + zeros6},
		{inMode(ModeAlternating), header8, 1, "0201" + zeros6},
		{inMode(ModeLow), header8, 1, "9301" + zeros6},
		{inMode(ModeNibble), header8, 0, "2a10" + zeros6},
		{inMode(ModeNibble), header8, 1, "7711" + zeros6},
		{inMode(ModeNibble), offset8, 1, zeros8 + "2011" + zeros6},
		{using(E2EProfile2), header8, 1, "1b01" + zeros6},
		{using(E2EProfile2), header8, 15, "cd0f" + zeros6},
		{using(E2EProfile2), header8, 16, "0e00" + zeros6},
		{using(E2EProfile5), header16, 0, "1cca" + zeros6},
		{using(E2EProfile5), header16, 257, "cf8d010000000000"},
		{using(E2EProfile5), bigEndian16, 1, "cf8d010000000000"},
		{using(E2EProfile5), offset16, 1, zeros8 + "fbd6010000000000"},
		{using(XOR), header8, 3, "c203f031"},
		{using(Sum), header8, 3, "2403f031"},
		{using(Sum), header16, 3, "240103f031"},
		{using(XOR), nibbles, 3, "e3f031"},
		{using(Sum), nibbles, 3, "63f031"},
	} {
		frame := frameOf(t, c.want)
		s := scheme(t, int(frame.Len), c.layout, c.settings)
		if err := s.NewChecker().Check(&frame); err != nil {
			t.Errorf("%s refuses %s: %v", s.algorithm, c.want, err)
		}
		for _, signal := range s.Signals() {
			signal.Put(&frame, 0xAAAA)
		}
		if s.mode == ModeNibble {
			frame.Data[s.nibbleAt] = 0xFF
		}
		if s.Apply(&frame, c.sequence); hex.EncodeToString(frame.Payload()) != c.want {
			t.Errorf("%s %s: got %x, want %s", s.algorithm, s.mode, frame.Payload(), c.want)
		}
	}
}

func everyScheme(t testing.TB) []*Scheme {
	all := []*Scheme{scheme(t, 8, header16, using(E2EProfile5)), scheme(t, 8, nibbles, using(Sum)), scheme(t, 8, header8, inMode(ModeNibble))}
	for _, algorithm := range []string{XOR, Sum, CRC8J1850, E2EProfile1, E2EProfile2} {
		all = append(all, scheme(t, 8, header8, using(algorithm)))
	}
	return all
}

func TestEveryFlippedBitAndShortFrameIsCaught(t *testing.T) {
	for _, s := range everyScheme(t) {
		good := frameOf(t, "0123456789abcd00")
		s.Apply(&good, 5)
		for bit := range 65 {
			bad := good
			if bit < 64 {
				bad.Data[bit/8] ^= 1 << (bit % 8)
			} else {
				bad.Len--
			}
			if err := s.NewChecker().Check(&bad); !errors.Is(err, ErrChecksum) {
				t.Errorf("%s, bit %d: %v", s.algorithm, bit, err)
			}
		}
	}
}

func TestCheckerFollowsTheCounter(t *testing.T) {
	s := scheme(t, 8, header8, using(E2EProfile1))
	checker, frame := s.NewChecker(), can.Frame{Len: 8}
	for i, step := range []struct {
		sequence uint64
		want     error
	}{{13, nil}, {14, nil}, {15, nil}, {15, ErrCounter}, {16, nil}, {20, ErrCounter}, {21, nil}, {22, ErrChecksum}, {23, nil}} {
		if s.Apply(&frame, step.sequence); errors.Is(step.want, ErrChecksum) {
			frame.Data[7]++
		}
		if err := checker.Check(&frame); !errors.Is(err, step.want) {
			t.Errorf("frame %d: got %v, want %v", i, err, step.want)
		}
	}
}

func TestCounterRunsThroughItsDeclaredRange(t *testing.T) {
	for counter, want := range map[string]string{
		"0|2@1+ (1,0) [0|0]": "012301", "0|2@1- (1,0) [-2|1]": "012301", "0|2@1+ (1,0) [0|99]": "012301",
		"0|2@1+ (1,0) [0|2]": "012012", "0|2@1+ (1,0) [1|3]": "123123",
	} {
		s := scheme(t, 1, [2]string{nibbles[0], counter}, Settings{Counter: "Counter"})
		checker, frame, got := s.NewChecker(), can.Frame{Len: 1}, ""
		for sequence := range uint64(len(want)) {
			s.Apply(&frame, sequence)
			got += fmt.Sprint(frame.Data[0])
			if err := checker.Check(&frame); err != nil {
				t.Errorf("%s: %v", counter, err)
			}
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", counter, got, want)
		}
		for value := range byte(4) {
			frame.Data[0] = value
			if valid := strings.Contains(want, fmt.Sprint(value)); valid != (s.NewChecker().Check(&frame) == nil) {
				t.Errorf("%s: %d is misjudged", counter, value)
			}
		}
	}
}

func TestZeroSettingsProtectNothing(t *testing.T) {
	s, frame := scheme(t, 8, header8, Settings{}), can.Frame{}
	if s.Apply(&frame, 3); frame != (can.Frame{}) || s.NewChecker().Check(&frame) != nil || len(s.Signals()) != 0 {
		t.Error(frame)
	}
}

func TestBadSettingsNameTheKey(t *testing.T) {
	with := func(s Settings, change func(*Settings)) Settings {
		change(&s)
		return s
	}
	for _, c := range []struct {
		settings Settings
		layout   [2]string
		want     string
	}{
		{using("crc8"), header8, "algorithm: unknown"},
		{using(""), header8, "algorithm: a checksum needs"},
		{Settings{Algorithm: XOR}, header8, "checksum: xor needs"},
		{Settings{Counter: "counter"}, header8, `counter: message M: unknown signal "counter"; did you mean "Counter"`},
		{with(using(E2EProfile1), func(s *Settings) { s.Counter = "" }), header8, "counter: e2e_profile1 needs"},
		{with(using(E2EProfile5), func(s *Settings) { s.DataID = nil }), header16, "data_id: e2e_profile5 needs"},
		{with(using(E2EProfile5), func(s *Settings) { s.DataID = new(0x10000) }), header16, "data_id: 65536 is not"},
		{with(inMode(ModeNibble), func(s *Settings) { s.DataID = new(0x1000) }), header8, "to 0xFFF"},
		{with(using(XOR), func(s *Settings) { s.DataID = new(1) }), header8, "data_id: only"},
		{with(using(E2EProfile2), func(s *Settings) { s.DataIDList = []int{1} }), header8, "needs 16 ids, not 1"},
		{with(using(E2EProfile2), func(s *Settings) { s.DataIDList[3] = 256 }), header8, "data_id_list: 256"},
		{with(using(E2EProfile2), func(s *Settings) { s.DataIDMode = ModeLow }), header8, "data_id_mode: only"},
		{with(using(XOR), func(s *Settings) { s.Counter = "Checksum" }), header8, "used twice"},
		{inMode("lo"), header8, `did you mean "low"`},
		{inMode(ModeNibble), [2]string{header8[0], "12|4@1+ (1,0) [0|0]"}, "low half of a byte"},
		{inMode(ModeNibble), [2]string{header8[0], "14|4@1+ (1,0) [0|0]"}, "low half of a byte"},
		{using(E2EProfile5), header8, "counter: signal Counter has 4 bits, but e2e_profile5 needs 8"},
		{using(CRC8J1850), header16, "checksum: signal Checksum has 16 bits"},
		{using(CRC8J1850), [2]string{"20|8@1+ (1,0) [0|0]", header8[1]}, "byte boundary"},
		{using(XOR), [2]string{"4|8@1+ (1,0) [0|0]", header8[1]}, "overlap"},
		{using(XOR), offset8, "reaches byte"},
	} {
		if _, err := New(message(t, 8, c.layout), c.settings); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func TestNothingIsAllocated(t *testing.T) {
	for _, s := range everyScheme(t) {
		checker := s.NewChecker()
		allocations := testing.AllocsPerRun(10, func() {
			frame := can.Frame{Len: 8}
			s.Apply(&frame, 1)
			_ = checker.Check(&frame) // The repeated counter takes the error path too.
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations", s.algorithm, allocations)
		}
	}
}

func BenchmarkApply(b *testing.B) {
	for _, s := range everyScheme(b) {
		b.Run(s.algorithm+s.mode, func(b *testing.B) {
			frame := can.Frame{Len: 8}
			for sequence := uint64(0); b.Loop(); sequence++ {
				s.Apply(&frame, sequence)
			}
		})
	}
}
