package worker_test

import (
	"strings"
	"testing"

	"edrbench/internal/app/apptest"
	"edrbench/internal/trial"
)

// deploying describes an ECU whose every record shows a restraint's firing time.
const deploying = `{size: 40, dids: [0xFA13, 0xFA14, 0xFA15], fields: [
  {name: delta_v, byte: 0, count: 26, interval: 10ms, offset: -127},
  {name: speed, byte: 27, count: 11, first: -5s, interval: 500ms},
  {name: end_of_event, byte: 26, unit: ms, locks: true}]}`

const ownLayout = `layout: layout.yaml
restbus: [{message: Wheels, signals: [{name: VehicleSpeed, sweep: [20, 140], period: 24s, element: speed}]}]
`

func TestNoSecondRecordIsLocked(t *testing.T) {
	r := apptest.Open(t, ownLayout, "layout.yaml", deploying)
	if first := r.Expect(passing, trial.ReasonLocked); !strings.Contains(first.Detail, "the crash locked record FA13 (end_of_event is") {
		t.Error(first.Detail)
	}
	for _, request := range []trial.Request{{Point: passing}, {Control: true}} {
		if next := r.Play(request); next.Reason != trial.ReasonLocked || next.Stimulated {
			t.Errorf("after the lock: %s, crash played: %v", next.Reason, next.Stimulated)
		}
	}
	if slots, err := r.Slots(t.Context()); err != nil || slots[0].Empty != "" || slots[1].Empty == "" {
		t.Errorf("one record must be stored: %v, %v", slots, err)
	}
}

func TestALockThatWasAskedForStopsNothing(t *testing.T) {
	r := apptest.Open(t, ownLayout+"stimulus: {allow_locking: true}", "layout.yaml", deploying)
	r.Expect(passing, trial.ReasonOK)
	r.Expect(passing, trial.ReasonOK)
}

func TestAGentlerCrashMayFollowALock(t *testing.T) {
	r, w := wired(t, ownLayout+"stimulus: {crash: {delta_v: 15}}", "layout.yaml", deploying)
	r.Expect(passing, trial.ReasonLocked)
	gentle := apptest.Open(t, ownLayout, "layout.yaml", deploying)
	r.Close()
	gentle.Rig.Transport = w
	if result := gentle.Play(trial.Request{Control: true}); !result.Stimulated {
		t.Errorf("9 km/h was not played after a lock at 15 km/h: %s", result.Detail)
	}
}
