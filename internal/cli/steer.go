package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"edrbench/internal/app/daemon"
	"edrbench/internal/campaign"
	"edrbench/internal/input/table"
	"edrbench/internal/input/userfile"
	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/suite/failurelist"
	"edrbench/internal/web"
)

// newDaemonCommand makes a command that calls the daemon once, and shows the status that it answers with.
func newDaemonCommand(name, short string, call func(*web.Client, context.Context) (campaign.Status, error)) *cobra.Command {
	return newCommand(name, short, func(cmd *cobra.Command, _ []string) error {
		settings, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		client, err := daemon.Client(settings)
		if err != nil {
			return err
		}
		status, err := call(client, cmd.Context())
		if err != nil {
			return err
		}
		return show(cmd, status, func(out io.Writer) error { writeStatus(out, status); return nil })
	}, addDaemonFlags, addJSONFlag)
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
		if s.Outlining || s.Outlined > 0 {
			fmt.Fprintf(out, "Outline: %d of at most %d trials; %d failed\n", s.Outlined, s.OutlineLimit, s.OutlineFailures)
		}
	}
	if s.Shortfall != "" {
		fmt.Fprintf(out, "INCOMPLETE: %s.\n", s.Shortfall)
	}
	if s.Bench.Bus != "" {
		fmt.Fprintf(out, "Bench: %s\n", report.BenchText(s.Bench))
	}
	if s.Fleet {
		writeRigs(out, s.Rigs)
	} else {
		fmt.Fprintf(out, "Bus: %s, %d error frames\n", s.Health.State, s.Health.ErrorFrames)
	}
	if p := s.Problem; p != nil {
		fmt.Fprintf(out, "Problem since %s: %s: %s\n", p.Began.Local().Format(time.DateTime), p.Kind, p.Detail)
	}
}

func writeRigs(out io.Writer, rigs []campaign.RigStatus) {
	fmt.Fprintf(out, "Rigs: %d\n", len(rigs))
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, rig := range rigs {
		fmt.Fprintf(table, "  %s\t%s\t%d tested\t%d failed\tbus %s\t%s\n",
			rig.Name, rig.State, rig.Tested, rig.Failures, cmp.Or(rig.Health.State, "unknown"), cmp.Or(rig.Detail, rig.Bench.ECU))
	}
	table.Flush()
}

func newFailuresCommand() *cobra.Command {
	cmd := newCommand("add FILE", "Add failures from a CSV file, or from standard input with -",
		addFailures, addDataFlag, addDaemonFlags)
	cmd.Long = `Add failures that were found by other means, one "t_start, t_end" in milliseconds to a line.
Of a table with a verdict column, such as an export, only the rows that failed are taken.

They join the unfinished campaign, or wait for the next. One bad line refuses the whole file.
A failure can never be removed.`
	cmd.Example = "  edrbench failures add known.csv\n  echo '-4025, -300' | edrbench failures add -"
	group := newCommand("failures", "Tell the search of failures that were found by other means",
		func(cmd *cobra.Command, _ []string) error { return cmd.Help() })
	group.AddCommand(cmd)
	return group
}

func addFailures(cmd *cobra.Command, args []string) (err error) {
	var data []byte
	name := args[0]
	if name == "-" {
		name = "standard input"
		data, err = io.ReadAll(io.LimitReader(cmd.InOrStdin(), table.MaxFileSize+1))
	} else {
		data, err = userfile.Read(name, table.MaxFileSize)
	}
	if err != nil {
		return err
	}
	settings, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	list, err := userfile.Parse(data, settings.Encoding, failurelist.Parse)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	additions, err := daemon.AddFailures(cmd.Context(), settings, list.Points, cmd.Flags().Changed("listen") && !cmd.Flags().Changed("data"))
	if _, refused := errors.AsType[*store.BadPointsError](err); refused {
		return fmt.Errorf("%s: %w", name, list.Blame(err))
	} else if err != nil {
		return err
	}
	writeAdditions(cmd.OutOrStdout(), additions)
	return nil
}

func writeAdditions(out io.Writer, additions []store.Addition) {
	counts := map[store.Effect]int{}
	for _, addition := range additions {
		counts[addition.Effect]++
	}
	for _, line := range []struct {
		effect store.Effect
		text   string
	}{
		{store.EffectAdded, "added to the campaign (source manual)"},
		{store.EffectMarked, "marked as failed in the current cycle"},
		{store.EffectOverridden, "passed earlier and now marked as failed (source override)"},
		{store.EffectWaiting, "kept for the next campaign"},
		{store.EffectKnown, "already known"},
	} {
		if counts[line.effect] > 0 {
			fmt.Fprintf(out, "%d %s\n", counts[line.effect], line.text)
		}
	}
}
