//go:build cankernel

package cli

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"edrbench/internal/can"
	"edrbench/internal/can/bustest"
	"edrbench/internal/can/socketcan"
	"edrbench/internal/report"
	"edrbench/internal/trial"
)

const (
	onVcan0 = " --bus socketcan --interface vcan0"
	brief   = " --config " + briefBench
)

func expectSameReplay(t *testing.T, bench string, point trial.Point, want trial.Reason) {
	t.Helper()
	line := fmt.Sprintf("replay --json --t-start %d --t-end %d", point.Start, point.End) + bench
	inProcess, got := decodeLine[report.Replay](t, line+" --bus sim"), decodeLine[report.Replay](t, line+onVcan0)
	if got.Verdict != inProcess.Verdict || got.Reason != want || inProcess.Reason != want {
		t.Errorf("%v: %s (%s) on SocketCAN and %s in process, want %s", point, got.Reason, got.Detail, inProcess.Reason, want)
	}
	if got.Bench.Bus != trial.BusSocketCAN || !got.Bench.Simulated {
		t.Errorf("%v: the result names the bench %+v", point, got.Bench)
	}
}

// isotpSocket opens one of the kernel's ISO-TP sockets on vcan0.
func isotpSocket(t *testing.T, tx, rx uint32) int {
	t.Helper()
	link, err := net.InterfaceByName("vcan0")
	noError(t, err)
	socket, err := unix.Socket(unix.AF_CAN, unix.SOCK_DGRAM, unix.CAN_ISOTP)
	noError(t, err)
	t.Cleanup(func() { unix.Close(socket) })
	noError(t, unix.SetsockoptTimeval(socket, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &unix.Timeval{Sec: 20}))
	noError(t, unix.Bind(socket, &unix.SockaddrCAN{Ifindex: link.Index, TxID: tx, RxID: rx}))
	return socket
}

// readDID asks on one socket, and returns the data of the reply on another.
func readDID(t *testing.T, ask, listen int, did uint16) []byte {
	t.Helper()
	_, err := unix.Write(ask, binary.BigEndian.AppendUint16([]byte{0x22}, did))
	noError(t, err)
	reply := make([]byte, 4096)
	n, err := unix.Read(listen, reply)
	for errors.Is(err, unix.EINTR) {
		n, err = unix.Read(listen, reply)
	}
	noError(t, err)
	if n < 3 || reply[0] != 0x62 || binary.BigEndian.Uint16(reply[1:]) != did {
		t.Fatalf("reading %04X gave % X", did, reply[:n])
	}
	return reply[3:n]
}

func TestKernelReferenceBenchRecordsAndIsRead(t *testing.T) {
	launchSim(t, "--interface vcan0")
	expectSameReplay(t, "", trial.Point{Start: -3213, End: -1232}, trial.ReasonOK)

	shown := decodeLine[report.Records](t, "read --json"+onVcan0).Records[0]
	launchLine(t, "read"+onVcan0).expectEnd(t, exitOK, "FA13: complete", "max_delta_v", "-9 km/h")
	physical, functional := isotpSocket(t, 0x7F1, 0x7F9), isotpSocket(t, 0x7DF, 0x7E8)
	for name, ask := range map[string]int{"0x7F1": physical, "0x7DF": functional} {
		if record := readDID(t, ask, physical, 0xFA13); len(record) != 772 || fmt.Sprintf("%X", record) != shown.Raw {
			t.Errorf("through %s the kernel read %d bytes, %X, and edrbench read %s", name, len(record), record, shown.Raw)
		}
	}
}

func TestKernelReplayMatchesTheInProcessBus(t *testing.T) {
	t.Setenv("EDRBENCH_SEARCH_T_START", "-5000")
	launchSim(t, "--interface vcan0"+brief)
	for _, c := range []struct {
		start, end int
		want       trial.Reason
	}{
		{-4025, -300, trial.ReasonDeltaV},
		{-400, -50, trial.ReasonNoRecord},
		{-2020, -1450, trial.ReasonIncomplete},
		{-301, -300, trial.ReasonOK},
		{-120, 5, trial.ReasonMerged},
	} {
		expectSameReplay(t, brief, trial.Point{Start: c.start, End: c.end}, c.want)
	}
}

