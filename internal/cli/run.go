package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/worker"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run one campaign, or resume the unfinished one, and say what it found",
		Long: "Run one campaign, or resume the unfinished one, and say what it found.\n\n" +
			"Exit status: 0 when the campaign completes, 1 if it found failures under --fail-on-finding,\n" +
			"2 for bad usage or configuration, 3 for a rig fault or an incomplete campaign,\n" +
			"130 if it was interrupted.",
		Args: cobra.NoArgs,
		RunE: runCampaign,
	}
	addRunFlags(cmd)
	cmd.Flags().String("listen", "", "serve /metrics and the console on this `address` (default: do not listen)")
	return cmd
}

func runCampaign(cmd *cobra.Command, _ []string) (err error) {
	d, err := openDaemon(cmd)
	if errors.Is(err, store.ErrDiskFull) {
		return rigFault("%w", err)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.close()) }()
	if d.Config.Listen != "" {
		stop, err := d.listen(d.Config.Listen)
		if err != nil {
			return err
		}
		defer stop()
	}
	status, err := d.controller.Run(cmd.Context(), d.setup)
	d.stderr.finish()
	if fault, ok := errors.AsType[*worker.RigError](err); ok {
		if fault.Opening && len(fault.Result.Evidence.Checks) > 0 {
			report.WriteChecks(cmd.ErrOrStderr(), fault.Result.Evidence.Checks, false)
		}
		return rigFault("%w\n`edrbench doctor`, with the same bench flags, checks the bench step by step", err)
	}
	if errors.Is(err, context.Canceled) {
		return &exitError{exitInterrupted, fmt.Errorf("interrupted after %d trials; the same command resumes the campaign", status.Tested)}
	} else if err != nil {
		return campaignError(err)
	}
	if err := writeSummary(cmd.OutOrStdout(), d.store, status.Campaign); err != nil {
		return err
	}
	return findingsError(cmd, status)
}
