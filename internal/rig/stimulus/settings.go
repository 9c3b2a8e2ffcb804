// Package stimulus turns a point into frames over time, and the echoed frames back into what was sent.
package stimulus

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/input"
	"edrbench/internal/input/suggest"
)

// Settings shape the trivial event and the crash.
type Settings struct {
	// Margin is the share by which the trivial event exceeds the activation level.
	Margin   float64      `json:"margin"`
	Waveform edr.Waveform `json:"waveform"`
	// HalfPeriod is how long an alternating wave keeps its sign.
	HalfPeriod time.Duration `json:"half_period"`
	Crash      CrashSettings `json:"crash"`
	// AllowLocking permits a pulse that can lock a record slot for good.
	AllowLocking bool `json:"allow_locking"`
	// TimingTolerance holds at the trivial event's edges and through the crash, and MaxLateness elsewhere.
	TimingTolerance time.Duration `json:"timing_tolerance"`
	MaxLateness     time.Duration `json:"max_lateness"`
}

// CrashSettings describe a frontal half-sine, unless File names a pulse.
type CrashSettings struct {
	DeltaV   float64       `json:"delta_v"`
	Duration time.Duration `json:"duration"`
	File     string        `json:"file"`
}

// leastMargin keeps the levels clear of the rounding in an ECU.
const leastMargin = 0.05

// Validate reports a setting that is out of range whatever the regulation.
func (s Settings) Validate() error {
	switch waveforms := []edr.Waveform{edr.Rectangle, edr.Alternating}; {
	case s.Margin < leastMargin || s.Margin > 1:
		return fmt.Errorf("margin is a share from %g to 1, such as 0.15 for 15 %%", leastMargin)
	case s.Waveform != "" && !slices.Contains(waveforms, s.Waveform):
		return fmt.Errorf("waveform: %w", suggest.Unknown("waveform", s.Waveform, waveforms))
	case s.Crash.DeltaV <= 0:
		return errors.New("crash.delta_v is the size of the change of speed, above 0 km/h")
	}
	return cmp.Or(
		input.InRange("half_period", s.HalfPeriod, time.Millisecond, 20*time.Millisecond),
		input.InRange("crash.duration", s.Crash.Duration, 10*time.Millisecond, longestPulse*time.Millisecond),
		input.InRange("timing_tolerance", s.TimingTolerance, 10*time.Microsecond, 50*time.Millisecond),
		input.InRange("max_lateness", s.MaxLateness, s.TimingTolerance, 200*time.Millisecond),
	)
}
