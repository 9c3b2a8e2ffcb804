package isotp

import "time"

// MaxSTmin is the longest separation time that a flow control can ask for.
const MaxSTmin = 127 * time.Millisecond

const (
	fineStep = 100 * time.Microsecond
	fineBase = 0xF0
	fineLast = 9
)

// Flow is the pace that a Receiver asks of its peer.
type Flow struct {
	// BlockSize is the number of frames between flow controls; 0 is no limit.
	BlockSize uint8
	// STmin is the least time between frames. It is rounded up to a value that the protocol has.
	STmin time.Duration
}

func encodeSTmin(gap time.Duration) byte {
	if gap > 0 && gap <= fineLast*fineStep {
		return fineBase + byte((gap+fineStep-1)/fineStep)
	}
	return byte((min(max(gap, 0), MaxSTmin) + time.Millisecond - 1) / time.Millisecond)
}

func decodeSTmin(code byte) time.Duration {
	if code > fineBase && code <= fineBase+fineLast {
		return time.Duration(code-fineBase) * fineStep
	}
	// Reserved values count as the longest time.
	return min(time.Duration(code)*time.Millisecond, MaxSTmin)
}
