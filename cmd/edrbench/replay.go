package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"edrbench/internal/bench"
	"edrbench/internal/readout"
	"edrbench/internal/store"
	"edrbench/internal/trial"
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
	flags.StringVar(&options.trace, "trace", "", "write the frames to this `file`, as a candump log")
	flags.BoolVar(&options.all, "all", false, "show every sample of every check")
	flags.BoolVar(&options.json, "json", false, "print JSON")
	flags.BoolVar(&options.failOnFinding, "fail-on-finding", false, "exit with status 1 if the trial fails")
	cmd.MarkFlagsRequiredTogether("t-start", "t-end")
	cmd.MarkFlagsMutuallyExclusive("t-start", "control", "trial")
	return cmd
}

func (o *replayOptions) run(cmd *cobra.Command, args []string) (err error) {
	w, err := loadWorkbench(cmd)
	if err != nil {
		return err
	}
	stored, err := o.choose(cmd, w, args)
	if err != nil {
		return err
	}
	opened, err := w.open(cmd, bench.Use{TracePasses: o.trace != ""})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	shown := readout.Replay{Stored: stored}
	if !o.request.Control {
		shown.Point = &o.request.Point
	}
	if shown.Bench, err = opened.Identify(cmd.Context()); err != nil {
		return rigFault("%w", err)
	}
	if shown.Result, shown.Control, err = opened.RunAlone(cmd.Context(), o.request); err != nil {
		return &exitError{exitInterrupted, errors.New("interrupted")}
	}
	if o.json {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(shown)
	} else {
		shown.WriteText(cmd.OutOrStdout(), o.all)
	}
	return cmp.Or(err, o.writeTrace(shown.Result), o.status(shown.Result))
}

// choose settles what to play, and returns the stored trial if it is one.
func (o *replayOptions) choose(cmd *cobra.Command, w *workbench, args []string) (*store.Trial, error) {
	byFlags := cmd.Flags().Changed("t-start") || o.request.Control
	byID := len(args) > 0 || cmd.Flags().Changed("trial")
	if byFlags == byID || len(args) > 0 && cmd.Flags().Changed("trial") {
		return nil, errors.New("give either --t-start and --t-end, or --control, or a stored trial's id")
	}
	var stored *store.Trial
	if byID {
		err := readStore(cmd, func(st *store.Store) (err error) {
			if len(args) > 0 {
				if o.trial, err = strconv.ParseInt(args[0], 10, 64); err != nil {
					return fmt.Errorf("a trial's id is a number, not %q", args[0])
				}
			}
			found, err := st.Trial(o.trial)
			stored, o.request = &found, found.Request()
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if o.request.Control {
		return stored, nil
	}
	if len(o.set) > 0 {
		values := o.request.Point.More.Map()
		for _, assignment := range o.set {
			name, number, _ := strings.Cut(assignment, "=")
			value, err := strconv.ParseFloat(number, 64)
			if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
				return nil, fmt.Errorf("--set takes name=number, not %q", assignment)
			}
			values[name] = value
		}
		o.request.Point.More = trial.NewValues(values)
	}
	return stored, w.Config.Search.Check(o.request.Point)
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
