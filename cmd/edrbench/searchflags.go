package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"edrbench/internal/search/strategies"
)

// loadSearchSettings returns the defaults, changed by the command's --seed and its --strategy if
// that takes a single name.
func loadSearchSettings(cmd *cobra.Command) (strategies.Settings, error) {
	settings, flags := strategies.DefaultSettings(), cmd.Flags()
	if name, err := flags.GetString("strategy"); err == nil && flags.Changed("strategy") {
		settings.Strategy = name
	}
	if seed, err := flags.GetUint64("seed"); err == nil && flags.Changed("seed") {
		settings.Seed = &seed
	}
	return settings, settings.Validate()
}

// warnAboutSearch prints the warnings about valid settings.
func warnAboutSearch(cmd *cobra.Command, settings strategies.Settings) {
	for _, problem := range settings.Problems() {
		fmt.Fprintln(cmd.ErrOrStderr(), "edrbench: warning:", problem.Message)
	}
}

func strategyChoices() string { return strings.Join(strategies.Names(), ", ") }

func completeStrategyFlag(cmd *cobra.Command) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("strategy",
		cobra.FixedCompletions(strategies.Names(), cobra.ShellCompDirectiveNoFileComp)))
}
