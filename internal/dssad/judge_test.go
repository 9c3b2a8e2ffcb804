package dssad

import (
	"slices"
	"testing"

	"edrbench/internal/trial"
)

func TestEachCheckCanFail(t *testing.T) {
	const crash = 1000.0
	logged := func(flag, reason, seconds float64) entry { return entry{&flag, &reason, new(crash + seconds)} }
	demand, manoeuvre, trigger := logged(2, 3, -4), logged(3, 0, -1), logged(5, 0, 0)
	for name, test := range map[string]struct {
		entries  []entry
		ownClock bool
		want     trial.Reason
	}{
		"as played":                     {entries: []entry{demand, manoeuvre, trigger}},
		"a second early":                {entries: []entry{logged(2, 3, -4.5), manoeuvre, trigger}},
		"a flag that we never play":     {entries: []entry{demand, logged(9, 0, -2), manoeuvre, trigger}},
		"an earlier trial's late entry": {entries: []entry{logged(5, 0, -300), demand, manoeuvre, trigger}},
		"another clock":                 {entries: []entry{logged(2, 3, 56), logged(3, 0, 59), logged(5, 0, 60)}, ownClock: true},
		"lost":                          {entries: []entry{demand, trigger}, want: trial.ReasonLogMissing},
		"twice":                         {entries: []entry{demand, manoeuvre, manoeuvre, trigger}, want: trial.ReasonLogExtra},
		"wrong reason":                  {entries: []entry{logged(2, 4, -4), manoeuvre, trigger}, want: trial.ReasonLogReason},
		"over a second early":           {entries: []entry{logged(2, 3, -4.501), manoeuvre, trigger}, want: trial.ReasonLogTime},
		"no date":                       {entries: []entry{demand, {flag: new(3.0)}, trigger}, want: trial.ReasonLogTime},
		"no clock fits all": {
			entries: []entry{logged(2, 3, 56), logged(3, 0, 59), logged(5, 0, 63)}, ownClock: true, want: trial.ReasonLogTime,
		},
		"swapped": {entries: []entry{demand, trigger, manoeuvre}, want: trial.ReasonLogOrder},
	} {
		expected := []expectation{
			{Occurrence: Occurrence{Name: "demand", Flag: 2, Reason: "why"}, earliest: -3500, latest: -3500, value: 3},
			{Occurrence: Occurrence{Name: "manoeuvre", Flag: 3}, earliest: -400, latest: -400},
			{Occurrence: Occurrence{Name: "trigger", Flag: 5}, earliest: -50, latest: 100},
		}
		clock := new(crash)
		if test.ownClock {
			clock = nil
		}
		var got trial.Reason
		for _, check := range slices.Backward((&Test{Settings: DefaultSettings()}).judge(expected, test.entries, clock)) {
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
	test := Test{Settings: DefaultSettings()}
	for gap, want := range map[float64]bool{50: true, 51: false} {
		swapped := []expectation{{logged: 1}, {earliest: gap, latest: gap, logged: 0}}
		if got := test.checkOrder(swapped).Passed; got != want {
			t.Errorf("%g ms apart: passed is %v", gap, got)
		}
	}
}
