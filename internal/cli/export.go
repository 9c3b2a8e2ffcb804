package cli

import (
	"github.com/spf13/cobra"

	"edrbench/internal/report/export"
	"edrbench/internal/store"
)

func newExportCommand() *cobra.Command {
	var table, format string
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write a campaign's results as CSV or JSON",
		Long: `Write a table of the latest campaign to standard output. It works while the campaign runs.

  archive  each point with its verdict
  cycles   each proposed test with its V1, V2, V3, f, sigma and seed
  trials   each run of the rig, including reruns, control trials and rig faults`,
		Example: "  edrbench export --format csv > archive.csv\n  edrbench export --table cycles --format json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := export.Check(export.Table(table), export.Format(format)); err != nil {
				return err
			}
			return readStore(cmd, func(st *store.Store) error {
				chosen, err := chosenCampaign(cmd, st)
				if err != nil {
					return err
				}
				return export.Write(cmd.OutOrStdout(), st, chosen, export.Table(table), export.Format(format))
			})
		},
	}
	addDataFlag(cmd)
	addCampaignFlag(cmd)
	cmd.Flags().StringVar(&table, "table", string(export.Archive), "archive, cycles or trials")
	cmd.Flags().StringVar(&format, "format", string(export.CSV), "csv or json")
	return cmd
}
