// Package localize turns dumps of an ECU's memory into the moment of a fault and the variables to look at.
// It runs two methods: that of package pattern, by the order of updates, and that of package diverge, by values.
package localize

import (
	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/diverge"
	"edrbench/internal/localize/pattern"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/trial"
)

// Result is the analysis of one set of captures.
type Result struct {
	// Candidates are those of Values, or of Patterns where Values has none.
	Candidates []Candidate `json:"candidates"`
	// Moment belongs to Candidates.
	Moment *Moment `json:"moment"`
	// Values is the comparison with the passing runs, and Patterns the paper's method.
	Values   Method `json:"values"`
	Patterns Method `json:"patterns"`

	Origin    capture.Origin `json:"origin,omitzero"`
	Failing   *trial.Point   `json:"failing,omitempty"`
	Neighbour *trial.Point   `json:"neighbour,omitempty"`
	Period    float64        `json:"period_ms"`
	// Updated counts the addresses that change in the failing run.
	Updated int  `json:"updated_addresses"`
	Grid    Grid `json:"grid"`
}

// Method is what one method found.
type Method struct {
	// Skipped says why the method could not be used.
	Skipped string `json:"skipped,omitempty"`
	// Moment is nil if the method gives no time.
	Moment *Moment `json:"moment"`
	// Sequence is the fault occurrence sequence of Patterns. For Values it is the last that began by its moment.
	Sequence   *Sequence   `json:"sequence,omitempty"`
	Candidates []Candidate `json:"candidates"`
	// Accuracy is that of the classifiers of Patterns.
	Accuracy *pattern.Accuracy `json:"accuracy,omitempty"`
	Notes    []string          `json:"notes,omitempty"`
}

// Moment is a frame of the failing run.
type Moment struct {
	Frame int `json:"frame"`
	// Time is counted from time zero.
	Time float64 `json:"time_ms"`
}

// Sequence is one step of a function's normal pattern.
type Sequence struct {
	Function string `json:"function"`
	// Number counts from 1 to Of.
	Number int           `json:"number"`
	Of     int           `json:"of"`
	Break  pattern.Break `json:"break,omitempty"`
}

// Candidate is a variable to examine, or an array or a record of which several parts are suspect.
type Candidate struct {
	Symbol  string          `json:"symbol"`
	Address symbols.Address `json:"address"`
	// Rank counts from 1. Patterns has only R1 to R3, and any number of candidates in each.
	Rank int `json:"rank"`
	// Size is the number of bytes to examine.
	Size int `json:"size"`
	// Difference is given by Values. That of an array or a record is its first member's.
	Difference *Difference `json:"difference,omitempty"`
	// Members are the likeliest parts of an array or a record, ranked among themselves. MoreMembers counts the rest.
	Members     []Candidate `json:"members,omitempty"`
	MoreMembers int         `json:"more_members,omitempty"`
}

// Difference is a variable's values in the frame that makes it suspect.
type Difference struct {
	Moment
	Evidence diverge.Evidence `json:"evidence"`
	Failing  string           `json:"failing"`
	Passing  string           `json:"passing"`
	// Text says all this in a phrase. Results of older versions lack it.
	Text string `json:"text,omitempty"`
}

// Lead is the candidate itself, or the likeliest part of an array or a record.
func (c Candidate) Lead() Candidate {
	if len(c.Members) > 0 {
		return c.Members[0]
	}
	return c
}
