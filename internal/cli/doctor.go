package cli

import (
	"github.com/spf13/cobra"

	"edrbench/internal/app/doctor"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the live bench, from the link to a control trial, and say how to mend each failure",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			w, err := loadWorkbench(cmd)
			if err != nil {
				return err
			}
			if !doctor.Examine(cmd.Context(), w.Setup, w.log, cmd.OutOrStdout()) {
				return rigFault("the bench is not ready")
			}
			return nil
		},
	}
	addBenchFlags(cmd)
	return cmd
}
