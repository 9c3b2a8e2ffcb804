package judge

import (
	"bytes"
	"slices"
	"testing"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

func TestEachCheckOfTheLogCanFail(t *testing.T) {
	const crash = 1000.0
	logged := func(flag, reason, seconds float64) edr.LogEntry {
		return edr.LogEntry{Flag: &flag, Reason: &reason, Seconds: new(crash + seconds)}
	}
	demand, manoeuvre, trigger := logged(2, 3, -4), logged(3, 0, -1), logged(5, 0, 0)
	for name, test := range map[string]struct {
		entries  []edr.LogEntry
		ownClock bool
		want     trial.Reason
	}{
		"as played":                     {entries: []edr.LogEntry{demand, manoeuvre, trigger}},
		"a second early":                {entries: []edr.LogEntry{logged(2, 3, -4.5), manoeuvre, trigger}},
		"a flag that we never play":     {entries: []edr.LogEntry{demand, logged(9, 0, -2), manoeuvre, trigger}},
		"an earlier trial's late entry": {entries: []edr.LogEntry{logged(5, 0, -300), demand, manoeuvre, trigger}},
		"another clock":                 {entries: []edr.LogEntry{logged(2, 3, 56), logged(3, 0, 59), logged(5, 0, 60)}, ownClock: true},
		"lost":                          {entries: []edr.LogEntry{demand, trigger}, want: trial.ReasonLogMissing},
		"twice":                         {entries: []edr.LogEntry{demand, manoeuvre, manoeuvre, trigger}, want: trial.ReasonLogExtra},
		"wrong reason":                  {entries: []edr.LogEntry{logged(2, 4, -4), manoeuvre, trigger}, want: trial.ReasonLogReason},
		"over a second early":           {entries: []edr.LogEntry{logged(2, 3, -4.501), manoeuvre, trigger}, want: trial.ReasonLogTime},
		"no date":                       {entries: []edr.LogEntry{demand, {Flag: new(3.0)}, trigger}, want: trial.ReasonLogTime},
		"no clock fits all": {
			entries: []edr.LogEntry{logged(2, 3, 56), logged(3, 0, 59), logged(5, 0, 63)}, ownClock: true, want: trial.ReasonLogTime,
		},
		"swapped": {entries: []edr.LogEntry{demand, trigger, manoeuvre}, want: trial.ReasonLogOrder},
	} {
		expected := []expectation{
			{Occurrence: edr.Occurrence{Name: "demand", Flag: 2, Reason: "why"}, earliest: -3500, latest: -3500, value: 3},
			{Occurrence: edr.Occurrence{Name: "manoeuvre", Flag: 3}, earliest: -400, latest: -400},
			{Occurrence: edr.Occurrence{Name: "trigger", Flag: 5}, earliest: -50, latest: 100},
		}
		clock := new(crash)
		if test.ownClock {
			clock = nil
		}
		var got trial.Reason
		for _, check := range slices.Backward(compareLog(edr.DefaultDSSADSettings(), expected, test.entries, clock, 0)) {
			if !check.Passed {
				got = check.Reason
			}
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestSimultaneousOccurrencesMayBeInEitherOrder(t *testing.T) {
	for gap, want := range map[float64]bool{50: true, 51: false} {
		swapped := []expectation{{logged: 1}, {earliest: gap, latest: gap, logged: 0}}
		if got := checkOrder(edr.DefaultDSSADSettings(), swapped).Passed; got != want {
			t.Errorf("%g ms apart: passed is %v", gap, got)
		}
	}
}

func TestNewEntriesFollowALogThatOverwrites(t *testing.T) {
	for _, test := range [][3]string{{"", "ab", "ab"}, {"ab", "ab", ""}, {"ab", "abc", "c"}, {"abc", "cde", "de"}, {"abc", "xyz", "xyz"}, {"ab", "", ""}} {
		log := func(text string) [][]byte { return bytes.Split([]byte(text), nil) }
		if got := string(bytes.Join(newEntries(log(test[0]), log(test[1])), nil)); got != test[2] {
			t.Errorf("%q then %q: got %q, want %q", test[0], test[1], got, test[2])
		}
	}
}
