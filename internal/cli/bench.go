package cli

import (
	"encoding/json"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"edrbench/internal/search/benchmark"
)

func newBenchCommand() *cobra.Command {
	options, asJSON := benchmark.DefaultOptions(), false
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Compare the search strategies over many seeds, without a rig",
		Long: `Run each strategy with many seeds, once where nothing fails and once on the failure
regions of the simulated ECU's default defects. Show how evenly it covers the space,
how soon it finds each region, and how well it maps them.

Strategies are compared at equal numbers of tests: a cycle counts as the ea's popsize.`,
		Example: "  edrbench bench\n  edrbench bench --strategy ea --strategy random --cycles 240 --json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runBenchmark(cmd, options, asJSON) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Strategies, "strategy", options.Strategies, "strategy to measure; repeat it for several")
	flags.IntVar(&options.Seeds, "seeds", options.Seeds, "runs of each strategy")
	flags.Uint64("seed", 1, "seed of the first run; the others count up from it")
	flags.IntVar(&options.Cycles, "cycles", options.Cycles, "cycles in a run")
	flags.IntVar(&options.Workers, "workers", 0, "runs in progress at once (default: one for each core)")
	flags.BoolVar(&asJSON, "json", false, "write JSON, with the series by cycle, instead of a table")
	addConfigFlag(cmd)
	completeStrategyFlag(cmd)
	return cmd
}

func runBenchmark(cmd *cobra.Command, options benchmark.Options, asJSON bool) (err error) {
	if options.Search, err = loadSearchSettings(cmd, "strategy", "cycles"); err != nil {
		return err
	}
	warnAboutSearch(cmd, options.Search)
	report, err := benchmark.Run(cmd.Context(), options, benchmarkProgress(cmd.ErrOrStderr()))
	if err != nil {
		return err
	}
	if asJSON {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
	}
	return report.WriteTable(cmd.OutOrStdout())
}

// benchmarkProgress draws a bar if out is a terminal, and is nil otherwise.
func benchmarkProgress(out io.Writer) func(done, total int) {
	if !isTerminal(out) {
		return nil
	}
	var bar *progressbar.ProgressBar
	return func(done, total int) {
		if bar == nil {
			bar = progressbar.NewOptions(total,
				progressbar.OptionSetWriter(out), progressbar.OptionSetDescription("runs"), progressbar.OptionShowCount(),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		// A bar that cannot be drawn is no reason to lose the results.
		_ = bar.Set(done)
	}
}
