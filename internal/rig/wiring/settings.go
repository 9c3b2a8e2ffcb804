// Package wiring ties the bench file's names to the messages of a DBC and the fields of a record.
// It says which signal means what, and nothing about when it is sent.
package wiring

import (
	"time"

	"edrbench/internal/can/e2e"
	"edrbench/internal/input/strictyaml"
)

// Mode is how the acceleration reaches the ECU.
type Mode string

// The bench streams the acceleration itself, or asks another rig to play it: by a frame, or through a program.
const (
	Stream     Mode = "stream"
	Parameters Mode = "parameters"
	Command    Mode = "command"
)

// InjectionSettings says how the trivial event and the crash are delivered.
type InjectionSettings struct {
	Mode         Mode                 `json:"mode"`
	Acceleration AccelerationSettings `json:"acceleration"`
	Parameters   ParameterSettings    `json:"parameters"`
	Rig          RigSettings          `json:"rig"`
}

// AccelerationSettings names the signal that carries the longitudinal acceleration at 1 kHz.
type AccelerationSettings struct {
	MessageSettings
	Signal string `json:"signal"`
	// Unit is for a DBC that gives no known one.
	Unit string `json:"unit"`
	// Invert is for a signal that is positive in a frontal crash.
	Invert bool `json:"invert"`
	// LateralSignal is in the same message. InvertLateral is for one that is positive to the left.
	LateralSignal string `json:"lateral_signal"`
	InvertLateral bool   `json:"invert_lateral"`
}

// ParameterSettings names the signals of the one frame that asks a rig for a trial. Times are in
// milliseconds, the level in g and the delta-V in km/h, the last two without sign. A signal in
// another known unit is converted.
type ParameterSettings struct {
	MessageSettings
	Start         string `json:"t_start"`
	End           string `json:"t_end"`
	TrivialLevel  string `json:"trivial_level"`
	CrashDeltaV   string `json:"crash_delta_v"`
	CrashDuration string `json:"crash_duration"`
	// Delay is the time from that frame to the start of the crash pulse, as the rig is programmed.
	Delay time.Duration `json:"delay"`
}

// MessageSettings names a message and what goes into it. Other signals keep their start values.
type MessageSettings struct {
	Message string `json:"message"`
	// FD and BitRateSwitch are for a DBC that does not say so itself.
	FD            bool `json:"fd"`
	BitRateSwitch bool `json:"bit_rate_switch"`
	e2e.Settings
	Signals []SignalSettings `json:"signals"`
}

// CyclicSettings is a message of the restbus.
type CyclicSettings struct {
	MessageSettings
	// Cycle defaults to the DBC's cycle time.
	Cycle time.Duration `json:"cycle"`
}

// SignalSettings gives a signal one of: a value, a range to sweep, or states to step through.
type SignalSettings struct {
	Name   string                    `json:"name"`
	Value  strictyaml.NumberOrName   `json:"value"`
	Sweep  []float64                 `json:"sweep"`
	States []strictyaml.NumberOrName `json:"states"`
	// Period is the time of one sweep up and down, or one round of the states.
	Period time.Duration `json:"period"`
	// Element is the record field that the ECU fills from this signal.
	Element string `json:"element"`
	// Factor converts the signal's unit into the field's, where the two are not known units of one quantity.
	Factor float64 `json:"factor"`
	// Recorded lists the field's value for each state, or for the one value.
	Recorded []float64 `json:"recorded"`
	// Accuracy replaces the profile's, in the field's unit.
	Accuracy *float64 `json:"accuracy"`
}
