package socketcan

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestOnlyAMovedOffsetIsAStep(t *testing.T) {
	timer, err := unix.TimerfdCreate(unix.CLOCK_REALTIME, unix.TFD_NONBLOCK)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(timer)
	clock := wallClock{steps: timer}
	if err := clock.calibrate(); err != nil {
		t.Fatal(err)
	}
	for range 20_000 {
		if clock.stepped() {
			t.Fatal("a step was seen, but the clock was not set")
		}
	}
	if preempted := (offsetRange{low: clock.offset.low - time.Second, high: clock.offset.high}); !preempted.overlaps(clock.offset) {
		t.Error("a preempted reading looks like a step")
	}
	clock.offset = offsetRange{clock.offset.low + time.Minute, clock.offset.high + time.Minute}
	if !clock.stepped() {
		t.Error("a step of a minute was missed")
	}
}
