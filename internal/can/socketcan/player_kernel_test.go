//go:build cankernel

package socketcan

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"edrbench/internal/can"
	"edrbench/internal/can/bustest"
)

// watched calls a function before each frame of a source.
type watched struct {
	can.Source
	before func(frame int)
	frames int
}

func (w *watched) Next(frame *can.Frame) time.Duration {
	w.before(w.frames)
	w.frames++
	return w.Source.Next(frame)
}

func TestKernelRealTimeTellsThePlayersPolicy(t *testing.T) {
	conn := open(t, "vcan0")
	promised := conn.RealTime()
	var realTime atomic.Bool
	cycle := every(5*time.Millisecond, 20)
	conn.Play(&watched{Source: cycle, before: func(int) {
		if attributes, err := unix.SchedGetAttr(0, 0); err == nil && attributes.Policy == unix.SCHED_FIFO {
			realTime.Store(true)
		}
	}})
	cycle.Expect(t, conn)
	t.Logf("real time: %t", promised)
	if realTime.Load() != promised {
		t.Fatal("the player's policy differs")
	}
}

func TestKernelVMWorksWithoutPrivileges(t *testing.T) {
	bustest.RequireVM(t)
	if !open(t, "vcan0").RealTime() {
		t.Error("root has no real time")
	}
	// The test binary may lie where other users cannot reach it.
	binary, err := os.Open("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	defer func() { _ = unix.Setrlimit(unix.RLIMIT_RTPRIO, &unix.Rlimit{}) }()
	for limit, want := range map[uint64]string{0: "real time: false", 5: "real time: true"} {
		if err := unix.Setrlimit(unix.RLIMIT_RTPRIO, &unix.Rlimit{Cur: limit, Max: limit}); err != nil {
			t.Fatal(err)
		}
		child := exec.Command("/proc/self/fd/3", "-test.v", "-test.run", "^TestKernel(RealTime|Contract)")
		child.ExtraFiles = []*os.File{binary}
		child.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		if output, err := child.CombinedOutput(); err != nil || !bytes.Contains(output, []byte(want)) {
			t.Errorf("with RLIMIT_RTPRIO %d: %v, want %q\n%s", limit, err, want, output)
		}
	}
}

func TestKernelVMStaleFramesAreSkipped(t *testing.T) {
	bustest.RequireVM(t)
	conn := open(t, "vcan0")
	conn.Play(&watched{Source: every(time.Millisecond, 1<<30), before: func(frame int) {
		if frame == 50 {
			time.Sleep(200 * time.Millisecond)
		}
	}})
	var events []can.Event
	for range 51 {
		events = append(events, bustest.Next(t, conn))
	}
	if gap := events[50].Due - events[49].Due; gap < 200*time.Millisecond {
		t.Errorf("the gap in Due is %v", gap)
	}
}

func TestKernelVMDueIsRightAfterALongPause(t *testing.T) {
	bustest.RequireVM(t)
	for name, frames := range map[string]int{"overflow": 20_000, "ledger outrun": ledgerSize + 5000} {
		t.Run(name, func(t *testing.T) {
			conn := open(t, "vcan0")
			cycle := every(time.Millisecond, 1<<30)
			cycle.Frames = slices.Repeat(cycle.Frames, 20)
			conn.Play(stamping{cycle})
			time.Sleep(time.Duration(frames/20) * time.Millisecond)
			events, faults := bustest.Collect(t, conn, 0)
			if len(faults) == 0 || len(faults) > 3 || slices.ContainsFunc(faults, func(k can.FaultKind) bool { return k != can.FaultOverflow }) {
				t.Fatalf("got the faults %q, want an overflow", faults)
			}
			wantStamps(t, events)
			if events, faults = bustest.Collect(t, conn, now()+100*time.Millisecond); len(events) == 0 || len(faults) > 0 {
				t.Fatalf("afterwards came %d frames and the faults %q", len(events), faults)
			}
			wantStamps(t, events)
		})
	}
}

// The source waits for an ordinary thread the way Go's runtime does. On one CPU, only the guard lets that thread run.
func TestKernelVMRealTimeThreadCannotLockOutTheRest(t *testing.T) {
	bustest.RequireVM(t)
	conn := open(t, "vcan0")
	if runtime.NumCPU() != 1 || !conn.RealTime() {
		t.Fatal("this test needs real time on one CPU: set CAN_VM_ICOUNT=0")
	}
	var (
		wanted, released atomic.Bool
		holder           sync.WaitGroup
	)
	holder.Go(func() {
		for pause := timespec(time.Millisecond); !wanted.Load(); {
			_ = unix.Nanosleep(&pause, nil)
		}
		released.Store(true)
	})
	defer holder.Wait()
	cycle := every(time.Millisecond, 20)
	conn.Play(&watched{Source: cycle, before: func(frame int) {
		for frame == 10 && !released.Load() {
			wanted.Store(true)
			_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		}
	}})
	// Without the guard the kernel steps in after a second, and the other frames are skipped as stale.
	cycle.Expect(t, conn)
}

func TestKernelVMNoAllocationPerFrame(t *testing.T) {
	bustest.RequireVM(t)
	conn := open(t, "vcan0", can.Exactly(can.ID{Value: 0x10}))
	conn.Play(stamping{every(time.Millisecond, 1<<30)})
	wantEchoes(t, conn, 100)
	var event can.Event
	// AllocsPerRun counts the allocations of all goroutines, and rounds down.
	if allocations := testing.AllocsPerRun(5, func() {
		for range 20 {
			if err := conn.Receive(can.Never, &event); err != nil {
				t.Fatal(err)
			}
		}
	}); allocations > 0 {
		t.Errorf("%v allocations for 20 frames", allocations)
	}
}
