package judge

import (
	"math"
	"slices"
	"strings"
	"testing"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

func clauseResults(result trial.Result) map[string]trial.Verdict {
	results := map[string]trial.Verdict{}
	for _, clause := range result.Evidence.Clauses {
		results[clause.ID] = clause.Result
	}
	return results
}

func TestEachOfTwoEqualCrashesNeedsItsOwnRecord(t *testing.T) {
	c := newCourt(t, 0, 0)
	// The second record differs in its pre-crash data alone, by less than their tolerance.
	first, second := c.record(exact(-8)), c.record(recorder{zero: -8, gain: 1, round: exact(0).round, age: -600})
	twice := func(snapshots ...trial.Snapshot) trial.Result {
		recording := c.recording()
		recording.Acceleration[trial.X] = accelerationOf(func(t float64) float64 { return c.speed(t) + c.speed(t-600) })
		recording.Snapshots = append(recording.Snapshots[:1], snapshots...)
		return c.Decide(recording)
	}
	for name, test := range map[string]struct {
		result trial.Result
		reason trial.Reason
		detail string
	}{
		"both, newest first":          {twice(snapshotOf(3000, second, first)), trial.ReasonOK, "each of the 2 crashes"},
		"both, oldest first":          {twice(snapshotOf(3000, first, second)), trial.ReasonOK, "each of the 2 crashes"},
		"only one":                    {twice(snapshotOf(3000, first)), trial.ReasonNoRecord, "the crash at 612 ms"},
		"the first is overwritten":    {twice(snapshotOf(400, first), snapshotOf(3000, second)), trial.ReasonOK, "each of the 2"},
		"the first stays, and no new": {twice(snapshotOf(400, first), snapshotOf(3000, first)), trial.ReasonNoRecord, "at 612 ms"},
	} {
		if test.result.Reason != test.reason || !strings.Contains(test.result.Detail, test.detail) {
			t.Errorf("%s: got %s (%s)", name, test.result.Reason, test.result.Detail)
		}
	}
}

func TestAFailureNeedsAWholeReadingAfterTheWriteTimeout(t *testing.T) {
	c := newCourt(t, -3000, -1000)
	partial := snapshotOf(3000)
	partial.Whole = false
	for name, test := range map[string]struct {
		later []trial.Snapshot
		want  trial.Reason
	}{
		"never read":      {nil, trial.ReasonNotRead},
		"too early":       {[]trial.Snapshot{snapshotOf(1070)}, trial.ReasonNotRead},
		"in part":         {[]trial.Snapshot{partial}, trial.ReasonNotRead},
		"late enough":     {[]trial.Snapshot{snapshotOf(1080)}, trial.ReasonNoRecord},
		"early but right": {[]trial.Snapshot{snapshotOf(400, c.record(exact(-8)))}, trial.ReasonOK},
	} {
		recording := c.recording()
		recording.Snapshots = append(recording.Snapshots[:1], test.later...)
		if got := c.Decide(recording); got.Reason != test.want || got.Verdict != test.want.Verdict() {
			t.Errorf("%s: got %s, %s (%s)", name, got.Verdict, got.Reason, got.Detail)
		}
	}
}

func TestAnOldRecordNeverPassesForANewOne(t *testing.T) {
	c := newCourt(t, -3000, -1000)
	old := c.record(exact(-8))
	reread := slices.Clone(old)
	const powerCycleAtReadout = 78
	reread[powerCycleAtReadout]--
	recording := c.recording(reread)
	recording.Snapshots[0] = snapshotOf(-11000, old)
	if got := c.Decide(recording); got.Reason != trial.ReasonNoRecord {
		t.Errorf("got %s (%s)", got.Reason, got.Detail)
	}
}

func TestAPulseBelowTheRecordingLevelTestsNothing(t *testing.T) {
	c := newCourt(t, 0, 0)
	recording := c.recording()
	recording.Acceleration[trial.X] = accelerationOf(func(t float64) float64 { return c.speed(t) / 2 })
	if got := c.Decide(recording); got.Verdict != trial.Inconclusive || got.Reason != trial.ReasonStimulusLevel {
		t.Errorf("got %s (%s)", got.Verdict, got.Detail)
	}
}

func TestALateralCrashIsJudgedOnItsOwnAxis(t *testing.T) {
	c := newCourt(t, 0, 0)
	// The half-sine gains 0.8 km/h within 5 ms at 17 ms, so time zero is at 12 ms.
	sideways := func(gain float64) trial.Result {
		record := c.record(recorder{zero: 12, gain: gain, round: exact(0).round})
		const deltaVY, maximumY, timeOfMaximum = 542, 568, 27
		copy(record[deltaVY:maximumY+1], record)
		// The resultant is 15 km/h, and has its maximum at the same time.
		copy(record[maximumY+1:], []byte{0, 225, record[timeOfMaximum], record[timeOfMaximum]})
		copy(record, slices.Repeat([]byte{127}, 27))
		recording := c.recording(record)
		recording.Acceleration = trial.Axes[trial.Signal]{trial.Y: accelerationOf(c.speed)}
		return c.Decide(recording)
	}
	if right := sideways(1); right.Verdict != trial.Pass || clauseResults(right)["delta_v_y"] != trial.Pass {
		t.Errorf("got %s, with %v", right.Detail, clauseResults(right))
	}
	if wrong := clauseResults(sideways(-1)); wrong["delta_v_y"] != trial.Fail || wrong["delta_v"] != trial.Pass {
		t.Errorf("with the wrong sign: %v", wrong)
	}
}

func TestAClauseThatWasNotPutToTheTestIsNoPass(t *testing.T) {
	c := newCourt(t, -3000, -1000)
	if got := clauseResults(c.rule(c.record(exact(-8)))); got["delta_v"] != trial.Pass || got["delta_v_y"] != trial.NotExercised {
		t.Errorf("after a frontal crash: %v", got)
	}
	if got := clauseResults(c.rule()); got["record"] != trial.Fail || got["delta_v"] != trial.NotExercised {
		t.Errorf("without a record: %v", got)
	}
}

// This ECU may have slept after the trivial event, so its flat record also suits a time zero late in the crash.
func TestAWrongSampleOfTheTrialBeforeIsNoFailureUnderAnyTimeZero(t *testing.T) {
	const start, end = -440, -12
	c := newCourt(t, 0, 0)
	c.Rules.Model = &edr.Model{Detector: edr.Detector{
		Kind: edr.WakeUp, TimeZero: edr.WindowStart, SoftZero: edr.WindowStart, Window: 1,
		Level: edr.Range{Low: 2.6, High: 3.36}, Hold: edr.Range{Low: 55, High: 64},
	}}
	record := c.record(recorder{zero: start, round: math.Round})
	// The series and its maximum are -1 km/h, and the maximum comes at 30 ms.
	copy(record[1:27], slices.Repeat([]byte{127 - 1}, 26))
	record[27] = 12
	recording := c.recording(record)
	recording.Acceleration[trial.X] = accelerationOf(func(t float64) float64 {
		alternating := 0.3*math.Cos(2*math.Pi*(min(max(t, start), end)-start)/12) - 0.3
		return alternating - 4.5*(1-math.Cos(math.Pi*min(max(t, 0), 120)/120))
	})
	recording.RanOn, recording.Played.Start = true, -5800
	if result := c.Decide(recording); result.Verdict != trial.Pass {
		t.Fatalf("the right record: %s (%s)", result.Reason, result.Detail)
	}
	record[30] = 20
	if result := c.Decide(recording); result.Reason != trial.ReasonShortLeadIn {
		t.Errorf("with a wrong first sample: %s (%s)", result.Reason, result.Detail)
	}
}
