package judge

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// These records are written out from the regulations' tables. Neither the simulator nor a layout's encoder made them.
//
// The crash takes 0.1 km/h off each millisecond for 120 ms. It passes 0.8 km/h at 9 ms, so time zero is at -11 ms,
// the samples are 0, 0, -1, -2 and so on to -12 km/h, and the maximum comes after 131 ms.
const (
	deltaVSeries = "7F 7F 7E 7D 7C 7B 7A 79 78 77 76 75 74 73 73 73 73 73 73 73 73 73 73 73 73 73"
	maximumAt130 = "73 34"
)

// part is a run of bytes at an offset, and the value that its first sample stands for.
type part struct {
	offset int
	hex    string
	field  string
	value  float64
}

func gbRecord() []part {
	return []part{
		{0, deltaVSeries, "delta_v", 0}, {26, maximumAt130, "max_delta_v", -12}, {27, "34", "time_of_max_delta_v", 130},
		{28, "11", "first_clipping_x", 17}, {29, "12", "first_clipping_y", 18},
		{30, "64 5F 5A 55 50 4B 46 41 3C 37 32", "speed", 100}, {41, "01", "service_brake", 1}, {52, "00", "driver_belt", 0},
		{53, "28", "pedal", 40}, {64, "1E", "engine_speed", 3000}, {75, "01 02", "power_cycle_at_event", 258},
		{77, "01 03", "power_cycle_at_readout", 259}, {79, "01", "complete", 1}, {80, "17", "time_since_previous_event", 2.3},
		{290, strings.Repeat("7F", 6) + strings.Repeat("7C", 60) + strings.Repeat("7F", 60), "acceleration_x", 0},
		{416, "80", "acceleration_y", 1}, {542, "81", "delta_v_y", 2}, {568, "82", "max_delta_v_y", 3},
		{569, "00 99", "max_resultant_squared", 153}, {571, "10", "time_of_max_delta_v_y", 40}, {572, "35", "time_of_max_resultant", 132.5},
		{573, "0B 9F", "yaw_rate", -2.5}, {595, "00 A0", "steering_angle", 20}, {617, "39", "end_of_event", 142.5},
		{618, "1A", "year", 2026}, {619, "0C", "month", 12}, {620, "1D", "day", 29}, {621, "0D", "hour", 13},
		{622, "2B", "minute", 43}, {623, "35", "second", 53}, {624, "03", "gear", 3}, {635, "21", "throttle", 33},
		{646, "06", "brake_pedal", 30}, {657, "02", "parking_system", 2}, {668, "01", "turn_signal", 1},
		{679, "00 0B", "driver_pretensioner_time", 11}, {681, "00 0C", "driver_front_stage_1_time", 12},
		{683, "00 0D", "driver_front_stage_2_time", 13}, {685, "00 0E", "driver_side_time", 14}, {687, "00 0F", "driver_curtain_time", 15},
		{689, "01", "passenger_belt", 1}, {690, "00 15", "passenger_pretensioner_time", 21}, {692, "00", "passenger_airbag_suppressed", 0},
		{693, "00 16", "passenger_front_stage_1_time", 22}, {695, "00 17", "passenger_front_stage_2_time", 23},
		{697, "00 18", "passenger_side_time", 24}, {699, "00 19", "passenger_curtain_time", 25},
		{701, "00", "restraint_warning", 0}, {702, "01", "tyre_pressure_warning", 1}, {703, "00", "brake_warning", 0},
		{704, "02", "cruise_control", 2}, {715, "03", "adaptive_cruise", 3}, {726, "01", "anti_lock", 1},
		{737, "00", "emergency_braking", 0}, {748, "02", "stability_control", 2}, {759, "03", "traction_control", 3},
		{770, "01 2C", "sync_timer", 300},
	}
}

