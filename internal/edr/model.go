package edr

import (
	"cmp"
	"time"

	"edrbench/internal/input"
	"edrbench/internal/trial"
)

// Range holds a value that is known to lie from Low to High.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Exactly is the range of one value.
func Exactly(value float64) Range { return Range{value, value} }

// Around is a value give or take a share of it.
func Around(value, share float64) Range { return Range{value * (1 - share), value * (1 + share)} }

// Join is the least range that holds both.
func (r Range) Join(other Range) Range { return Range{min(r.Low, other.Low), max(r.High, other.High)} }

// Overlaps reports whether the ranges share a value.
func (r Range) Overlaps(other Range) bool { return r.Low <= other.High && other.Low <= r.High }

// Model is what probes have shown of an ECU. It covers only what the regulation leaves to the maker.
type Model struct {
	// ECU is the identification of the ECU that was probed.
	ECU    string    `json:"ecu"`
	Learnt time.Time `json:"learnt"`
	Probes int       `json:"probes"`
	Detector
	// Unexplained counts the probes that no ECU within the detector's ranges would have recorded so.
	Unexplained int `json:"unexplained_probes"`
	// OffsetRate is the inverse of the time constant of the ECU's offset removal, and 0 without one.
	OffsetRate Range `json:"offset_removal_per_s"`
	// RecordedAt is the delta-V of the weakest probe that got a record. The judge never takes it for a threshold.
	RecordedAt float64 `json:"recorded_at_kmh"`
	// WriteTime runs from the end of a pulse until its record can be read.
	WriteTime Range `json:"write_time_ms"`
	Slots     int   `json:"slots"`
	// Overwrites is false if a full store drops a new event. RecordsTrivial is set if every wake-up gets a record.
	Overwrites     bool `json:"overwrites"`
	RecordsTrivial bool `json:"records_trivial_events"`
	// ReadyAgain is set if the ECU records a crash rightly just after the multi-event time of the one before.
	ReadyAgain bool `json:"ready_again"`
	// Trivial is the waveform that was shown to keep the ECU awake.
	Trivial Trivial `json:"trivial_event"`
	// Defects are the checks that the crash alone fails. They are findings, and later trials leave them out.
	Defects []Defect `json:"crash_alone_defects,omitempty"`
}

// SlowestWrite is the longest that a record was seen to be missing.
func (m *Model) SlowestWrite() time.Duration {
	return time.Duration(m.WriteTime.Low) * time.Millisecond
}

// Validate reports a stored model that no probes could have given.
func (m *Model) Validate() error {
	within := func(name string, r Range, low, high float64) error {
		return cmp.Or(input.InRange(name, r.Low, low, r.High), input.InRange(name, r.High, r.Low, high))
	}
	return cmp.Or(
		input.OneOf("algorithm", m.Kind, Continuous, WakeUp), m.TimeZero.Validate(), input.InRange("window_ms", m.Window, 1, 1000),
		within("level", m.Level, 0.01, 100), within("gather_kmh", m.Gather, 0, 10),
		within("hold_ms", m.Hold, 1, 20_000), within("delay_ms", m.Lag, 0, 100),
		input.OneOf("waveform", m.Trivial.Waveform, Rectangle, Alternating, Rotating), input.InRange("boost", m.Trivial.Boost, 0.5, 2),
		input.Require(m.Trivial.Waveform == Rectangle || m.Trivial.Period > 1 && m.Trivial.Period <= 1000, "period_ms must be from 2 to 1000"),
	)
}

// Defect is a check that failed.
type Defect struct {
	Check  string       `json:"check"`
	Reason trial.Reason `json:"reason"`
	Detail string       `json:"detail"`
}

// Detector describes the ECUs that the rules allow: the learnt model or, without one, the bench file's algorithm.
func (r Rules) Detector() Detector {
	if r.Model != nil {
		return r.Model.Detector
	}
	d := Detector{
		Kind: r.Algorithm.Kind, TimeZero: cmp.Or(r.Algorithm.TimeZero, r.TimeZero), Window: Millis(r.Activation.Window),
		Level: Around(r.Activation.DeltaV, SensorTolerance), Hold: Exactly(1),
	}
	if d.Kind == WakeUp {
		d.TimeZero, d.Window = WindowStart, 1
		d.Level, d.Hold = Around(r.Algorithm.WakeLevel, SensorTolerance), Exactly(float64(Millis(r.Algorithm.ResetTime)))
	}
	return d
}
