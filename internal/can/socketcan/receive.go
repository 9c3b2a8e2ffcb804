package socketcan

import (
	"errors"
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"edrbench/internal/can"
)

const (
	// stormWindow is how long an unbroken run of like faults counts as one.
	stormWindow = 100 * time.Millisecond
	// fullBuffer is fewer frames than the smallest receive buffer holds.
	fullBuffer = 16
)

// inbox is the state of Receive.
type inbox struct {
	clock   wallClock
	adapter adapterClock
	packet  packet
	// held marks a packet that was read, but had to let a fault go first.
	held bool
	// drops is the socket's count of lost frames, as far as it has been reported.
	drops uint32
	// streak counts the packets since the socket was last empty.
	streak int
	// stepAt is when the last step of the wall clock was noticed.
	stepAt time.Duration
	// storm holds when each kind of fault was reported, since the last frame or timeout.
	storm map[can.FaultKind]time.Duration
}

// Receive fills in the next frame. After FaultLinkDown it returns nothing else.
func (c *Conn) Receive(deadline time.Duration, event *can.Event) error {
	if c.closed {
		return can.ErrClosed
	}
	for {
		if fault := c.down.Load(); fault != nil {
			return fault
		}
		if trouble := c.trouble.Swap(nil); trouble != nil {
			return *trouble
		}
		// The clock is read first, so that no frame from before the deadline is left behind.
		left := max(deadline, 0) - now()
		found, err := c.fetch()
		switch {
		case err != nil:
			return err
		case found:
			if delivered, err := c.deliver(event); delivered || err != nil {
				return err
			}
		case left <= 0:
			clear(c.inbox.storm)
			return can.ErrTimeout
		default:
			if err := c.wait(deadline); err != nil {
				return err
			}
		}
	}
}

// fetch reads the next packet, if there is one and no fault comes before it.
func (c *Conn) fetch() (found bool, err error) {
	in := &c.inbox
	if in.held {
		in.held = false
		return true, nil
	}
	errno := in.packet.read(c.socket)
	if errno != 0 && errno != unix.EAGAIN {
		return false, c.failed("receive", errno)
	}
	if in.clock.stepped() {
		return false, c.recoverFromStep(errno == 0)
	}
	drops := in.drops
	if found = errno == 0; found {
		drops = in.packet.drops
		in.streak++
	} else {
		// The count comes with the frame after a gap, and there may be none.
		if in.streak >= fullBuffer {
			drops = socketDrops(c.socket)
		}
		in.streak = 0
	}
	if lost := int32(drops - in.drops); lost > 0 {
		in.drops, in.held = drops, found
		return false, &can.Fault{Kind: can.FaultOverflow, Detail: fmt.Sprintf("%s lost %d frames: %s", c.link.Name, lost, advice(can.FaultOverflow))}
	}
	return found, nil
}

// recoverFromStep discards the unread frames, since nothing says on which side of the step each was stamped.
func (c *Conn) recoverFromStep(packetRead bool) error {
	in := &c.inbox
	before := in.clock.offset.middle()
	if err := in.clock.calibrate(); err != nil {
		return err
	}
	in.stepAt = now()
	discarded := 0
	// The bound ends the loop under a flood.
	for ; packetRead && discarded < ledgerSize; discarded++ {
		if in.packet.wire.isError() {
			if kind, frame := in.packet.wire.fault(); kind != can.FaultNotice {
				c.report(c.busFault(kind, frame.String()))
			}
		}
		errno := in.packet.read(c.socket)
		if packetRead = errno == 0; !packetRead && errno != unix.EAGAIN {
			return c.failed("receive", errno)
		}
	}
	step := (in.clock.offset.middle() - before).Round(time.Millisecond)
	return &can.Fault{Kind: can.FaultClockStep, Detail: fmt.Sprintf("it moved by %v, and %d unread frames were discarded", step, discarded)}
}

// deliver turns the packet into an event, a fault or nothing.
func (c *Conn) deliver(event *can.Event) (delivered bool, err error) {
	in := &c.inbox
	at := in.clock.monotonic(in.packet.stamp)
	if in.packet.wire.isError() {
		kind, frame := in.packet.wire.fault()
		if in.repeats(kind, at) {
			return false, nil
		}
		return false, c.busFault(kind, frame.String())
	}
	if in.stepAt > 0 && (at < in.stepAt || at > now()+in.clock.offset.width()) {
		// It was on its way through the kernel during the step.
		return false, nil
	}
	var due time.Duration
	tag := in.packet.wire[offsetTag]
	played := in.packet.echo && tag != 0
	if played {
		var known bool
		if due, known = c.player.ledger.due(tag, at); !known {
			if in.repeats(can.FaultOverflow, now()) {
				return false, nil
			}
			return false, c.busFault(can.FaultOverflow, "old echoes were discarded")
		}
	}
	clear(in.storm)
	*event = can.Event{At: in.adapter.wireTime(in.packet.adapterStamp, at), Echo: in.packet.echo, Played: played, Due: due}
	in.packet.wire.decode(in.packet.size, &event.Frame)
	return true, nil
}

func (c *Conn) busFault(kind can.FaultKind, what string) *can.Fault {
	return &can.Fault{Kind: kind, Detail: fmt.Sprintf("%s: %s; %s", c.link.Name, what, advice(kind))}
}

// repeats reports whether a fault only continues the storm that was last reported.
func (in *inbox) repeats(kind can.FaultKind, at time.Duration) bool {
	if last, ok := in.storm[kind]; ok && (at-last).Abs() < stormWindow {
		return true
	}
	if in.storm == nil {
		in.storm = map[can.FaultKind]time.Duration{}
	}
	in.storm[kind] = at
	return false
}

// wait blocks in ppoll, because Go's own poller only wakes on whole milliseconds.
func (c *Conn) wait(deadline time.Duration) error {
	fds := [...]unix.PollFd{
		{Fd: int32(c.alarm), Events: unix.POLLIN},
		{Fd: int32(c.socket), Events: unix.POLLIN},
		{Fd: int32(c.inbox.clock.steps), Events: unix.POLLIN},
	}
	// ppoll may overshoot by a thousandth of its timeout, so a long wait goes in pieces.
	timeout := timespec(min(max(deadline-now(), 0), 50*time.Millisecond))
	if _, err := unix.Ppoll(fds[:], &timeout, nil); err != nil && !errors.Is(err, unix.EINTR) {
		return fmt.Errorf("wait for %s: %w", c.link.Name, err)
	}
	if fds[0].Revents != 0 {
		var count uint64
		_, _, _ = unix.RawSyscall(unix.SYS_READ, uintptr(c.alarm), uintptr(unsafe.Pointer(&count)), unsafe.Sizeof(count))
	}
	return nil
}
