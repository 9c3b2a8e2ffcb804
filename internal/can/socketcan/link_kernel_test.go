//go:build cankernel

package socketcan

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sys/unix"

	"edrbench/internal/can"
	"edrbench/internal/can/bustest"
)

// controllers brings up can0 and can1 at 500 kbit/s, with the default queue of ten frames.
func controllers(t testing.TB) {
	bustest.System(t, "for bus in can0 can1; do ip link set $bus up type can bitrate 500000; done")
	t.Cleanup(func() { bustest.System(t, "ip link set can0 down; ip link set can1 down") })
}

// spare creates vcan9.
func spare(t *testing.T) {
	bustest.System(t, "ip link add vcan9 type vcan; ip link set vcan9 mtu 16 up")
	t.Cleanup(func() { bustest.System(t, "ip link del vcan9") })
}

func TestKernelVMInspect(t *testing.T) {
	controllers(t)
	bustest.System(t, "ip link set can1 down; ip link set can1 txqueuelen 99 type can restart-ms 100")
	defer bustest.System(t, "ip link set can1 txqueuelen 10 type can restart-ms 0")
	want := []Link{
		{Name: "can0", Driver: "kvaser_pci", Up: true, DriverEchoes: true, Bitrate: 500000, QueueLength: 10, State: StateActive},
		{Name: "can1", Driver: "kvaser_pci", DriverEchoes: true, Bitrate: 500000, QueueLength: 99, RestartMs: 100, State: StateStopped},
		{Name: "vcan0", Virtual: true, Up: true, FD: true, QueueLength: 1000, State: StateActive},
		{Name: "vcan1", Virtual: true, Up: true, FD: true, QueueLength: 1000, State: StateActive},
	}
	links, err := Links()
	if diff := cmp.Diff(want, links, cmpopts.IgnoreUnexported(Link{})); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	if link, err := Inspect("can1"); err != nil || link != links[1] {
		t.Fatalf("got %+v and %v", link, err)
	}
}

// The emulated controllers cannot go bus-off, so a healthy one goes through the steps of a restart.
func TestKernelVMRestartKeepsTheSettings(t *testing.T) {
	controllers(t)
	if err := Restart("can0"); err == nil || !strings.Contains(err.Error(), "active, not bus-off") {
		t.Errorf("got %v", err)
	}
	before, _ := Inspect("can0")
	old := open(t, "can0")
	if err := downAndUp(before); err != nil || !MayRestart() {
		t.Fatalf("got %v, and MayRestart is %t for root", err, MayRestart())
	}
	if after, err := Inspect("can0"); err != nil || after != before {
		t.Errorf("got %+v and %v, want %+v", after, err, before)
	}
	wantFault(t, receive(old), can.FaultLinkDown, "can0")
	listener := open(t, "can1")
	bustest.Send(t, open(t, "can0"), numbered(3)...)
	wantFrames(t, listener, numbered(3))
}

func TestKernelVMLostLinkIsAFaultUntilReopened(t *testing.T) {
	for name, c := range map[string]struct{ harm, remedy, mend string }{
		"down":      {"ip link set vcan9 down", "sudo ip link set vcan9 up", "ip link set vcan9 up"},
		"unplugged": {"ip link del vcan9", "sudo ip link add vcan9", "ip link add vcan9 type vcan; ip link set vcan9 up"},
	} {
		t.Run(name, func(t *testing.T) {
			spare(t)
			waiting, sending, playing, idle := open(t, "vcan9", can.Exactly(can.ID{})), open(t, "vcan9"), open(t, "vcan9"), open(t, "vcan9")
			playing.Play(every(time.Millisecond, 1<<30))
			hosted := make(chan error)
			go func() { hosted <- can.Host(t.Context(), waiting, new(bustest.Responder)) }()
			bustest.Next(t, playing)
			bustest.System(t, c.harm)
			wantFault(t, <-hosted, can.FaultLinkDown, "vcan9")
			wantFault(t, sending.Send(new(can.Frame)), can.FaultLinkDown, "vcan9")
			_, err := Open("vcan9")
			wantFault(t, err, can.FaultLinkDown, c.remedy)

			bustest.System(t, c.mend)
			for _, conn := range []*Conn{waiting, sending, playing, idle} {
				wantFault(t, receive(conn), can.FaultLinkDown, "vcan9")
				wantFault(t, conn.Send(new(can.Frame)), can.FaultLinkDown, "vcan9")
			}
			fresh := open(t, "vcan9")
			cycle := every(time.Millisecond, 10)
			fresh.Play(cycle)
			cycle.Expect(t, fresh)
		})
	}
}

func TestKernelVMFDFrameOnAClassicInterfaceIsExplained(t *testing.T) {
	spare(t)
	if err := open(t, "vcan9").Send(&can.Frame{FD: true}); err == nil || !strings.Contains(err.Error(), "not set up for CAN FD") {
		t.Fatalf("got %v", err)
	}
}

// shape puts a queueing discipline in front of can0, whose emulated wire takes no time and loses nothing.
func shape(t *testing.T, discipline string) {
	bustest.System(t, "tc qdisc replace dev can0 root "+discipline)
	t.Cleanup(func() { bustest.System(t, "tc qdisc del dev can0 root 2>/dev/null || true") })
}

// wire500k holds ten frames and lets one go every 250 µs, as a controller at 500 kbit/s does.
const wire500k = "netem limit 10 rate 512kbit"

