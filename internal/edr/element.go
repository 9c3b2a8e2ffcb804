package edr

import (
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

// Holdable is the signal of an element, with values in the signal's unit: its states, or a row across its range.
type Holdable struct {
	Element string
	Signal  trial.SignalRef
	Values  []float64
	IsState bool
}
