package socketcan

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"edrbench/internal/can"
)

const (
	// staleLimit is the lateness at which the player skips ahead to the present.
	staleLimit = 100 * time.Millisecond
	// The player wakes early and spins, for as long as waking has lately taken.
	minSpin = 20 * time.Microsecond
	maxSpin = 200 * time.Microsecond
	// maxSleep keeps the guard's next visit near, even when nothing is due.
	maxSleep = 20 * time.Millisecond
	// minProcs leaves Go's scheduler a free processor for the waking player. Without one it would
	// wait its turn behind busy goroutines, 10 ms each, whatever its priority.
	minProcs = 8

	futexWakePrivate       = 1 | 128
	futexWaitBitsetPrivate = 9 | 128
	futexAnyBit            = 0xFFFFFFFF
)

// player sends a source's frames at their times from a thread of its own.
type player struct {
	conn   *Conn
	ledger ledger
	guard  *guard
	spin   time.Duration
	done   chan struct{}
	// orders counts the calls of play and stop. The player sleeps on it as a futex.
	orders atomic.Uint32

	mu      sync.Mutex
	stopped bool
	source  can.Source
	frame   can.Frame
	due     time.Duration
	// Frames due before skipUntil are stale.
	skipUntil time.Duration
}

func startPlayer(conn *Conn) (*player, error) {
	if runtime.GOMAXPROCS(0) < minProcs {
		runtime.GOMAXPROCS(minProcs)
	}
	p := &player{conn: conn, due: can.Never, spin: maxSpin / 2, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		defer close(p.done)
		// The thread is never unlocked, so that its settings end with it.
		runtime.LockOSThread()
		err := unix.Prctl(unix.PR_SET_TIMERSLACK, 1, 0, 0, 0)
		if err == nil && conn.RealTime() {
			p.guard, err = enterRealTime(conn.priority)
		}
		started <- err
		if err == nil {
			p.run()
		}
		if p.guard != nil {
			p.guard.leaveRealTime()
		}
	}()
	return p, <-started
}

func (p *player) play(source can.Source) {
	p.order(func() {
		p.source, p.due, p.skipUntil = source, can.Never, 0
		if source != nil {
			p.due = source.Next(&p.frame)
		}
	})
}

func (p *player) stop() {
	p.order(func() { p.stopped = true })
	<-p.done
	if p.guard != nil {
		p.guard.close()
	}
}

func (p *player) order(change func()) {
	p.mu.Lock()
	change()
	p.orders.Add(1)
	p.mu.Unlock()
	if p.guard != nil {
		p.guard.expectWake(now())
	}
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&p.orders)), futexWakePrivate, 1)
}

func (p *player) run() {
	for {
		p.mu.Lock()
		refused := !p.stopped && p.due <= now() && !p.sendNext()
		orders, due, stopped := p.orders.Load(), p.due, p.stopped
		p.mu.Unlock()
		switch {
		case stopped:
			return
		case refused:
			p.sleep(now()+retryPause, orders)
		default:
			p.await(due, orders)
		}
	}
}

// sendNext deals with the frame that is due and fetches the next, or returns false to be called again.
func (p *player) sendNext() bool {
	at := now()
	if p.due < at-staleLimit {
		p.skipUntil = at
	}
	if p.due >= p.skipUntil {
		switch err := p.write(at); {
		case err == nil:
		case p.conn.down.Load() != nil:
			p.due = can.Never
			return true
		case !errors.Is(err, errNoRoom):
			p.conn.report(err)
		case at < p.due+retryLimit:
			return false
		case p.conn.trouble.Load() == nil:
			p.conn.report(p.conn.queueFault())
		}
	}
	p.due = p.source.Next(&p.frame)
	return true
}

func (p *player) write(at time.Duration) error {
	if !p.conn.accepts(p.frame.ID) {
		return p.conn.write(&p.frame, 0)
	}
	err := p.conn.write(&p.frame, p.ledger.add(at, p.due))
	if err != nil {
		p.ledger.retract()
	}
	return err
}

// await returns at the due time, or sooner if there are new orders.
func (p *player) await(due time.Duration, orders uint32) {
	for p.orders.Load() == orders {
		at := now()
		if at >= due {
			return
		}
		if wake := min(due-p.spin, at+maxSleep); wake > at {
			p.sleep(wake, orders)
			p.spin = min(max(2*(now()-wake), p.spin-p.spin/64, minSpin), maxSpin)
		}
	}
}

func (p *player) sleep(until time.Duration, orders uint32) {
	if p.guard != nil {
		p.guard.expectWake(until)
	}
	deadline := timespec(until)
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&p.orders)), futexWaitBitsetPrivate,
		uintptr(orders), uintptr(unsafe.Pointer(&deadline)), 0, futexAnyBit)
}
