package cli

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/app/version"
	"edrbench/internal/campaign"
	"edrbench/internal/input/table"
	"edrbench/internal/input/userfile"
	"edrbench/internal/search/listed"
	"edrbench/internal/search/strategies"
	"edrbench/internal/store"
	"edrbench/internal/suite"
	"edrbench/internal/web/metrics"
	"edrbench/internal/worker"
)

// daemon is what run and serve have in common: a store, a rig and the controller between them.
type daemon struct {
	*workbench
	store      *store.Store
	rig        *app.Opened
	metrics    *metrics.Metrics
	controller *campaign.Controller
	setup      campaign.Setup
}

func openDaemon(cmd *cobra.Command) (*daemon, error) {
	w, err := loadWorkbench(cmd)
	if err != nil {
		return nil, err
	}
	for _, problem := range w.Config.Search.Problems() {
		w.log.Warn(problem.Message)
	}
	d := &daemon{workbench: w, metrics: metrics.New(version.String()), setup: w.Campaign(version.String())}
	d.setup.New, _ = cmd.Flags().GetBool("new")
	if err := d.takeSuite(cmd); err != nil {
		return nil, err
	}
	if d.store, err = store.Open(w.Config.Data); err != nil {
		return nil, err
	}
	if d.rig, err = w.open(cmd, app.Use{}); err != nil {
		return nil, errors.Join(err, d.store.Close())
	}
	d.controller = campaign.NewController(d.store, worker.Worker{Bench: d.rig, Settings: d.setup.Hash()}, w.log, d.metrics, w.stderr, d.realTimeWarning())
	return d, nil
}

// takeSuite puts the tests of --suite in the search's place.
func (d *daemon) takeSuite(cmd *cobra.Command) error {
	path, _ := cmd.Flags().GetString("suite")
	stopAfter, _ := cmd.Flags().GetInt("stop-after")
	switch {
	case stopAfter < 0 || stopAfter > 0 && path == "":
		return errors.New("--stop-after is a number of failures, and goes with --suite")
	case path == "":
		return nil
	}
	content, err := userfile.Read(path, table.MaxFileSize)
	if err != nil {
		return err
	}
	search := &d.setup.Search
	tests, err := userfile.Parse(content, d.Config.Encoding, func(text []byte) ([]listed.Test, error) { return suite.Read(text, search.Domain()) })
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	search.Strategy, search.Suite, search.KnownFailures = strategies.Listed, listed.Suite{Tests: tests, StopAfter: stopAfter}, nil
	// The bench file's budget is that of a search.
	if !cmd.Flags().Changed("trials") {
		d.setup.Settings.Trials = len(tests)
	}
	if !cmd.Flags().Changed("cycles") {
		d.setup.Settings.Cycles = 0
	}
	if !cmd.Flags().Changed("duration") {
		d.setup.Settings.Duration = 0
	}
	return search.Validate()
}

// realTimeWarning says once, when the rig has connected, what it costs to have no real-time priority.
func (d *daemon) realTimeWarning() campaign.Observer {
	warn := sync.OnceFunc(func() {
		d.log.Warn("no real-time priority: on a busy machine frames leave late, and such trials are inconclusive and "+
			"run again, which costs rig time but no verdict", zap.String("remedy", "LimitRTPRIO in the unit, or rtprio in limits.conf"))
	})
	return campaign.ObserverFunc(func(event campaign.Event) {
		if event.Trial != nil && event.Trial.Phases.Play > 0 && !d.rig.Health().RealTime {
			warn()
		}
	})
}

func (d *daemon) close() error { return errors.Join(d.rig.Close(), d.store.Close()) }

// campaignError takes what ends a campaign for a fault of the rig's machine, unless the user can mend it in the settings.
func campaignError(err error) error {
	_, mismatch := errors.AsType[*campaign.MismatchError](err)
	_, input := errors.AsType[*campaign.InputError](err)
	if err == nil || mismatch || input {
		return err
	}
	return rigFault("%w", err)
}

// findingsError gives the exit status of the campaign's result. Failures come first, since no further test can undo them.
func findingsError(cmd *cobra.Command, status campaign.Status) error {
	gate, _ := cmd.Flags().GetBool("fail-on-finding")
	var incomplete error
	if !status.Complete {
		incomplete = fmt.Errorf("incomplete: %s", cmp.Or(status.Shortfall, "the campaign is unfinished"))
	}
	switch {
	case gate && status.Failures > 0:
		return &exitError{status: exitFindings, err: errors.Join(errors.New("failures were found"), incomplete)}
	case incomplete == nil, !gate && cmd.Name() == "serve":
		// A service may be shut down at any time, and that is no error.
		return nil
	}
	return &exitError{status: exitRigFault, err: incomplete}
}
