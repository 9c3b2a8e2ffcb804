package can_test

import (
	"bytes"
	"slices"
	"testing"

	"edrbench/internal/can"
)

func TestIDString(t *testing.T) {
	for id, want := range map[can.ID]string{{Value: 0x1A}: "01A", {Value: 0x1A, Extended: true}: "0000001A"} {
		if id.String() != want {
			t.Errorf("got %s, want %s", id, want)
		}
	}
}

func TestIDValidate(t *testing.T) {
	for id, valid := range map[can.ID]bool{
		{Value: 0x7FF}: true, {Value: 0x800}: false,
		{Value: 0x1FFFFFFF, Extended: true}: true, {Value: 0x20000000, Extended: true}: false,
	} {
		if err := id.Validate(); (err == nil) != valid {
			t.Errorf("%s gave %v", id, err)
		}
	}
}

func TestFrameLengths(t *testing.T) {
	lengths := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64}
	for n := range 256 {
		classic, fd := can.Frame{Len: uint8(n)}, can.Frame{FD: true, Len: uint8(n)}
		if (classic.Validate() == nil) != (n <= 8) || (fd.Validate() == nil) != slices.Contains(lengths, n) {
			t.Errorf("%d bytes gave %v (classic) and %v (FD)", n, classic.Validate(), fd.Validate())
		}
		want := lengths[slices.IndexFunc(lengths, func(length int) bool { return length >= min(n, 64) })]
		if got := can.PaddedLen(n); got != want {
			t.Errorf("PaddedLen(%d) = %d, want %d", n, got, want)
		}
	}
}

func TestSetPayloadLeavesNothingBehind(t *testing.T) {
	var frame can.Frame
	if frame.SetPayload(bytes.Repeat([]byte{0xFF}, 70)); frame.Len != can.MaxFDLen {
		t.Errorf("70 bytes gave a length of %d", frame.Len)
	}
	if frame.SetPayload([]byte{1}); frame != (can.Frame{Len: 1, Data: [can.MaxFDLen]byte{1}}) {
		t.Errorf("got %+v", frame)
	}
}
