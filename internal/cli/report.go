package cli

import (
	"github.com/spf13/cobra"

	"edrbench/internal/report"
	"edrbench/internal/store"
)

func newReportCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:     "report",
		Short:   "Write a campaign's report as one HTML file, or as JUnit XML",
		Long:    "Write the report of the latest campaign to standard output. It works while the campaign runs.",
		Example: "  edrbench report > report.html\n  edrbench report --format junit > edrbench.xml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := report.Format(format).Check(); err != nil {
				return err
			}
			return readStore(cmd, func(st *store.Store) error {
				chosen, err := reportedCampaign(cmd, st)
				if err != nil {
					return err
				}
				return report.Write(cmd.OutOrStdout(), st, chosen, report.Format(format))
			})
		},
	}
	addDataFlag(cmd)
	addCampaignFlag(cmd)
	cmd.Flags().StringVar(&format, "format", string(report.HTML), "html or junit")
	complete(cmd, "format", string(report.HTML), string(report.JUnit))
	return cmd
}

// reportedCampaign takes even a campaign that a broken rig kept from starting, so that an earlier
// success cannot pass for today's result.
func reportedCampaign(cmd *cobra.Command, st *store.Store) (store.Campaign, error) {
	all, err := st.Campaigns()
	if err != nil {
		return store.Campaign{}, err
	}
	if len(all) == 0 || cmd.Flags().Changed("campaign") {
		return chosenCampaign(cmd, st)
	}
	return all[len(all)-1], nil
}
