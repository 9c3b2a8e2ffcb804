package trial

import (
	"io"
	"time"
)

// Request asks the rig for one trial.
type Request struct {
	// Point is ignored in a control trial, which plays the crash alone.
	Point   Point
	Control bool
	// Variation selects the pre-crash drive. Trials close together must use different values.
	Variation uint64
	// Follows, unless 0, is the variation of an earlier trial. The rig may then let that drive run on in place of
	// this one, which saves most of the lead-in.
	Follows uint64
}

// ToFollow is the Follows of the request after a trial. After an undecided one it asks for the long lead-in.
func ToFollow(variation uint64, verdict Verdict) uint64 {
	if !verdict.Decisive() {
		return 0
	}
	return variation
}

// Result is what the rig found in one trial.
type Result struct {
	Verdict Verdict `json:"verdict"`
	Reason  Reason  `json:"reason"`
	// Detail is the reason as a sentence, with the measured values.
	Detail string `json:"detail"`
	// Stimulated is set once the crash pulse has been played whole. An ECU that is silent
	// with it set was answering before the stimulus.
	Stimulated bool `json:"stimulated"`
	// SlotsFull is set if the ECU had no empty record slot before the trial.
	SlotsFull bool      `json:"slots_full"`
	Phases    Phases    `json:"phases"`
	SendError Spread    `json:"send_error"`
	Evidence  Evidence  `json:"evidence"`
	Feedback  *Feedback `json:"feedback,omitempty"`
	// Drive, unless 0, is the variation that was played in place of the request's.
	Drive uint64 `json:"-"`
	// Trace writes the trial's frames as a candump log. It is nil for a pass, unless the rig was
	// asked to keep every trace.
	Trace func(io.Writer) error `json:"-"`
}

// Feedback is what a trial tells a search besides its verdict.
type Feedback struct {
	// Miss is how far the ECU stayed from failing. It is 0 for a failure.
	Miss float64 `json:"miss"`
	// Path lists the states that the ECU went through.
	Path []string `json:"path,omitempty"`
	// Clauses are the results of a conformance test.
	Clauses []ClauseResult `json:"clauses,omitempty"`
}

// Phases is the rig time that each part of a trial took, on the bus's clock.
type Phases struct {
	Prepare  time.Duration `json:"prepare_ns"`
	Play     time.Duration `json:"play_ns"`
	Readback time.Duration `json:"readback_ns"`
}

// Total is the rig time of the whole trial.
func (p Phases) Total() time.Duration { return p.Prepare + p.Play + p.Readback }

// Spread summarises how far frames left from their planned times.
type Spread struct {
	Median time.Duration `json:"median_ns"`
	P99    time.Duration `json:"p99_ns"`
	Max    time.Duration `json:"max_ns"`
}
