//go:build cankernel

package cli

import (
	"testing"

	"edrbench/internal/can/bustest"
)

func bringUpControllers(t *testing.T) {
	t.Helper()
	bustest.System(t, "for bus in can0 can1; do ip link set $bus txqueuelen 10 up type can bitrate 500000; done")
	t.Cleanup(func() { bustest.System(t, "ip link set can0 down; ip link set can1 down") })
}

func TestKernelVMAutoSaysWhichBusAndWhy(t *testing.T) {
	bustest.RequireVM(t)
	bringUpControllers(t)
	wire := watch(t, "can1")
	const control = "replay --control" + brief

	launchLine(t, control).expectEnd(t, exitOK, "on vcan0, with a SIMULATED ECU, because no interface is configured", "Verdict: pass")
	launchLine(t, "read --interface can9").expectEnd(t, exitRigFault, "there is no interface can9")

	bustest.System(t, "ip link set vcan0 down; ip link set vcan1 down")
	t.Cleanup(func() { bustest.System(t, "ip link set vcan0 up; ip link set vcan1 up") })
	launchLine(t, control).expectEnd(t, exitOK, "the in-process bus", "no vcan interface is up", "Verdict: pass")
	bustest.Quiet(t, wire, 0)

	launchSim(t, "--interface can1")
	launchLine(t, "read --interface can0").expectEnd(t, exitOK, "on can0, with the ECU that is wired to it", "FA13: empty")
}

func TestKernelVMTrialAndDoctorOnControllers(t *testing.T) {
	bustest.RequireVM(t)
	const onCan0 = " --interface can0" + brief
	launchLine(t, "doctor"+onCan0).expectEnd(t, exitRigFault, "can0 is down", "sudo ip link set can0 up type can bitrate 500000")
	launchLine(t, "doctor --interface can9").expectEnd(t, exitRigFault, "Plug in the adapter", "This machine has: can0, can1")

	bringUpControllers(t)
	// The emulated wire takes no time, so the queue is given the pace of a real one.
	bustest.System(t, "tc qdisc replace dev can0 root netem limit 10 rate 512kbit")
	t.Cleanup(func() { bustest.System(t, "tc qdisc del dev can0 root") })
	launchSim(t, "--interface can1"+brief)
	launchLine(t, "replay --bus socketcan --t-start -500 --t-end -200"+onCan0).expectEnd(t, exitOK, "Verdict: pass (ok)")
	launchLine(t, "doctor"+onCan0).expectEnd(t, exitOK,
		"can0 reports 500000 bit/s", "can0 queues 10 frames", "edrbench restarts can0", "FA13 has 772 bytes", "The bench is ready.")

	t.Setenv("EDRBENCH_DIAGNOSTICS_REQUEST_ID", "0x7E0")
	launchLine(t, "doctor"+onCan0).expectEnd(t, exitRigFault, "FAIL  ECU", "takes requests on 7E0 and answers on 7F9")
}
