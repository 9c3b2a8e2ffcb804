package bustest

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// RequireVM fails the test unless it runs in scripts/can-vm, where it may change interfaces and the clock.
func RequireVM(t testing.TB) {
	t.Helper()
	cmdline, err := os.ReadFile("/proc/cmdline")
	if err != nil || !slices.Contains(strings.Fields(string(cmdline)), "edrbench.can-vm") {
		t.Fatal("this test changes the system, so it only runs in scripts/can-vm")
	}
}

// System runs a shell command that changes the VM, such as "ip link set vcan0 down".
func System(t testing.TB, command string) {
	t.Helper()
	RequireVM(t)
	if output, err := exec.Command("/bin/sh", "-ec", command).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}
