//go:build cankernel

package cli

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"edrbench/internal/can"
	"edrbench/internal/can/bustest"
	"edrbench/internal/can/socketcan"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const (
	// The tests have a bus of their own to break.
	faultyBus    = "vcan7"
	addFaultyBus = "ip link add vcan7 type vcan; ip link set vcan7 up"
	// impatient shortens the waits for a record and for an ECU that does not answer.
	impatient = "diagnostics: {late_reply: 100ms, margin: 50ms}\necu:\n  write_timeout: 300ms\n"
)

// disturbed is a campaign on SocketCAN that a test interferes with.
type disturbed struct {
	config, budget, data string
	ecu, daemon          *process
}

func launchDisturbed(t *testing.T, trials int, sections string) *disturbed {
	t.Helper()
	// This also loads the tools, which takes long the first time.
	bustest.System(t, addFaultyBus+"; tc qdisc show; sleep 0; touch "+t.TempDir())
	t.Cleanup(func() { bustest.System(t, "ip link del "+faultyBus) })
	d := &disturbed{config: briefBenchWith(t, impatient+sections), budget: fmt.Sprint("--seed 4 --trials ", trials), data: t.TempDir()}
	d.powerOn(t)
	d.daemon = launchLine(t, fmt.Sprintf("run --bus socketcan --interface %s --config %s --data %s %s", faultyBus, d.config, d.data, d.budget))
	return d
}

func (d *disturbed) powerOn(t *testing.T) {
	t.Helper()
	d.ecu = launchSim(t, "--interface "+faultyBus+" --config "+d.config)
}

