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

const (
	// An adapter's clock may lose one part in driftParts. That covers its crystal, and NTP's slewing of our clock.
	driftParts = 1000
	// A frame that seems to have waited longer than maxStampAge shows that the adapter's clock has wrapped or restarted.
	maxStampAge = 100 * time.Millisecond
)

// adapterClock turns hardware timestamps into monotonic time. The kernel stamps a frame later than the adapter
// does, and never sooner. So the smallest recent difference is the best measure of the offset between their clocks.
type adapterClock struct{ offset, measured time.Duration }

// wireTime is when a frame was on the wire, given the adapter's stamp, if any, and the kernel's monotonic one.
func (c *adapterClock) wireTime(stamp, received time.Duration) time.Duration {
	if stamp == 0 {
		return received
	}
	c.offset += max(received-c.measured, 0) / driftParts
	if age := received - stamp - c.offset; c.measured == 0 || age < 0 || age > maxStampAge {
		c.offset = received - stamp
	}
	c.measured = received
	return stamp + c.offset
}
