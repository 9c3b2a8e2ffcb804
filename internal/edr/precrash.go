package edr

import (
	"math"
	"sort"
	"time"

	"edrbench/internal/trial"
)

// Element ties a pre-crash field to the signal that feeds it.
type Element struct {
	Field *Field
	// A recorded value may be off by Absolute plus the share Relative of the value.
	Absolute, Relative float64
	// Cycle is the time between two frames of the signal.
	Cycle time.Duration
}

// Signal is an element's values as they were sent, in the record's unit and in the order of time.
type Signal struct {
	Element
	Steps []trial.Step
}

// checkSignal passes a sample that matches any value sent within its window of time.
func (c *Case) checkSignal(record []byte, reading event, signal Signal) trial.Check {
	field, rules := signal.Field, c.Rules.PreCrash
	check := trial.Check{Name: field.Name, Unit: field.Unit, Reason: trial.ReasonPreCrash}
	for i := range field.Count {
		nominal := reading.zero + field.Time(i)
		first := signal.heldAt(nominal - Millis(rules.Early+signal.Cycle) - c.slack())
		last := signal.heldAt(nominal + Millis(rules.Late) + c.slack())
		sample := trial.Sample{
			Time: float64(field.Time(i)), Expected: signal.Steps[signal.heldAt(nominal)].Value,
			Low: math.Inf(1), High: math.Inf(-1), Recorded: field.Value(record, i),
		}
		for _, step := range signal.Steps[first : last+1] {
			margin := signal.Absolute + signal.Relative*math.Abs(step.Value)
			sample.Low, sample.High = min(sample.Low, step.Value-margin), max(sample.High, step.Value+margin)
			sample.Passed = sample.Passed || sample.Recorded != nil && math.Abs(*sample.Recorded-step.Value) <= margin
		}
		check.Samples = append(check.Samples, sample)
	}
	return conclude(check)
}

// heldAt is the index of the step in force at time t, or of the first.
func (s Signal) heldAt(t int) int {
	return max(sort.Search(len(s.Steps), func(i int) bool { return s.Steps[i].Time > float64(t) })-1, 0)
}