func (d *disturbed) await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for !happened() {
		select {
		case <-d.daemon.ended:
			t.Fatalf("the campaign ended before %s", what)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// awaitCrash returns in the first half of the next crash pulse.
func (d *disturbed) awaitCrash(t *testing.T) {
	t.Helper()
	// In steps of 0.005 g. The trivial events of these campaigns stay above -2.5 g.
	const crashLevel = -500
	conn, err := socketcan.Open(faultyBus, can.Exactly(sensorID()))
	noError(t, err)
	defer conn.Close()
	rested := false
	d.await(t, "the next crash", func() bool {
		for event := (can.Event{}); conn.Receive(0, &event) == nil; {
			if rested = rested || !accelerating(event); rested && int16(binary.LittleEndian.Uint16(event.Frame.Data[:])) < crashLevel {
				return true
			}
		}
		return false
	})
}

// injection is a fault that clears by itself, and the reason that it must be on record with.
type injection struct {
	reason trial.Reason
	inject func()
}

// survive injects a fault into every second crash, where it is most likely to spoil a record. An ECU
// holds the last acceleration when its frames stop, which locks a slot, so two such faults are the most.
func (d *disturbed) survive(t *testing.T, injections ...injection) history {
	t.Helper()
	for _, fault := range injections {
		d.awaitCrash(t)
		d.awaitCrash(t)
		fault.inject()
	}
	d.daemon.expectEnd(t, exitOK)
	h := readHistory(t, d.data)
	h.expectInProcessArchive(t, "--config "+briefBench+" "+d.budget)
	for _, run := range h.trials {
		t.Log(run.ID, run.Kind, run.Point, run.Verdict, run.Reason, run.Detail)
	}
	rest := h.trials
	for n, fault := range injections {
		i := slices.IndexFunc(rest, func(run store.Trial) bool { return run.Reason == fault.reason })
		if i < 0 {
			t.Fatalf("fault %d is not on record as %s", n+1, fault.reason)
		}
		// One fault may cause several errors in a row. The crash between two faults is decided, or merely late.
		for rest = rest[i+1:]; len(rest) > 0 && rest[0].Verdict == trial.Error; {
			rest = rest[1:]
		}
	}
	return h
}

func (h history) expectRemedy(t *testing.T, remedy trial.Remedy) {
	t.Helper()
	if !slices.ContainsFunc(h.incidents, func(incident trial.Incident) bool {
		return !incident.Ended.IsZero() && slices.ContainsFunc(incident.Remedies, func(use trial.RemedyUse) bool { return use.Remedy == remedy })
	}) {
		t.Errorf("no incident ended with the remedy %s: %+v", remedy, h.incidents)
	}
}

// writeFrames sends what a driver would: the id may have the error flag.
func writeFrames(t *testing.T, count int, id uint32, data ...byte) {
	t.Helper()
	link, err := net.InterfaceByName(faultyBus)
	noError(t, err)
	socket, err := unix.Socket(unix.AF_CAN, unix.SOCK_RAW, unix.CAN_RAW)
	noError(t, err)
	defer unix.Close(socket)
	noError(t, unix.Bind(socket, &unix.SockaddrCAN{Ifindex: link.Index}))
	frame := [unix.CAN_MTU]byte{4: can.MaxClassicLen}
	binary.NativeEndian.PutUint32(frame[:], id)
	copy(frame[8:], data)
	for range count {
		_, err := unix.Write(socket, frame[:])
		noError(t, err)
	}
}

func TestKernelVMControllerFaults(t *testing.T) {
	bustest.RequireVM(t)
	errorFrame := func(class uint32, data ...byte) func() {
		return func() { writeFrames(t, 1, unix.CAN_ERR_FLAG|class, data...) }
	}
	launchDisturbed(t, 3, "").survive(t,
		injection{trial.ReasonQueueFull, func() {
			bustest.System(t, "tc qdisc add dev vcan7 root tbf rate 8bit burst 80 limit 80; sleep 0.1; tc qdisc del dev vcan7 root")
		}},
		injection{trial.ReasonBusOff, errorFrame(unix.CAN_ERR_BUSOFF)},
		injection{trial.ReasonErrorPassive, errorFrame(unix.CAN_ERR_CRTL, 0, unix.CAN_ERR_CRTL_TX_PASSIVE)},
		injection{trial.ReasonNoAck, errorFrame(unix.CAN_ERR_ACK)},
	)
}

func TestKernelVMLinkFaults(t *testing.T) {
	bustest.RequireVM(t)
	shell := func(command string) func() { return func() { bustest.System(t, command) } }
	launchDisturbed(t, 3, "").survive(t,
		injection{trial.ReasonLinkDown, shell("ip link set vcan7 down; sleep 0.3; ip link set vcan7 up")},
		injection{trial.ReasonLinkDown, shell("ip link del vcan7; sleep 0.3; " + addFaultyBus)},
	)
}

func TestKernelVMHostFaults(t *testing.T) {
	bustest.RequireVM(t)
	d := launchDisturbed(t, 3, "")
	whileStopped := func(do func()) func() {
		return func() {
			d.daemon.signal(t, syscall.SIGSTOP)
			do()
			d.daemon.signal(t, syscall.SIGCONT)
		}
	}
	stepClock := func(by time.Duration) {
		noError(t, unix.ClockSettime(unix.CLOCK_REALTIME, new(unix.NsecToTimespec(time.Now().Add(by).UnixNano()))))
	}
	d.survive(t,
		injection{trial.ReasonLateFrames, whileStopped(func() { time.Sleep(20 * time.Millisecond) })},
		injection{trial.ReasonOverflow, whileStopped(func() { writeFrames(t, 14_000, 0x555) })},
		injection{trial.ReasonClockStep, func() {
			stepClock(-time.Hour)
			t.Cleanup(func() { stepClock(time.Hour) })
		}},
	)
}

func TestKernelVMSilentECUIsPowerCycled(t *testing.T) {
	bustest.RequireVM(t)
	relay := filepath.Join(t.TempDir(), "cycled")
	d := launchDisturbed(t, 3, fmt.Sprintf("  power_cycle: {command: [touch, %q], boot_time: 1s}\n", relay))
	d.survive(t, injection{trial.ReasonSilent, func() {
		d.ecu.signal(t, syscall.SIGKILL)
		d.await(t, "the power cycle", func() bool {
			_, err := os.Stat(relay)
			return !errors.Is(err, os.ErrNotExist)
		})
		d.powerOn(t)
	}}).expectRemedy(t, trial.RemedyPowerCycle)
}

func TestKernelVMFullStoreIsErased(t *testing.T) {
	bustest.RequireVM(t)
	h := launchDisturbed(t, 4, `stimulus: {crash: {delta_v: 30}, allow_locking: true}
steps: {erase: [{session: 3}, {write: {did: 0x4100, data: "01"}}]}
`).survive(t)
	h.expectRemedy(t, trial.RemedyErase)
	if !slices.ContainsFunc(h.trials, func(run store.Trial) bool { return run.Reason == trial.ReasonStoreFull }) {
		t.Error("no trial is on record with a full store")
	}
}
