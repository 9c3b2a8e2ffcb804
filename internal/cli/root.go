// Package cli is the command line: flags in, and text out.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"edrbench/internal/app/version"
	"edrbench/internal/web"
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
	addGroup("Set up a bench", newInitCommand(), newCheckCommand(), newDoctorCommand(), newCharacterizeCommand(), newReadCommand(), newDBCCommand(), newSimCommand())
	addGroup("Run", newRunCommand(), newServeCommand(), newConformCommand(), newWorkerCommand(), newReplayCommand(), newJudgeCommand())
	addGroup("Steer a running daemon",
		newDaemonCommand("status", "Show what the running daemon is doing", (*web.Client).Status),
		newDaemonCommand("pause", "Hold the daemon's campaign after the trial in progress", (*web.Client).Pause),
		newDaemonCommand("resume", "Let the daemon's paused campaign go on", (*web.Client).Resume),
		newFailuresCommand())
	addGroup("Read the results", newReportCommand(), newExplainCommand(), newCompareCommand(), newLocalizeCommand(), newExportCommand(), newSuiteCommand(), newTraceCommand())
	addGroup("Use the search alone", newProposeCommand(), newBenchCommand())
	root.AddCommand(newCommand("version", "Print the version", func(cmd *cobra.Command, _ []string) error {
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "edrbench %s (%s, %s/%s)\n", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		return err
	}))
	return root
}

// runner is the body of a command.
type runner = func(cmd *cobra.Command, args []string) error

// newCommand takes the number of arguments from its use: "name", "name ARGUMENT" or "name [ARGUMENT]".
func newCommand(use, short string, run runner, flagGroups ...func(*cobra.Command)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: run, Args: cobra.NoArgs}
	if strings.Contains(use, " [") {
		cmd.Args = cobra.MaximumNArgs(1)
	} else if strings.Contains(use, " ") {
		cmd.Args = cobra.ExactArgs(1)
	}
	for _, add := range flagGroups {
		add(cmd)
	}
	return cmd
}
