package cli

import (
	"io"

	"github.com/spf13/cobra"

	"edrbench/internal/report"
	"edrbench/internal/store"
)

func newExplainCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain",
		Short: "Group a campaign's failures into findings, and say what it has not tested",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return readStore(cmd, func(st *store.Store) error {
				chosen, err := reportedCampaign(cmd, st)
				if err != nil {
					return err
				}
				summary, err := report.Summarize(st, chosen)
				if err != nil {
					return err
				}
				if asJSON {
					return summary.WriteJSON(cmd.OutOrStdout())
				}
				return summary.WriteText(cmd.OutOrStdout())
			})
		},
	}
	addDataFlag(cmd)
	addCampaignFlag(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// writeSummary says what a campaign did and found.
func writeSummary(out io.Writer, st *store.Store, id int64) error {
	stored, err := st.Campaign(id)
	if err != nil {
		return err
	}
	summary, err := report.Summarize(st, stored)
	if err != nil {
		return err
	}
	return summary.WriteText(out)
}
