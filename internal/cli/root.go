// Package cli is the command line: flags in, and text out.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"edrbench/internal/app/version"
)

// Main runs the process's command line, and exits.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process the default way.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// execute runs one command line and returns its exit status.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err != nil {
		fmt.Fprintln(stderr, "edrbench:", err)
	}
	return exitStatus(err)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "edrbench",
		Short:         "Hunt for timing faults in an Event Data Recorder over CAN",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("edrbench {{.Version}}\n")
	addGroup := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	addGroup("Set up a bench", newInitCommand(), newCheckCommand(), newDoctorCommand(), newReadCommand(), newDBCCommand(), newSimCommand())
	addGroup("Run", newRunCommand(), newServeCommand(), newReplayCommand())
	addGroup("Steer a running daemon", newStatusCommand(), newPauseCommand(), newResumeCommand(), newFailuresCommand())
	addGroup("Read the results", newReportCommand(), newExplainCommand(), newLocalizeCommand(), newExportCommand(), newSuiteCommand(), newTraceCommand())
	addGroup("Use the search alone", newProposeCommand(), newBenchCommand())
	root.AddCommand(newVersionCommand())
	return root
}
