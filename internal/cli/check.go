package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"edrbench/internal/config"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [BENCH-FILE]",
		Short: "Validate a bench file, and the files and programs that it names, without hardware",
		Long: "Validate a bench file, and the files and programs that it names, without hardware.\n\n" +
			"With no file named, it checks bench.yaml in the current folder, or else the reference bench.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := pickBenchFile(cmd, args); err != nil {
				return err
			}
			w, err := loadWorkbench(cmd)
			if err != nil {
				return err
			}
			if err := errors.Join(w.CheckLoad(w.Config.Bus.Bitrate, w.Config.Bus.DataBitrate), w.Config.CheckPrograms()); err != nil {
				return err
			}
			w.Describe(cmd.OutOrStdout())
			return nil
		},
	}
	addECUFlags(cmd)
	return cmd
}

// pickBenchFile lets check, which sends nothing, find the file that init wrote.
func pickBenchFile(cmd *cobra.Command, args []string) error {
	named := cmd.Flags().Changed("config")
	switch _, err := os.Stat(config.BenchFileName); {
	case len(args) > 0 && named:
		return errors.New("name the bench file once")
	case len(args) > 0:
		return cmd.Flags().Set("config", args[0])
	case !named && err == nil && os.Getenv(config.EnvFile) == "":
		return cmd.Flags().Set("config", config.BenchFileName)
	}
	return nil
}
