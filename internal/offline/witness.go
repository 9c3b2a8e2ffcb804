package offline

import (
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// mostHeld bounds the crashes that wait behind a failure for its witness.
const mostHeld = 64

// witness holds each failure back until a later crash passes, which shows that the rig and the ECU worked.
type witness struct {
	emit func(Crash) error
	held []Crash
	// slowest, in ms after a crash's onset, is the longest that a right record was seen to be missing.
	slowest float64
	// err is the first error of emit.
	err error
}

func (w *witness) add(c Crash, layout *edr.Layout) {
	w.held = append(w.held, c)
	if c.Verdict != trial.Pass {
		for len(w.held) > mostHeld || len(w.held) > 0 && w.held[0].Verdict != trial.Fail {
			w.release(1, noWitness)
		}
		return
	}
	for _, s := range c.Evidence.Recording.Snapshots {
		if s.Whole && !layout.Holds(&s, c.Evidence.Record) {
			w.slowest = max(w.slowest, s.Began)
		}
	}
	w.release(len(w.held), func(failed *Crash) {
		recording := failed.Evidence.Recording
		last := &recording.Snapshots[len(recording.Snapshots)-1]
		// A record that is wrong in its delta-V or time zero may be that of the trivial event.
		missing := failed.Reason != trial.ReasonPreCrash && failed.Reason != trial.ReasonCondition
		switch {
		// A tester may have read more of the identification since.
		case slices.ContainsFunc(strings.Split(recording.ECU, ", "), func(part string) bool { return !strings.Contains(c.Evidence.Recording.ECU, part) }):
			failed.doubt(trial.ReasonNoWitness, "the next crash that passed was on another ECU")
		case missing && last.Began <= w.slowest:
			failed.doubt(trial.ReasonNotRead, fmt.Sprintf("this ECU has taken over %.0f ms to show a record, and was read sooner", w.slowest))
		case failed.Reason == trial.ReasonNoRecord && isFull(last) && !startedFull(c):
			failed.doubt(trial.ReasonNoWitness, "no slot was empty, and no later crash shows that a full store takes a record")
		}
	})
}

func isFull(s *trial.Snapshot) bool { return s.Whole && len(s.Records()) == len(s.Slots) }

// startedFull reports whether the last whole reading before a crash had no empty slot.
func startedFull(c Crash) bool {
	for _, s := range slices.Backward(c.Evidence.Recording.Snapshots) {
		if s.Whole && s.Ended <= 0 {
			return isFull(&s)
		}
	}
	return false
}

func noWitness(failed *Crash) {
	failed.doubt(trial.ReasonNoWitness, "no later crash passed, so nothing shows that the rig worked")
}

// release hands over the oldest crashes, after check has seen the failures among them.
func (w *witness) release(count int, check func(*Crash)) {
	for i := range count {
		if w.held[i].Verdict == trial.Fail {
			check(&w.held[i])
		}
		if w.err == nil {
			w.err = w.emit(w.held[i])
		}
	}
	w.held = slices.Delete(w.held, 0, count)
}

func (w *witness) flush() error {
	w.release(len(w.held), noWitness)
	return w.err
}
