package socketcan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// ErrNoInterface means that no interface has the name, as on a kernel without CAN.
var ErrNoInterface = errors.New("no such interface")

// State is the error state of a controller.
type State string

// The states of a controller. A virtual interface is active while it is up.
const (
	StateActive  State = "active"
	StateWarning State = "warning"
	StatePassive State = "passive"
	StateBusOff  State = "bus-off"
	StateStopped State = "stopped"
)

// Link describes a CAN interface. A number that its driver does not report is zero.
type Link struct {
	Name string
	// Driver is the kernel's name for the adapter's driver, such as "gs_usb".
	Driver string
	// Virtual marks vcan and vxcan, whose frames reach no wire.
	Virtual bool
	Up      bool
	FD      bool
	// DriverEchoes is false where the kernel echoes a frame as it is written, as on slcan.
	DriverEchoes bool

	Bitrate     int
	DataBitrate int
	QueueLength int
	RestartMs   int

	State    State
	TxErrors int
	RxErrors int

	index int32
	isCAN bool
}

// EchoesEarly reports whether a frame's echo comes when the adapter gets the frame, and not when it was on the wire.
func (l *Link) EchoesEarly() bool {
	early := []string{"peak_usb", "gs_usb", "ems_usb", "usb_8dev", "mcba_usb"}
	return !l.Virtual && (!l.DriverEchoes || slices.Contains(early, l.Driver))
}

// Inspect describes the CAN interface of that name.
func Inspect(name string) (Link, error) {
	links, err := allLinks()
	if err != nil {
		return Link{}, err
	}
	i := slices.IndexFunc(links, func(link Link) bool { return link.Name == name })
	switch {
	case i < 0:
		return Link{}, fmt.Errorf("%s: %w", name, ErrNoInterface)
	case !links[i].isCAN:
		return Link{}, fmt.Errorf("%s is not a CAN interface", name)
	}
	return links[i], nil
}

// Links lists the CAN interfaces.
func Links() ([]Link, error) {
	links, err := allLinks()
	return slices.DeleteFunc(links, func(link Link) bool { return !link.isCAN }), err
}

// MayRestart reports whether this process has CAP_NET_ADMIN, which Restart needs.
func MayRestart() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&(1<<unix.CAP_NET_ADMIN) != 0
}

// Restart restarts a controller that is bus-off. Its open connections then report FaultLinkDown.
func Restart(name string) error {
	link, err := Inspect(name)
	switch {
	case err != nil:
		return err
	case link.State != StateBusOff:
		return fmt.Errorf("cannot restart %s: it is %s, not bus-off", name, link.State)
	case link.RestartMs > 0:
		// The kernel has a restart scheduled.
		return nil
	}
	return downAndUp(link)
}

// downAndUp works with every driver. The kernel's own restart request does not: gs_usb has no handler
// for it, and older kernels call that handler without looking.
func downAndUp(link Link) error {
	for _, flags := range []uint32{0, unix.IFF_UP} {
		if _, err := route(unix.RTM_NEWLINK, netlink.Acknowledge, unix.IfInfomsg{Index: link.index, Flags: flags, Change: unix.IFF_UP}); err != nil {
			return fmt.Errorf("restart %s: %w", link.Name, err)
		}
	}
	return nil
}

func route(kind netlink.HeaderType, flags netlink.HeaderFlags, request unix.IfInfomsg) ([]netlink.Message, error) {
	header, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return nil, err
	}
	conn, err := netlink.Dial(unix.NETLINK_ROUTE, nil)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.Execute(netlink.Message{
		Header: netlink.Header{Type: kind, Flags: netlink.Request | flags},
		Data:   header,
	})
}

func allLinks() ([]Link, error) {
	messages, err := route(unix.RTM_GETLINK, netlink.Dump, unix.IfInfomsg{})
	if err != nil {
		return nil, fmt.Errorf("list the network interfaces: %w", err)
	}
	links := make([]Link, len(messages))
	for i, message := range messages {
		if err := links[i].decode(message.Data); err != nil {
			return nil, fmt.Errorf("decode a network interface: %w", err)
		}
		if driver, err := os.Readlink("/sys/class/net/" + links[i].Name + "/device/driver"); err == nil {
			links[i].Driver = filepath.Base(driver)
		}
	}
	return links, nil
}

func (l *Link) decode(message []byte) error {
	var header unix.IfInfomsg
	n, err := binary.Decode(message, binary.NativeEndian, &header)
	if err != nil {
		return err
	}
	*l = Link{index: header.Index, isCAN: header.Type == unix.ARPHRD_CAN, Up: header.Flags&unix.IFF_UP != 0, State: StateActive}
	l.DriverEchoes = header.Flags&unix.IFF_ECHO != 0
	attributes, err := netlink.NewAttributeDecoder(message[n:])
	if err != nil {
		return err
	}
	for attributes.Next() {
		switch attributes.Type() {
		case unix.IFLA_IFNAME:
			l.Name = attributes.String()
		case unix.IFLA_MTU:
			l.FD = attributes.Uint32() >= fdSize
		case unix.IFLA_TXQLEN:
			l.QueueLength = int(attributes.Uint32())
		case unix.IFLA_LINKINFO:
			if l.isCAN {
				attributes.Nested(l.decodeInfo)
			}
		}
	}
	if !l.Up {
		l.State = StateStopped
	}
	return attributes.Err()
}

func (l *Link) decodeInfo(info *netlink.AttributeDecoder) error {
	var kind string
	for info.Next() {
		switch {
		case info.Type() == unix.IFLA_INFO_KIND:
			kind = info.String()
		case info.Type() == unix.IFLA_INFO_DATA && kind == "can":
			info.Nested(l.decodeController)
		}
	}
	l.Virtual = kind == "vcan" || kind == "vxcan"
	return nil
}

func (l *Link) decodeController(data *netlink.AttributeDecoder) error {
	var (
		timing, dataTiming unix.CANBitTiming
		counters           unix.CANBusErrorCounters
	)
	for data.Next() {
		var err error
		switch data.Type() {
		case unix.IFLA_CAN_BITTIMING:
			_, err = binary.Decode(data.Bytes(), binary.NativeEndian, &timing)
		case unix.IFLA_CAN_DATA_BITTIMING:
			_, err = binary.Decode(data.Bytes(), binary.NativeEndian, &dataTiming)
		case unix.IFLA_CAN_BERR_COUNTER:
			_, err = binary.Decode(data.Bytes(), binary.NativeEndian, &counters)
		case unix.IFLA_CAN_RESTART_MS:
			l.RestartMs = int(data.Uint32())
		case unix.IFLA_CAN_STATE:
			l.State = stateOf(data.Uint32())
		}
		if err != nil {
			return err
		}
	}
	l.Bitrate, l.DataBitrate = int(timing.Bitrate), int(dataTiming.Bitrate)
	l.TxErrors, l.RxErrors = int(counters.Txerr), int(counters.Rxerr)
	return nil
}

func stateOf(kernelState uint32) State {
	switch kernelState {
	case unix.CAN_STATE_ERROR_ACTIVE:
		return StateActive
	case unix.CAN_STATE_ERROR_WARNING:
		return StateWarning
	case unix.CAN_STATE_ERROR_PASSIVE:
		return StatePassive
	case unix.CAN_STATE_BUS_OFF:
		return StateBusOff
	}
	return StateStopped
}
