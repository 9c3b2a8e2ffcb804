package acquire

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/xcp"
)

// We assume that at least one of steadySamples samples in a row arrives without delay.
const steadySamples = 16

// firstEvent is when the task took the first of some samples. A packet can only be late, so the earliest counts.
func firstEvent(times []time.Duration, period time.Duration) time.Duration {
	first := can.Never
	for i, at := range times {
		first = min(first, at-time.Duration(i)*period)
	}
	return first
}

func checkPeriod(times []time.Duration, period time.Duration) error {
	if len(times) < 2 {
		return xcp.ErrNoPackets
	}
	if seen := (times[len(times)-1] - times[0]) / time.Duration(len(times)-1); (seen - period).Abs() > period/10 {
		return fmt.Errorf("DAQ packets come every %v, and xcp.period is %v", seen.Round(100*time.Microsecond), period)
	}
	return nil
}

// cut counts the task's periods from the one that ended at zero, and returns the samples of first to last.
// It goes by the count, since a single arrival may be late by more than a period. An ECU that hung may have
// stopped sending, and its memory then counts as standing still.
func cut(samples *xcp.Samples, period, zero time.Duration, first, last int, hung bool) ([]byte, error) {
	times := samples.Times
	// start is when sample 0 was taken, as the samples from i on show it.
	start := func(i int) time.Duration {
		return firstEvent(times[i:i+steadySamples], period) - time.Duration(i)*period
	}
	short := fmt.Errorf("%w: the samples do not cover the run", xcp.ErrLost)
	if len(times) < steadySamples {
		return nil, short
	}
	near, _ := slices.BinarySearch(times, zero)
	index := int((zero - start(min(near, len(times)-steadySamples))).Round(period) / period)
	first, last = index+first, index+last
	if first < 0 || first >= len(times) || last >= len(times) && !hung {
		return nil, short
	}
	end := len(times) - steadySamples
	for i := max(first-steadySamples, 0); i < end; i += steadySamples {
		if (start(min(i+steadySamples, end)) - start(i)).Abs() > period/2 {
			return nil, fmt.Errorf("%w: a whole period is missing", xcp.ErrLost)
		}
	}
	frames := samples.Data[first*samples.Size : min(last+1, len(times))*samples.Size]
	return slices.Concat(frames, bytes.Repeat(frames[len(frames)-samples.Size:], max(last+1-len(times), 0))), nil
}
