//go:build cankernel

package cli

import (
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"edrbench/internal/can"
	"edrbench/internal/can/bustest"
	"edrbench/internal/diag/uds"
)

// expectResetsRiddenOut plays a crash between two resets, and after each holds the ECU still while stall runs.
func expectResetsRiddenOut(t *testing.T, tester, ecu string, stall func()) {
	t.Helper()
	config := " --config " + briefBenchWith(t, "steps: {before_trial: [{reset: true}]}\nreadout: {before: [{reset: true}]}\n")
	sim := launchSim(t, "--interface "+ecu+config)
	replies := watch(t, ecu, uds.DefaultSettings().ResponseCANID())
	replay, resets := launchLine(t, "replay --control --interface "+tester+config), 0
	for ended := false; !ended; {
		select {
		case <-replay.ended:
			ended = true
		default:
		}
		var event can.Event
		err := replies.Receive(replies.Now()+can.CancelLatency, &event)
		if err == nil && event.Frame.Data[0] == 2 && event.Frame.Data[1] == uds.ServiceECUReset+uds.PositiveOffset {
			resets++
			sim.signal(t, syscall.SIGSTOP)
			stall()
			sim.signal(t, syscall.SIGCONT)
		}
	}
	if replay.expectEnd(t, exitOK, "Verdict: pass"); resets != 2 {
		t.Errorf("the ECU was reset %d times, want 2", resets)
	}
}

func TestKernelVMResetThroughErrorFrames(t *testing.T) {
	bustest.RequireVM(t)
	bustest.System(t, addFaultyBus)
	t.Cleanup(func() { bustest.System(t, "ip link del "+faultyBus) })
	expectResetsRiddenOut(t, faultyBus, faultyBus, func() {
		writeFrames(t, 1, unix.CAN_ERR_FLAG|unix.CAN_ERR_CRTL, 0, unix.CAN_ERR_CRTL_TX_PASSIVE)
		// The ECU boots for longer than diagnostics.reset_time.
		for range 150 {
			time.Sleep(10 * time.Millisecond)
			writeFrames(t, 1, unix.CAN_ERR_FLAG|unix.CAN_ERR_ACK)
		}
	})
}

func TestKernelVMResetWithStaleFrames(t *testing.T) {
	bustest.RequireVM(t)
	bringUpControllers(t)
	const wire = "tc qdisc replace dev can0 root netem limit 10 rate 512kbit delay "
	bustest.System(t, wire+"0ms")
	t.Cleanup(func() { bustest.System(t, "tc qdisc del dev can0 root") })
	// Ten frames fill the queue, and leave when the ECU is back.
	expectResetsRiddenOut(t, "can0", "can1", func() { bustest.System(t, wire+"1500ms; sleep 0.1; "+wire+"0ms") })
}

func TestKernelVMMonitorSeesWhatTheEchoHides(t *testing.T) {
	bustest.RequireVM(t)
	bringUpControllers(t)
	// vcan0 stands for an adapter that echoes at once. Its frames reach the wire through can0.
	bustest.System(t, "cangw -A -s vcan0 -d can0")
	t.Cleanup(func() { bustest.System(t, "cangw -F") })
	launchSim(t, "--interface can1"+brief)
	const bench = " --interface vcan0 --diagnostics-interface can1 --config "
	monitored := bench + briefBenchWith(t, "bus: {monitor_interface: can1}\n")
	launchLine(t, "replay --control"+monitored).expectEnd(t, exitOK, "Verdict: pass")
	launchLine(t, "replay --control"+bench+briefBenchWith(t, "bus: {monitor_interface: vcan1}\n")).
		expectEnd(t, exitRigFault, "the monitor interface did not hear")

	bustest.System(t, "tc qdisc replace dev can0 root netem delay 30ms")
	t.Cleanup(func() { bustest.System(t, "tc qdisc del dev can0 root") })
	launchLine(t, "replay --control"+bench+briefBench).expectEnd(t, exitOK, "Verdict: pass")
	// The last frames are still on their way when the trial ends.
	launchLine(t, "replay --control"+monitored).expectEnd(t, exitRigFault, "frames_lost")
}
