package edr

import (
	"bytes"
	"testing"
)

func TestARecordShowsItsLock(t *testing.T) {
	layout, blank := shipped(t, "layouts/gb39732", ParseLayout), bytes.Repeat([]byte{0xFF}, 772)
	const driverFrontStage1 = 681
	for name, test := range map[string]struct {
		time     [2]byte
		complete byte
		want     string
	}{
		"not fired, as a fill value": {[2]byte{0xFF, 0xFF}, 1, ""},
		"not fired, as zero":         {[2]byte{0, 0}, 1, ""},
		"fired":                      {[2]byte{0, 23}, 1, "driver_front_stage_1_time is 23 ms"},
		"still being written":        {[2]byte{0, 23}, 0, ""},
	} {
		record := bytes.Clone(blank)
		copy(record[driverFrontStage1:], test.time[:])
		record[79] = test.complete
		if got := layout.Lock(record); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
	// A ramp of 1 km/h each 10 ms.
	for i := range 26 {
		blank[i] = byte(127 - i)
	}
	if got := layout.Severity(blank, 150); got != 15 {
		t.Errorf("severity %g km/h, want 15", got)
	}
}
