package trial

import "math"

// Script is all that is played in one go. Its times are in milliseconds from its own origin, where
// the crash of a trial starts.
type Script struct {
	Pulses []Pulse `json:"pulses,omitempty"`
	// Events are trivial events. Where two overlap, the stronger counts.
	Events []Span `json:"events,omitempty"`
	// Margin replaces stimulus.margin unless it is 0.
	Margin    float64    `json:"margin,omitempty"`
	Bumps     []Bump     `json:"bumps,omitempty"`
	Overrides []Override `json:"overrides,omitempty"`
	Silences  []Silence  `json:"silences,omitempty"`
}

// Axis is a direction of acceleration.
type Axis int

// X is positive forward, and Y to the right.
const (
	X Axis = iota
	Y
)

// Axes holds one value for each Axis.
type Axes[T any] [2]T

// Pulse is an acceleration whose every frame must be on time. The zero value is the bench's crash at the origin.
type Pulse struct {
	At   int  `json:"at"`
	Axis Axis `json:"axis"`
	// G holds the acceleration for each millisecond. Without it the pulse is the bench's crash.
	G []float64 `json:"g,omitempty"`
	// DeltaV scales the bench's crash to this size in km/h, unless it is 0.
	DeltaV float64 `json:"delta_v,omitempty"`
}

// Span runs from Start to just before End, in milliseconds.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Always is the span of an override that has no beginning or end.
func Always() Span { return Span{math.MinInt32, math.MaxInt32} }

// Holds reports whether the span includes the time t.
func (s Span) Holds(t float64) bool { return t >= float64(s.Start) && t < float64(s.End) }

// Bump is a constant acceleration along X, in g, that need not wake the recorder.
type Bump struct {
	Span
	G float64 `json:"g"`
}

// Override gives a signal of the restbus another value. Of two that overlap, the later in the list counts.
type Override struct {
	Span
	Signal SignalRef `json:"signal"`
	Value  float64   `json:"value"`
}

// SignalRef names a signal as Message.Signal, and the unit of its values. Without a unit the DBC's holds.
type SignalRef struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
}

// SignalInfo describes a signal of the bench to the writer of a script.
type SignalInfo struct {
	// Rest is the value that the restbus sends, and Cycle the milliseconds between two frames.
	Rest  float64
	Cycle int
	// Names holds the DBC's names of values.
	Names map[float64]string
}

// Silence drops the frames of a restbus message, whose counter runs on meanwhile.
type Silence struct {
	Span
	Message string `json:"message"`
}

// Script is the plain trial: the crash and, unless it is a control trial, one trivial event.
func (r Request) Script() Script {
	script := Script{Pulses: []Pulse{{}}}
	if !r.Control {
		script.Events = []Span{{r.Point.Start, r.Point.End}}
	}
	return script
}
