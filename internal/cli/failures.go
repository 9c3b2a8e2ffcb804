package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"edrbench/internal/input/table"
	"edrbench/internal/input/userfile"
	"edrbench/internal/store"
	"edrbench/internal/suite/failurelist"
	"edrbench/internal/trial"
)

func newFailuresCommand() *cobra.Command {
	add := &cobra.Command{
		Use:   "add FILE",
		Short: "Add failures from a CSV file, or from standard input with -",
		Long: `Add failures that were found by other means, one "t_start, t_end" in milliseconds to a line.
Of a table with a verdict column, such as an export, only the rows that failed are taken.

They join the unfinished campaign, or wait for the next. One bad line refuses the whole file.
A failure can never be removed.`,
		Example: "  edrbench failures add known.csv\n  echo '-4025, -300' | edrbench failures add -",
		Args:    cobra.ExactArgs(1),
		RunE:    addFailures,
	}
	addDataFlag(add)
	addDaemonFlags(add)
	cmd := &cobra.Command{
		Use:   "failures",
		Short: "Tell the search of failures that were found by other means",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(add)
	return cmd
}

func addFailures(cmd *cobra.Command, args []string) (err error) {
	var data []byte
	name := args[0]
	if name == "-" {
		name = "standard input"
		data, err = io.ReadAll(io.LimitReader(cmd.InOrStdin(), table.MaxFileSize+1))
	} else {
		data, err = userfile.Read(name, table.MaxFileSize)
	}
	if err != nil {
		return err
	}
	settings, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	list, err := userfile.Parse(data, settings.Encoding, failurelist.Parse)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	additions, err := enterFailures(cmd, list.Points)
	if _, refused := errors.AsType[*store.BadPointsError](err); refused {
		return fmt.Errorf("%s: %w", name, list.Blame(err))
	} else if err != nil {
		return err
	}
	writeAdditions(cmd.OutOrStdout(), additions)
	return nil
}

// enterFailures writes to the data folder, unless a daemon holds that or the command names only a daemon.
func enterFailures(cmd *cobra.Command, points []trial.Point) ([]store.Addition, error) {
	settings, err := loadConfig(cmd)
	if err != nil {
		return nil, err
	}
	byAddress := cmd.Flags().Changed("listen") && !cmd.Flags().Changed("data")
	if !byAddress {
		st, err := store.Open(settings.Data)
		if err == nil {
			additions, err := st.AddFailures(points, settings.Search.Space)
			return additions, errors.Join(err, st.Close())
		} else if !errors.Is(err, store.ErrLocked) {
			return nil, err
		}
	}
	client, err := daemonClient(cmd)
	if err != nil {
		return nil, err
	}
	if !byAddress {
		// Failures that reach another bench's daemon cannot be taken back.
		daemon, err := client.Daemon(cmd.Context())
		if err == nil && !sameFolder(daemon.Data, settings.Data) {
			err = fmt.Errorf("the daemon that answers holds %s; give the right one's address with --listen", daemon.Data)
		}
		if err != nil {
			return nil, fmt.Errorf("another edrbench is using %s, but %w", settings.Data, err)
		}
	}
	return client.AddFailures(cmd.Context(), points)
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func writeAdditions(out io.Writer, additions []store.Addition) {
	counts := map[store.Effect]int{}
	for _, addition := range additions {
		counts[addition.Effect]++
	}
	for _, line := range []struct {
		effect store.Effect
		text   string
	}{
		{store.EffectAdded, "added to the campaign (source manual)"},
		{store.EffectMarked, "marked as failed in the current cycle"},
		{store.EffectOverridden, "passed earlier and now marked as failed (source override)"},
		{store.EffectWaiting, "kept for the next campaign"},
		{store.EffectKnown, "already known"},
	} {
		if counts[line.effect] > 0 {
			fmt.Fprintf(out, "%d %s\n", counts[line.effect], line.text)
		}
	}
}
