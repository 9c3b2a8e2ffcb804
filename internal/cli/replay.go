package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"edrbench/internal/app"
	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

type replayOptions struct {
	request       trial.Request
	trial         int64
	trace         string
	set           []string
	all, json     bool
	failOnFinding bool
}

func newReplayCommand() *cobra.Command {
	var options replayOptions
	cmd := &cobra.Command{
		Use:   "replay [TRIAL-ID]",
		Short: "Run one trial and show the expected against the recorded",
		Example: "  edrbench replay --t-start -4025 --t-end -300\n" +
			"  edrbench replay 17 --data edrbench-data",
		Args: cobra.MaximumNArgs(1),
		RunE: options.run,
	}
	addBenchFlags(cmd)
	addDataFlag(cmd)
	flags := cmd.Flags()
	flags.IntVar(&options.request.Point.Start, "t-start", 0, "the start of the trivial event, in `ms` from the crash")
	flags.IntVar(&options.request.Point.End, "t-end", 0, "the end of the trivial event, in `ms` from the crash")
	flags.StringArrayVar(&options.set, "set", nil, "a further parameter of the scenario, as `name=value`; repeatable")
	flags.BoolVar(&options.request.Control, "control", false, "play the crash alone")
	flags.Int64Var(&options.trial, "trial", 0, "play the stored trial with this `id` again")
	flags.Int64("campaign", 0, "take the settings that are not given from the campaign with this `id`")
	flags.StringVar(&options.trace, "trace", "", "write the frames to this `file`, as a candump log")
	flags.BoolVar(&options.all, "all", false, "show every sample of every check")
	flags.BoolVar(&options.json, "json", false, "print JSON")
	flags.BoolVar(&options.failOnFinding, "fail-on-finding", false, "exit with status 1 if the trial fails")
	cmd.MarkFlagsRequiredTogether("t-start", "t-end")
	cmd.MarkFlagsMutuallyExclusive("t-start", "control", "trial")
	return cmd
}

func (o *replayOptions) run(cmd *cobra.Command, args []string) (err error) {
	w, stored, err := o.choose(cmd, args)
	if err != nil {
		return err
	}
	if err := w.Config.Search.Check(o.request.Point); err != nil && !o.request.Control {
		return err
	}
	opened, err := w.open(cmd, app.Use{TracePasses: o.trace != ""})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	shown := report.Replay{Stored: stored}
	if !o.request.Control {
		shown.Point = &o.request.Point
	}
	if shown.Bench, err = opened.Identify(cmd.Context()); err != nil {
		return rigFault("%w", err)
	}
	if shown.Result, shown.Control, err = worker.RunSingle(cmd.Context(), opened, o.request); err != nil {
		return &exitError{exitInterrupted, errors.New("interrupted")}
	}
	if o.json {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(shown)
	} else {
		shown.WriteText(cmd.OutOrStdout(), o.all)
	}
	return cmp.Or(err, o.writeTrace(shown.Result), o.status(shown.Result))
}

// choose settles what to play and on which bench, and returns the stored trial if it is one.
func (o *replayOptions) choose(cmd *cobra.Command, args []string) (w *workbench, stored *store.Trial, err error) {
	flags := cmd.Flags()
	byID := len(args) > 0 || flags.Changed("trial")
	if byFlags := flags.Changed("t-start") || o.request.Control; byFlags == byID || len(args) > 0 && flags.Changed("trial") {
		return nil, nil, errors.New("give either --t-start and --t-end, or --control, or a stored trial's id")
	}
	if len(args) > 0 {
		if o.trial, err = strconv.ParseInt(args[0], 10, 64); err != nil {
			return nil, nil, fmt.Errorf("a trial's id is a number, not %q", args[0])
		}
	}
	if !byID && !flags.Changed("campaign") {
		w, err = loadWorkbench(cmd)
		return w, nil, cmp.Or(err, o.applySet())
	}
	var campaign store.Campaign
	err = readStore(cmd, func(st *store.Store) (err error) {
		if !byID {
			if campaign, err = chosenCampaign(cmd, st); err != nil {
				return err
			}
			stored, err = o.findTuple(st, campaign.ID)
			return err
		}
		found, err := st.Trial(o.trial)
		if err != nil {
			return err
		}
		if named, _ := flags.GetInt64("campaign"); flags.Changed("campaign") && named != found.Campaign {
			return fmt.Errorf("trial %d belongs to campaign %d", found.ID, found.Campaign)
		}
		stored, o.request = &found, found.Request()
		campaign, err = st.Campaign(found.Campaign)
		return cmp.Or(err, o.applySet())
	})
	if err == nil {
		w, err = storedWorkbench(cmd, campaign, app.ForReplay)
	}
	return w, stored, err
}

// findTuple returns the trial that gave the tuple its verdict in a campaign, if any did, and takes over its pre-crash drive.
func (o *replayOptions) findTuple(st *store.Store, campaign int64) (*store.Trial, error) {
	archive, err := st.Archive(campaign)
	if err := cmp.Or(err, o.applySet()); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(archive, func(outcome store.Outcome) bool { return outcome.Point == o.request.Point && outcome.Trial != 0 })
	if i < 0 || o.request.Control {
		return nil, nil
	}
	found, err := st.Trial(archive[i].Trial)
	o.request.Variation = found.Variation
	return &found, err
}

// applySet puts the values of --set into the tuple.
func (o *replayOptions) applySet() error {
	values := o.request.Point.Params.Map()
	for _, assignment := range o.set {
		name, number, _ := strings.Cut(assignment, "=")
		value, err := strconv.ParseFloat(number, 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("--set takes name=number, not %q", assignment)
		}
		values[name] = value
	}
	o.request.Point.Params = trial.NewParams(values)
	return nil
}

func (o *replayOptions) writeTrace(result trial.Result) error {
	if o.trace == "" || result.Trace == nil {
		return nil
	}
	var log bytes.Buffer
	if err := result.Trace(&log); err != nil {
		return err
	}
	return os.WriteFile(o.trace, log.Bytes(), 0o666)
}

func (o *replayOptions) status(result trial.Result) error {
	switch {
	case !result.Verdict.Decisive() || o.request.Control && result.Verdict != trial.Pass:
		return rigFault("no verdict on the ECU: %s", result.Detail)
	case result.Verdict == trial.Fail && o.failOnFinding:
		return &exitError{exitFindings, errors.New("the trial failed")}
	}
	return nil
}
