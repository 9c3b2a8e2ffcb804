package edr

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/input"
	"edrbench/internal/input/suggest"
	"edrbench/internal/trial"
)

// AlgorithmKind says how an ECU notices an event.
type AlgorithmKind string

// A continuous algorithm watches delta-V in a sliding window; a wake-up algorithm watches acceleration.
const (
	Continuous AlgorithmKind = "continuous"
	WakeUp     AlgorithmKind = "wake_up"
)

// Algorithm is the part of the event's definition that the regulations leave to the supplier.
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
	if kinds := []AlgorithmKind{Continuous, WakeUp}; !slices.Contains(kinds, a.Kind) {
		return fmt.Errorf("algorithm: %w", suggest.Unknown("algorithm", a.Kind, kinds))
	}
	if err := a.TimeZero.Validate(); err != nil && a.TimeZero != "" {
		return fmt.Errorf("time_zero: %w", err)
	}
	if a.Kind != WakeUp {
		return nil
	}
	if a.WakeLevel <= 0 {
		return errors.New("wake_level must be above 0 g")
	}
	return input.InRange("reset_time", a.ResetTime, time.Millisecond, 5*time.Second)
}

// Rules is a regulation together with one ECU's algorithm.
type Rules struct {
	*Profile
	Algorithm Algorithm
}

// Trigger is the level that starts an event, as a change of speed within a window, and the time for
// which the event outlasts it.
func (r Rules) Trigger() (deltaV float64, window, hold int) {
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

// TriggerWindow is Trigger's window for one axis. A lateral event must reach the level sooner.
func (r Rules) TriggerWindow(axis trial.Axis) int {
	const lateralWindow = 5
	_, window, _ := r.Trigger()
	if axis == trial.Y {
		return min(window, lateralWindow)
	}
	return window
}

// SensorTolerance is how far an ECU's own trigger level may be from the nominal one, by rounding.
const SensorTolerance = 0.02
