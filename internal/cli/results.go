package cli

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"edrbench/internal/can/canlog"
	"edrbench/internal/input"
	"edrbench/internal/report"
	"edrbench/internal/report/export"
	"edrbench/internal/store"
)

// newest takes even a campaign that a broken rig kept from starting, so that an earlier success cannot
// pass for today's result.
func newest(st *store.Store) (store.Campaign, error) {
	all, err := st.Campaigns()
	if err != nil {
		return store.Campaign{}, err
	} else if len(all) == 0 {
		return st.Latest()
	}
	return all[len(all)-1], nil
}

func newReportCommand() *cobra.Command {
	var format report.Format
	run := func(cmd *cobra.Command, _ []string) error {
		if err := format.Check(); err != nil {
			return err
		}
		return readCampaign(cmd, newest, func(st *store.Store, chosen store.Campaign) error {
			return report.Write(cmd.OutOrStdout(), st, chosen, format)
		})
	}
	cmd := newCommand("report", "Write a campaign's report as one HTML file, or as JUnit XML", run, addCampaignFlags)
	cmd.Long = "Write the report of the latest campaign to standard output. It works while the campaign runs."
	cmd.Example = "  edrbench report > report.html\n  edrbench report --format junit > edrbench.xml"
	cmd.Flags().StringVar((*string)(&format), "format", string(report.HTML), "html or junit")
	complete(cmd, "format", string(report.HTML), string(report.JUnit))
	return cmd
}

func newExplainCommand() *cobra.Command {
	return newCommand("explain", "Group a campaign's failures into findings, and say what it has not tested",
		func(cmd *cobra.Command, _ []string) error {
			return readCampaign(cmd, newest, func(st *store.Store, chosen store.Campaign) error {
				_, err := showSummary(cmd, st, chosen)
				return err
			})
		}, addCampaignFlags, addJSONFlag)
}

// showSummary says what a campaign did and found.
func showSummary(cmd *cobra.Command, st *store.Store, chosen store.Campaign) (report.Summary, error) {
	summary, err := report.Summarize(st, chosen)
	if err != nil {
		return summary, err
	} else if isOn(cmd, "json") {
		return summary, summary.WriteJSON(cmd.OutOrStdout())
	}
	return summary, summary.WriteText(cmd.OutOrStdout())
}

func newExportCommand() *cobra.Command {
	var table, format string
	run := func(cmd *cobra.Command, _ []string) error {
		if err := export.Check(export.Table(table), export.Format(format)); err != nil {
			return err
		}
		return readCampaign(cmd, (*store.Store).Latest, func(st *store.Store, chosen store.Campaign) error {
			return export.Write(cmd.OutOrStdout(), st, chosen, export.Table(table), export.Format(format))
		})
	}
	cmd := newCommand("export", "Write a campaign's results as CSV or JSON", run, addCampaignFlags)
	cmd.Long = `Write a table of the latest campaign to standard output. It works while the campaign runs.

  archive  each point with its verdict
  cycles   each proposed test with its V1, V2, V3, f, sigma and seed
  trials   each run of the rig, including the outline, reruns, control trials and rig faults`
	cmd.Example = "  edrbench export --format csv > archive.csv\n  edrbench export --table cycles --format json"
	cmd.Flags().StringVar(&table, "table", string(export.Archive), "archive, cycles, trials or incidents")
	cmd.Flags().StringVar(&format, "format", string(export.CSV), "csv or json")
	return cmd
}

func newTraceCommand() *cobra.Command {
	cmd := newCommand("trace ID", "Write a stored trial's bus trace as a candump log or Vector ASC", runTrace, addDataFlag)
	cmd.Long = `Write the frames of a stored trial to standard output. The id is in the column "trial" of edrbench export.

Traces are kept for the first few of similar failures and rig faults.`
	cmd.Example = "  edrbench trace 42 --format asc > trial-42.asc"
	cmd.Flags().String("format", "candump", "candump or asc")
	return cmd
}

func runTrace(cmd *cobra.Command, args []string) error {
	format, _ := cmd.Flags().GetString("format")
	if err := input.OneOf("format", format, "candump", "asc"); err != nil {
		return err
	}
	id, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil {
		return fmt.Errorf("%.40q is not a trial's id; see the column \"trial\" of `edrbench export`", args[0])
	}
	return readStore(cmd, func(st *store.Store) error {
		log, err := st.Trace(id)
		switch {
		case errors.Is(err, store.ErrNoTrace):
			return fmt.Errorf("%w; `edrbench export --table trials` shows which trials have one", err)
		case err != nil:
			return err
		case format == "asc":
			return canlog.ToASC(cmd.OutOrStdout(), bytes.NewReader(log))
		}
		_, err = cmd.OutOrStdout().Write(log)
		return err
	})
}
