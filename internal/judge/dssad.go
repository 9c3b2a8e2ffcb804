package judge

import (
	"fmt"
	"math"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// checkLog holds the new entries of the DSSAD's log against the occurrences in the signals.
func (s *scene) checkLog(crash *crashCase) []finding {
	if s.DSSAD == nil {
		return nil
	}
	undecided := func(reason trial.Reason, detail string) []finding {
		return []finding{{clause: string(trial.ReasonLogMissing), doubt: &trial.Fault{Reason: reason, Detail: detail}}}
	}
	snapshots := s.recording.Snapshots
	if len(snapshots) < 2 || !snapshots[0].Whole || !snapshots[len(snapshots)-1].Whole {
		return undecided(trial.ReasonNotRead, "the DSSAD's log was not read before and after the crash")
	}
	last := &snapshots[len(snapshots)-1]
	entries, err := s.logged(&snapshots[0], last)
	if err != nil {
		return undecided(trial.ReasonDiagnostics, err.Error())
	}
	expected, err := s.findOccurrences(crash.event)
	if err != nil {
		return undecided(trial.ReasonDiagnostics, err.Error())
	}
	quiet := s.recording.LastMotion(last.Began)
	for _, e := range expected {
		if e.Signal != "" {
			quiet = max(quiet, e.latest)
		}
	}
	var findings []finding
	origin, lag := s.readClock()
	for _, check := range compareLog(s.DSSAD.DSSADSettings, expected, entries, origin, lag) {
		f := finding{clause: string(check.Reason), checks: []trial.Check{check}}
		if !check.Passed && last.Began < quiet+float64(edr.Millis(s.DSSAD.WriteTimeout)) {
			f.doubt = &trial.Fault{Reason: trial.ReasonNotRead, Detail: "the DSSAD's log was read before its write timeout"}
		}
		findings = append(findings, s.waive(f))
	}
	return findings
}

// logged decodes the entries that were added to the log between two snapshots, oldest first.
func (s *scene) logged(before, after *trial.Snapshot) ([]edr.LogEntry, error) {
	layout := s.DSSAD.Log
	var logs [2][][]byte
	for i, snapshot := range []*trial.Snapshot{before, after} {
		for _, slot := range snapshot.Log {
			more, err := layout.Split(slot.Data)
			if err != nil {
				return nil, fmt.Errorf("reading the DSSAD's log %04X: %w", slot.DID, err)
			}
			logs[i] = append(logs[i], more...)
		}
		if layout.NewestFirst {
			slices.Reverse(logs[i])
		}
	}
	var entries []edr.LogEntry
	for _, data := range newEntries(logs[0], logs[1]) {
		entries = append(entries, layout.Decode(data))
	}
	return entries, nil
}

// newEntries is what was appended to a log, oldest first, that may have dropped its oldest meanwhile.
func newEntries(before, after [][]byte) [][]byte {
	for kept := min(len(before), len(after)); ; kept-- {
		if slices.EqualFunc(before[len(before)-kept:], after[:kept], slices.Equal) {
			return after[kept:]
		}
	}
}

// findOccurrences takes the first change of each occurrence's signal.
func (s *scene) findOccurrences(crash event) ([]expectation, error) {
	var expected []expectation
	for _, o := range s.DSSAD.Occurrences {
		// The trigger comes somewhere in the event, and may be stamped with the record's time zero.
		e := expectation{Occurrence: o, earliest: float64(crash.zero - edr.Millis(s.DSSAD.Simultaneous)), latest: float64(crash.end)}
		if o.Signal != "" {
			signal := s.recording.Signal(o.Signal)
			if signal == nil || len(signal.Values) < 2 {
				return nil, fmt.Errorf("the occurrence %s was not seen on the bus", o.Name)
			}
			e.earliest, e.latest, e.value = signal.Times[1], signal.Times[1], signal.Values[1]
		}
		expected = append(expected, e)
	}
	return expected, nil
}

// readClock works out what the DSSAD's clock showed at the Recording's origin, from the tick nearest to it.
// The DSSAD hears of a new second up to one frame late, and that frame may itself be late: that is the lag.
func (s *scene) readClock() (origin *float64, lag int) {
	clock := s.recording.Signal(s.DSSAD.Clock)
	if clock == nil {
		return nil, 0
	}
	nearest := math.Inf(1)
	for i := 1; i < len(clock.Values); i++ {
		if t := clock.Times[i]; clock.Values[i] == clock.Values[i-1]+1 && math.Abs(t) < nearest {
			origin, nearest = new(clock.Values[i]-t/1000), math.Abs(t)
		}
	}
	return origin, clock.Cycle + edr.Millis(s.DSSAD.Simultaneous)
}
