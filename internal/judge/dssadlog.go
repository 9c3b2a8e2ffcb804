package judge

import (
	"fmt"
	"math"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// expectation is an occurrence as it was on the wire. Its time, in ms from the crash, is known within a range.
type expectation struct {
	edr.Occurrence
	earliest, latest, value float64
	// logged is the place of its entry among the new ones, or -1.
	logged int
}

// compareLog compares a trial's new entries with its occurrences. crash is the clock's time at the crash,
// or nil if the DSSAD keeps its own. lag is how late the DSSAD may hear of a new second.
func compareLog(t edr.DSSADSettings, expected []expectation, entries []edr.LogEntry, crash *float64, lag int) []trial.Check {
	if crash == nil {
		crash = ownClock(expected, entries)
	}
	offBy := func(e expectation, logged edr.LogEntry) float64 {
		if logged.Seconds == nil {
			return math.MaxFloat64
		}
		at := 1000 * (*logged.Seconds - *crash)
		return max(e.earliest-at, at-e.latest, 0)
	}
	accuracy := float64(edr.Millis(t.Accuracy) + lag)
	present := trial.Check{Name: "dssad occurrences", Reason: trial.ReasonLogMissing, Passed: true}
	single := trial.Check{Name: "dssad repeats", Reason: trial.ReasonLogExtra, Passed: true}
	reasons := trial.Check{Name: "dssad reasons", Reason: trial.ReasonLogReason, Passed: true}
	times := trial.Check{Name: "dssad times", Unit: "ms", Reason: trial.ReasonLogTime, Passed: true}
	for i := range expected {
		// Of several entries with its flag, one far from this trial's time is an earlier trial's that came late.
		e, inTime := &expected[i], 0
		e.logged = -1
		for k, logged := range entries {
			if logged.Flag == nil || *logged.Flag != float64(e.Flag) {
				continue
			}
			if offBy(*e, logged) <= accuracy+float64(edr.Millis(t.WriteTimeout)) {
				inTime++
			}
			if e.logged < 0 || offBy(*e, logged) < offBy(*e, entries[e.logged]) {
				e.logged = k
			}
		}
		if e.logged < 0 {
			failCheck(&present, "%s at %.0f ms is not in the log", e.Name, e.earliest)
			continue
		}
		if inTime > 1 {
			failCheck(&single, "%s at %.0f ms is in the log %d times", e.Name, e.earliest, inTime)
		}
		logged := entries[e.logged]
		if e.Reason != "" {
			sample := trial.Sample{Time: e.earliest, Expected: e.value, Low: e.value, High: e.value, Recorded: logged.Reason}
			if sample.Passed = logged.Reason != nil && *logged.Reason == e.value; !sample.Passed {
				failCheck(&reasons, "%s at %.0f ms is logged with the reason %s, not %g", e.Name, e.earliest, show(logged.Reason), e.value)
			}
			reasons.Samples = append(reasons.Samples, sample)
		}
		sample := trial.Sample{Time: e.earliest, Expected: e.earliest, Low: e.earliest - accuracy, High: e.latest + accuracy}
		if logged.Seconds != nil {
			sample.Recorded = new(math.Round(1000 * (*logged.Seconds - *crash)))
		}
		if sample.Passed = offBy(*e, logged) <= accuracy; !sample.Passed {
			failCheck(&times, "%s at %.0f ms is stamped %s ms, more than %v off", e.Name, e.earliest, show(sample.Recorded), t.Accuracy)
		}
		times.Samples = append(times.Samples, sample)
	}
	return []trial.Check{present, single, reasons, times, checkOrder(t, expected)}
}

func checkOrder(t edr.DSSADSettings, expected []expectation) trial.Check {
	check := trial.Check{Name: "dssad order", Reason: trial.ReasonLogOrder, Passed: true}
	for _, first := range expected {
		for _, second := range expected {
			if first.latest+float64(edr.Millis(t.Simultaneous)) < second.earliest && second.logged >= 0 && second.logged < first.logged {
				failCheck(&check, "%s at %.0f ms is logged after %s at %.0f ms", first.Name, first.earliest, second.Name, second.earliest)
			}
		}
	}
	return check
}

// ownClock is the setting of an unknown clock that suits the newest entries best: the middle of their offsets.
func ownClock(expected []expectation, entries []edr.LogEntry) *float64 {
	var offsets []float64
	for _, e := range expected {
		for _, logged := range slices.Backward(entries) {
			if logged.Flag != nil && *logged.Flag == float64(e.Flag) && logged.Seconds != nil {
				offsets = append(offsets, *logged.Seconds-(e.earliest+e.latest)/2000)
				break
			}
		}
	}
	if len(offsets) == 0 {
		return new(0.0)
	}
	return new((slices.Min(offsets) + slices.Max(offsets)) / 2)
}

// failCheck fails a check, and keeps the first cause.
func failCheck(check *trial.Check, format string, arguments ...any) {
	if check.Passed {
		check.Passed, check.Detail = false, fmt.Sprintf(format, arguments...)
	}
}

func show(value *float64) string {
	if value == nil {
		return "(no value)"
	}
	return fmt.Sprint(*value)
}