func TestKernelCampaignMatchesTheInProcessBus(t *testing.T) {
	const campaign = brief + " --seed 4 --trials 5"
	launchSim(t, "--interface vcan0"+brief)
	data, wheels := t.TempDir(), watch(t, "vcan0", wheelsID())
	daemon := launchLine(t, "run --data "+data+campaign+onVcan0)
	frames := framesUntilEnd(t, wheels, daemon)
	daemon.expectEnd(t, exitOK, "SIMULATED")
	h := readHistory(t, data)
	h.expectInProcessArchive(t, campaign)

	// The restbus runs from the first trial to the last. The ECU would count a gap in it as a wrong counter.
	var rigTime time.Duration
	for _, run := range h.trials {
		rigTime += run.Phases.Total()
	}
	if len(frames) == 0 || frames[len(frames)-1].At-frames[0].At < rigTime {
		t.Fatalf("%d restbus frames do not span the %v of the trials", len(frames), rigTime)
	}
	socket := isotpSocket(t, 0x7F1, 0x7F9)
	if bad := binary.BigEndian.Uint32(readDID(t, socket, socket, 0xFD00)); bad != 0 {
		t.Errorf("the ECU saw %d frames with a wrong counter or checksum", bad)
	}
}

func TestKernelVMDiagnosticsOnASecondInterface(t *testing.T) {
	bustest.RequireVM(t)
	const both = brief + " --interface vcan0 --diagnostics-interface vcan1"
	launchSim(t, both)
	strayRequests, strayStimulus := watch(t, "vcan0", can.ID{Value: 0x7F1}), watch(t, "vcan1", sensorID(), wheelsID())
	launchLine(t, "replay --t-start -500 --t-end -200 --bus socketcan"+both).expectEnd(t, exitOK, "Verdict: pass (ok)")
	bustest.Quiet(t, strayRequests, 0)
	bustest.Quiet(t, strayStimulus, 0)
}

func TestKernelMissingInterfaceIsARigFault(t *testing.T) {
	daemon := launchLine(t, "run --bus socketcan --interface vcan99 --data "+t.TempDir())
	// A campaign that waits says so.
	if output := daemon.expectEnd(t, exitRigFault, "there is no interface vcan99"); strings.Contains(output, "waits for the rig") {
		t.Error("the campaign waited for the interface")
	}
}

func TestKernelForeignSenderIsRefused(t *testing.T) {
	vehicle, everything := watch(t, "vcan0", can.ID{Value: 1}), watch(t, "vcan0")
	ours := bustest.Frame(wheelsID().Value, 0xEE)
	vehicle.Play(&bustest.Cycle{Frames: []can.Frame{ours}, Start: vehicle.Now(), Period: 20 * time.Millisecond, Count: 1 << 30})
	daemon := launchLine(t, "run --data "+t.TempDir()+onVcan0)
	frames := framesUntilEnd(t, everything, daemon)
	daemon.expectEnd(t, exitRigFault, "another node already sends id 100")
	if i := slices.IndexFunc(frames, func(e can.Event) bool { return e.Frame.ID != ours.ID || e.Frame.Data[0] != 0xEE }); i >= 0 {
		t.Errorf("edrbench sent %v", frames[i].Frame)
	}
}

// awaitTrivialEvent returns early in the next one. Only a trivial event holds one acceleration for long.
func awaitTrivialEvent(t *testing.T, sensor *socketcan.Conn) {
	t.Helper()
	for held, last := 0, (can.Event{}); held < 20; {
		var event can.Event
		noError(t, sensor.Receive(sensor.Now()+time.Minute, &event))
		if held++; !accelerating(event) || event.Frame.Data[0] != last.Frame.Data[0] {
			held = 0
		}
		last = event
	}
}

func TestKernelSecondDaemonIsRefusedAndSIGTERMLeavesRest(t *testing.T) {
	launchSim(t, "--interface vcan0"+brief)
	daemon := launch(t, edrbenchCommand(t, strings.Fields("run --seed 2 --data "+t.TempDir()+brief+onVcan0)...), "starting a campaign")
	launchLine(t, "run --data "+t.TempDir()+brief+onVcan0).expectEnd(t, exitUsage, "another edrbench is using the interface")

	sensor := watch(t, "vcan0", sensorID())
	awaitTrivialEvent(t, sensor)
	daemon.signal(t, syscall.SIGTERM)
	frames := framesUntilEnd(t, sensor, daemon)
	daemon.expectEnd(t, exitInterrupted)
	// The event would last 335 ms.
	const resting, longest = 20, 200
	if n := len(frames); n < resting || n > longest || slices.ContainsFunc(frames[n-resting:], accelerating) {
		t.Errorf("of the %d frames after the signal, the last %d must be at rest", n, resting)
	}
}
