package dbc

import (
	"encoding/hex"
	"strings"
	"testing"

	"edrbench/internal/can"
)

func TestNewFrameSelectsTheUsedSignalsAndSetsStartValues(t *testing.T) {
	database := features(t)
	for _, c := range []struct{ message, used, payload string }{
		{"Intel", "", "0000000078000000"},
		{"Motorola", "", "fffe000000000000"},
		{"Floats", "", "0000c03f00000000"},
		{"Paged", "", "003412aa"},
		{"Paged", "Second Always", "010001aa"},
		{"Nested", "", "00000000"},
		{"Nested", "Other", "01ff0000"},
		{"Nested", "High", "02030000"},
		{"Nested", "Low", "02010700"},
		{"Nested", "High Low Outer", "02040700"},
	} {
		m, used := lookUp(t, database, c.message, strings.Fields(c.used)...)
		frame := m.NewFrame(used...)
		if got := hex.EncodeToString(frame.Payload()); got != c.payload || frame.ID != m.ID || m.Check(used...) != nil {
			t.Errorf("%s with %q: got %s, %v", c.message, c.used, got, m.Check(used...))
		}
	}
}

func TestUnusedSignalsCannotOverwriteAMultiplexer(t *testing.T) {
	m, used := lookUp(t, parse(t, `BO_ 1 A: 2 N
 SG_ Whole : 0|16@1+ (1,0) [0|0] "" N
 SG_ Page M : 0|4@1+ (1,0) [0|0] "" N
 SG_ S m2 : 8|8@1+ (1,0) [0|0] "" N
 SG_ Across m2 : 2|4@1+ (1,0) [0|0] "" N
BA_ "GenSigStartValue" SG_ 1 Whole 65535;`), "A", "S", "Across")
	if frame := m.NewFrame(used[0]); !m.Carries(&frame, used[0]) {
		t.Errorf("%x", frame.Payload())
	}
	wantError(t, m.Check(used[1]), "Across and Page of message A overlap")
}

func TestCheckRefusesWhatNoFrameCanHold(t *testing.T) {
	for names, want := range map[string]string{
		"Other Low": "Other and Low cannot be sent together: no value of the multiplexer Outer",
		"Low Low":   "used twice",
	} {
		m, used := lookUp(t, features(t), "Nested", strings.Fields(names)...)
		wantError(t, m.Check(used...), want)
	}
	m, _ := lookUp(t, features(t), "Nested")
	wantError(t, m.Check(feature(t, "Intel.Speed")), "not part of message Nested")
}

func TestAStartValueNeedsNoWorkingScale(t *testing.T) {
	m, used := lookUp(t, parse(t, `BO_ 1 A: 4 N
 SG_ Page M : 0|8@1+ (1,-300) [0|9] "" N
 SG_ Missed m2 : 8|8@1+ (1,-300) [0|9] "" N
 SG_ Elsewhere m0 : 24|8@1+ (1,-300) [0|9] "" N
 SG_ Flat : 16|4@1+ (0,0) [0|0] "" N
 SG_ S m2 : 20|4@1+ (1,0) [0|0] "" N
BA_DEF_DEF_ "GenSigStartValue" 5;`), "A", "S", "Missed")
	if frame := m.NewFrame(used[0]); m.Check(used[0]) != nil || hex.EncodeToString(frame.Payload()) != "02055500" {
		t.Errorf("%x, %v", frame.Payload(), m.Check(used[0]))
	}
	wantError(t, m.Check(used[1]), "lies in its range")
}

func TestUnusedBitsOfJ1939AreOnes(t *testing.T) {
	const formats = `BA_DEF_ BO_ "VFrameFormat" ENUM "StandardCAN","ExtendedCAN","reserved","J1939PG";`
	for _, c := range []struct{ id, attributes, payload string }{
		{"2566844672", formats + `BA_ "VFrameFormat" BO_ 2566844672 3;`, "c3ff"},
		{"2566844672", formats + `BA_DEF_DEF_ "VFrameFormat" "J1939PG";`, "c3ff"},
		{"2566844672", `BA_ "ProtocolType" "J1939";`, "c3ff"},
		{"2566844672", formats + `BA_ "ProtocolType" "J1939"; BA_ "VFrameFormat" BO_ 2566844672 1;`, "0000"},
		{"2566844672", "", "0000"},
		{"16", formats + `BA_DEF_DEF_ "VFrameFormat" "J1939PG";`, "0000"},
	} {
		m := parse(t, "BO_ "+c.id+" A: 2 N\n SG_ S : 2|4@1+ (1,0) [0|0] \"\" N\n"+c.attributes).Messages[0]
		if frame := m.NewFrame(); hex.EncodeToString(frame.Payload()) != c.payload {
			t.Errorf("%s %s: got %x, want %s", c.id, c.attributes, frame.Payload(), c.payload)
		}
	}
}

func TestCarries(t *testing.T) {
	m, _ := lookUp(t, features(t), "Nested")
	for payload, want := range map[string]string{
		"\x01\x01\x00\x00": "Outer Other",
		"\x02\x02\x00\x00": "Outer Inner",
		"\x02\x05\x00\x00": "Outer Inner Low High",
		"\x02\x05\x00":     "Outer Inner Low",
		"":                 "",
	} {
		frame := can.Frame{ID: m.ID}
		frame.SetPayload([]byte(payload))
		var present []string
		for _, s := range m.Signals {
			if m.Carries(&frame, s) {
				present = append(present, s.Name)
			}
		}
		if got := strings.Join(present, " "); got != want {
			t.Errorf("%x: got %q, want %q", payload, got, want)
		}
	}
}

// Tools write SG_MUL_VAL_ only where the m mark does not say enough, and allow several multiplexers.
func TestMixedAndIndependentMultiplexers(t *testing.T) {
	database := parse(t, `BO_ 1 Mixed: 3 N
 SG_ Page M : 0|8@1+ (1,0) [0|0] "" N
 SG_ Marked m4 : 8|8@1+ (1,0) [0|0] "" N
 SG_ Listed m2 : 16|8@1+ (1,0) [0|0] "" N
BO_ 2 Independent: 4 N
 SG_ Left M : 0|8@1+ (1,0) [0|0] "" N
 SG_ Right M : 8|8@1+ (1,0) [0|0] "" N
 SG_ A m1 : 16|8@1+ (1,0) [0|0] "" N
 SG_ B m7 : 24|8@1+ (1,0) [0|0] "" N
SG_MUL_VAL_ 1 Listed Page 2-5;
SG_MUL_VAL_ 2 A Left 1-1;
SG_MUL_VAL_ 2 B Right 7-7;`)
	wantWarnings(t, database)
	for _, c := range [][4]string{{"Mixed", "Marked", "Listed", "040000"}, {"Independent", "A", "B", "01070000"}} {
		m, used := lookUp(t, database, c[0], c[1], c[2])
		if frame := m.NewFrame(used...); m.Check(used...) != nil || hex.EncodeToString(frame.Payload()) != c[3] {
			t.Errorf("%s: %x, %v", m.Name, frame.Payload(), m.Check(used...))
		}
	}
}
