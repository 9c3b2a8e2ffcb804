package socketcan

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"edrbench/internal/can"
)

const (
	// The kernel doubles both sizes, and charges some 800 bytes a frame: that makes 10,000 unread
	// frames, and fewer unsent ones than the ledger has tags.
	receiveBuffer = 4 << 20
	sendBuffer    = 32 << 10

	// A frame that the transmit queue refuses is offered again every retryPause, for retryLimit.
	retryPause = 100 * time.Microsecond
	retryLimit = 50 * time.Millisecond

	// timestampDelay lets the kernel switch timestamps on, which it does in the background. Until it
	// has, a frame is stamped when it is read.
	timestampDelay = 10 * time.Millisecond
)

// Conn is a connection to a CAN interface. It implements can.Bus.
type Conn struct {
	link     Link
	filters  []can.Filter
	socket   int
	priority int
	closed   bool
	player   *player
	inbox    inbox

	// down is set for good once the link has failed.
	down atomic.Pointer[can.Fault]
	// trouble holds the first error from the background that Receive has yet to report.
	trouble atomic.Pointer[error]
	// alarm is an eventfd that wakes Receive when either is set.
	alarm int
}

// Open connects to an interface, and receives what the filters accept, or everything if there are none.
func Open(name string, filters ...can.Filter) (*Conn, error) {
	link, err := Inspect(name)
	switch {
	case errors.Is(err, ErrNoInterface):
		return nil, missingFault(name)
	case err != nil:
		return nil, err
	case !link.Up:
		return nil, downFault(link)
	case len(filters) > unix.CAN_RAW_FILTER_MAX:
		return nil, fmt.Errorf("open %s: the kernel takes %d filters at most, not %d", name, unix.CAN_RAW_FILTER_MAX, len(filters))
	}
	c := &Conn{link: link, filters: slices.Clone(filters), priority: realTimePriority(), socket: -1, alarm: -1}
	c.inbox.clock.steps = -1
	if err := c.open(); err != nil {
		c.Close()
		if fault := c.linkFault(err); fault != nil {
			return nil, fault
		}
		return nil, fmt.Errorf("open %s: %w", name, err)
	}
	if link.State == StateBusOff {
		// Its error frame is long gone, and the kernel discards what is sent without a word.
		c.report(&can.Fault{Kind: can.FaultBusOff, Detail: name + ": " + advice(can.FaultBusOff)})
	}
	return c, nil
}

func (c *Conn) open() (err error) {
	if c.alarm, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return err
	}
	if c.inbox.clock.steps, err = unix.TimerfdCreate(unix.CLOCK_REALTIME, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK); err != nil {
		return err
	}
	if c.socket, err = unix.Socket(unix.AF_CAN, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.CAN_RAW); err != nil {
		return fmt.Errorf("%w; is the kernel module can-raw loaded?", err)
	}
	// Going past net.core.rmem_max takes CAP_NET_ADMIN.
	if err = unix.SetsockoptInt(c.socket, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, receiveBuffer); err != nil {
		err = unix.SetsockoptInt(c.socket, unix.SOL_SOCKET, unix.SO_RCVBUF, receiveBuffer)
	}
	err = errors.Join(err,
		unix.SetsockoptInt(c.socket, unix.SOL_SOCKET, unix.SO_SNDBUF, sendBuffer),
		unix.SetsockoptInt(c.socket, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1),
		// A CAN driver that has hardware timestamps always takes them, and an echo counts as a received frame.
		unix.SetsockoptInt(c.socket, unix.SOL_SOCKET, unix.SO_TIMESTAMPING, unix.SOF_TIMESTAMPING_RX_HARDWARE|unix.SOF_TIMESTAMPING_RAW_HARDWARE),
		unix.SetsockoptInt(c.socket, unix.SOL_SOCKET, unix.SO_RXQ_OVFL, 1),
		unix.SetsockoptInt(c.socket, unix.SOL_CAN_RAW, unix.CAN_RAW_FD_FRAMES, 1),
		unix.SetsockoptInt(c.socket, unix.SOL_CAN_RAW, unix.CAN_RAW_RECV_OWN_MSGS, 1),
		// Lost arbitration is how CAN works, not an error.
		unix.SetsockoptInt(c.socket, unix.SOL_CAN_RAW, unix.CAN_RAW_ERR_FILTER, unix.CAN_ERR_MASK&^unix.CAN_ERR_LOSTARB),
		unix.SetsockoptCanRawFilter(c.socket, unix.SOL_CAN_RAW, unix.CAN_RAW_FILTER, wireFilters(c.filters)),
		c.inbox.clock.calibrate(),
	)
	if err != nil {
		return err
	}
	time.Sleep(timestampDelay)
	return unix.Bind(c.socket, &unix.SockaddrCAN{Ifindex: int(c.link.index)})
}

// Now reads CLOCK_MONOTONIC, which all connections and processes share.
func (c *Conn) Now() time.Duration { return now() }

// RealTime reports whether Play has the right to run under SCHED_FIFO.
func (c *Conn) RealTime() bool { return c.priority > 0 }

// EchoesEarly is that of the connection's Link.
func (c *Conn) EchoesEarly() bool { return c.link.EchoesEarly() }

// Send queues one frame, and returns FaultQueueFull if the transmit queue has had no room for 50 ms.
func (c *Conn) Send(frame *can.Frame) error {
	if c.closed {
		return can.ErrClosed
	}
	if err := c.sendable(frame); err != nil {
		return err
	}
	var wire wireFrame
	data, pause := wire.encode(frame, 0), timespec(retryPause)
	for deadline := now() + retryLimit; ; _ = unix.Nanosleep(&pause, nil) {
		// The clock is read first, so that a sender which was held up gets one more try.
		expired := now() >= deadline
		switch errno := rawWrite(c.socket, data); {
		case errno == 0:
			return nil
		case !noRoom(errno):
			return c.failed("send", errno)
		case expired:
			return c.queueFault()
		}
	}
}

// noRoom reports a full transmit queue (ENOBUFS) or send buffer (EAGAIN).
func noRoom(errno unix.Errno) bool { return errno == unix.ENOBUFS || errno == unix.EAGAIN }

func (c *Conn) sendable(frame *can.Frame) error {
	if fault := c.down.Load(); fault != nil {
		return fault
	}
	if frame.FD && !c.link.FD {
		return fmt.Errorf("%s is not set up for CAN FD, which frame %s needs", c.link.Name, frame.ID)
	}
	return frame.Validate()
}

// Play sends the source's frames from a thread of their own. Once it returns, the source before is
// no longer used. A frame that cannot be sent is reported by Receive.
func (c *Conn) Play(source can.Source) {
	if c.closed || c.player == nil && source == nil {
		return
	}
	if c.player == nil {
		player, err := startPlayer(c)
		if err != nil {
			c.report(err)
			return
		}
		c.player = player
	}
	c.player.obey(order{source: source})
}

// Close stops playing and releases the socket. It is idempotent.
func (c *Conn) Close() error {
	if c.closed {
		return nil
	}
	c.closed = true
	if c.player != nil {
		c.player.stop()
	}
	var err error
	for _, fd := range []int{c.socket, c.alarm, c.inbox.clock.steps} {
		if fd >= 0 {
			err = errors.Join(err, unix.Close(fd))
		}
	}
	return err
}

func (c *Conn) accepts(id can.ID) bool {
	return len(c.filters) == 0 || slices.ContainsFunc(c.filters, func(f can.Filter) bool { return f.Accepts(id) })
}
