package can

import (
	"testing"
	"time"
)

const megabit = 1_000_000

var extended = ID{Extended: true}

// The usual closed forms for the worst case are 55 + 10n bits, and 80 + 10n with a 29-bit id.
func TestClassicFrames(t *testing.T) {
	for n := range uint8(MaxClassicLen + 1) {
		for id, overhead := range map[ID]time.Duration{{}: 55, extended: 80} {
			want := (overhead + 10*time.Duration(n)) * 2 * time.Microsecond
			if got := FrameTime(&Frame{ID: id, Len: n}, megabit/2, 2*megabit); got != want {
				t.Errorf("%v with %d bytes: got %v, want %v", id, n, got, want)
			}
		}
	}
}

// Unstuffed, Linux's can/length.h has headers of 22 and 41 bits, CRC fields of 28 and 33, and 12 bits after them.
func TestFDFrames(t *testing.T) {
	for _, c := range []struct {
		frame       Frame
		dataBitrate int
		want        time.Duration
	}{
		{Frame{FD: true, Len: 8}, 4 * megabit, (22 + 64 + 21 + 28 + 12) * 1000},
		{Frame{FD: true, Len: 16}, 4 * megabit, (22 + 128 + 37 + 28 + 12) * 1000},
		{Frame{FD: true, Len: 20}, 4 * megabit, (22 + 160 + 45 + 33 + 12) * 1000},
		{Frame{FD: true, Len: 64, ID: extended}, 4 * megabit, (41 + 512 + 138 + 33 + 12) * 1000},
		{Frame{FD: true, BitRateSwitch: true, Len: 64}, 0, 712 * 1000},
		{Frame{FD: true, BitRateSwitch: true, Len: 64}, 4 * megabit, 34*1000 + 678*250},
		{Frame{FD: true, BitRateSwitch: true, Len: 64, ID: extended}, 4 * megabit, 57*1000 + 679*250},
	} {
		if got := FrameTime(&c.frame, megabit, c.dataBitrate); got != c.want {
			t.Errorf("%v with %d bytes at %d: got %v, want %v", c.frame.ID, c.frame.Len, c.dataBitrate, got, c.want)
		}
	}
}
