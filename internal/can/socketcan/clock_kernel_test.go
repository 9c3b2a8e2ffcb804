//go:build cankernel

package socketcan

import (
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"edrbench/internal/can"
	"edrbench/internal/can/bustest"
)

func stepClock(t *testing.T, by time.Duration) {
	bustest.RequireVM(t)
	to := unix.NsecToTimeval(time.Now().Add(by).UnixNano())
	if err := unix.Settimeofday(&to); err != nil {
		t.Error(err)
	}
}

func TestKernelVMClockStepIsReportedOnceAndSpoilsNoTime(t *testing.T) {
	bustest.RequireVM(t)
	for _, steps := range [][]time.Duration{{time.Hour}, {-time.Hour}, {2 * time.Millisecond}, {-2 * time.Millisecond}, {time.Second, -time.Second}} {
		conn := open(t, "vcan0")
		conn.Play(stamping{every(time.Millisecond, 1<<30)})
		wantEchoes(t, conn, 10)
		for _, step := range steps {
			time.Sleep(10 * time.Millisecond)
			stepClock(t, step)
		}
		time.Sleep(10 * time.Millisecond)
		wantFault(t, receive(conn), can.FaultClockStep, "discarded")
		wantEchoes(t, conn, 50)
		conn.Close()
	}
}

func TestKernelVMClockStepWakesReceive(t *testing.T) {
	bustest.RequireVM(t)
	conn := open(t, "vcan0")
	time.AfterFunc(10*time.Millisecond, func() { stepClock(t, time.Minute) })
	if _, faults := bustest.Collect(t, conn, now()+200*time.Millisecond); !slices.Equal(faults, []can.FaultKind{can.FaultClockStep}) {
		t.Fatalf("got %q", faults)
	}
}

func TestKernelVMSlewIsNoStep(t *testing.T) {
	bustest.RequireVM(t)
	setTick := func(micros int64) {
		if _, err := unix.Adjtimex(&unix.Timex{Modes: unix.ADJ_TICK, Tick: micros}); err != nil {
			t.Fatal(err)
		}
	}
	conn := open(t, "vcan0")
	setTick(10_500) // 5 % fast, as chrony slews
	defer setTick(10_000)
	conn.Play(stamping{every(time.Millisecond, 500)})
	wantEchoes(t, conn, 500)
}
