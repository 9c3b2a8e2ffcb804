package cli

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"edrbench/internal/can/canlog"
	"edrbench/internal/input/suggest"
	"edrbench/internal/store"
)

func newTraceCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "trace ID",
		Short: "Write a stored trial's bus trace as a candump log or Vector ASC",
		Long: `Write the frames of a stored trial to standard output. The id is in the column "trial" of edrbench export.

Traces are kept for the first few of similar failures and rig faults.`,
		Example: "  edrbench trace 42 --format asc > trial-42.asc",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if formats := []string{"candump", "asc"}; !slices.Contains(formats, format) {
				return suggest.Unknown("format", format, formats)
			}
			id, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil {
				return fmt.Errorf("%.40q is not a trial's id; see the column \"trial\" of `edrbench export`", args[0])
			}
			return readStore(cmd, func(st *store.Store) error {
				log, err := st.Trace(id)
				switch {
				case errors.Is(err, store.ErrNoTrace):
					return fmt.Errorf("%w; `edrbench export --table trials` shows which trials have one", err)
				case err != nil:
					return err
				case format == "asc":
					return canlog.ToASC(cmd.OutOrStdout(), bytes.NewReader(log))
				}
				_, err = cmd.OutOrStdout().Write(log)
				return err
			})
		},
	}
	addDataFlag(cmd)
	cmd.Flags().StringVar(&format, "format", "candump", "candump or asc")
	return cmd
}
