package cli

import (
	"github.com/spf13/cobra"

	"edrbench/internal/web"
)

func newResumeCommand() *cobra.Command {
	return newDaemonCommand("resume", "Let the daemon's paused campaign go on", (*web.Client).Resume)
}
