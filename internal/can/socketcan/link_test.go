package socketcan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"edrbench/internal/can"
)

func TestMissingInterface(t *testing.T) {
	const name = "vcan-missing"
	if _, err := Inspect(name); !errors.Is(err, ErrNoInterface) {
		t.Errorf("Inspect gave %v", err)
	}
	if err := Restart(name); !errors.Is(err, ErrNoInterface) {
		t.Errorf("Restart gave %v", err)
	}
	_, err := Open(name)
	if fault, ok := errors.AsType[*can.Fault](err); !ok || fault.Kind != can.FaultLinkDown || !strings.Contains(fault.Detail, "ip link add "+name) {
		t.Errorf("Open gave %v", err)
	}
}

func TestLoopbackIsNoCANInterface(t *testing.T) {
	if _, err := Open("lo"); err == nil || err.Error() != "lo is not a CAN interface" {
		t.Errorf("Open gave %v", err)
	}
	links, err := Links()
	if err != nil || slices.ContainsFunc(links, func(link Link) bool { return link.Name == "lo" }) {
		t.Errorf("Links gave %+v and %v", links, err)
	}
}

// The VM's controllers have neither CAN FD nor errors, so this message is made up.
func TestDecodeAnFDControllerThatIsBusOff(t *testing.T) {
	bytesOf := func(value any) []byte {
		encoded, err := binary.Append(nil, binary.NativeEndian, value)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	attributes := netlink.NewAttributeEncoder()
	attributes.String(unix.IFLA_IFNAME, "can3")
	attributes.Uint32(unix.IFLA_MTU, 72)
	attributes.Nested(unix.IFLA_LINKINFO, func(info *netlink.AttributeEncoder) error {
		info.String(unix.IFLA_INFO_KIND, "can")
		info.Nested(unix.IFLA_INFO_DATA, func(data *netlink.AttributeEncoder) error {
			data.Bytes(unix.IFLA_CAN_BITTIMING, bytesOf(unix.CANBitTiming{Bitrate: 500_000}))
			data.Bytes(unix.IFLA_CAN_DATA_BITTIMING, bytesOf(unix.CANBitTiming{Bitrate: 2_000_000}))
			data.Bytes(unix.IFLA_CAN_BERR_COUNTER, bytesOf(unix.CANBusErrorCounters{Txerr: 256, Rxerr: 7}))
			data.Uint32(unix.IFLA_CAN_STATE, unix.CAN_STATE_BUS_OFF)
			return nil
		})
		return nil
	})
	encoded, err := attributes.Encode()
	if err != nil {
		t.Fatal(err)
	}
	var got Link
	err = got.decode(append(bytesOf(unix.IfInfomsg{Type: unix.ARPHRD_CAN, Flags: unix.IFF_UP}), encoded...))
	want := Link{Name: "can3", Up: true, FD: true, Bitrate: 500_000, DataBitrate: 2_000_000, State: StateBusOff, TxErrors: 256, RxErrors: 7, isCAN: true}
	if err != nil || got != want {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestLockAdmitsOneHolderPerInterface(t *testing.T) {
	name := fmt.Sprint("test", os.Getpid())
	first, err := Lock(name)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Lock(name); !errors.Is(err, ErrLocked) || !strings.Contains(err.Error(), name) {
		t.Errorf("the second lock gave %v", err)
	}
	first.Close()
	for _, free := range []string{name, name + "b"} {
		lock, err := Lock(free)
		if err != nil {
			t.Fatal(err)
		}
		defer lock.Close()
	}
}
