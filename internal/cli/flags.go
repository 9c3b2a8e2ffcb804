package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"edrbench/internal/app"
	"edrbench/internal/app/daemon"
	"edrbench/internal/campaign"
	"edrbench/internal/config"
	"edrbench/internal/search"
	"edrbench/internal/sim"
)

func addConfigFlag(cmd *cobra.Command) {
	if cmd.Flags().Lookup("config") == nil {
		cmd.Flags().String("config", "", "the bench `file` (default: the reference bench)")
		cobra.CheckErr(cmd.MarkFlagFilename("config", "yaml", "yml"))
	}
}

// addECUFlags adds the flags of every command that has to do with a bus.
func addECUFlags(cmd *cobra.Command) {
	addConfigFlag(cmd)
	flags := cmd.Flags()
	flags.String("interface", "", "the CAN `interface`, such as can0")
	flags.String("diagnostics-interface", "", "the `interface` for diagnostics, if it is another")
	flags.String("profile", "", "the regulation: a shipped `name` or a file (default gb39732)")
	flags.String("scenario", "", "a shipped scenario, by `name` (default: one trivial event)")
	flags.StringArray("fault", nil, "a defect of the simulated ECU, by `name`; repeatable; none for a conforming one")
	flags.String("log-level", "info", "debug, info, warn or error")
	flags.String("log-format", "text", "text or json")
	complete(cmd, "profile", config.Shipped(config.RoleProfile)...)
	complete(cmd, "scenario", config.Shipped(config.RoleScenario)...)
	complete(cmd, "fault", sim.DefectNames()...)
}

func addBenchFlags(cmd *cobra.Command) {
	addECUFlags(cmd)
	cmd.Flags().String("bus", string(app.BusAuto), "auto (the named interface, or else the simulated ECU), socketcan, sim (the in-process bus) or process")
	complete(cmd, "bus", string(app.BusAuto), string(app.BusSocketCAN), string(app.BusSim), string(app.BusProcess))
}

// addRunFlags adds the flags that run and serve share.
func addRunFlags(cmd *cobra.Command) {
	addBenchFlags(cmd)
	addDataFlag(cmd)
	addFleetFlags(cmd)
	flags := cmd.Flags()
	flags.String("strategy", search.EA, "the search: "+strings.Join(search.AllNames(), ", "))
	flags.Uint64("seed", 0, "the search's seed (default: drawn and recorded)")
	flags.Int("trials", campaign.DefaultSettings().Trials, "end after this many trials; 0 for never")
	flags.Int("cycles", 0, "end after this many cycles")
	flags.Duration("duration", 0, "end after this much running time, such as 60h")
	flags.String("name", "", "the campaign's name")
	flags.String("suite", "", "play the tests of this CSV `file` in place of a search")
	flags.Int("stop-after", 0, "end a suite after this many failures")
	flags.SetNormalizeFunc(underscoresAsDashes)
	cmd.MarkFlagsMutuallyExclusive("suite", "strategy")
	flags.Bool("new", false, "end the folder's unfinished campaign and start a new one")
	flags.Bool("fail-on-finding", false, "exit with status 1 if failures were found")
	complete(cmd, "strategy", search.AllNames()...)
}

func addDataFlag(cmd *cobra.Command) {
	addConfigFlag(cmd)
	cmd.Flags().String("data", app.DefaultData, "the data `folder` that holds the campaigns")
	cobra.CheckErr(cmd.MarkFlagDirname("data"))
}

func addCampaignFlags(cmd *cobra.Command) {
	addDataFlag(cmd)
	cmd.Flags().Int64("campaign", 0, "the campaign's `id` (default: the latest)")
}

// addDaemonFlags adds the flags of a command that calls a running daemon.
func addDaemonFlags(cmd *cobra.Command) {
	addConfigFlag(cmd)
	cmd.Flags().String("listen", "", "the daemon's `address`; also --addr (default: the configured one, or "+daemon.DefaultAddress+")")
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "addr" {
			name = "listen"
		}
		return pflag.NormalizedName(name)
	})
}

func addJSONFlag(cmd *cobra.Command) { cmd.Flags().Bool("json", false, "print JSON") }

// underscoresAsDashes lets a flag be spelled as the method's parameter is, such as --inverse_alloc.
func underscoresAsDashes(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
}

func complete(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// isOn reports whether the command has this boolean flag, and it is set.
func isOn(cmd *cobra.Command, flag string) bool {
	on, _ := cmd.Flags().GetBool(flag)
	return on
}

// show prints a value as JSON under --json, and otherwise as text.
func show(cmd *cobra.Command, value any, writeText func(io.Writer) error) error {
	if isOn(cmd, "json") {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(value)
	}
	return writeText(cmd.OutOrStdout())
}

// writeFile writes the file that a flag names, if it names one.
func writeFile(path string, write func(io.Writer) error) error {
	if path == "" || write == nil {
		return nil
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o666)
}
