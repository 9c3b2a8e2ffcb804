package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"edrbench/internal/search/strategies"
)

// loadSearchSettings returns the bench file's search. The flags named in own mean something else in this command.
func loadSearchSettings(cmd *cobra.Command, own ...string) (strategies.Settings, error) {
	settings, err := loadConfig(cmd, own...)
	if err != nil {
		return strategies.Settings{}, err
	}
	if search := settings.Search; len(search.ValueNames()) > 0 || !slices.Contains(strategies.Names(), search.Strategy) {
		return strategies.Settings{}, fmt.Errorf("%s searches t_start and t_end alone, with one of %s", cmd.Name(), strategyChoices())
	}
	return settings.Search, nil
}

// warnAboutSearch prints the warnings about valid settings.
func warnAboutSearch(cmd *cobra.Command, settings strategies.Settings) {
	for _, problem := range settings.Problems() {
		fmt.Fprintln(cmd.ErrOrStderr(), "edrbench: warning:", problem.Message)
	}
}

func strategyChoices() string { return strings.Join(strategies.Names(), ", ") }

func completeStrategyFlag(cmd *cobra.Command) { complete(cmd, "strategy", strategies.Names()...) }
