//go:build cankernel

package socketcan

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"edrbench/internal/can"
	"edrbench/internal/can/bustest"
)

func open(t testing.TB, name string, filters ...can.Filter) *Conn {
	t.Helper()
	conn, err := Open(name, filters...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

// writeRaw puts a frame on vcan0 that a can.Frame cannot express.
func writeRaw(t *testing.T, conn *Conn, id uint32, data ...byte) {
	t.Helper()
	wire := wireFrame{offsetLen: can.MaxClassicLen}
	binary.NativeEndian.PutUint32(wire[:], id)
	copy(wire[offsetData:], data)
	if errno := rawWrite(conn.socket, wire[:classicSize]); errno != 0 {
		t.Fatal(errno)
	}
}

func wantFault(t *testing.T, err error, kind can.FaultKind, detail string) {
	t.Helper()
	if fault, ok := errors.AsType[*can.Fault](err); !ok || fault.Kind != kind || !strings.Contains(fault.Detail, detail) {
		t.Fatalf("got %v, want the fault %q with %q", err, kind, detail)
	}
}

func receive(conn *Conn) error { return conn.Receive(conn.Now()+5*time.Second, new(can.Event)) }

// every is a source of one constant frame, the hardest kind to match with its echoes.
func every(period time.Duration, count int) *bustest.Cycle {
	return &bustest.Cycle{Frames: []can.Frame{bustest.Frame(0x10, 1)}, Start: now() + 10*time.Millisecond, Period: period, Count: count}
}

func TestKernelContract(t *testing.T) {
	bustest.Run(t, func(t *testing.T) bustest.Opener {
		return func(filters ...can.Filter) can.Bus { return open(t, "vcan0", filters...) }
	})
}

func TestKernelErrorFramesBecomeFaults(t *testing.T) {
	conn, injector := open(t, "vcan0", can.Exactly(can.ID{Value: 1})), open(t, "vcan0")
	for _, c := range []struct {
		class uint32
		data  []byte
		want  can.FaultKind
	}{
		{unix.CAN_ERR_BUSOFF, nil, can.FaultBusOff},
		{unix.CAN_ERR_BUSOFF | unix.CAN_ERR_ACK, nil, can.FaultBusOff},
		{unix.CAN_ERR_CRTL, []byte{0, unix.CAN_ERR_CRTL_TX_PASSIVE}, can.FaultErrorPassive},
		{unix.CAN_ERR_CRTL | unix.CAN_ERR_CNT, []byte{0, unix.CAN_ERR_CRTL_RX_PASSIVE | unix.CAN_ERR_CRTL_TX_WARNING}, can.FaultErrorPassive},
		{unix.CAN_ERR_ACK | unix.CAN_ERR_BUSERROR, nil, can.FaultNoAck},
		{unix.CAN_ERR_PROT, []byte{0, 0, unix.CAN_ERR_PROT_TX, unix.CAN_ERR_PROT_LOC_ACK}, can.FaultNoAck},
		{unix.CAN_ERR_CRTL, []byte{0, unix.CAN_ERR_CRTL_RX_OVERFLOW}, can.FaultOverflow},
		{unix.CAN_ERR_TX_TIMEOUT, nil, can.FaultQueueFull},
		{unix.CAN_ERR_CRTL, []byte{0, unix.CAN_ERR_CRTL_TX_WARNING}, can.FaultNotice},
		{unix.CAN_ERR_PROT, []byte{0, 0, unix.CAN_ERR_PROT_STUFF}, can.FaultNotice},
		{unix.CAN_ERR_RESTARTED, nil, can.FaultNotice},
	} {
		writeRaw(t, injector, unix.CAN_ERR_FLAG|c.class, c.data...)
		wantFault(t, receive(conn), c.want, "vcan0")
		bustest.Quiet(t, conn, 0)
	}
}

func TestKernelRemoteFramesAndLostArbitrationAreIgnored(t *testing.T) {
	all, filtered, injector := open(t, "vcan0"), open(t, "vcan0", can.Exactly(can.ID{Value: 1})), open(t, "vcan0")
	writeRaw(t, injector, unix.CAN_RTR_FLAG|1)
	writeRaw(t, injector, unix.CAN_ERR_FLAG|unix.CAN_ERR_LOSTARB)
	bustest.Quiet(t, all, time.Millisecond)
	bustest.Quiet(t, filtered, time.Millisecond)
}

func TestKernelVMErrorStormIsCoalesced(t *testing.T) {
	bustest.RequireVM(t)
	conn, injector := open(t, "vcan0"), open(t, "vcan0")
	for range 1000 {
		writeRaw(t, injector, unix.CAN_ERR_FLAG|unix.CAN_ERR_ACK)
	}
	writeRaw(t, injector, unix.CAN_ERR_FLAG|unix.CAN_ERR_BUSOFF)
	if _, faults := bustest.Collect(t, conn, 0); !slices.Equal(faults, []can.FaultKind{can.FaultNoAck, can.FaultBusOff}) {
		t.Fatalf("got %q", faults)
	}
}

func TestKernelInvalidPlayedFrameIsReported(t *testing.T) {
	conn := open(t, "vcan0")
	conn.Play(&bustest.Cycle{Frames: []can.Frame{{Len: 9}}, Start: now() + 50*time.Millisecond, Count: 1})
	if err := receive(conn); err == nil || !strings.Contains(err.Error(), "8 bytes at most") {
		t.Fatalf("got %v", err)
	}
}

func TestKernelCloseLeavesNothing(t *testing.T) {
	descriptors := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			t.Fatal(err)
		}
		return len(entries)
	}
	open(t, "vcan0").Close()
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	before := descriptors()
	for range 10 {
		conn := open(t, "vcan0")
		conn.Play(&bustest.Cycle{Frames: []can.Frame{{}}, Start: now() + time.Hour, Count: 1})
		conn.Close()
	}
	if after := descriptors(); after != before {
		t.Errorf("%d descriptors before, %d after", before, after)
	}
}

// hostDelays asks a hosted node fifty times, and returns how late each reply was.
func hostDelays(t testing.TB) (delays []time.Duration) {
	const delay = 1300 * time.Microsecond
	tester, ecu := open(t, "vcan0"), open(t, "vcan0")
	defer tester.Close()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- can.Host(ctx, ecu, &bustest.Responder{Delay: delay}) }()
	for i := range byte(50) {
		bustest.Send(t, tester, bustest.Frame(0x10, i))
		request, reply := bustest.Next(t, tester), bustest.Next(t, tester)
		if delays = append(delays, reply.At-request.At-delay); reply.Frame != bustest.Frame(0x11, i) {
			t.Errorf("reply %d is %s % X", i, reply.Frame.ID, reply.Frame.Payload())
		}
	}
	cancel()
	if err := errors.Join(<-done, ecu.Close()); err != nil {
		t.Fatal(err)
	}
	return delays
}

func TestKernelHostAnswersAndIsNeverEarly(t *testing.T) {
	if earliest := slices.Min(hostDelays(t)); earliest < -bustest.Resolution {
		t.Errorf("a reply came %v early", -earliest)
	}
}
