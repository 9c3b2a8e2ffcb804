package socketcan

import (
	"encoding/binary"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// packet is a frame from the socket with what the kernel says about it. It makes its own system
// call, because unix.Recvmsg allocates.
type packet struct {
	wire  wireFrame
	size  int
	echo  bool
	drops uint32
	// stamp is on the wall clock. adapterStamp is on the adapter's clock, or 0 if the driver gives none.
	stamp, adapterStamp time.Duration

	header  unix.Msghdr
	vector  unix.Iovec
	control [16]uint64
}

func (p *packet) read(socket int) unix.Errno {
	control := unsafe.Slice((*byte)(unsafe.Pointer(&p.control)), unsafe.Sizeof(p.control))
	p.vector.Base = &p.wire[0]
	p.vector.SetLen(len(p.wire))
	p.header = unix.Msghdr{Iov: &p.vector, Iovlen: 1, Control: &control[0]}
	p.header.SetControllen(len(control))
	size, _, errno := unix.RawSyscall(unix.SYS_RECVMSG, uintptr(socket), uintptr(unsafe.Pointer(&p.header)), 0)
	if errno != 0 {
		return errno
	}
	p.size, p.echo = int(size), p.header.Flags&unix.MSG_CONFIRM != 0
	return p.parse(control[:p.header.Controllen])
}

func (p *packet) parse(control []byte) unix.Errno {
	for p.drops, p.adapterStamp = 0, 0; len(control) > 0; {
		header, data, rest, err := unix.ParseOneSocketControlMessage(control)
		if err != nil {
			return unix.EBADMSG
		}
		switch header.Type {
		case unix.SO_TIMESTAMPNS:
			p.stamp = time.Duration((*unix.Timespec)(unsafe.Pointer(&data[0])).Nano())
		case unix.SO_TIMESTAMPING:
			const rawHardware = 2
			p.adapterStamp = time.Duration((*unix.ScmTimestamping)(unsafe.Pointer(&data[0])).Ts[rawHardware].Nano())
		case unix.SO_RXQ_OVFL:
			p.drops = binary.NativeEndian.Uint32(data)
		}
		control = rest
	}
	return 0
}

// socketDrops is the number of frames that the socket had no room for.
func socketDrops(socket int) uint32 {
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	_, _, _ = unix.RawSyscall6(unix.SYS_GETSOCKOPT, uintptr(socket), unix.SOL_SOCKET, unix.SO_MEMINFO,
		uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
	return info[unix.SK_MEMINFO_DROPS]
}

// signalEvent makes an eventfd readable.
func signalEvent(fd int) {
	var increment [8]byte
	binary.NativeEndian.PutUint64(increment[:], 1)
	_ = rawWrite(fd, increment[:])
}
