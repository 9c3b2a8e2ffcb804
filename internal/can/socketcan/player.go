package socketcan

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"edrbench/internal/can"
)

const (
	// staleLimit is the lateness at which the player skips ahead to the present.
	staleLimit = 100 * time.Millisecond
	// The player wakes early and spins, for twice as long as waking has lately taken.
	minSpin = 30 * time.Microsecond
	maxSpin = 200 * time.Microsecond
	// maxSleep keeps the guard's next visit near, even when nothing is due.
	maxSleep = 20 * time.Millisecond
	// minProcs leaves Go's scheduler a free processor for the player to fetch its next frame on.
	// Without one it would wait its turn behind busy goroutines, 10 ms each, whatever its priority.
	minProcs = 8
)

// order replaces the player's source, or ends the player.
type order struct {
	source can.Source
	stop   bool
}

// player sends a source's frames at their times from a thread of its own.
type player struct {
	conn   *Conn
	ledger ledger
	guard  *guard

	orders     chan order
	orderCount uint32
	obeyed     chan struct{}

	// The rest belongs to the player's thread.
	source can.Source
	frame  can.Frame
	wire   wireFrame
	due    time.Duration
	// retryAt is when to offer the frame again that the queue refused, or zero.
	retryAt time.Duration
	// Frames due before skipUntil are stale.
	skipUntil time.Duration
	spin      time.Duration
}

func startPlayer(conn *Conn) (*player, error) {
	if runtime.GOMAXPROCS(0) < minProcs {
		runtime.GOMAXPROCS(minProcs)
	}
	p := &player{conn: conn, due: can.Never, spin: maxSpin / 2, orders: make(chan order, 1), obeyed: make(chan struct{}, 1)}
	started := make(chan error, 1)
	go func() {
		defer close(p.obeyed)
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

// obey returns once the player has carried out the order.
func (p *player) obey(o order) {
	p.orders <- o
	atomic.AddUint32(&p.orderCount, 1)
	p.expectWake(now())
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&p.orderCount)), futexWakePrivate, 1)
	<-p.obeyed
}

func (p *player) stop() {
	p.obey(order{stop: true})
	if p.guard != nil {
		p.guard.close()
	}
}

func (p *player) expectWake(at time.Duration) {
	if p.guard != nil {
		p.guard.expectWake(at)
	}
}

func (p *player) run() {
	for seen := uint32(0); ; {
		if atomic.LoadUint32(&p.orderCount) == seen {
			p.step(seen)
			continue
		}
		seen++
		o := <-p.orders
		if o.stop {
			return
		}
		p.source, p.due, p.skipUntil = o.source, can.Never, 0
		if p.source != nil {
			p.advance()
		}
		p.obeyed <- struct{}{}
	}
}

func (p *player) advance() { p.due, p.retryAt = p.source.Next(&p.frame), 0 }

// step sleeps for a while, or makes one attempt at the next frame.
func (p *player) step(seen uint32) {
	at := now()
	if p.due < at-staleLimit {
		p.skipUntil = at
	}
	next := shot{socket: p.conn.socket, orders: &p.orderCount, seen: seen}
	switch {
	case p.due < p.skipUntil:
		p.advance()
	case p.due > at+2*maxSleep:
		p.fire(&next, at, at+maxSleep)
	default:
		if err := p.conn.sendable(&p.frame); err != nil {
			p.giveUp(err)
		} else {
			p.attempt(&next, at)
		}
	}
}

func (p *player) attempt(next *shot, at time.Duration) {
	next.at = max(p.due, p.retryAt)
	var tag uint8
	if p.conn.accepts(p.frame.ID) {
		tag = p.ledger.add(max(next.at, at), p.due)
	}
	next.data = p.wire.encode(&p.frame, tag)
	fired, errno := p.fire(next, at, max(p.due-p.spin, p.retryAt))
	if fired && errno == 0 {
		p.advance()
		return
	}
	if tag != 0 {
		p.ledger.retract()
	}
	switch {
	case !fired:
	case !noRoom(errno):
		p.giveUp(p.conn.failed("send", errno))
	case at < p.due+retryLimit:
		p.retryAt = now() + retryPause
	case p.conn.trouble.Load() == nil:
		p.giveUp(p.conn.queueFault())
	default:
		p.advance()
	}
}

func (p *player) fire(next *shot, at, wake time.Duration) (fired bool, errno unix.Errno) {
	sleep := wake > at
	if sleep {
		next.wake = timespec(wake)
		p.expectWake(wake)
	}
	woke, fired, errno := next.fire(sleep)
	if sleep {
		p.spin = min(max(2*(woke-wake), p.spin-p.spin/64, minSpin), maxSpin)
	}
	return fired, errno
}

// giveUp drops the frame, and with it the whole source if the link is down.
func (p *player) giveUp(err error) {
	if p.conn.down.Load() != nil {
		p.due = can.Never
		return
	}
	p.conn.report(err)
	p.advance()
}
