package cli

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"edrbench/internal/app"
	"edrbench/internal/trial"
)

func newCharacterizeCommand() *cobra.Command {
	cmd := newCommand("characterize", "Probe the ECU with gentle pulses, and learn its algorithm from its records",
		onBench(app.Compile, runCharacterize), addBenchFlags, addDataFlag, addJSONFlag)
	cmd.Long = cmd.Short + ".\n\nThe model is kept in the data folder, in place of an earlier one for this ECU and these settings.\n" +
		"run, serve and replay do this by themselves when there is none."
	return cmd
}

func runCharacterize(s *session) error {
	return s.onECU(app.Use{}, func(opened *app.Opened, _ trial.Target) error {
		model, err := opened.Characterize(s.cmd.Context())
		if err != nil {
			return rigFault("%w", err)
		}
		return show(s.cmd, model, func(out io.Writer) error {
			table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
			fmt.Fprintf(table, "ECU\t%s\n", model.ECU)
			for _, fact := range model.Facts() {
				fmt.Fprintf(table, "%s\t%s\n", fact.Name, fact.Value)
			}
			return table.Flush()
		})
	})
}