func twentySecondRecord() []part {
	speeds := make([]byte, 201)
	for i := range speeds {
		speeds[i] = byte(250 - i)
	}
	return []part{
		{0, "01", "complete", 1}, {1, deltaVSeries, "delta_v", 0}, {27, maximumAt130, "max_delta_v", -12},
		{28, "34", "time_of_max_delta_v", 130}, {29, "01", "driver_belt", 1}, {30, "01 02", "power_cycle_at_event", 258},
		{32, "01 03", "power_cycle_at_readout", 259}, {50, hex.EncodeToString(speeds), "speed", 250}, {251, "28", "pedal", 40},
		{452, "21", "throttle", 33}, {653, "01", "service_brake", 1}, {854, "1E", "engine_speed", 3000}, {1055, "03", "gear", 3},
		{1256, "03 20", "steering_angle", 20}, {1658, "0B 9F", "yaw_rate", -2.5},
		{34, "82", "max_delta_v_y", 3}, {35, "10", "time_of_max_delta_v_y", 40}, {36, "00 99", "max_resultant_squared", 153},
		{38, "35", "time_of_max_resultant", 132.5}, {39, "11", "first_clipping_x", 17}, {40, "12", "first_clipping_y", 18},
		{41, "02", "event_number", 2}, {42, "17", "time_since_previous_event", 2.3}, {43, "00", "locked", 0},
		{2060, "81", "delta_v_y", 2}, {2086, "7C", "acceleration_x", -3}, {2212, "80", "acceleration_y", 1},
	}
}

func assemble(t *testing.T, size int, parts []part) []byte {
	t.Helper()
	record := bytes.Repeat([]byte{0xFF}, size)
	for _, p := range parts {
		data, err := hex.DecodeString(strings.ReplaceAll(p.hex, " ", ""))
		if err != nil {
			t.Fatal(err)
		}
		copy(record[p.offset:], data)
	}
	return record
}

func TestRecordsFromTheRegulationsTables(t *testing.T) {
	for profile, test := range map[string]struct {
		size  int
		parts []part
		// A speed sample may be this many ms older or newer than its nominal time, and no more.
		oldest, newest float64
	}{
		"gb39732":    {772, gbRecord(), 1100, 0},
		"r160":       {772, gbRecord(), 600, 1000},
		"cfr563":     {772, gbRecord(), 600, 1000},
		"cfr563-20s": {2338, twentySecondRecord(), 200, 1000},
	} {
		t.Run(profile, func(t *testing.T) {
			j, record := newJudge(t, profile), assemble(t, test.size, test.parts)
			for _, field := range j.Layout.Fields {
				i := slices.IndexFunc(test.parts, func(p part) bool { return p.field == field.Name })
				if field.Type != edr.Text && (i < 0 || field.Value(record, 0) == nil || *field.Value(record, 0) != test.parts[i].value) {
					t.Errorf("the layout reads %s wrongly, or the record lacks it", field.Name)
				}
			}
			j.Elements = []edr.Element{{Field: j.Layout.Find("speed"), Absolute: 0.5}}
			// The speed falls by 10 km/h each second, to 50 km/h at age ms before time zero.
			decide := func(gain, age float64) trial.Reason {
				speed := trial.Signal{Element: "speed", Cycle: 10}
				for at := -23000.0; at < 2000; at += 10 {
					speed.Add(at, 50-(at+11+age)/100)
				}
				return j.Decide(&trial.Recording{
					Played: trial.Span{Start: -23000, End: 300}, Uncertainty: 1, Signals: []trial.Signal{speed},
					Acceleration: trial.Axes[trial.Signal]{{Times: []float64{-23000, 0, 120}, Values: []float64{0, -2.83 * gain, 0}}},
					Snapshots:    []trial.Snapshot{snapshotOf(-22000), snapshotOf(2000, record)},
				}).Reason
			}
			got := []trial.Reason{
				decide(1, 0), decide(1.08, 0), decide(1.3, 0),
				decide(1, test.oldest), decide(1, test.oldest+100), decide(1, -test.newest), decide(1, -test.newest-100),
			}
			const ok, late = trial.ReasonOK, trial.ReasonPreCrash
			if want := []trial.Reason{ok, ok, trial.ReasonDeltaV, ok, late, ok, late}; !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
