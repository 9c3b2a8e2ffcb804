package dbc

import (
	"testing"
	"time"

	"edrbench/internal/can"
)

// Each test here rebuilds a fault that users of other CAN tools have reported.

// https://github.com/cantools/cantools/issues/62
func TestFieldReport13OrphanSignalHolderIsLeftOut(t *testing.T) {
	for _, id := range []string{"3221225472", "1073741824"} {
		database := parse(t, `BO_ 16 Before: 1 N
 SG_ A : 0|8@1+ (1,0) [0|0] "" N
BO_ `+id+` VECTOR__INDEPENDENT_SIG_MSG: 0 Vector__XXX
 SG_ Orphan : 0|16@1+ (1,0) [0|0] "" Vector__XXX
BO_ 17 After: 1 N
 SG_ B : 0|8@1+ (1,0) [0|0] "" N
VAL_ `+id+` Orphan 0 "Off";`)
		if got := outline(database); got != "Before(A) After(B)" {
			t.Error(got)
		}
		wantWarnings(t, database)
	}
}

// https://github.com/commaai/opendbc/issues/1422 and https://github.com/commaai/opendbc/issues/330
func TestFieldReport14FlawsMatterOnlyInSignalsThatAreUsed(t *testing.T) {
	database := parse(t, `BO_ 16 3Axis: 4 N
 SG_ 0_X : 0|16@1+ (1,0) [0|0] "" N
 SG_ Flag : 15|1@1+ (1,0) [0|0] "" N
 SG_ Mode : 16|8@1+ (1,0) [0|0] "" N
CM_ SG_ 16 Gone "no such signal";
CM_ SG_ 16 Flag "no semicolon"
VAL_ 16 Mode 2 "Sport"`)
	wantWarnings(t, database, "line 3: signal Flag overlaps", "line 5: refers to signal Gone", "line 6: CM_ has no closing semicolon", "line 7: VAL_ has no")
	m, s := lookUp(t, database, "3Axis", "0_X", "Flag", "Mode")
	if err := m.Check(s[0], s[2]); err != nil {
		t.Error(err)
	}
	wantError(t, m.Check(s[0], s[1]), "signals 0_X and Flag of message 3Axis overlap")
	if value, err := s[2].ParseRaw("sport"); value != 2 || err != nil {
		t.Error(value, err)
	}
}

// https://github.com/einride/can-go/issues/228
func TestFieldReport15OddAttributesDoNotStopTheFile(t *testing.T) {
	database := parse(t, `BO_ 16 A: 1 N
BA_DEF_ BO_ "Bench-Id" INT 0 1e+09;
BA_DEF_ BO_ "Kind" ENUM "a","b";
BA_DEF_DEF_ "Kind" 1;
BA_DEF_DEF_ "Bench-Id" 0.5;
BA_DEF_DEF_ "Undeclared" what is this;
BA_DEF_DEF_ "GenMsgCycleTime" 2.5;`)
	wantWarnings(t, database)
	if got := database.Messages[0].CycleTime; got != 2500*time.Microsecond {
		t.Error(got)
	}
}

// https://github.com/cantools/cantools/issues/301 and https://github.com/cantools/cantools/pull/733
func TestFieldReport16ExtendedFlagIsPartOfTheID(t *testing.T) {
	database := parse(t, `BO_ 256 Standard: 1 N
 SG_ S : 0|8@1+ (1,0) [0|0] "" N
BO_ 2147483904 Extended: 1 N
BO_ 4660 Unflagged: 1 N
BA_ "GenMsgCycleTime" BO_ 256 1;
BA_ "GenMsgCycleTime" BO_ 2147483904 2;
BA_ "GenMsgCycleTime" BO_ 4660 3;`)
	wantWarnings(t, database, "line 4: message Unflagged: id 0x1234 is above 0x7FF")
	for i, id := range []can.ID{{Value: 0x100}, {Value: 0x100, Extended: true}, {Value: 0x1234, Extended: true}} {
		if m := database.Messages[i]; m.ID != id || m.CycleTime != time.Duration(i+1)*time.Millisecond {
			t.Errorf("%s: id %v, every %v", m.Name, m.ID, m.CycleTime)
		}
	}
	standard, frame := database.Messages[0], database.Messages[1].NewFrame()
	if standard.Carries(&frame, standard.Signals[0]) {
		t.Error("an extended frame passed for the standard one")
	}
}
