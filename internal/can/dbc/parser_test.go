package dbc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const plain = ` : 0|8@1+ (1,0) [0|0] "" N` + "\n"

func TestMessageAttributes(t *testing.T) {
	database := features(t)
	wantWarnings(t, database)
	for name, want := range map[string]string{
		"Intel":                                "100 8 false false 10ms",
		"Motorola":                             "18FEF1FE 8 false false 100ms",
		"Wide":                                 "104 64 true true 100ms",
		"ShortFD":                              "108 2 true false 100ms",
		"PassengerRestraintStatusAndDiagnosis": "107 1 false false 100ms",
	} {
		m, _ := lookUp(t, database, name)
		if got := fmt.Sprint(m.ID, m.Length, m.FD, m.BitRateSwitch, m.CycleTime); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestLookingUpNames(t *testing.T) {
	m, s := lookUp(t, features(t), "PassengerRestraintStatusAndDiagn", "PassengerBeltBuckleSwitchStateFiltered", "PassengerBeltBuckleSwitchStateFi")
	if m.Name != "PassengerRestraintStatusAndDiagnosis" || s[0] != s[1] {
		t.Error("a shortened name finds something else than the long one")
	}
	_, err := features(t).Message("motorolla")
	wantError(t, err, `did you mean "Motorola"`)

	database := parse(t, "BO_ 1 A: 1 N\nBO_ 2 A: 1 N\nBO_ 2 B: 2 N\n SG_ S"+plain+` SG_ S : 8|8@1+ (1,0) [0|0] "" N`)
	wantWarnings(t, database, "line 2: message A has the same name", "line 3: message B has the same id", "line 5: signal S has the same name")
	_, err = database.Message("A")
	wantError(t, err, "ambiguous: test.dbc line 1 and line 2")
	_, err = database.Messages[2].Signal("S")
	wantError(t, err, "ambiguous")
}

func TestEveryWayOfSavingGivesTheSameDatabase(t *testing.T) {
	clean, err := os.ReadFile("testdata/features.dbc")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(clean), "degC", "°C µ€")
	windows, err1 := charmap.Windows1252.NewEncoder().String(text)
	utf16, err2 := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	if err1 != nil || err2 != nil {
		t.Fatal(err1, err2)
	}
	listing := func(text string) string {
		database := parse(t, text)
		wantWarnings(t, database)
		var out strings.Builder
		if err := database.WriteJSON(&out); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	want := listing("\uFEFF" + text)
	if !strings.Contains(want, `"°C µ€"`) {
		t.Error("the unit is garbled")
	}
	for name, variant := range map[string]string{
		"Windows-1252": windows,
		"UTF-16":       utf16,
		"CRLF":         strings.ReplaceAll(windows, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(windows, "\n", "\r"),
		"tabs":         strings.NewReplacer(" SG_ ", "\tSG_\t", " : ", "\t:\t", "BO_ ", "\tBO_\t").Replace(windows),
		"spaces":       strings.NewReplacer("|", " | ", "@", " @ ", "+ (", " + ( ", ",", " , ", ";", " ; ", "1-1", "1 - 1").Replace(windows),
		"no spaces":    strings.NewReplacer(" : ", ":", " (", "(", ") [", ")[", `] "`, `]"`).Replace(windows),
		"blank lines":  strings.ReplaceAll(windows, "\n", "\n \n"),
		"wrapped":      strings.NewReplacer(") [", ")\n [", "Recorder,", "Recorder,\n", `" BO_`, "\"\nBO_", "CM_ BO_", "CM_\nBO_", ` 2 "`, "\n2 \"").Replace(windows),
		"comments":     strings.ReplaceAll(windows, "Recorder\n", "Recorder // the ECU's \"name\n// BO_ 9 Old: 8 N\n"),
	} {
		if diff := cmp.Diff(want, listing(variant)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAFlawNeverReachesTheNextStatement(t *testing.T) {
	for flaw, warns := range map[string]bool{
		`CM_ "note"`:                                     true,
		`CM_ SG_ 1 "n";`:                                 true,
		`CM_ 1 "n";`:                                     true,
		`CM_ "never closed;`:                             true,
		"CM_ \"never\nclosed":                            true,
		`CM_ "a 5" disc";`:                               true,
		`NEW_KEYWORD_ 1 "x`:                              true,
		"<<<<<<< HEAD":                                   true,
		`VAL_ 1 X 0 "open`:                               true,
		`VAL_ 1 X zero "a";`:                             true,
		`BA_ "GenMsgCycleTime" BO_ 1 soon;`:              true,
		`BA_ "GenMsgCycleTime" BO_ 1 2,5;`:               true,
		`BA_ "GenSigStartValue" SG_ 1 X 256;`:            true,
		`CM_ "C:\logs\";`:                                false,
		`CM_ "say \"hi\"; twice";`:                       false,
		"CM_ \"say \\\"hi\\\";\nmore\";":                 false,
		"CM_ \"was\nBO_ 9 Old: 8 N\nonce\";":             false,
		`CM_ "see http://x; BO_ 9 Old: 8 N";`:            false,
		`CM_ "a"; CM_ "b";`:                              false,
		`VAL_ Variable 0 "Off";`:                         false,
		`BA_REL_ "T" BU_SG_REL_ N SG_ 1 X 5;`:            false,
		`SIG_GROUP_ 1 G 1 : X;`:                          false,
		`EV_ V: 0 [0|1] "" 0 1 DUMMY_NODE_VECTOR8001 N;`: false,
	} {
		database := parse(t, "BO_ 1 A: 1 N\n SG_ X"+plain+flaw+"\nBO_ 2 B: 1 N\n SG_ Y"+plain+flaw+"\n"+`BA_ "GenMsgCycleTime" BO_ 2 7;`)
		if got := outline(database); got != "A(X) B(Y)" || database.Messages[1].CycleTime != 7*time.Millisecond {
			t.Errorf("%q: got %s, every %v", flaw, got, database.Messages[1].CycleTime)
		}
		if warns != (len(database.Warnings) > 0) {
			t.Errorf("%q: warnings %q", flaw, database.Warnings)
		}
	}
}

func TestSignalsOfABrokenMessageDoNotJoinTheOneBefore(t *testing.T) {
	for broken, want := range map[string]string{
		"B0_ 2 B: 1 N":   "A(X)",
		"BO_ 2 : 1 N":    "A(X)",
		"BO_ two B: 1 N": "A(X) B(Y)",
		"BO_ 2 B 1":      "A(X) B(Y)",
	} {
		database := parse(t, "BO_ 1 A: 1 N\n SG_ X"+plain+broken+"\n SG_ Y"+plain)
		if got := outline(database); got != want || len(database.Warnings) == 0 {
			t.Errorf("%q: got %s with warnings %q", broken, got, database.Warnings)
		}
	}
}

func TestUnsoundSignalsLoadButCannotBeUsed(t *testing.T) {
	for definition, want := range map[string]string{
		`: 60|8@1+ (1,0) [0|0] "" N`:                   "reaches byte 9 of a message of 8",
		`: 56|2@0+ (1,0) [0|0] "" N`:                   "reaches byte 9",
		`: 0|0@1+ (1,0) [0|0] "" N`:                    "has 0 bits",
		`: 0|128@1+ (1,0) [0|0] "" N`:                  "has 128 bits",
		`: 0|8@2+ (1,0) [0|0] "" N`:                    "expected byte order and sign",
		`: 0|8@1+ (0,0) [0|0] "" N`:                    "factor is 0",
		`: 0|8@1+ (0,5,0) [0|0] "" N`:                  `expected ")"`,
		`: 0|8@1+ (NaN,0) [0|0] "" N`:                  "expected a factor",
		`: 0|8@1+ (1,0) [300|400] "" N`:                "no value of its 8 bits",
		`m1 ` + plain:                                  "has 0 multiplexers",
		`x1 ` + plain:                                  "multiplexer mark",
		plain + "SIG_VALTYPE_ 1 S : 1;":                "float of 8 bits",
		plain + "SIG_VALTYPE_ 1 S : float;":            "SIG_VALTYPE_ in line 3 cannot be read",
		`m1 ` + plain + "SG_MUL_VAL_ 1 S Gone 1-1;":    "Gone is not defined",
		`m1M ` + plain + "SG_MUL_VAL_ 1 S S 1-1;":      "circle",
		`m1 ` + plain + "SG_MUL_VAL_ 1 S T 1;":         "SG_MUL_VAL_ in line 3 cannot be read",
		`m4 ` + plain + ` SG_ T M : 8|2@1+ (1,0) "" N`: "T cannot hold a value that selects it",
		`m1 ` + plain + ` SG_ T M : 8|0@1+ (1,0) "" N`: "T cannot be used",
	} {
		database := parse(t, "BO_ 1 A: 8 N\n SG_ S "+definition)
		m, s := lookUp(t, database, "A", "S")
		wantError(t, m.Check(s...), want)
		wantError(t, m.Check(s...), "test.dbc line 2")
		_, err := s[0].Raw(0)
		wantError(t, err, want)
		if err := m.Check(); err != nil || len(database.Warnings) == 0 {
			t.Errorf("%s: the rest of the message gives %v, warnings %q", definition, err, database.Warnings)
		}
	}
}

func TestFrameFormats(t *testing.T) {
	database := parse(t, `BO_ 1 Unmarked: 16 N
BO_ 2 Odd: 10 N
BO_ 3 Long: 100 N
BO_ 2147483652 Truck: 19 N
BO_ 1073741829 BadID: 8 N
BO_ 6 NoEnum: 8 N
BO_ 2147483656 Bus: 12 N
BO_ 2147483655 Flagged: 8 N
BA_ "VFrameFormat" BO_ 2147483652 "J1939PG";
BA_ "VFrameFormat" BO_ 6 14;
BA_ "VFrameFormat" BO_ 2147483656 3;
BA_ "VFrameFormat" BO_ 7 15;`)
	for name, length := range map[string]uint8{"Unmarked": 16, "Odd": 12, "NoEnum": 8, "Flagged": 8} {
		m, _ := lookUp(t, database, name)
		if frame := m.NewFrame(); m.Check() != nil || frame.Validate() != nil || !frame.FD || frame.Len != length {
			t.Errorf("%s: %v, %+v", name, m.Check(), frame)
		}
	}
	for name, want := range map[string]string{"Long": "transport protocol", "Truck": "transport protocol", "Bus": "transport protocol", "BadID": "29 bits"} {
		m, _ := lookUp(t, database, name)
		wantError(t, m.Check(), want)
	}
}

func TestRarerForms(t *testing.T) {
	database := parse(t, `VAL_TABLE_ Switch 0 "Off" 1 "On";
BO_ 0x10 A: 2 N
 SG_ Page m : 0|8@1+ (+1,0) [-9|+9] "" N
 SG_ S m01 : 8|8@1+ (1.0E+000,.5)
VAL_ 16 S Switch;`)
	wantWarnings(t, database)
	m, s := lookUp(t, database, "A", "S")
	if raw, err := s[0].ParseRaw("on"); s[0].Physical(raw) != 1.5 || err != nil || m.NewFrame(s...).Data[0] != 1 {
		t.Error(raw, err, m.NewFrame(s...))
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for _, text := range []string{"", "time,g\n0,1\n", "<?xml version=\"1.0\"?>\n<AUTOSAR/>", "\x7fELF\x00\x00", "BO_ is the keyword of a message\n"} {
		_, err := Parse("x", []byte(text), "")
		wantError(t, err, "x: not a DBC file")
	}
	if database := parse(t, `VERSION ""`); len(database.Messages) != 0 {
		t.Error(outline(database))
	}
}

func TestLimits(t *testing.T) {
	for _, text := range []string{
		strings.Repeat(" ", MaxFileSize+1),
		strings.Repeat("BO_ 1 A:1 N\n", MaxMessages+1),
		"BO_ 1 A:1 N\n" + strings.Repeat("SG_ S\n", MaxSignals+1),
		"VAL_ " + strings.Repeat(",", maxTokens+1),
	} {
		_, err := Parse("x", []byte(text), "")
		wantError(t, err, "limit")
	}
	warnings := parse(t, "BS_:;\n"+strings.Repeat("?\n", 2*MaxWarnings)).Warnings
	if len(warnings) != MaxWarnings+1 || !strings.Contains(warnings[MaxWarnings].Text, "left out") {
		t.Errorf("%d warnings", len(warnings))
	}
}

func FuzzParse(f *testing.F) {
	seed, err := os.ReadFile("testdata/features.dbc")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Add([]byte("BO_ 1 A: 8 N\n SG_ M M" + plain + " SG_ S m1M : 15|9@0- (-2,1) [0|9] \"\\\" N\nCM_ \"open\nSG_MUL_VAL_ 1 S M 1-2, 4-9;VAL_ 1 S -1 \"a\""))
	f.Fuzz(func(t *testing.T, data []byte) {
		database, err := Parse("x", data, "")
		if err != nil {
			return
		}
		var listing bytes.Buffer
		if database.WriteText(io.Discard) != nil || database.WriteJSON(&listing) != nil || !json.Valid(listing.Bytes()) {
			t.Fatal("cannot be listed")
		}
		for _, m := range database.Messages {
			for _, s := range m.Signals {
				if m.Check(s) != nil {
					continue
				}
				frame := m.NewFrame(s)
				if frame.Validate() != nil || !m.Carries(&frame, s) {
					t.Fatalf("%s.%s passes Check but is not in its frame", m.Name, s.Name)
				}
				if s.Put(&frame, 1); s.Get(&frame) != 1 || !m.J1939 && len(bytes.Trim(frame.Data[m.Length:], "\x00")) > 0 {
					t.Fatalf("%s.%s is written in the wrong place", m.Name, s.Name)
				}
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	var text strings.Builder
	for id := range 1000 {
		fmt.Fprintf(&text, "BO_ %d Message%d: 8 Bench\n", id, id)
		for i := range 8 {
			fmt.Fprintf(&text, " SG_ Signal%d : %d|8@1+ (0.5,-40) [-40|85] \"degC\" Recorder\n", i, 8*i)
		}
		fmt.Fprintf(&text, "CM_ BO_ %d \"A comment.\";\nVAL_ %d Signal0 0 \"Off\" 1 \"On\";\n", id, id)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		parse(b, text.String())
	}
}
