package edr

import (
	"errors"
	"fmt"
	"time"

	"edrbench/internal/input"
	"edrbench/internal/trial"
)

// maxOccurrences bounds the list, and with it the length of a control trial.
const maxOccurrences = 16

// DSSADSettings describe the log of automated driving that UN R157 asks for. They are the bench file's
// scenario.dssad. Without occurrences there is no DSSAD test.
type DSSADSettings struct {
	// Layout is a shipped log layout, or a file.
	Layout      string       `json:"layout"`
	Occurrences []Occurrence `json:"occurrences"`
	// Clock is the restbus signal that gives the DSSAD the time, in seconds since 1970.
	Clock string `json:"clock"`
	// Hold is how long an occurrence's signal keeps its value.
	Hold time.Duration `json:"hold"`
	// Accuracy is that of a timestamp. Two occurrences closer than Simultaneous may be logged in either order.
	Accuracy     time.Duration `json:"accuracy"`
	Simultaneous time.Duration `json:"simultaneous"`
	// WriteTimeout is how long after the stimulus the log may take to be right.
	WriteTimeout time.Duration `json:"write_timeout"`
}

// DefaultDSSADSettings has no occurrence.
func DefaultDSSADSettings() DSSADSettings {
	return DSSADSettings{
		Layout: "dssad-example", Hold: 100 * time.Millisecond, Accuracy: time.Second,
		Simultaneous: 50 * time.Millisecond, WriteTimeout: 3 * time.Second,
	}
}

// ClockSignal is the signal that gives the time, in seconds.
func (s DSSADSettings) ClockSignal() trial.SignalRef {
	return trial.SignalRef{Name: s.Clock, Unit: "s"}
}

// Validate reports a setting that is out of range.
func (s DSSADSettings) Validate() error {
	if len(s.Occurrences) > maxOccurrences {
		return fmt.Errorf("occurrences: more than the limit of %d", maxOccurrences)
	}
	return errors.Join(
		input.InRange("hold", s.Hold, time.Millisecond, time.Second),
		input.InRange("accuracy", s.Accuracy, 0, time.Minute),
		input.InRange("simultaneous", s.Simultaneous, 0, time.Second),
		input.InRange("write_timeout", s.WriteTimeout, 0, time.Minute),
	)
}

// Occurrence is one thing that must be logged. One without a signal is the crash's EDR trigger.
type Occurrence struct {
	Name string `json:"name"`
	// Flag is its code in the log.
	Flag   int    `json:"flag"`
	Signal string `json:"signal"`
	// At is the parameter that gives its time in ms: from the crash, or from the earlier occurrence After.
	At    string `json:"at"`
	After string `json:"after"`
	// Reason is the parameter whose value the signal takes and the log must show. Without it the signal takes 1.
	Reason string `json:"reason"`
}

// DSSAD is the settings together with the layout that they name.
type DSSAD struct {
	DSSADSettings
	Log *LogLayout
}
