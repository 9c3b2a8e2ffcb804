package sim

import (
	"slices"
	"strings"
	"testing"
)

func TestABadFaultIsNamed(t *testing.T) {
	for names, want := range map[string]string{
		"none dead-time":            "stands alone",
		"deadtime":                  `did you mean "dead-time"`,
		"window:1..2":               "not of the form",
		"window:2..1:3..4":          "backwards",
		"window:1..2:3..4:no_recod": `did you mean "no_record"`,
	} {
		if _, err := ParseDefects(strings.Fields(names)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", names, err, want)
		}
	}
}

// Replay and localize take the faults back from a campaign's record of the ECU's identity.
func FuzzFaultsSurviveTheIdentity(f *testing.F) {
	for _, name := range append(DefectNames(), "Dead_Time window", "window:-4150..-3850:-380..-220:ecu_hang") {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, names string) {
		defects, err := ParseDefects(strings.Split(names, " "))
		if err != nil {
			return
		}
		if again, err := ParseDefects(FaultsOf(identity(Settings{Variant: 7}, defects))); err != nil || !slices.Equal(again, defects) {
			t.Errorf("%q comes back as %v, %v", names, again, err)
		}
	})
}
