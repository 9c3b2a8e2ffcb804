package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"edrbench/internal/app"
	"edrbench/internal/config"
)

func newInitCommand() *cobra.Command {
	var profile string
	cmd := &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Write a commented bench file, DBC and record layout to start from",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			folder := "."
			if len(args) > 0 {
				folder = args[0]
			}
			paths, err := app.Scaffold(folder, profile)
			if err != nil {
				return err
			}
			for _, path := range paths {
				fmt.Fprintln(cmd.OutOrStdout(), "wrote", path)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Edit them, and then run: edrbench check --config %s\n", paths[0])
			return nil
		},
	}
	cmd.Flags().StringVar(&profile, "profile", app.DefaultProfile, "the regulation's `name`")
	complete(cmd, "profile", config.Shipped(config.RoleProfile)...)
	return cmd
}
