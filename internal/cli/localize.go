package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/localize"
	"edrbench/internal/localize/acquire"
	"edrbench/internal/localize/capture"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

type localizeOptions struct {
	captures, picture string
	finding           int
}

func newLocalizeCommand() *cobra.Command {
	var options localizeOptions
	cmd := newCommand("localize", "Find the moment of a fault and the variables to look at, from dumps of the ECU's memory",
		options.run, addBenchFlags, addCampaignFlags, addJSONFlag)
	cmd.Example = "  edrbench localize --data edrbench-data --finding 2\n" +
		"  edrbench localize --captures dumps --svg updates.svg\n" +
		"  edrbench localize --captures dumps --data edrbench-data --finding 2"
	flags := cmd.Flags()
	flags.StringVar(&options.captures, "captures", "", "analyse the captures in this `folder`, without a rig")
	flags.IntVar(&options.finding, "finding", 1, "the finding's `number`, as explain lists it; with --captures, keep the result with it")
	flags.StringVar(&options.picture, "svg", "", "draw the updates over time in this `file`")
	cobra.CheckErr(cmd.MarkFlagDirname("captures"))
	return cmd
}

func (o *localizeOptions) run(cmd *cobra.Command, _ []string) error {
	set, keep, err := o.load(cmd)
	if err != nil {
		return orInterrupted(cmd, err)
	}
	progress := newProgressLine(cmd)
	result, err := localize.Analyse(cmd.Context(), set, progress.drawShare)
	progress.finish()
	if err != nil {
		return orInterrupted(cmd, err)
	}
	err = errors.Join(show(cmd, result, result.WriteText), writeFile(o.picture, result.WriteSVG))
	if !keep {
		return err
	}
	settings, keepErr := loadConfig(cmd)
	if keepErr == nil {
		keepErr = localize.SaveResult(settings.Data, result)
	}
	return errors.Join(err, keepErr)
}

// load returns the captures, and whether their result belongs in the data folder.
func (o *localizeOptions) load(cmd *cobra.Command) (set *capture.Set, keep bool, err error) {
	if o.captures != "" {
		if set, err = capture.Load(o.captures); err != nil || !cmd.Flags().Changed("finding") {
			return set, false, err
		}
	}
	var failure app.Failure
	err = readCampaign(cmd, (*store.Store).Latest, func(st *store.Store, chosen store.Campaign) (err error) {
		failure, err = app.FindFailure(st, chosen, o.finding)
		return err
	})
	if err != nil {
		return nil, false, err
	} else if set != nil {
		return set, true, failure.Attach(set)
	}
	err = onStoredBench(cmd, failure.Campaign, app.ForReplay, func(s *session) error {
		defer s.stderr.finish()
		return s.onECU(app.Use{Polls: true}, func(opened *app.Opened, identified trial.Target) (err error) {
			set, err = s.Capture(cmd.Context(), opened, identified, failure, s.log, s.captureProgress())
			return err
		})
	})
	return set, true, err
}

// captureProgress draws a bar on a terminal, and elsewhere logs each run as it begins.
func (s *session) captureProgress() func(acquire.Progress) {
	var step string
	return func(progress acquire.Progress) {
		if !s.stderr.terminal && progress.Step != step {
			s.log.Info("playing "+progress.Step, zap.Int("trial", progress.Done), zap.Int("of", progress.Total))
		}
		step = progress.Step
		s.stderr.draw(fmt.Sprintf("%s, trial %d of %d", step, progress.Done, progress.Total), progress.Done, progress.Total)
	}
}
