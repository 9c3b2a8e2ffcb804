// Package dssad plays the occurrences of automated driving and judges the log that UN R157 asks for.
package dssad

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/suggest"
	"edrbench/internal/trial"
	"edrbench/internal/wiring"
)

// maxOccurrences bounds the list, and with it the length of a control trial.
const maxOccurrences = 16

// Settings are the bench file's scenario.dssad. Without occurrences there is no DSSAD test.
type Settings struct {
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

// DefaultSettings has no occurrence.
func DefaultSettings() Settings {
	return Settings{
		Layout: "dssad-example", Hold: 100 * time.Millisecond, Accuracy: time.Second,
		Simultaneous: 50 * time.Millisecond, WriteTimeout: 3 * time.Second,
	}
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

// Wired is an occurrence with its signal, which is nil for the EDR trigger.
type Wired struct {
	Occurrence
	Tap *wiring.Tap
}

// Test is a checked DSSAD test. It writes the occurrences into a trial's script, and inspects the log.
type Test struct {
	Settings
	Log         *Layout
	Occurrences []Wired
	// Clock is nil if the DSSAD keeps its own time.
	Clock *wiring.Tap

	parameters trial.Parameters
	// crashLength is the time in ms within which the EDR triggers.
	crashLength int
	before      [][]byte
}

// Bench is what the settings are checked against.
type Bench struct {
	Sources     wiring.Sources
	Wiring      *wiring.Wiring
	Parameters  trial.Parameters
	CrashLength int
}

// New resolves the settings.
func New(settings Settings, log *Layout, bench Bench) (*Test, error) {
	t := &Test{Settings: settings, Log: log, parameters: bench.Parameters, crashLength: bench.CrashLength}
	err := errors.Join(
		edr.Between("hold", settings.Hold, time.Millisecond, time.Second),
		edr.Between("accuracy", settings.Accuracy, 0, time.Minute),
		edr.Between("simultaneous", settings.Simultaneous, 0, time.Second),
		edr.Between("write_timeout", settings.WriteTimeout, 0, time.Minute),
	)
	if err != nil {
		return nil, err
	}
	if len(settings.Occurrences) > maxOccurrences {
		return nil, fmt.Errorf("occurrences: more than the limit of %d", maxOccurrences)
	}
	if settings.Clock != "" {
		if t.Clock, err = bench.Sources.SettableIn(bench.Wiring, settings.Clock, "s"); err != nil {
			return nil, fmt.Errorf("clock: %w", err)
		}
	}
	for i, occurrence := range settings.Occurrences {
		wired, err := t.wire(occurrence, bench)
		if err != nil {
			return nil, fmt.Errorf("occurrences[%d]: %w", i, err)
		}
		t.Occurrences = append(t.Occurrences, wired)
	}
	return t, nil
}

func (t *Test) wire(o Occurrence, bench Bench) (wired Wired, err error) {
	wired.Occurrence = o
	var earlier []string
	for _, other := range t.Occurrences {
		if other.Name == o.Name || other.Flag == o.Flag || other.Signal == o.Signal {
			return wired, fmt.Errorf("it has the name, the flag or the signal of %s", other.Name)
		}
		earlier = append(earlier, other.Name)
	}
	times := append([]string{"t_start", "t_end"}, t.parameters.Names()...)
	switch {
	case o.Name == "":
		return wired, errors.New("it needs a name")
	case o.Signal == "" && o.At+o.After+o.Reason != "":
		return wired, errors.New("without a signal it is the crash's EDR trigger, which has no at, after or reason")
	case o.Signal == "":
		return wired, nil
	case !slices.Contains(times, o.At):
		return wired, fmt.Errorf("at: %w", suggest.Unknown("parameter", o.At, times))
	case o.After != "" && !slices.Contains(earlier, o.After):
		return wired, fmt.Errorf("after: %w", suggest.Unknown("earlier occurrence", o.After, earlier))
	case o.Reason != "" && !slices.Contains(t.parameters.Names(), o.Reason):
		return wired, fmt.Errorf("reason: %w", suggest.Unknown("parameter", o.Reason, t.parameters.Names()))
	case o.Reason != "" && t.Log.Find(FieldReason) == nil:
		return wired, fmt.Errorf("reason: the log's layout has no field %s", FieldReason)
	}
	if wired.Tap, err = bench.Sources.Settable(bench.Wiring, o.Signal); err != nil {
		return wired, fmt.Errorf("signal: %w", err)
	}
	if cycle := wired.Tap.Sent.Cycle; t.Hold < 2*cycle {
		return wired, fmt.Errorf("its message is sent every %v, so hold must be %v at least", cycle, 2*cycle)
	}
	return wired, nil
}

// Parameters lists those that the occurrences read.
func (t *Test) Parameters() []string {
	var names []string
	for _, o := range t.Occurrences {
		names = append(names, o.At, o.Reason)
	}
	return names
}
