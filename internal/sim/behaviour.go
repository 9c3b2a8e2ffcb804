package sim

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/input"
)

// Filter is the kind of low-pass filter behind the accelerometer.
type Filter string

// The second-order filter is a Butterworth filter.
const (
	NoFilter      Filter = "none"
	FirstOrder    Filter = "first_order"
	SecondOrder   Filter = "second_order"
	MovingAverage Filter = "moving_average"
)

// Sampler says when the pre-crash signals are sampled.
type Sampler string

// A free-running sampler works at the record's own rate, and a dense one every 10 ms.
const (
	FreeRunning Sampler = "free_running"
	Dense       Sampler = "dense"
)

// AfterEnd says what a crash series holds once the regulation no longer asks for values.
type AfterEnd string

// The rest of the series is fill values, or goes on with what was measured.
const (
	FillValues     AfterEnd = "fill"
	MeasuredValues AfterEnd = "measured"
)

// WhileWriting says how the ECU answers a request for a record during a write.
type WhileWriting string

// It gives the record as far as it is written, answers NRC 0x78 until it is done, or refuses with NRC 0x22.
const (
	PartialRecord   WhileWriting = "partial"
	ResponsePending WhileWriting = "pending"
	Refuse          WhileWriting = "refuse"
)

// Readout says what a tester must do to get a new record.
type Readout string

// The first three end with a read by data identifier. Upload is RoutinePrepare, then services 35, 36 and 37.
const (
	Direct       Readout = "direct"
	AfterReset   Readout = "after_reset"
	AfterRoutine Readout = "after_routine"
	Upload       Readout = "upload"
)

// Behaviour is what the regulations leave to the maker. In Settings, an empty field is one that was not given.
type Behaviour struct {
	Algorithm edr.AlgorithmKind `json:"algorithm"`
	// A continuous algorithm has a TimeZero, and ends an event after EndHold of quiet.
	TimeZero edr.TimeZero  `json:"time_zero"`
	EndHold  time.Duration `json:"end_hold"`
	// A wake-up algorithm starts when what exceeds WakeLevel, in g, has added up to WakeDeltaV, in km/h.
	// It resets after ResetTime below that level.
	WakeLevel  float64       `json:"wake_level"`
	WakeDeltaV float64       `json:"wake_delta_v"`
	ResetTime  time.Duration `json:"reset_time"`
	// TriggerAt is the delta-V in km/h, before Gain, from which an event is recorded.
	TriggerAt float64 `json:"trigger_at"`

	// SensorRange is in g, to either side. Zero is 50 g.
	SensorRange float64 `json:"sensor_range"`
	Gain        float64 `json:"gain"`
	Filter      Filter  `json:"filter"`
	FilterHz    float64 `json:"filter_hz"`
	// OffsetTime is the time constant of the offset removal, or 0. FreezeOffset stops the removal in an event.
	OffsetTime   time.Duration `json:"offset_time"`
	FreezeOffset bool          `json:"freeze_offset"`
	// DriftPPM is how much the ECU's clock runs fast.
	DriftPPM float64 `json:"drift_ppm"`

	// Latency is the delay of the vehicle's signals.
	Latency       time.Duration `json:"latency"`
	Sampler       Sampler       `json:"sampler"`
	AfterEnd      AfterEnd      `json:"after_end"`
	RecordTrivial bool          `json:"record_trivial"`
	// DropWhenFull keeps the old records, unless the new event fires a restraint.
	DropWhenFull bool `json:"drop_when_full"`

	WriteTime    time.Duration `json:"write_time"`
	WhileWriting WhileWriting  `json:"while_writing"`
	Readout      Readout       `json:"readout"`
	// Mute gives no answer to identification and tester present.
	Mute bool `json:"mute"`
}

// Settings are the simulated ECU's part of the bench file.
type Settings struct {
	Faults []string `json:"faults"`
	// Variant is the seed that draws a lawful ECU, for the keys that are left at their defaults. Zero draws nothing.
	Variant uint64 `json:"variant"`
	Behaviour
	// DeploysAt is the delta-V in km/h that fires the airbag and locks the record. Zero is the profile's locking level.
	DeploysAt float64 `json:"deploys_at"`
	// Noise is the standard deviation of the sensor's noise, in g.
	Noise float64 `json:"noise"`
	// RandomPhase starts the clock and the tasks at another point of their cycles after each reset.
	RandomPhase bool `json:"random_phase"`
}

// Ideal reports whether the ECU does exactly what ecu.algorithm says, so that there is nothing to learn about it.
func (s Settings) Ideal() bool { return s.Variant == 0 && !s.customised() }

func (s Settings) customised() bool { return s.Behaviour != Behaviour{WriteTime: s.WriteTime} }

// Validate reports an unknown name or an absurd figure.
func (s Settings) Validate() error {
	if _, err := ParseDefects(s.Faults); err != nil {
		return fmt.Errorf("faults: %w", err)
	}
	return errors.Join(
		input.Require(s.DeploysAt >= 0, "deploys_at is a delta-V in km/h, without sign"),
		input.InRange("noise", s.Noise, 0, 1),
		choice("algorithm", s.Algorithm, edr.Continuous, edr.WakeUp),
		choice("time_zero", s.TimeZero, edr.WindowStart, edr.ThresholdReached),
		choice("filter", s.Filter, NoFilter, FirstOrder, SecondOrder, MovingAverage),
		choice("sampler", s.Sampler, FreeRunning, Dense),
		choice("after_end", s.AfterEnd, FillValues, MeasuredValues),
		choice("while_writing", s.WhileWriting, PartialRecord, ResponsePending, Refuse),
		choice("readout", s.Readout, Direct, AfterReset, AfterRoutine, Upload),
		figure("end_hold", s.EndHold, 0, 5*time.Second),
		figure("wake_level", s.WakeLevel, 0.1, 50),
		figure("wake_delta_v", s.WakeDeltaV, 0, 5),
		figure("reset_time", s.ResetTime, time.Millisecond, 5*time.Second),
		figure("trigger_at", s.TriggerAt, 1, 100),
		figure("sensor_range", s.SensorRange, 1, 1000),
		figure("gain", s.Gain, 0.1, 10),
		figure("filter_hz", s.FilterHz, 10, 450),
		figure("offset_time", s.OffsetTime, time.Second, time.Hour),
		figure("drift_ppm", s.DriftPPM, -10_000, 10_000),
		figure("latency", s.Latency, 0, time.Second),
		figure("write_time", s.WriteTime, 0, time.Minute),
	)
}

// choice checks a name that may be left out.
func choice[S ~string](key string, name S, valid ...S) error {
	return input.Under(key, input.OneOf("value", cmp.Or(name, valid[0]), valid...))
}

// figure checks a number that may be left out.
func figure[T cmp.Ordered](key string, value, low, high T) error {
	return input.InRange(key, cmp.Or(value, low), low, high)
}
