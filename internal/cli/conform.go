package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/app/daemon"
	"edrbench/internal/campaign"
	"edrbench/internal/conform"
	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func newConformCommand() *cobra.Command {
	cmd := newCommand("conform", "Check the regulation clause by clause, or resume the unfinished check",
		runConform, addBenchFlags, addDataFlag, addJSONFlag, addLockingFlag, addFleetFlags)
	cmd.Long = cmd.Short + ".\n\n" +
		"Exit status: 0 if no clause fails, 1 if one does, 2 for bad usage or configuration,\n" +
		"3 for a rig fault or an inconclusive clause, 130 if it was interrupted."
	cmd.Example = "  edrbench conform --config bench.yaml\n  edrbench conform --only trigger --only pre_crash --json"
	flags := cmd.Flags()
	flags.StringSlice("only", nil, "check only this `topic`; repeatable: "+strings.Join(conform.Topics(), ", "))
	flags.Uint64("seed", 0, "the seed of the drives before the crashes (default: drawn and recorded)")
	flags.String("name", "", "the campaign's name")
	flags.Bool("new", false, "end the folder's unfinished campaign and start a new one")
	flags.String("listen", "", "serve /metrics and the console on this `address` (default: do not listen)")
	complete(cmd, "only", conform.Topics()...)
	return cmd
}

func addLockingFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("allow-locking", false, "allow the conformance tests that lock records for good, which spends the ECU")
}

func runConform(cmd *cobra.Command, args []string) error {
	options := conform.Options{AllowLocking: isOn(cmd, "allow-locking")}
	options.Only, _ = cmd.Flags().GetStringSlice("only")
	body := func(s *session) error { return s.conform(options) }
	unfinished, err := toResume(cmd)
	switch {
	case err != nil:
		return err
	case unfinished == nil:
		return onBench(app.CompileUnjudged, body)(cmd, args)
	case unfinished.Conformance == nil:
		return otherKind(*unfinished, "a search", "run")
	case len(options.Only) == 0:
		options.Only = unfinished.Conformance.Only
	}
	return onStoredBench(cmd, *unfinished, app.ForRun, body)
}

// otherKind refuses to touch an unfinished campaign that another command started.
func otherKind(unfinished store.Campaign, kind, command string) error {
	return fmt.Errorf("campaign %d is %s, and is unfinished; `edrbench %s` resumes it\n"+
		"Add --new to stop it and start another, or choose another folder with --data", unfinished.ID, kind, command)
}

func (s *session) conform(options conform.Options) error {
	catalogue, err := s.Conformance(options)
	if err != nil {
		return err
	}
	if len(catalogue.Points()) == 0 {
		s.log.Warn("none of these clauses can be tested on this bench, so nothing is played or stored")
		matrix := report.Matrix{Regulation: s.Judge.Rules.Title, Clauses: conform.Summarise(catalogue.Clauses, nil)}
		return show(s.cmd, matrix, matrix.WriteText)
	}
	setup := s.campaignSetup()
	if err := s.TakeCatalogue(&setup, catalogue, options); err != nil {
		return err
	}
	s.log.Info("checking the clauses of "+s.Judge.Rules.Title, zap.Int("clauses", len(catalogue.Clauses)), zap.Int("tests", len(catalogue.Points())))
	s.warnOfLocking(catalogue)
	return s.withDaemon(setup, runCatalogue)
}

func (s *session) warnOfLocking(catalogue *conform.Catalogue) {
	if slots := catalogue.SlotsLocked(); slots > 0 {
		s.log.Warn(fmt.Sprintf("the locking tests run last, and may lock %s for good", english.Plural(slots, "record slot", "")))
	}
}

// runCatalogue shows the matrix even if the rig broke down, since no further test can undo a failed clause.
func runCatalogue(s *session, d *daemon.Daemon) error {
	status, runErr := s.runToEnd(d)
	if runErr != nil && (exitStatus(runErr) != exitRigFault || status.Tested == 0) {
		return runErr
	}
	stored, err := d.Store.Campaign(status.Campaign)
	if err != nil {
		return cmp.Or(runErr, err)
	}
	summary, err := showSummary(s.cmd, d.Store, stored)
	if err != nil {
		return errors.Join(err, runErr)
	}
	return clausesError(summary.Study.Matrix, status, runErr)
}

func clausesError(matrix *report.Matrix, status campaign.Status, runErr error) error {
	incomplete := runErr
	if undecided := matrix.Count(trial.Inconclusive); runErr == nil && !status.Complete {
		incomplete = rigFault("incomplete: %s", status.Shortfall)
	} else if runErr == nil && undecided > 0 {
		incomplete = rigFault("incomplete: %s inconclusive", english.Plural(undecided, "clause is", "clauses are"))
	}
	if failed := matrix.Count(trial.Fail); failed > 0 {
		return &exitError{exitFindings, errors.Join(fmt.Errorf("%s failed", english.Plural(failed, "clause", "")), incomplete)}
	}
	return incomplete
}

// storedCatalogue rebuilds the catalogue of a conformance campaign, to play one of its trials again.
func (s *session) storedCatalogue(stored *store.Conformance, point trial.Point) (*conform.Catalogue, error) {
	locks := conform.Locks(point)
	if locks && !isOn(s.cmd, "allow-locking") {
		return nil, fmt.Errorf("the test of %s may lock records for good; add --allow-locking to play it", conform.TestName(point))
	}
	catalogue, err := s.Conformance(conform.Options{AllowLocking: locks, Only: stored.Only})
	if err == nil {
		s.warnOfLocking(catalogue)
	}
	return catalogue, err
}
