// Package trial is the vocabulary that the search, the rig and the store share.
package trial

import "fmt"

// Point is one trivial event, in milliseconds relative to the start of the crash pulse.
// It is stored and exchanged as an object of named parameters.
type Point struct {
	Start int `json:"t_start"`
	End   int `json:"t_end"`
}

// Duration is the length of the trivial event in milliseconds.
func (p Point) Duration() int { return p.End - p.Start }

func (p Point) String() string { return fmt.Sprintf("(%d, %d)", p.Start, p.End) }
