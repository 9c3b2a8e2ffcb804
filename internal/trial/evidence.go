package trial

import "slices"

// Evidence is what a verdict rests on.
type Evidence struct {
	// Record is the judged record as the ECU sent it.
	Record []byte `json:"record,omitempty"`
	// Stimulus is the longitudinal acceleration in g as it was sent.
	Stimulus []TimedValue   `json:"stimulus,omitempty"`
	Clauses  []ClauseResult `json:"clauses,omitempty"`
	Checks   []Check        `json:"checks,omitempty"`
	// Waived has the failed checks that the verdict leaves out, because the crash alone is known to fail them.
	Waived []Check `json:"waived,omitempty"`
	// Recording is what the judge was given.
	Recording *Recording `json:"recording,omitempty"`
}

// AllChecks lists the waived checks, and then the others.
func (e Evidence) AllChecks() []Check { return slices.Concat(e.Waived, e.Checks) }

// NotExercised is the result of a clause that the Recording does not put to the test. No trial has this verdict.
const NotExercised Verdict = "not_exercised"

// ClauseResult is the judge's finding on one requirement.
type ClauseResult struct {
	ID     string  `json:"id"`
	Result Verdict `json:"result"`
	Detail string  `json:"detail,omitempty"`
}

// TimedValue is a value from a moment on, in milliseconds relative to the start of the crash pulse.
type TimedValue struct {
	Time  float64 `json:"t"`
	Value float64 `json:"value"`
}

// Check compares one element of the record with what the stimulus calls for.
type Check struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
	// Reason is the code that the trial gets if this is its first failed check.
	Reason  Reason   `json:"reason"`
	Passed  bool     `json:"passed"`
	Detail  string   `json:"detail,omitempty"`
	Samples []Sample `json:"samples,omitempty"`
}

// Sample is one compared value. Time is in milliseconds relative to the record's time zero.
type Sample struct {
	Time     float64 `json:"t"`
	Expected float64 `json:"expected"`
	// Low and High bound the values that pass.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Recorded is nil where the record holds a fill value.
	Recorded *float64 `json:"recorded"`
	Passed   bool     `json:"passed"`
}
