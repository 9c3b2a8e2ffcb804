package edr

import "time"

// Element ties a pre-crash field to the signal that feeds it.
type Element struct {
	Field *Field
	// A recorded value may be off by Absolute plus the share Relative of the value.
	Absolute, Relative float64
	// Cycle is the time between two frames of the signal.
	Cycle time.Duration
}
