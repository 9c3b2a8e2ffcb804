package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"edrbench/internal/localize"
	"edrbench/internal/localize/capture"
	"edrbench/internal/report"
	"edrbench/internal/store"
)

type localizeOptions struct {
	captures, picture string
	finding           int
	json              bool
}

func newLocalizeCommand() *cobra.Command {
	var options localizeOptions
	cmd := &cobra.Command{
		Use:   "localize",
		Short: "Find the moment of a fault and the variables to look at, from dumps of the ECU's memory",
		Example: "  edrbench localize --data edrbench-data --finding 2\n" +
			"  edrbench localize --captures dumps --svg updates.svg\n" +
			"  edrbench localize --captures dumps --data edrbench-data --finding 2",
		Args: cobra.NoArgs,
		RunE: options.run,
	}
	addBenchFlags(cmd)
	addDataFlag(cmd)
	addCampaignFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&options.captures, "captures", "", "analyse the captures in this `folder`, without a rig")
	flags.IntVar(&options.finding, "finding", 1, "the finding's `number`, as explain lists it; with --captures, keep the result with it")
	flags.StringVar(&options.picture, "svg", "", "draw the updates over time in this `file`")
	flags.BoolVar(&options.json, "json", false, "print JSON")
	cobra.CheckErr(cmd.MarkFlagDirname("captures"))
	return cmd
}

func (o *localizeOptions) run(cmd *cobra.Command, _ []string) error {
	set, keep, err := o.load(cmd)
	if err != nil {
		return err
	}
	result, err := localize.Analyse(cmd.Context(), set, analysisProgress(cmd.ErrOrStderr()))
	if err != nil && cmd.Context().Err() != nil {
		return &exitError{exitInterrupted, errors.New("interrupted")}
	} else if err != nil {
		return err
	}
	if o.json {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(result)
	} else {
		err = result.WriteText(cmd.OutOrStdout())
	}
	if keep {
		err = errors.Join(err, keepResult(cmd, result))
	}
	return errors.Join(err, o.writePicture(result))
}

// load returns the captures, and whether their result belongs in the data folder.
func (o *localizeOptions) load(cmd *cobra.Command) (set *capture.Set, keep bool, err error) {
	if o.captures == "" {
		set, err = captureOnRig(cmd, o.finding)
		return set, true, err
	}
	if set, err = capture.Load(o.captures); err != nil || !cmd.Flags().Changed("finding") {
		return set, false, err
	}
	return set, true, readStore(cmd, func(st *store.Store) error {
		chosen, err := chosenCampaign(cmd, st)
		if err != nil {
			return err
		}
		finding, err := report.Finding(st, chosen, o.finding)
		if err != nil {
			return err
		}
		set.Origin.Campaign, set.Origin.Finding = chosen.ID, o.finding
		switch tuple := set.WithRole(capture.Failing)[0].Tuple; {
		case tuple == nil:
			return errors.New(`to keep the result with a finding, the failing run needs its "tuple" in the manifest`)
		case !finding.Encloses(chosen.Search.Ranges(), *tuple):
			return fmt.Errorf("the failing run's tuple %v is outside finding %d: %s", tuple, o.finding, finding.Rule)
		}
		return nil
	})
}

func keepResult(cmd *cobra.Command, result localize.Result) error {
	dir, err := dataDir(cmd)
	if err != nil {
		return err
	}
	return localize.SaveResult(dir, result)
}

func (o *localizeOptions) writePicture(result localize.Result) error {
	if o.picture == "" {
		return nil
	}
	var picture bytes.Buffer
	if err := result.WriteSVG(&picture); err != nil {
		return err
	}
	return os.WriteFile(o.picture, picture.Bytes(), 0o666)
}

func analysisProgress(out io.Writer) localize.Progress {
	if !isTerminal(out) {
		return nil
	}
	const steps = 100
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(out), progressbar.OptionClearOnFinish(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetWidth(25), progressbar.OptionSetPredictTime(false))
	return func(step string, done float64) {
		bar.Describe(step)
		// A bar that cannot be drawn is no reason to stop.
		_ = bar.Set(int(done * steps))
	}
}
