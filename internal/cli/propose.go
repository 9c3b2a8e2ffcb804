package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"edrbench/internal/search"
	"edrbench/internal/search/protocol"
	"edrbench/internal/search/strategies"
)

// proposeResolutionMs is the timing tolerance assumed of another rig: the finest that tuples can express.
const proposeResolutionMs = 1

func newProposeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "propose",
		Short: "Let another rig or a script use the search, through JSON lines",
		Long: `Read one JSON request a line on standard input, and answer each with one line:

  {"op": "ask"}
      {"tests": [{"t_start": -900, "t_end": -40}, ...]}
  {"op": "tell", "results": [{"t_start": -900, "t_end": -40, "verdict": "fail"}, ...]}
      {"ok": true}
  {"op": "predict", "tests": [{"t_start": -910, "t_end": -45}, ...]}
      {"p_fail": [1, ...]}

A verdict is pass, fail, inconclusive or error. Ask repeats the tests that have no
result yet. A bad request gets {"error": "..."} and changes nothing.`,
		Example: `  echo '{"op": "ask"}' | edrbench propose --strategy ea --seed 1`,
		Args:    cobra.NoArgs,
		RunE:    runPropose,
	}
	cmd.Flags().String("strategy", strategies.DefaultSettings().Strategy, "search strategy: "+strategyChoices())
	cmd.Flags().Uint64("seed", 0, "seed of the search (default: drawn, and shown on standard error)")
	addConfigFlag(cmd)
	completeStrategyFlag(cmd)
	return cmd
}

func runPropose(cmd *cobra.Command, _ []string) error {
	settings, err := loadSearchSettings(cmd)
	if err != nil {
		return err
	}
	warnAboutSearch(cmd, settings)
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
