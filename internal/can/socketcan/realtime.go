package socketcan

import (
	"fmt"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// wantedPriority stays below the kernel's interrupt threads, at 50, which carry the frames.
	wantedPriority = 40
	// A player that is still awake guardPatience after its wake-up time runs as an ordinary thread
	// for guardPause, and so on until it sleeps.
	guardPatience = 700 * time.Microsecond
	guardPause    = 300 * time.Microsecond
)

// realTimePriority is the SCHED_FIFO priority that the player may have, with the one above for its
// guard, or zero if there is none.
func realTimePriority() int {
	result := make(chan int)
	go func() {
		runtime.LockOSThread()
		priority := wantedPriority
		// RLIMIT_RTPRIO may allow only a lower one.
		for priority > 0 && !mayUse(priority+1) {
			priority--
		}
		result <- priority
	}()
	return <-result
}

// guard keeps a SCHED_FIFO goroutine from hanging in Go's runtime. The runtime waits for some of its
// own locks by spinning on sched_yield, which never yields to an ordinary thread. A real-time thread
// that wakes on top of the lock's holder would spin until the kernel throttles it, a second later.
// So a thread of higher priority takes the real-time policy away for a moment whenever the guarded
// thread stays awake too long. That thread itself stays out of the runtime.
type guard struct {
	thread   int
	priority int
	timer    int
	// quit is an eventfd.
	quit int
	done chan struct{}
}

// enterRealTime starts a guard, which puts the calling, locked thread under SCHED_FIFO.
func enterRealTime(priority int) (*guard, error) {
	timer, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("create the player's timer: %w", err)
	}
	quit, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		unix.Close(timer)
		return nil, fmt.Errorf("create the player's eventfd: %w", err)
	}
	g := &guard{thread: unix.Gettid(), priority: priority, timer: timer, quit: quit, done: make(chan struct{})}
	fds := [2]unix.PollFd{{Fd: int32(timer), Events: unix.POLLIN}, {Fd: int32(quit), Events: unix.POLLIN}}
	g.expectWake(now())
	go func() {
		defer close(g.done)
		runtime.LockOSThread()
		pause := timespec(guardPause)
		g.watch(&fds, &pause)
	}()
	return g, nil
}

// expectWake tells the guard when the thread will next wake.
func (g *guard) expectWake(at time.Duration) {
	visits := unix.ItimerSpec{Value: timespec(at + guardPatience), Interval: timespec(guardPatience + guardPause)}
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(g.timer), unix.TFD_TIMER_ABSTIME, uintptr(unsafe.Pointer(&visits)), 0, 0, 0)
}

// leaveRealTime returns the guarded thread to the ordinary policy, and ends the guard.
func (g *guard) leaveRealTime() {
	signalEvent(g.quit)
	<-g.done
}

// close releases the descriptors, once nobody can call expectWake any more.
func (g *guard) close() {
	unix.Close(g.timer)
	unix.Close(g.quit)
}
