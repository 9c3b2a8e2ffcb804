package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"edrbench/internal/app"
	"edrbench/internal/app/daemon"
	"edrbench/internal/app/version"
	"edrbench/internal/campaign"
	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/worker"
)

func newRunCommand() *cobra.Command {
	cmd := newCommand("run", "Run one campaign, or resume the unfinished one, and say what it found",
		onDaemon(app.ForRun, runCampaign), addRunFlags)
	cmd.Long = cmd.Short + ".\n\n" +
		"Exit status: 0 when the campaign completes, 1 if it found failures under --fail-on-finding,\n" +
		"2 for bad usage or configuration, 3 for a rig fault or an incomplete campaign,\n" +
		"130 if it was interrupted."
	cmd.Flags().String("listen", "", "serve /metrics and the console on this `address` (default: do not listen)")
	return cmd
}

func runCampaign(s *session, d *daemon.Daemon) error {
	status, err := s.runToEnd(d)
	if err != nil {
		return err
	}
	stored, err := d.Store.Campaign(status.Campaign)
	if err == nil {
		_, err = showSummary(s.cmd, d.Store, stored)
	}
	return cmp.Or(err, findingsError(s.cmd, status))
}

// runToEnd does one campaign, and gives its error an exit status.
func (s *session) runToEnd(d *daemon.Daemon) (campaign.Status, error) {
	if s.Config.Listen != "" {
		if err := d.Listen(s.Config.Listen); err != nil {
			return campaign.Status{}, err
		}
	}
	status, err := d.Run(s.cmd.Context())
	s.stderr.finish()
	if fault, ok := errors.AsType[*worker.RigError](err); ok {
		if fault.Opening && len(fault.Result.Evidence.Checks) > 0 {
			report.WriteChecks(s.cmd.ErrOrStderr(), fault.Result.Evidence.Checks, false)
		}
		err = rigFault("%w\n`edrbench doctor`, with the same bench flags, checks the bench step by step", err)
	} else if errors.Is(err, context.Canceled) {
		err = &exitError{exitInterrupted, fmt.Errorf("interrupted after %d trials; the same command resumes the campaign", status.Tested)}
	}
	return status, err
}

func newServeCommand() *cobra.Command {
	cmd := newCommand("serve", "Run as a daemon: resume or start the campaign, outwait rig faults, and stay up",
		onDaemon(app.ForServe, serveCampaigns), addRunFlags, addLockingFlag)
	cmd.Flags().String("listen", daemon.DefaultAddress, "the `address` of /metrics and the console")
	cmd.Flags().Bool("paused", false, "hold the campaign until it is stepped or resumed")
	return cmd
}

func serveCampaigns(s *session, d *daemon.Daemon) error {
	if err := d.Listen(cmp.Or(s.Config.Listen, daemon.DefaultAddress)); err != nil {
		return err
	}
	defer s.stderr.finish()
	return cmp.Or(d.Serve(s.cmd.Context()), findingsError(s.cmd, d.Controller.Status()))
}

// onDaemon makes a command's body from one that needs a daemon. The data folder's unfinished campaign
// supplies the settings that are not given.
func onDaemon(purpose app.Purpose, body func(*session, *daemon.Daemon) error) runner {
	run := func(s *session) error {
		setup, err := s.searchSetup()
		if err != nil {
			return err
		}
		return s.withDaemon(setup, body)
	}
	return func(cmd *cobra.Command, args []string) error {
		switch unfinished, err := toResume(cmd); {
		case err != nil:
			return err
		case unfinished == nil:
			return onBench(app.Compile, run)(cmd, args)
		case unfinished.Conformance != nil && purpose != app.ForServe:
			return otherKind(*unfinished, "a conformance check", "conform")
		default:
			return onStoredBench(cmd, *unfinished, purpose, run)
		}
	}
}

// toResume returns the data folder's unfinished campaign. It is nil if there is none, and under --new.
func toResume(cmd *cobra.Command) (*store.Campaign, error) {
	settings, err := loadConfig(cmd)
	if err != nil || isOn(cmd, "new") {
		return nil, err
	}
	unfinished, found, err := app.Resumable(settings.Data)
	if err != nil || !found {
		return nil, err
	}
	return &unfinished, nil
}

func (s *session) campaignSetup() campaign.Setup {
	setup := s.Campaign(version.String())
	setup.New, setup.Paused, setup.AllowLocking = isOn(s.cmd, "new"), isOn(s.cmd, "paused"), isOn(s.cmd, "allow-locking")
	return setup
}

// searchSetup is the configured search, or the suite that takes its place.
func (s *session) searchSetup() (setup campaign.Setup, err error) {
	for _, problem := range s.Config.Search.Problems() {
		s.log.Warn(problem.Message)
	}
	flags, setup := s.cmd.Flags(), s.campaignSetup()
	suite, _ := flags.GetString("suite")
	if stopAfter, _ := flags.GetInt("stop-after"); stopAfter < 0 || stopAfter > 0 && suite == "" {
		err = errors.New("--stop-after is a number of failures, and goes with --suite")
	} else if suite != "" {
		err = s.Config.TakeSuite(&setup, suite, stopAfter, flags.Changed)
	}
	return setup, err
}

// withDaemon opens the data folder and the rig or the fleet, and runs body.
func (s *session) withDaemon(setup campaign.Setup, body func(*session, *daemon.Daemon) error) error {
	var d *daemon.Daemon
	var err error
	if fleetSetting(s.cmd, "fleet") != "" {
		d, err = s.openFleet(setup)
	} else if err = s.Config.CheckPrograms(); err == nil {
		d, err = daemon.Open(s.Setup, setup, func() (*app.Opened, error) { return s.open(app.Use{}) }, s.log, s.stderr)
	}
	if errors.Is(err, store.ErrDiskFull) && s.cmd.Name() != "serve" {
		return rigFault("%w", err)
	} else if err != nil {
		return err
	}
	return errors.Join(body(s, d), d.Close())
}

// findingsError gives the exit status of the campaign's result.
func findingsError(cmd *cobra.Command, status campaign.Status) error {
	gate := isOn(cmd, "fail-on-finding")
	if !gate && cmd.Name() == "serve" {
		// A service may be shut down at any time, and that is no error.
		return nil
	}
	return resultError(gate && status.Failures+status.OutlineFailures+status.Defects > 0, status.Completeness)
}
