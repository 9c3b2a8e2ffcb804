package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"edrbench/internal/campaign"
	"edrbench/internal/report"
	"edrbench/internal/web"
)

func newStatusCommand() *cobra.Command {
	return newDaemonCommand("status", "Show what the running daemon is doing", (*web.Client).Status)
}

// newDaemonCommand makes a command that calls the daemon once, and shows the status that it answers with.
func newDaemonCommand(name, short string, call func(*web.Client, context.Context) (campaign.Status, error)) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := daemonClient(cmd)
			if err != nil {
				return err
			}
			status, err := call(client, cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(status)
			}
			writeStatus(cmd.OutOrStdout(), status)
			return nil
		},
	}
	addDaemonFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "write the status as JSON")
	return cmd
}

func writeStatus(out io.Writer, s campaign.Status) {
	fmt.Fprintf(out, "State: %s\n", strings.ReplaceAll(string(s.State), "_", " "))
	if s.Campaign != 0 {
		name, budget := "", ""
		if s.Name != "" {
			name = fmt.Sprintf(" %q", s.Name)
		}
		if s.Budget.Trials > 0 {
			budget = fmt.Sprintf(" of %d", s.Budget.Trials)
		}
		fmt.Fprintf(out, "Campaign %d%s: strategy %s, seed %d\n", s.Campaign, name, s.Strategy, s.Seed)
		fmt.Fprintf(out, "Trials: %d%s, cycle %d; %d failed, %d added by hand, %d left out\n",
			s.Tested, budget, s.Cycle, s.Failures, s.Added, s.LeftOut)
	}
	if s.Shortfall != "" {
		fmt.Fprintf(out, "INCOMPLETE: %s.\n", s.Shortfall)
	}
	if s.Bench.Bus != "" {
		fmt.Fprintf(out, "Bench: %s\n", report.BenchText(s.Bench))
	}
	fmt.Fprintf(out, "Bus: %s, %d error frames\n", s.Health.State, s.Health.ErrorFrames)
	if p := s.Problem; p != nil {
		fmt.Fprintf(out, "Problem since %s: %s: %s\n", p.Began.Local().Format(time.DateTime), p.Kind, p.Detail)
	}
}
