package cli

import (
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts the test binary on the PATH under the name edrbench, where it
// acts as the real command, for scripts and for tests that need a process.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"edrbench": Main, "nats-server": natsServerMain})
}

// edrbenchCommand returns edrbench as a process that is not yet started. It is
// killed if it outlives the test.
func edrbenchCommand(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	return exec.CommandContext(t.Context(), "edrbench", args...)
}
