package cli

import (
	"github.com/spf13/cobra"

	"edrbench/internal/web"
)

func newPauseCommand() *cobra.Command {
	return newDaemonCommand("pause", "Hold the daemon's campaign after the trial in progress", (*web.Client).Pause)
}
