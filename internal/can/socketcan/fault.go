package socketcan

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"edrbench/internal/can"
)

func missingFault(name string) *can.Fault {
	remedy := "plug in the adapter, and see `ip link show type can` for its name"
	if strings.HasPrefix(name, "vcan") {
		remedy = fmt.Sprintf("create it with `sudo ip link add %[1]s mtu 72 type vcan && sudo ip link set %[1]s up`", name)
	}
	return &can.Fault{Kind: can.FaultLinkDown, Detail: fmt.Sprintf("there is no interface %s; %s", name, remedy)}
}

func downFault(link Link) *can.Fault {
	command := "sudo ip link set " + link.Name + " up"
	if !link.Virtual && link.Bitrate == 0 {
		command += " type can bitrate 500000"
	}
	return &can.Fault{Kind: can.FaultLinkDown, Detail: fmt.Sprintf("%s is down; bring it up with `%s`", link.Name, command)}
}

func (c *Conn) queueFault() *can.Fault {
	return &can.Fault{Kind: can.FaultQueueFull, Detail: c.link.Name + " dropped a frame: " + advice(can.FaultQueueFull)}
}

func advice(kind can.FaultKind) string {
	switch kind {
	case can.FaultBusOff, can.FaultErrorPassive:
		return "check the bitrate, the wiring and the two 120 ohm terminators"
	case can.FaultNoAck:
		return "check that the ECU is powered, connected and at the same bitrate"
	case can.FaultQueueFull:
		return "the bus is overloaded, or no node acknowledges"
	case can.FaultOverflow:
		return "frames came faster than they were read"
	}
	return "no frame was lost"
}

// linkFault is the fault that an error of the socket stands for, if the link is its cause.
func (c *Conn) linkFault(err error) *can.Fault {
	switch {
	case errors.Is(err, unix.ENETDOWN):
		return downFault(c.link)
	case errors.Is(err, unix.ENODEV), errors.Is(err, unix.ENXIO):
		return missingFault(c.link.Name)
	}
	return nil
}

// failed explains an error of the socket. The kernel tells of a lost link only once, to whichever
// call comes first, so the connection remembers it for all others.
func (c *Conn) failed(action string, errno unix.Errno) error {
	fault := c.linkFault(errno)
	if fault == nil {
		return fmt.Errorf("%s on %s: %w", action, c.link.Name, errno)
	}
	c.down.Store(fault)
	signalEvent(c.alarm)
	return fault
}

// report hands an error to Receive, unless one is waiting already.
func (c *Conn) report(err error) {
	if c.trouble.CompareAndSwap(nil, &err) {
		signalEvent(c.alarm)
	}
}
