package socketcan

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The code in this file can run outside Go's runtime. Between entersyscall and exitsyscall a goroutine
// counts as being in one long system call, so neither the scheduler nor the collector holds it up. In
// return it must not grow its stack, allocate, store a pointer, or call anything that might. The
// runtime keeps the two functions open to packages that make system calls of their own.

//go:linkname entersyscall runtime.entersyscall
func entersyscall()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

const (
	futexWakePrivate       = 1 | 128
	futexWaitBitsetPrivate = 9 | 128
	futexAnyBit            = 0xFFFFFFFF
)

// shot is one attempt to write a frame at an exact time.
type shot struct {
	socket int
	// data is empty for a plain sleep.
	data []byte
	// The thread sleeps until wake, and spins from then until at.
	wake unix.Timespec
	at   time.Duration
	// The shot is off once *orders differs from seen. The thread sleeps on it as a futex.
	orders *uint32
	seen   uint32
}

// fire reports when the thread woke, and whether it called write, with what result.
//
//go:nosplit
//go:norace
func (s *shot) fire(sleep bool) (woke time.Duration, fired bool, errno unix.Errno) {
	entersyscall()
	errno = unix.ETIMEDOUT
	if sleep {
		_, _, errno = syscall.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(s.orders)), futexWaitBitsetPrivate,
			uintptr(s.seen), uintptr(unsafe.Pointer(&s.wake)), 0, futexAnyBit)
	}
	woke = now()
	if errno == unix.ETIMEDOUT && len(s.data) > 0 && woke < s.at+staleLimit {
		for at := woke; at < s.at; {
			at = now()
		}
		if fired = *s.orders == s.seen; fired {
			errno = rawWrite(s.socket, s.data)
		}
	}
	exitsyscall()
	return woke, fired, errno
}

// watch is the guard's whole life. It polls the guard's timer and its eventfd, in that order.
//
//go:nosplit
//go:norace
func (g *guard) watch(fds *[2]unix.PollFd, pause *unix.Timespec) {
	var expiries uint64
	entersyscall()
	setPriority(0, g.priority+1)
	setPriority(g.thread, g.priority)
	for fds[1].Revents == 0 {
		_, _, _ = syscall.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(fds)), uintptr(len(fds)), 0, 0, 0, 0)
		_, _, errno := syscall.RawSyscall6(unix.SYS_READ, uintptr(g.timer), uintptr(unsafe.Pointer(&expiries)), 8, 0, 0, 0)
		if errno == 0 {
			setPriority(g.thread, 0)
			_, _, _ = syscall.RawSyscall6(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(pause)), 0, 0, 0, 0, 0)
			setPriority(g.thread, g.priority)
		}
	}
	setPriority(g.thread, 0)
	setPriority(0, 0)
	exitsyscall()
}

// mayUse tries a real-time priority on the calling thread.
//
//go:nosplit
//go:norace
func mayUse(priority int) bool {
	entersyscall()
	allowed := setPriority(0, priority) && setPriority(0, 0)
	exitsyscall()
	return allowed
}

// setPriority puts a thread (0 for the caller) under SCHED_FIFO, or with priority 0 under the ordinary policy.
//
//go:nosplit
//go:norace
func setPriority(thread, priority int) bool {
	policy, parameter := uintptr(unix.SCHED_FIFO), int32(priority)
	if priority == 0 {
		policy = unix.SCHED_NORMAL
	}
	_, _, errno := syscall.RawSyscall6(unix.SYS_SCHED_SETSCHEDULER, uintptr(thread), policy|unix.SCHED_RESET_ON_FORK,
		uintptr(unsafe.Pointer(&parameter)), 0, 0, 0)
	return errno == 0
}

//go:nosplit
//go:norace
func now() time.Duration { return readClock(unix.CLOCK_MONOTONIC) }

//go:nosplit
//go:norace
func readClock(id uintptr) time.Duration {
	var t unix.Timespec
	_, _, _ = syscall.RawSyscall6(unix.SYS_CLOCK_GETTIME, id, uintptr(unsafe.Pointer(&t)), 0, 0, 0, 0)
	return time.Duration(t.Sec)*time.Second + time.Duration(t.Nsec)
}

// rawWrite writes to a descriptor that never blocks.
//
//go:nosplit
//go:norace
func rawWrite(fd int, data []byte) unix.Errno {
	_, _, errno := syscall.RawSyscall6(unix.SYS_WRITE, uintptr(fd), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), 0, 0, 0)
	return errno
}
