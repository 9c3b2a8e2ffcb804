package edr

import (
	"strings"
	"testing"
)

func TestEachShippedProfileTakesItsOwnLayout(t *testing.T) {
	for _, name := range []string{"r160", "gb39732", "cfr563", "cfr563-20s"} {
		profile := shipped(t, "profiles/"+name, ParseProfile)
		if err := profile.CheckFormat(shipped(t, "layouts/"+profile.Layout, ParseLayout)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	err := shipped(t, "profiles/cfr563-20s", ParseProfile).CheckFormat(shipped(t, "layouts/gb39732", ParseLayout))
	if err == nil || !strings.Contains(err.Error(), "speed covers -5000 to 0 ms, and must cover -20000 to 0 ms") {
		t.Errorf("5 s of data under the 20 s rule: %v", err)
	}
}

func TestEachFieldIsHeldAgainstTheProfile(t *testing.T) {
	const deltaV = "{name: delta_v, byte: 0, count: 26, interval: 10ms, offset: -127}, "
	const series = "byte: 30, count: 11, first: -5s, interval: 500ms"
	for fields, want := range map[string]string{
		"{name: delta_v, byte: 0, count: 25, first: 10ms, interval: 10ms, type: signed}": "",
		"{name: delta_v, byte: 0, count: 3, interval: 125ms, type: signed}":              "a sample every 125ms",
		"{name: delta_v, byte: 0, count: 16, interval: 10ms, type: signed}":              "covers 0 to 150 ms",
		"{name: delta_v, byte: 0, count: 26, interval: 10ms, type: signed, scale: 10}":   "steps of 10 km/h",
		"{name: delta_v, byte: 0, count: 26, interval: 10ms, type: signed, scale: 0.5}":  "holds -64 to 63.5 km/h",
		"{name: delta_v, byte: 0, count: 26, interval: 10ms}":                            "holds 0 to 253 km/h",

		deltaV + "{name: time_of_max_delta_v, byte: 30, scale: 10}":                  "steps of 10 ms",
		deltaV + "{name: speed, byte: 30, count: 11, first: 0s, interval: -500ms}":   "",
		deltaV + "{name: speed, byte: 30, count: 6, first: -5s, interval: 1s}":       "a sample every 1s",
		deltaV + "{name: speed, byte: 30}":                                           "covers 0 to 0 ms",
		deltaV + "{name: speed, " + series + ", unit: m/s}":                          "steps of 3.6 km/h",
		deltaV + "{name: speed, " + series + ", size: 2, scale: 0.1, unit: m/s}":     "",
		deltaV + "{name: speed, " + series + ", unit: V}":                            "cannot be turned into km/h",
		deltaV + "{name: Engine_Speed, " + series + ", scale: 250}":                  "steps of 250 rpm",
		deltaV + "{name: yaw_rate, " + series + ", type: signed}":                    "steps of 1 deg/s",
		deltaV + "{name: velocity, " + series + "}":                                  "",
		deltaV + "{name: velocity, byte: 30, count: 5, first: -2s, interval: 500ms}": "velocity covers -2000 to 0 ms",
		deltaV + "{name: power_cycle_at_event, byte: 30}":                            "must hold 0 to 60000",
	} {
		layout, err := ParseLayout("layout", []byte("{size: 99, dids: [1], fields: ["+fields+"]}"))
		if err != nil {
			t.Fatal(err)
		}
		faults := strings.Join(shipped(t, "profiles/r160", ParseProfile).FormatFaults(layout), "; ")
		if (want == "") != (faults == "") || !strings.Contains(faults, want) {
			t.Errorf("%s: got %q, want %q", fields, faults, want)
		}
	}
}
