package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"edrbench/internal/can/dbc"
	"edrbench/internal/input/userfile"
)

const dbcWarningsShown = 10

func newDBCCommand() *cobra.Command {
	var (
		asJSON, allWarnings bool
		encoding            string
	)
	cmd := &cobra.Command{
		Use:   "dbc FILE",
		Short: "List the messages and signals of a DBC file",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			database, err := dbc.Load(args[0], userfile.Encoding(encoding))
			if err != nil {
				return err
			}
			printDBCWarnings(cmd.ErrOrStderr(), args[0], database.Warnings, allWarnings)
			if asJSON {
				return database.WriteJSON(cmd.OutOrStdout())
			}
			return database.WriteText(cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&encoding, "encoding", "", "the WHATWG `name` of the file's encoding, such as utf-8 or gbk (default windows-1252)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&allWarnings, "all-warnings", false, fmt.Sprintf("print every warning, not just the first %d", dbcWarningsShown))
	return cmd
}

func printDBCWarnings(w io.Writer, path string, warnings []dbc.Warning, all bool) {
	for i, warning := range warnings {
		if i == dbcWarningsShown && !all {
			fmt.Fprintf(w, "warning: %s: %d more; --all-warnings prints them\n", path, len(warnings)-i)
			return
		}
		fmt.Fprintf(w, "warning: %s %s\n", path, warning)
	}
}
