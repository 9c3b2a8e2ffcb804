package socketcan

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func controlMessage[T any](kind int32, value T) []byte {
	size := int(unsafe.Sizeof(value))
	message := make([]byte, unix.CmsgSpace(size))
	header := (*unix.Cmsghdr)(unsafe.Pointer(&message[0]))
	header.Level, header.Type = unix.SOL_SOCKET, kind
	header.SetLen(unix.CmsgLen(size))
	*(*T)(unsafe.Pointer(&message[unix.CmsgLen(0)])) = value
	return message
}

func TestControlMessagesGiveBothTimestamps(t *testing.T) {
	software, drops := controlMessage(unix.SO_TIMESTAMPNS, timespec(time.Hour)), controlMessage(unix.SO_RXQ_OVFL, uint32(7))
	hardware := controlMessage(unix.SO_TIMESTAMPING, unix.ScmTimestamping{Ts: [3]unix.Timespec{timespec(1), timespec(2), timespec(time.Minute)}})
	var p packet
	all := slices.Concat(software, hardware, drops)
	if len(all) > int(unsafe.Sizeof(p.control)) {
		t.Errorf("the kernel would cut off %d bytes of control messages", len(all))
	}
	if errno := p.parse(all); errno != 0 || p.stamp != time.Hour || p.adapterStamp != time.Minute || p.drops != 7 {
		t.Errorf("got %v, %v and %d drops: %v", p.stamp, p.adapterStamp, p.drops, errno)
	}
	// Some drivers stamp the frames of other nodes, but no echo.
	if errno := p.parse(software); errno != 0 || new(adapterClock).wireTime(p.adapterStamp, p.stamp) != time.Hour {
		t.Errorf("a frame without a hardware timestamp got %v: %v", p.adapterStamp, errno)
	}
}

func TestHardwareTimestampsHideTheLatencyOfInterrupts(t *testing.T) {
	const ms, us = time.Millisecond, time.Microsecond
	for name, adapter := range map[string]func(wire time.Duration) time.Duration{
		"from 1970": func(wire time.Duration) time.Duration { return wire + 500_000*time.Hour },
		"fast":      func(wire time.Duration) time.Duration { return wire + wire/2000 },
		"slow":      func(wire time.Duration) time.Duration { return wire - wire/2000 },
		"wrapping":  func(wire time.Duration) time.Duration { return wire%(7*time.Second) + 1 },
	} {
		var clock adapterClock
		var received time.Duration
		random := rand.New(rand.NewPCG(1, 2))
		for n := range 20_000 {
			wire := time.Hour + time.Duration(n)*ms
			latency := time.Duration(20+random.IntN(80)) * us
			if n%100 == 50 {
				latency = 8 * ms
			}
			if n%100 == 80 {
				// This frame is really late, which must show.
				wire += 700 * us
			}
			received = max(received, wire+latency)
			if off := clock.wireTime(adapter(wire), received) - wire; off < 0 || off > 120*us {
				t.Fatalf("%s: frame %d is %v off", name, n, off)
			}
		}
	}
}
