package edr

import "testing"

func TestARecordShowsItsLock(t *testing.T) {
	c := newCourt(t, -3000, -1000)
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
		record := c.record(exact(-8))
		copy(record[driverFrontStage1:], test.time[:])
		record[79] = test.complete
		if got := c.Layout.Lock(record); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
	if got := c.Layout.Severity(c.record(exact(-8)), 150); got != 15 {
		t.Errorf("severity %g km/h, want 15", got)
	}
}
