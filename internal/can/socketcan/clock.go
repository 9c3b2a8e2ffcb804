package socketcan

import (
	"errors"
	"fmt"
	"math"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func timespec(d time.Duration) unix.Timespec { return unix.NsecToTimespec(int64(d)) }

// offsetRange brackets CLOCK_REALTIME minus CLOCK_MONOTONIC. Preemption widens it, but never moves it.
type offsetRange struct{ low, high time.Duration }

func (r offsetRange) width() time.Duration  { return r.high - r.low }
func (r offsetRange) middle() time.Duration { return r.low + r.width()/2 }

func (r offsetRange) overlaps(other offsetRange) bool {
	return r.low <= other.high && other.low <= r.high
}

func readOffset() offsetRange {
	before, wall, after := now(), readClock(unix.CLOCK_REALTIME), now()
	// The margin covers the clocks' rounding.
	return offsetRange{low: wall - after - time.Microsecond, high: wall - before + time.Microsecond}
}

// wallClock turns kernel timestamps into monotonic time. A slew moves both clocks alike, so their
// offset only changes in a step.
type wallClock struct {
	// steps is a timer that never expires, and that the kernel cancels when the clock is set.
	steps  int
	offset offsetRange
}

func (c *wallClock) monotonic(stamp time.Duration) time.Duration { return stamp - c.offset.middle() }

// calibrate measures the offset, and watches for steps from then on.
func (c *wallClock) calibrate() error {
	never := unix.ItimerSpec{Value: timespec(math.MaxInt64)}
	err := unix.TimerfdSettime(c.steps, unix.TFD_TIMER_ABSTIME|unix.TFD_TIMER_CANCEL_ON_SET, &never, nil)
	// ECANCELED tells of a step before the call, which has armed the timer all the same.
	if err != nil && !errors.Is(err, unix.ECANCELED) {
		return fmt.Errorf("watch the wall clock: %w", err)
	}
	c.offset = readOffset()
	for range 16 {
		if offset := readOffset(); offset.width() < c.offset.width() {
			c.offset = offset
		}
	}
	return nil
}

// stepped reports a step since calibrate. The timer catches a step that was undone again; the offset
// catches one so fresh that the kernel has yet to cancel the timer.
func (c *wallClock) stepped() bool {
	var expiries uint64
	_, _, errno := unix.RawSyscall(unix.SYS_READ, uintptr(c.steps), uintptr(unsafe.Pointer(&expiries)), unsafe.Sizeof(expiries))
	return errno == unix.ECANCELED || !readOffset().overlaps(c.offset)
}
