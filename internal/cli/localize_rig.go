package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/localize/acquire"
	"edrbench/internal/localize/capture"
	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// storedFailure is a finding's example, with the campaign that it belongs to.
type storedFailure struct {
	campaign store.Campaign
	finding  int
	point    trial.Point
	archive  []trial.Outcome
}

// captureOnRig records the ECU's memory around a finding, on the campaign's bench, and saves it in the data folder.
func captureOnRig(cmd *cobra.Command, finding int) (set *capture.Set, err error) {
	failure, err := readFailure(cmd, finding)
	if err != nil {
		return nil, err
	}
	w, err := storedWorkbench(cmd, failure.campaign, app.ForReplay)
	if err != nil {
		return nil, err
	}
	opened, err := w.open(cmd, app.Use{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	identified, err := opened.Identify(cmd.Context())
	if err != nil {
		return nil, rigFault("%w", err)
	}
	session, err := w.planCapture(opened, identified, failure)
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(w.Config.Data, "localize")
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	set, err = session.Capture(cmd.Context())
	w.stderr.finish()
	if cmd.Context().Err() != nil {
		return nil, &exitError{exitInterrupted, errors.New("interrupted")}
	} else if err != nil {
		return nil, rigFault("%w", err)
	}
	set.Origin = capture.Origin{Bench: identified, Campaign: failure.campaign.ID, Finding: finding}
	w.saveCapture(set, folder)
	return set, nil
}

func readFailure(cmd *cobra.Command, finding int) (storedFailure, error) {
	failure := storedFailure{finding: finding}
	err := readStore(cmd, func(st *store.Store) (err error) {
		if failure.campaign, err = chosenCampaign(cmd, st); err != nil {
			return err
		}
		found, err := report.Finding(st, failure.campaign, finding)
		if err != nil {
			return err
		}
		archive, err := st.Archive(failure.campaign.ID)
		failure.point, failure.archive = found.Example, store.Plain(archive)
		return err
	})
	return failure, err
}

// planCapture checks all that can be checked without rig time, and says how much the capture needs.
func (w *workbench) planCapture(opened *app.Opened, identified trial.Target, failure storedFailure) (*acquire.Session, error) {
	switch before := failure.campaign.Bench; {
	case identified.Simulated && !before.Simulated:
		return nil, fmt.Errorf("campaign %d was not run on the simulated ECU; name the real one's --interface", failure.campaign.ID)
	case identified.ECU != before.ECU:
		w.log.Warn("the ECU is not the campaign's", zap.String("campaign", before.ECU), zap.String("now", identified.ECU))
	}
	options, err := w.Memory(opened, identified)
	if err != nil {
		return nil, err
	}
	options.Space, options.Failing, options.Archive = failure.campaign.Search.Space, failure.point, failure.archive
	options.OnNote, options.OnPass = func(note string) { w.log.Info(note) }, w.captureProgress()
	session, err := acquire.New(options)
	if err != nil {
		return nil, w.Config.Blame(err)
	}
	estimate, clock := session.Estimate(), "of rig time"
	if identified.Bus == trial.BusSim {
		clock += ", which passes in seconds on this bus"
	}
	w.log.Info(fmt.Sprintf("capturing finding %d from %v: %d bytes in %d windows need up to %d trials and %v %s; memory that never changes shortens it",
		failure.finding, failure.point, estimate.Bytes, estimate.Windows, estimate.Passes, estimate.RigTime, clock))
	return session, nil
}

// captureProgress draws a bar on a terminal, and elsewhere logs each run as it begins.
func (w *workbench) captureProgress() func(acquire.Progress) {
	line, step := w.stderr, ""
	return func(progress acquire.Progress) {
		if !line.terminal {
			if progress.Step != step {
				w.log.Info("playing "+progress.Step, zap.Int("trial", progress.Done), zap.Int("of", progress.Total))
			}
			step = progress.Step
			return
		}
		line.mutex.Lock()
		defer line.mutex.Unlock()
		if line.bar == nil {
			line.bar = progressbar.NewOptions(progress.Total, progressbar.OptionSetWriter(line.out), progressbar.OptionShowCount(),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetWidth(25))
		}
		// The total may still grow, and a bar that has been full is not drawn again.
		line.bar.ChangeMax(max(progress.Total, progress.Done+1))
		line.bar.Describe(progress.Step)
		_ = line.bar.Set(progress.Done)
	}
}

// saveCapture only warns of a failure, so that hours of rig time still end in a result.
func (w *workbench) saveCapture(set *capture.Set, folder string) {
	name := fmt.Sprintf("capture-%d-%d-%s-", set.Origin.Campaign, set.Origin.Finding, time.Now().UTC().Format("20060102T150405"))
	dir, err := os.MkdirTemp(folder, name)
	if err == nil {
		err = cmp.Or(os.Chmod(dir, 0o755), set.Save(dir))
	}
	if err != nil {
		w.log.Warn("the captures could not be saved", zap.Error(err))
		return
	}
	w.log.Info("the captures are saved; --captures analyses them again without the rig", zap.String("folder", dir))
}
