package main

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"edrbench/internal/explain"
	"edrbench/internal/findings"
	"edrbench/internal/readout"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func newExplainCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain",
		Short: "Group a campaign's failures into findings, and say what it has not tested",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return readStore(cmd, func(st *store.Store) error {
				chosen, err := chosenCampaign(cmd, st)
				if err != nil {
					return err
				}
				if !asJSON {
					return writeSummary(cmd.OutOrStdout(), st, chosen.ID)
				}
				report, err := findings.Of(st, chosen)
				if err != nil {
					return err
				}
				study, err := findings.StudyOf(st, chosen)
				if err != nil {
					return err
				}
				return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
					explain.Report
					findings.Study
					Campaign int64       `json:"campaign"`
					Bench    trial.Bench `json:"bench"`
				}{report, study, chosen.ID, chosen.Bench})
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
	tallies, err := st.Tallies(id)
	if err != nil {
		return err
	}
	report, err := findings.Of(st, stored)
	if err != nil {
		return err
	}
	study, err := findings.StudyOf(st, stored)
	if err != nil {
		return err
	}
	readout.WriteCampaign(out, stored, tallies)
	for _, fact := range study.Facts() {
		fmt.Fprintf(out, "%s: %s\n", fact.Name, fact.Value)
	}
	fmt.Fprintln(out)
	return report.WriteText(out)
}
