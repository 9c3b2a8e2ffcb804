package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"edrbench/internal/search"
	"edrbench/internal/search/benchmark"
	"edrbench/internal/search/protocol"
	"edrbench/internal/search/strategies"
)

func newBenchCommand() *cobra.Command {
	options := benchmark.DefaultOptions()
	cmd := newCommand("bench", "Compare the search strategies over many seeds, without a rig",
		func(cmd *cobra.Command, _ []string) error { return runBenchmark(cmd, options) }, addConfigFlag)
	cmd.Long = `Run each strategy with many seeds, once where nothing fails and once on the failure
regions of the simulated ECU's default defects. Show how evenly it covers the space,
how soon it finds each region, and how well it maps them.

Strategies are compared at equal numbers of tests: a cycle counts as the ea's popsize.`
	cmd.Example = "  edrbench bench\n  edrbench bench --strategy ea --strategy random --cycles 240 --json"
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Strategies, "strategy", options.Strategies, "strategy to measure; repeat it for several")
	flags.IntVar(&options.Seeds, "seeds", options.Seeds, "runs of each strategy")
	flags.Uint64("seed", 1, "seed of the first run; the others count up from it")
	flags.IntVar(&options.Cycles, "cycles", options.Cycles, "cycles in a run")
	flags.Float64Var(&options.Noise.Flaky, "flaky", 0, "chance that a test inside a failure region passes")
	flags.Float64Var(&options.Noise.Spurious, "spurious", 0, "chance that any test fails")
	flags.IntVar(&options.Noise.BlurMs, "blur", 0, "move each time by up to so many `ms` either way, as a race does")
	flags.IntVar(&options.Workers, "workers", 0, "runs in progress at once (default: one for each core)")
	flags.Bool("json", false, "write JSON, with the series by cycle, instead of a table")
	complete(cmd, "strategy", search.Names()...)
	return cmd
}

func runBenchmark(cmd *cobra.Command, options benchmark.Options) (err error) {
	if options.Search, err = loadSearchSettings(cmd, "strategy", "cycles"); err != nil {
		return err
	}
	progress := newProgressLine(cmd)
	report, err := benchmark.Run(cmd.Context(), options, func(done, total int) { progress.draw("runs", done, total) })
	progress.finish()
	if err != nil {
		return err
	}
	return show(cmd, report, report.WriteTable)
}

// proposeResolutionMs is the timing tolerance assumed of another rig: the finest that tuples can express.
const proposeResolutionMs = 1

func newProposeCommand() *cobra.Command {
	cmd := newCommand("propose", "Let another rig or a script use the search, through JSON lines", runPropose, addConfigFlag)
	cmd.Long = `Read one JSON request a line on standard input, and answer each with one line:

  {"op": "ask"}
      {"tests": [{"t_start": -900, "t_end": -40}, ...]}
  {"op": "tell", "results": [{"t_start": -900, "t_end": -40, "verdict": "fail"}, ...]}
      {"ok": true}
  {"op": "predict", "tests": [{"t_start": -910, "t_end": -45}, ...]}
      {"p_fail": [1, ...]}

A verdict is pass, fail, inconclusive or error. Ask repeats the tests that have no
result yet. A bad request gets {"error": "..."} and changes nothing.`
	cmd.Example = `  echo '{"op": "ask"}' | edrbench propose --strategy ea --seed 1`
	cmd.Flags().String("strategy", search.DefaultSettings().Strategy, "search strategy: "+strings.Join(search.Names(), ", "))
	cmd.Flags().Uint64("seed", 0, "seed of the search (default: drawn, and shown on standard error)")
	complete(cmd, "strategy", search.Names()...)
	return cmd
}

func runPropose(cmd *cobra.Command, _ []string) error {
	settings, err := loadSearchSettings(cmd)
	if err != nil {
		return err
	}
	if settings.Seed == nil {
		settings.Seed = new(strategies.DrawSeed())
		fmt.Fprintf(cmd.ErrOrStderr(), "edrbench: no seed given; --seed %d repeats this run\n", *settings.Seed)
	}
	run := protocol.Search{
		Space: settings.Space,
		Known: settings.CycleZero().Outcomes,
		New:   func() (search.Strategy, error) { return strategies.New(settings, *settings.Seed, proposeResolutionMs) },
	}
	// A read of standard input cannot be interrupted, so a signal leaves it behind.
	done := make(chan error, 1)
	go func() { done <- protocol.Serve(cmd.InOrStdin(), cmd.OutOrStdout(), run) }()
	select {
	case err := <-done:
		return err
	case <-cmd.Context().Done():
		return nil
	}
}

// loadSearchSettings returns the bench file's search, and prints its warnings.
// The flags named in own mean something else in this command.
func loadSearchSettings(cmd *cobra.Command, own ...string) (search.Settings, error) {
	settings, err := loadConfig(cmd, own...)
	if err != nil {
		return search.Settings{}, err
	}
	if len(settings.Search.ValueNames()) > 0 || !slices.Contains(search.Names(), settings.Search.Strategy) {
		return search.Settings{}, fmt.Errorf("%s searches t_start and t_end alone, with one of %s", cmd.Name(), strings.Join(search.Names(), ", "))
	}
	for _, problem := range settings.Search.Problems() {
		fmt.Fprintln(cmd.ErrOrStderr(), "edrbench: warning:", problem.Message)
	}
	return settings.Search, nil
}
