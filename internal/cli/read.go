package cli

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"edrbench/internal/app"
	"edrbench/internal/report"
)

func newReadCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "read",
		Short: "Print the ECU's decoded records, sending nothing but diagnostics",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			w, err := loadWorkbench(cmd)
			if err != nil {
				return err
			}
			opened, err := w.open(cmd, app.Use{ReadOnly: true})
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, opened.Close()) }()
			identity, err := opened.Identify(cmd.Context())
			if err != nil {
				return rigFault("%w", err)
			}
			slots, err := opened.Slots(cmd.Context())
			if err != nil {
				return rigFault("%w", err)
			}
			records := report.DecodeRecords(identity, w.Judge.Layout, slots)
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(records)
			}
			records.WriteText(cmd.OutOrStdout())
			return nil
		},
	}
	addBenchFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
