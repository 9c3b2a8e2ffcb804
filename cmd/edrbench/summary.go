package main

import (
	"github.com/spf13/cobra"

	"edrbench/internal/readout"
	"edrbench/internal/store"
)

// writeSummary says what a campaign did and found.
func writeSummary(cmd *cobra.Command, st *store.Store, id int64) error {
	stored, err := st.Campaign(id)
	if err != nil {
		return err
	}
	tallies, err := st.Tallies(id)
	if err != nil {
		return err
	}
	readout.WriteCampaign(cmd.OutOrStdout(), stored, tallies)
	return nil
}
