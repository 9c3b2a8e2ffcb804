// Package trial is the vocabulary that the search, the rig and the store share.
package trial

import (
	"strconv"
	"strings"
)

// Point is one test: a trivial event, in milliseconds relative to the start of the crash pulse, and
// the values of the scenario's further parameters.
type Point struct {
	Start  int    `json:"t_start"`
	End    int    `json:"t_end"`
	Params Params `json:"parameters,omitzero"`
}

// Duration is the length of the trivial event in milliseconds.
func (p Point) Duration() int { return p.End - p.Start }

func (p Point) String() string {
	parts := append([]string{strconv.Itoa(p.Start), strconv.Itoa(p.End)}, p.Params.Assignments()...)
	return "(" + strings.Join(parts, ", ") + ")"
}
