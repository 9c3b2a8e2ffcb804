package edr

import (
	"cmp"
	"fmt"
	"time"

	"edrbench/internal/input"
)

// AlgorithmKind says how an ECU notices an event.
type AlgorithmKind string

// A continuous algorithm watches delta-V in a sliding window; a wake-up algorithm watches acceleration.
const (
	Continuous AlgorithmKind = "continuous"
	WakeUp     AlgorithmKind = "wake_up"
)

// Algorithm is the part of the event's definition that the regulations leave to the supplier, as the bench
// file gives it. What it does not give is zero.
type Algorithm struct {
	Kind AlgorithmKind `json:"algorithm"`
	// TimeZero overrides the profile's definition for a continuous algorithm.
	TimeZero TimeZero `json:"time_zero"`
	// A wake-up algorithm starts above WakeLevel, in g, and resets after ResetTime below it.
	WakeLevel float64       `json:"wake_level"`
	ResetTime time.Duration `json:"reset_time"`
}

// Validate reports settings that define no algorithm.
func (a Algorithm) Validate() error {
	if err := a.TimeZero.Validate(); err != nil && a.TimeZero != "" {
		return fmt.Errorf("time_zero: %w", err)
	}
	a = a.OrIdeal()
	return cmp.Or(
		input.Under("algorithm", input.OneOf("algorithm", a.Kind, Continuous, WakeUp)),
		input.Require(a.WakeLevel > 0, "wake_level must be above 0 g"),
		input.InRange("reset_time", a.ResetTime, time.Millisecond, 5*time.Second),
	)
}

// OrIdeal fills in what is not given, for the simulated ECU and for one that is not characterised.
func (a Algorithm) OrIdeal() Algorithm {
	a.Kind, a.WakeLevel, a.ResetTime = cmp.Or(a.Kind, Continuous), cmp.Or(a.WakeLevel, 2), cmp.Or(a.ResetTime, 100*time.Millisecond)
	return a
}

// Rules is a regulation together with one ECU's algorithm.
type Rules struct {
	*Profile
	Algorithm Algorithm
	// Model is what has been learnt of the ECU, or nil. It takes the place of Algorithm.
	Model *Model
}

// Trigger is the level that starts an event, as a change of speed within a window, and the time for
// which the event outlasts it.
func (r Rules) Trigger() (deltaV float64, window, hold int) {
	if m := r.Model; m != nil && m.Kind == WakeUp {
		return m.Level.High * SpeedPerG, 1, int(m.Hold.High)
	} else if m != nil {
		return r.Activation.DeltaV, m.Window, int(m.Hold.High)
	}
	if r.Algorithm.Kind == WakeUp {
		return r.Algorithm.WakeLevel * SpeedPerG, 1, Millis(r.Algorithm.ResetTime)
	}
	return r.Activation.DeltaV, Millis(r.Activation.Window), 1
}

// ZeroAtWindowStart reports whether time zero is the start of the window that held the trigger level.
func (r Rules) ZeroAtWindowStart() bool {
	if r.Algorithm.TimeZero != "" && r.Algorithm.Kind == Continuous {
		return r.Algorithm.TimeZero == WindowStart
	}
	return r.Algorithm.Kind == WakeUp || r.TimeZero == WindowStart
}

// SensorTolerance is how far an ECU's own trigger level may be from the nominal one, by rounding.
const SensorTolerance = 0.02
