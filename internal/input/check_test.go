package input

import (
	"math"
	"testing"
	"time"
)

func TestARangeIncludesItsEndsAndNeverNaN(t *testing.T) {
	for value, inside := range map[float64]bool{0: true, 1: true, -0.1: false, 1.1: false, math.NaN(): false, math.Inf(1): false} {
		if err := InRange("share", value, 0, 1); (err == nil) != inside {
			t.Errorf("%v: got %v", value, err)
		}
	}
}

func TestAnErrorNamesTheKeyTheLimitsAndTheValue(t *testing.T) {
	err := Under("ecu", InRange("boot_time", time.Hour, 0, time.Minute))
	if want := "ecu: boot_time must be from 0s to 1m0s, not 1h0m0s"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	if err := Under("ecu", Require(true, "unused")); err != nil {
		t.Errorf("got %v", err)
	}
}
