package edr

import (
	"fmt"
	"slices"
	"time"

	"edrbench/internal/trial"
)

// levelTolerance is how far an ECU's own trigger level may be from the nominal one, by rounding.
const levelTolerance = 0.02

// Judge compares records with the stimulus that was sent.
type Judge struct {
	Rules  Rules
	Layout *Layout
	// Timing is how far the ECU may see the trivial event from where it was sent.
	Timing time.Duration
}

// Sent is the stimulus as it was on the wire.
type Sent struct {
	Motion Motion
	// Trivial is the share of Motion that is not the crash, as planned. It is empty in a control trial.
	Trivial Motion
	// Lone is set if that is one trivial event, which must keep between activation and recording.
	Lone bool
	// Events are the trivial events, each of which must reach the activation level.
	Events  []Span
	Signals []Signal
}

// Span runs from Start to just before End.
type Span struct{ Start, End int }

// Ruling is the judge's finding on a trial.
type Ruling struct {
	Verdict trial.Verdict
	Reason  trial.Reason
	Detail  string
	Record  []byte
	Checks  []trial.Check
}

// Case is one trial before the judge.
type Case struct {
	Judge
	sent Sent
	// readings are the crash events that a conforming ECU may have seen, the nominal one first.
	readings []event
}

// Open derives what the ECU had to record. The error says why the stimulus is no fair test.
func (j Judge) Open(sent Sent) (*Case, error) {
	if err := j.checkTrivial(sent); err != nil {
		return nil, err
	}
	c := &Case{Judge: j, sent: sent}
	// Nothing happens before the trivial event, or before the crash in a control trial.
	from := min(sent.Trivial.First, 0) - Millis(j.Timing) - 1
	for _, side := range []int{0, -1, 1} {
		// Early and dull parts the two events most; late and keen joins them most.
		shift := side * max(Millis(j.Timing), 1)
		speed := func(t int) float64 { return sent.Motion.At(t) + sent.Trivial.At(t-shift) - sent.Trivial.At(t) }
		if side == 0 {
			speed = sent.Motion.At
		}
		crash, found := j.Rules.crashEvent(speed, from, sent.Motion.Last(), 1-float64(side)*levelTolerance)
		if !found {
			return nil, fmt.Errorf("the crash pulse as sent did not reach the recording level of %v", j.Rules.Recording)
		}
		if !slices.Contains(c.readings, crash) {
			c.readings = append(c.readings, crash)
		}
	}
	return c, nil
}

// checkTrivial makes sure that jitter has not taken a trivial event out of its band.
func (j Judge) checkTrivial(sent Sent) error {
	level, window, _ := j.Rules.Trigger()
	for _, event := range sent.Events {
		// Only the event's own frames count, or a neighbour could stand in for it.
		own := sent.Motion.Between(event.Start-Millis(j.Timing), event.End+Millis(j.Timing))
		if peak := own.Peak(window, own.Last()); peak <= level*(1+levelTolerance) {
			return fmt.Errorf("the trivial event from %d to %d ms as sent reached only %.0f %% of the activation level",
				event.Start, event.End, 100*peak/level)
		}
	}
	if !sent.Lone {
		return nil
	}
	end := sent.Trivial.Last() + Millis(j.Timing)
	if sent.Motion.Peak(Millis(j.Rules.Recording.Window), min(end, 0)) >= j.Rules.Recording.DeltaV {
		return fmt.Errorf("the trivial event as sent reached the recording level of %v", j.Rules.Recording)
	}
	return nil
}

// Rule judges the records that are new since before the trial. One right record is enough, since no
// regulation forbids a further one for the trivial event.
func (c *Case) Rule(records [][]byte) Ruling {
	best := c.absent(nil, trial.ReasonNoRecord, "the ECU stored no new record")
	bestRank := 0
	for _, record := range records {
		if complete, why := c.Layout.Complete(record); !complete {
			if rank := 2; rank > bestRank {
				best, bestRank = c.absent(record, trial.ReasonIncomplete, "the new record is not complete: "+why), rank
			}
			continue
		}
		for _, reading := range c.readings {
			ruling := c.compare(record, reading)
			if ruling.Verdict == trial.Pass {
				return ruling
			}
			if rank := closeness(ruling); rank > bestRank {
				best, bestRank = ruling, rank
			}
		}
	}
	return best
}

// closeness ranks failures by how surely the record is that of the crash. An incomplete record has 2.
func closeness(ruling Ruling) int {
	switch ruling.Reason {
	case trial.ReasonTimeZero:
		return 3
	case trial.ReasonDeltaV:
		return 1
	default:
		return 4
	}
}

// absent is the ruling without a record to compare. It still shows what was expected.
func (c *Case) absent(record []byte, reason trial.Reason, detail string) Ruling {
	expected := c.series(nil, c.readings[0])
	return Ruling{
		Verdict: trial.Fail, Reason: reason, Detail: detail, Record: record,
		Checks: []trial.Check{{Name: "record", Reason: reason, Detail: detail}, c.checkSeries(expected)},
	}
}

func (c *Case) compare(record []byte, reading event) Ruling {
	recorded := c.series(record, reading)
	checks := []trial.Check{
		{Name: "record", Reason: trial.ReasonNoRecord, Passed: true, Detail: "new and complete"},
		c.checkTimeZero(recorded),
		c.checkSeries(recorded),
	}
	checks = append(checks, c.checkMaximum(record, reading)...)
	for _, signal := range c.sent.Signals {
		checks = append(checks, c.checkSignal(record, reading, signal))
	}
	ruling := Ruling{Verdict: trial.Pass, Reason: trial.ReasonOK, Record: record, Checks: checks}
	if i := slices.IndexFunc(checks, func(check trial.Check) bool { return !check.Passed }); i >= 0 {
		ruling.Verdict, ruling.Reason, ruling.Detail = trial.Fail, checks[i].Reason, checks[i].Detail
		return ruling
	}
	ruling.Detail = "the crash was recorded correctly"
	if reading.first && c.sent.Lone {
		ruling.Reason = trial.ReasonMerged
		ruling.Detail = fmt.Sprintf("the trivial event and the crash were recorded as one, from %d ms", reading.zero)
	}
	return ruling
}

// conclude marks a check by its samples, and words the first that failed.
func conclude(check trial.Check) trial.Check {
	i := slices.IndexFunc(check.Samples, func(sample trial.Sample) bool { return !sample.Passed })
	if check.Passed = i < 0; check.Passed {
		return check
	}
	sample, recorded, name := check.Samples[i], "no value", check.Name
	if sample.Recorded != nil {
		recorded = WithUnit(*sample.Recorded, check.Unit)
	}
	if len(check.Samples) > 1 {
		name = fmt.Sprintf("%s at %g ms", name, sample.Time)
	}
	check.Detail = fmt.Sprintf("%s: recorded %s, expected %s (%.4g to %.4g)",
		name, recorded, WithUnit(sample.Expected, check.Unit), sample.Low, sample.High)
	return check
}

// WithUnit words a value.
func WithUnit(value float64, unit string) string {
	if unit == "" {
		return fmt.Sprintf("%.5g", value)
	}
	return fmt.Sprintf("%.4g %s", value, unit)
}
