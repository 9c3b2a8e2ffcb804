package rig

import (
	"testing"
	"time"

	"edrbench/internal/rig/wiring"
)

func TestThePrintedMomentIsFoundOnce(t *testing.T) {
	moment, uncertainty, err := parseMoment([]byte("armed\r\ncrash 1767225600.250000 1.5\r\ndone"), wiring.AtCrash)
	if err != nil || !moment.Equal(time.Unix(1767225600, 250e6)) || uncertainty != 1500*time.Microsecond {
		t.Errorf("got %v, give or take %v: %v", moment, uncertainty, err)
	}
	for _, output := range []string{"", "start 1767225600", "crash 1767225600,25", "crash 1767225600250", "crash 1 -2", "crash 1\ncrash 2"} {
		if _, _, err := parseMoment([]byte(output), wiring.AtCrash); err == nil {
			t.Errorf("%q was taken", output)
		}
	}
}

func FuzzParseMoment(f *testing.F) {
	f.Add([]byte("crash 1767225600.123456 2\n"))
	f.Fuzz(func(t *testing.T, output []byte) {
		if moment, uncertainty, err := parseMoment(output, wiring.AtCrash); err == nil && (moment.Unix() < 0 || uncertainty < 0) {
			t.Errorf("got %v, give or take %v", moment, uncertainty)
		}
	})
}
