package app_test

import (
	"slices"
	"strings"
	"testing"

	"edrbench/internal/app/apptest"
	"edrbench/internal/store"
)

func TestMistakesAreNamedBeforeAnythingIsSent(t *testing.T) {
	const speed = "{name: VehicleSpeed, sweep: [20, 140], period: 24s, element: speed}"
	wheels := func(signals string) string { return "restbus: [{message: Wheels, signals: [" + signals + "]}]" }
	for text, want := range map[string]string{
		"restbus: [{message: Weels}]":                                               `restbus[0]: message: unknown message "Weels"; did you mean "Wheels"?`,
		wheels("{name: VehicleSped, value: 1}"):                                     `did you mean "VehicleSpeed"?`,
		wheels("{name: VehicleSpeed, value: 301}"):                                  "301",
		wheels("{name: VehicleSpeed, value: 1, element: sped}"):                     `did you mean "speed"?`,
		wheels("{name: VehicleSpeed, value: 1, element: delta_v}"):                  "not pre-crash data",
		wheels("{name: VehicleSpeed, value: 1, element: speed}"):                    "an old record could pass for a new one",
		wheels("{name: VehicleSpeed, sweep: [0, 300], period: 9s, element: speed}"): "cannot hold the value 300",
		wheels("{name: VehicleSpeed, sweep: [0,5, 30], period: 9s}"):                "decimal comma",
		wheels("{name: VehicleSpeed, sweep: [0, 30]}"):                              "period must be",
		wheels("{name: VehicleSpeed}"):                                              "exactly one of value, sweep and states",
		wheels(speed + ", " + speed):                                                "two jobs",
		wheels("{name: BrakeSwitch, states: [0, 1], recorded: [1], period: 1s}"):    "one value for each",
		"restbus: [{message: PulseRequest}]":                                        "no cycle time",
		"restbus: [{message: CrashSensor}]":                                         "already sends id 080",
		"injection: {acceleration: {message: Wheels, signal: VehicleSpeed}}":        "set unit to g or m/s2",
		"injection: {mode: parameters}\nprofile: cfr563-20s":                        "delay must be longer",
		"diagnostics: {request_id: 0x100}":                                          "also that of the message Wheels",
		"stimulus: {margin: 0.3}":                                                   "too near the recording level",
		"stimulus: {crash: {delta_v: 8}}":                                           "above the recording level",
		"stimulus: {crash: {delta_v: 25}}":                                          "allow_locking",
		"stimulus: {crash: {delta_v: 23, duration: 80ms}}":                          "allow_locking",
		"stimulus: {waveform: alternating}":                                         "set ecu.algorithm to wake_up",
		"ecu: {algorithm: wake_up}":                                                 "set stimulus.waveform to alternating",
		"layout: example-20s":                                                       "before the profile's window",
		"dbc: missing.dbc":                                                          "missing.dbc: no such file",
	} {
		_, err := apptest.Compile(t, text)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "bench.yaml") {
			t.Errorf("%s\n got %v\nwant the file's name and %q", text, err, want)
		}
	}
}

func TestAPlanThatCannotFitOnTheBusIsRefused(t *testing.T) {
	reference := apptest.MustCompile(t, "")
	if err := reference.CheckLoad(250_000, 0); err != nil {
		t.Error(err)
	}
	// At 8 µs a bit: 115 bits each ms, 365 bits each 20 ms, and 75 bits each 10 and each 100 ms.
	if err := reference.CheckLoad(125_000, 0); err == nil || !strings.Contains(err.Error(), "113 %") {
		t.Errorf("at 125 kbit/s: %v", err)
	}
}

func TestProvenanceHoldsWhatBearsOnAVerdict(t *testing.T) {
	settings := func(text string) []store.Setting {
		return apptest.MustCompile(t, text).Campaign("v").Provenance.Settings
	}
	reference := settings("")
	if !slices.Equal(reference, settings("campaign: {trials: 5}\necu: {power_cycle: {command: [relay]}}")) {
		t.Error("a budget or a remedy must not stand in the way of a resume")
	}
	if slices.Equal(reference, settings("stimulus: {margin: 0.2}")) {
		t.Error("the margin must be compared on a resume")
	}
}
