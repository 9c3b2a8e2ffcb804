// Package edr knows what a recorder must store: regulation profiles, record layouts and the ECU's algorithm.
// Times are whole milliseconds from the start of the crash pulse, and speeds are in km/h.
package edr

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/input"
	"edrbench/internal/input/strictyaml"
	"edrbench/internal/input/suggest"
	"edrbench/internal/trial"
)

// Profile is a regulation as data.
type Profile struct {
	Title string `json:"title"`
	// Layout is the shipped layout to use if the bench file names none.
	Layout string `json:"layout"`
	// Activation starts an event, Recording forces a record, and Locking protects it for good.
	Activation        Level         `json:"activation"`
	Recording         Level         `json:"recording"`
	Locking           Level         `json:"locking"`
	TimeZero          TimeZero      `json:"time_zero"`
	TimeZeroTolerance time.Duration `json:"time_zero_tolerance"`
	Crash             CrashRules    `json:"crash"`
	PreCrash          PreCrashRules `json:"pre_crash"`
	// Formats are this regulation's demands on a record's fields, beyond those that all regulations share.
	Formats     []Format    `json:"format"`
	Conformance Conformance `json:"conformance"`
}

// Level is a change of speed within a sliding window.
type Level struct {
	DeltaV float64       `json:"delta_v"`
	Window time.Duration `json:"window"`
}

func (l Level) String() string { return fmt.Sprintf("%g km/h in %v", l.DeltaV, l.Window) }

// CrashRules cover the data from time zero on.
type CrashRules struct {
	// Span is how far the delta-V series reaches and MaxSpan how far its maximum is sought.
	// Both stop AfterEnd past the end of the event.
	Span     time.Duration `json:"span"`
	MaxSpan  time.Duration `json:"max_span"`
	AfterEnd time.Duration `json:"after_end"`
	// Accuracy is a share of the value.
	Accuracy           float64       `json:"accuracy"`
	TimeOfMaxTolerance time.Duration `json:"time_of_max_tolerance"`
}

// PreCrashRules cover the data before time zero.
type PreCrashRules struct {
	Window   time.Duration `json:"window"`
	Interval time.Duration `json:"interval"`
	// A sample may be taken up to Early before its nominal time, or Late after it.
	Early    time.Duration `json:"early"`
	Late     time.Duration `json:"late"`
	Elements []Accuracy    `json:"elements"`
}

// Accuracy is the error that a pre-crash element may have: a fixed amount plus a share of its value.
type Accuracy struct {
	Name     string  `json:"name"`
	Absolute float64 `json:"accuracy"`
	Relative float64 `json:"relative"`
}

// TimeZero names the moment that a continuously running algorithm takes as time zero.
type TimeZero string

// Time zero is the start or the end of the first window that holds the activation level.
const (
	WindowStart      TimeZero = "window_start"
	ThresholdReached TimeZero = "threshold_reached"
)

// Validate reports an unknown definition.
func (z TimeZero) Validate() error {
	if valid := []TimeZero{WindowStart, ThresholdReached}; !slices.Contains(valid, z) {
		return suggest.Unknown("definition", z, valid)
	}
	return nil
}

// ParseProfile reads and checks a profile file.
func ParseProfile(name string, data []byte) (*Profile, error) {
	var profile Profile
	if err := strictyaml.Decode(name, data, &profile); err != nil {
		return nil, err
	}
	if err := profile.validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &profile, nil
}

func (p *Profile) validate() error {
	if err := p.TimeZero.Validate(); err != nil {
		return fmt.Errorf("time_zero: %w", err)
	}
	if p.Activation.DeltaV <= 0 || p.Recording.DeltaV <= p.Activation.DeltaV || p.Locking.DeltaV <= p.Recording.DeltaV {
		return errors.New("delta_v must rise from activation to recording to locking, and be above 0")
	}
	if p.Crash.Accuracy < 0 || p.Crash.Accuracy >= 1 {
		return errors.New("crash.accuracy is a share, such as 0.1 for 10 %")
	}
	for _, element := range p.PreCrash.Elements {
		if element.Absolute < 0 || element.Relative < 0 || element.Relative >= 1 {
			return fmt.Errorf("pre_crash.elements: %s: accuracy must not be negative, and relative is a share", element.Name)
		}
	}
	if err := p.Conformance.validate(); err != nil {
		return fmt.Errorf("conformance.%w", err)
	}
	for i, format := range p.Formats {
		if err := format.validate(); err != nil {
			return fmt.Errorf("format[%d]: %w", i, err)
		}
	}
	const ms, second = time.Millisecond, time.Second
	return errors.Join(
		input.InRange("activation.window", p.Activation.Window, ms, second),
		input.InRange("recording.window", p.Recording.Window, ms, second),
		input.InRange("locking.window", p.Locking.Window, ms, second),
		input.InRange("time_zero_tolerance", p.TimeZeroTolerance, 0, 100*ms),
		input.InRange("crash.span", p.Crash.Span, ms, second),
		input.InRange("crash.max_span", p.Crash.MaxSpan, p.Crash.Span, second),
		input.InRange("crash.after_end", p.Crash.AfterEnd, 0, second),
		input.InRange("crash.time_of_max_tolerance", p.Crash.TimeOfMaxTolerance, 0, second),
		input.InRange("pre_crash.window", p.PreCrash.Window, second, trial.MaxSpan*ms),
		input.InRange("pre_crash.interval", p.PreCrash.Interval, ms, p.PreCrash.Window),
		input.InRange("pre_crash.early", p.PreCrash.Early, 0, 10*second),
		input.InRange("pre_crash.late", p.PreCrash.Late, 0, 10*second),
	)
}

// Millis is a duration in whole milliseconds, rounded up.
func Millis(d time.Duration) int {
	if d > 0 {
		d += time.Millisecond - 1
	}
	return int(d / time.Millisecond)
}