func numbered(n int) []can.Frame {
	frames := make([]can.Frame, n)
	for i := range frames {
		frames[i] = bustest.Frame(0x20, byte(i), byte(i>>8), 0, 0, 0, 0, 0, 0)
	}
	return frames
}

func wantFrames(t *testing.T, conn *Conn, want []can.Frame) {
	t.Helper()
	for i, frame := range want {
		if event := bustest.Next(t, conn); event.Frame != frame {
			t.Fatalf("frame %d is % X, want % X", i, event.Frame.Payload(), frame.Payload())
		}
	}
}

func TestKernelVMFramesCrossTheControllers(t *testing.T) {
	controllers(t)
	sender, listener := open(t, "can0"), open(t, "can1")
	cycle := every(time.Millisecond, 500)
	cycle.Frames = numbered(3)
	sender.Play(cycle)
	cycle.Expect(t, sender)
	wantFrames(t, listener, slices.Repeat(cycle.Frames, 500))
}

// Field report: a burst overflows the ten-frame transmit queue, and the write fails at once.
func TestKernelVMBurstSurvivesENOBUFSAndEAGAIN(t *testing.T) {
	for errno, discipline := range map[unix.Errno]string{unix.ENOBUFS: wire500k, unix.EAGAIN: "tbf rate 512kbit burst 32 limit 16000"} {
		t.Run(unix.ErrnoName(errno), func(t *testing.T) {
			controllers(t)
			shape(t, discipline)
			naive, burst := open(t, "can0"), numbered(150)
			var got unix.Errno
			for i := 0; i < tagCount-tagLead && got == 0; i++ {
				got = rawWrite(naive.socket, new(wireFrame).encode(&burst[0], 0))
			}
			if got != errno {
				t.Fatalf("plain writes ended with %v, want %v", got, errno)
			}
			time.Sleep(100 * time.Millisecond)

			sender, listener := open(t, "can0"), open(t, "can1")
			bustest.Send(t, sender, burst...)
			wantFrames(t, listener, burst)
			wantFrames(t, sender, burst)

			cycle := every(100*time.Millisecond, 3)
			cycle.Frames = burst
			sender.Play(cycle)
			cycle.Expect(t, sender)
			wantFrames(t, listener, slices.Repeat(burst, 3))
		})
	}
}

func TestKernelVMStuckQueueDropsFramesAndRecovers(t *testing.T) {
	controllers(t)
	shape(t, "netem limit 10 delay 2s")
	conn := open(t, "can0")
	cycle := every(time.Millisecond, 1<<30)
	conn.Play(stamping{cycle})
	wantFault(t, receive(conn), can.FaultQueueFull, "can0")
	wantFault(t, conn.Send(new(can.Frame)), can.FaultQueueFull, "can0")

	time.Sleep(time.Second)
	if _, faults := bustest.Collect(t, conn, 0); len(faults) != 1 {
		t.Fatalf("a second of dropped frames gave %d faults, want 1", len(faults))
	}
	for round := range time.Duration(10) {
		var event can.Event
		for conn.Receive(can.Never, &event) != nil {
			continue
		}
		if want := cycle.Start + round*time.Millisecond; event.Due != want {
			t.Fatalf("a frame that was stuck has Due %v, want %v", event.Due, want)
		}
	}
	bustest.System(t, "tc qdisc del dev can0 root")
	bustest.Collect(t, conn, now()+10*time.Millisecond)
	wantEchoes(t, conn, 300)
}

// wantEchoes checks that the next echoes of a stamping source have the right Due, and a time between that and now.
func wantEchoes(t *testing.T, conn *Conn, count int) {
	t.Helper()
	for range count {
		event := bustest.Next(t, conn)
		wantStamps(t, []can.Event{event})
		if read := now(); event.At < event.Due-bustest.Resolution || event.At > read+bustest.Resolution {
			t.Fatalf("an echo that was due at %v and read at %v has the time %v", event.Due, read, event.At)
		}
	}
}

// stamping writes each frame's due time into it.
type stamping struct{ can.Source }

func (s stamping) Next(frame *can.Frame) time.Duration {
	due := s.Source.Next(frame)
	frame.Len = 8
	binary.BigEndian.PutUint64(frame.Data[:], uint64(due))
	return due
}

func wantStamps(t *testing.T, events []can.Event) {
	t.Helper()
	for _, event := range events {
		if want := time.Duration(binary.BigEndian.Uint64(event.Frame.Data[:])); !event.Played || event.Due != want {
			t.Fatalf("an echo has Played %t and Due %v, want %v", event.Played, event.Due, want)
		}
	}
}

func TestKernelVMDueSurvivesLossAndReordering(t *testing.T) {
	controllers(t)
	shape(t, "netem delay 5ms 4ms loss 10%")
	conn := open(t, "can0")
	conn.Play(stamping{every(time.Millisecond, 1000)})
	events, faults := bustest.Collect(t, conn, now()+1100*time.Millisecond)
	inOrder := slices.IsSortedFunc(events, func(a, b can.Event) int { return int(a.Due - b.Due) })
	if len(faults) > 0 || len(events) < 700 || len(events) == 1000 || inOrder {
		t.Fatalf("got %d frames, in order: %t, and the faults %q", len(events), inOrder, faults)
	}
	wantStamps(t, events)
}
