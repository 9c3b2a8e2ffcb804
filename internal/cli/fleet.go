package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"edrbench/internal/app"
	"edrbench/internal/app/daemon"
	"edrbench/internal/app/version"
	"edrbench/internal/campaign"
	"edrbench/internal/config"
	"edrbench/internal/fleet"
	"edrbench/internal/input"
)

func addAccessFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("fleet-creds", "", "a NATS credentials `file`, in place of "+fleet.EnvToken)
	flags.String("fleet-ca", "", "a PEM `file` with the issuer of the server's certificate (default: the system's issuers)")
	flags.String("fleet-cert", "", "a PEM `file` with the TLS certificate of the embedded server, or else of this client")
	flags.String("fleet-key", "", "a PEM `file` with the key of that certificate")
}

// addFleetFlags adds the flags that hand a campaign's trials to workers.
func addFleetFlags(cmd *cobra.Command) {
	cmd.Flags().String("fleet", "", "drive no rig, and wait for workers: on this `address`, or on the NATS server at a nats:// URL")
	cmd.Flags().Duration("fleet-lease", fleet.DefaultLease, "how long a silent worker keeps its jobs")
	addAccessFlags(cmd)
}

// fleetSetting is a flag's value, or else that of its environment variable.
func fleetSetting(cmd *cobra.Command, flag string) string {
	if cmd.Flags().Changed(flag) {
		return cmd.Flag(flag).Value.String()
	}
	return strings.TrimSpace(os.Getenv(config.VariableOf(flag)))
}

func (s *session) fleetOptions() fleet.Options {
	access := fleet.Access{
		Address: fleetSetting(s.cmd, "fleet"), Token: fleetSetting(s.cmd, "fleet-token"), Credentials: fleetSetting(s.cmd, "fleet-creds"),
		CA: fleetSetting(s.cmd, "fleet-ca"), Certificate: fleetSetting(s.cmd, "fleet-cert"), Key: fleetSetting(s.cmd, "fleet-key"),
	}
	return fleet.Options{Access: access, Dir: s.Config.Data, Version: version.String(), Facts: s.FleetFacts(), Log: s.log}
}

// openFleet opens a daemon that drives no rig. Only serve waits for ever for an outside server.
func (s *session) openFleet(setup campaign.Setup) (*daemon.Daemon, error) {
	lease, err := time.ParseDuration(cmp.Or(fleetSetting(s.cmd, "fleet-lease"), fleet.DefaultLease.String()))
	if err := input.Under("--fleet-lease", cmp.Or(err, input.InRange("the lease", lease, time.Second, time.Hour))); err != nil {
		return nil, err
	}
	for _, flag := range []string{"interface", "diagnostics-interface", "fault"} {
		if s.cmd.Flags().Changed(flag) {
			s.log.Warn(fmt.Sprintf("--%s has no effect with --fleet; give it to `edrbench worker`", flag))
		}
	}
	ctx := s.cmd.Context()
	if patience := setup.Settings.GiveUpAfter; patience > 0 && s.cmd.Name() != "serve" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	d, err := daemon.OpenFleet(ctx, s.Setup, setup, s.fleetOptions(), lease, s.stderr)
	return d, orInterrupted(s.cmd, err)
}

func newWorkerCommand() *cobra.Command {
	cmd := newCommand("worker", "Play the trials of a fleet's campaigns on one rig",
		onBench(app.CompileUnjudged, runWorker), addBenchFlags, addDataFlag, addAccessFlags, addLockingFlag)
	cmd.Long = cmd.Short + ".\n\n" +
		"It outwaits the server and the daemon, and stays up between campaigns.\n" +
		"Exit status: 0 after a signal, 2 for bad usage or if it is refused, 3 if the rig needs a person."
	cmd.Example = "  " + fleet.EnvToken + "=... edrbench worker --fleet nats://127.0.0.1:4222 --rig left --config bench.yaml --interface can0"
	cmd.Flags().String("fleet", "", "the `URL` of the fleet's server, such as nats://127.0.0.1:4222")
	cmd.Flags().String("rig", "", "the rig's `name` in results and metrics")
	return cmd
}

func runWorker(s *session) error {
	options, allowLocking := s.fleetOptions(), isOn(s.cmd, "allow-locking")
	name, _ := s.cmd.Flags().GetString("rig")
	if err := cmp.Or(
		input.Require(options.Address != "" && name != "", "a worker needs --fleet and --rig"), fleet.CheckName(name), s.Config.CheckPrograms(),
	); err != nil {
		return err
	}
	opened, err := s.open(app.Use{})
	if err != nil {
		return err
	}
	return errors.Join(daemon.Work(s.cmd.Context(), &fleet.Worker{
		Options: options, Name: name, Rig: app.FleetRig{Opened: opened, AllowLocking: allowLocking},
		AllowsLocking: allowLocking, StallAfter: s.Config.Campaign.StallAfter,
	}), opened.Close())
}
