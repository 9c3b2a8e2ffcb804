package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/conform"
	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

type replayOptions struct {
	request trial.Request
	trial   int64
	trace   string
	rig     string
	set     []string
	// stored is the trial that is played again, if there is one.
	stored *store.Trial
	// storedECU is the ECU that the campaign, or its chosen rig, had.
	storedECU string
	// conformance is set if that trial is one of a conformance check.
	conformance *store.Conformance
}

func newReplayCommand() *cobra.Command {
	var options replayOptions
	cmd := newCommand("replay [TRIAL-ID]", "Run one trial and show the expected against the recorded",
		options.run, addBenchFlags, addDataFlag, addJSONFlag, addLockingFlag)
	cmd.Example = "  edrbench replay --t-start -4025 --t-end -300\n" +
		"  edrbench replay 17 --data edrbench-data"
	flags := cmd.Flags()
	flags.IntVar(&options.request.Point.Start, "t-start", 0, "the start of the trivial event, in `ms` from the crash")
	flags.IntVar(&options.request.Point.End, "t-end", 0, "the end of the trivial event, in `ms` from the crash")
	flags.StringArrayVar(&options.set, "set", nil, "a further parameter of the scenario, as `name=value`; repeatable")
	flags.BoolVar(&options.request.Control, "control", false, "play the crash alone")
	flags.Int64Var(&options.trial, "trial", 0, "play the stored trial with this `id` again")
	flags.Int64("campaign", 0, "take the settings that are not given from the campaign with this `id`")
	flags.StringVar(&options.rig, "rig", "", "take the bench of the rig with this `name` in a fleet's campaign")
	flags.StringVar(&options.trace, "trace", "", "write the frames to this `file`, as a candump log")
	flags.Bool("all", false, "show every sample of every check")
	flags.Bool("fail-on-finding", false, "exit with status 1 if the trial fails")
	cmd.MarkFlagsRequiredTogether("t-start", "t-end")
	cmd.MarkFlagsMutuallyExclusive("t-start", "control", "trial")
	return cmd
}

// run works out what to play, and on which bench.
func (o *replayOptions) run(cmd *cobra.Command, args []string) (err error) {
	flags := cmd.Flags()
	byID := len(args) > 0 || flags.Changed("trial")
	if byFlags := flags.Changed("t-start") || o.request.Control; byFlags == byID || len(args) > 0 && flags.Changed("trial") {
		return errors.New("give either --t-start and --t-end, or --control, or a stored trial's id")
	}
	if len(args) > 0 {
		if o.trial, err = strconv.ParseInt(args[0], 10, 64); err != nil {
			return fmt.Errorf("a trial's id is a number, not %q", args[0])
		}
	}
	if err := o.applySet(); err != nil {
		return err
	}
	if !byID && !flags.Changed("campaign") {
		if o.rig != "" {
			return errors.New("--rig needs --campaign or a stored trial's id")
		}
		return onBench(app.Compile, o.play)(cmd, args)
	}
	var campaign store.Campaign
	err = readStore(cmd, func(st *store.Store) error {
		id, _ := flags.GetInt64("campaign")
		if byID {
			found, err := st.Trial(o.trial)
			if err != nil {
				return err
			} else if flags.Changed("campaign") && id != found.Campaign {
				return fmt.Errorf("trial %d belongs to campaign %d", found.ID, found.Campaign)
			}
			o.stored, o.request, id = &found, found.Request(), found.Campaign
		}
		if campaign, err = st.Campaign(id); err != nil || byID || o.request.Control {
			return cmp.Or(err, o.applySet(), o.chooseRig(st, &campaign))
		}
		// A point that the campaign has tested gets the same drive before the crash.
		if o.stored, err = app.TrialAt(st, id, o.request.Point); o.stored != nil {
			o.request.Variation = o.stored.Variation
		}
		return cmp.Or(err, o.chooseRig(st, &campaign))
	})
	if err != nil {
		return err
	}
	if byID && campaign.Conformance != nil {
		if len(o.set) > 0 {
			return errors.New("a conformance test has no parameters to --set")
		}
		o.conformance = campaign.Conformance
	}
	o.storedECU = campaign.Bench.ECU
	return onStoredBench(cmd, campaign, app.ForReplay, o.play)
}

// chooseRig gives a fleet's campaign the bench and the model of the named rig, or else of the stored trial's.
func (o *replayOptions) chooseRig(st *store.Store, campaign *store.Campaign) error {
	rigs, err := st.Rigs(campaign.ID)
	switch {
	case o.rig != "" && !slices.ContainsFunc(rigs, func(rig store.Rig) bool { return rig.Name == o.rig }):
		return cmp.Or(err, fmt.Errorf("campaign %d has no rig %q", campaign.ID, o.rig))
	case o.rig != "" && (o.stored == nil || o.stored.Rig != o.rig):
		*campaign = rigs.At(*campaign, store.Trial{ID: math.MaxInt64, Rig: o.rig})
	case o.stored != nil:
		// The rig may have had another ECU since.
		*campaign = rigs.At(*campaign, *o.stored)
	}
	return err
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

func (o *replayOptions) play(s *session) (err error) {
	shown := report.Replay{Stored: o.stored}
	if !o.request.Control {
		shown.Point = &o.request.Point
	}
	var catalogue *conform.Catalogue
	if o.conformance != nil {
		shown.Test = conform.TestName(o.request.Point)
		catalogue, err = s.storedCatalogue(o.conformance, o.request.Point)
	} else if !o.request.Control {
		err = s.Config.Search.Check(o.request.Point)
	}
	if err != nil {
		return err
	}
	return s.onECU(app.Use{TracePasses: o.trace != ""}, func(opened *app.Opened, identified trial.Target) (err error) {
		shown.Bench = identified
		if o.storedECU != "" && o.storedECU != identified.ECU {
			s.log.Warn("this is not the ECU that the campaign tested, so the verdict may differ", zap.String("tested", o.storedECU))
		}
		switch {
		case catalogue != nil:
			shown.Result, shown.Control, err = worker.RunSingle(s.cmd.Context(), opened.ConformanceBench(catalogue), o.request)
		case o.request.Control && o.stored == nil:
			shown.Result, shown.Control, err = opened.CrashAlone(s.cmd.Context(), o.request.Variation)
		default:
			shown.Result, shown.Control, err = worker.RunSingle(s.cmd.Context(), opened, o.request)
		}
		if err != nil {
			return orInterrupted(s.cmd, err)
		}
		err = show(s.cmd, shown, func(out io.Writer) error { shown.WriteText(out, isOn(s.cmd, "all")); return nil })
		return cmp.Or(err, writeFile(o.trace, shown.Trace), o.status(s.cmd, shown))
	})
}

func (o *replayOptions) status(cmd *cobra.Command, result report.Replay) error {
	if o.request.Control && result.Verdict != trial.Pass && result.Control == nil {
		// Nothing shows that the rig works.
		result.Verdict = trial.Inconclusive
	}
	return verdictStatus(cmd, result.Result)
}

// verdictStatus is the exit status of a command that shows one trial.
func verdictStatus(cmd *cobra.Command, result trial.Result) error {
	switch {
	case !result.Verdict.Decisive():
		return rigFault("no verdict on the ECU: %s", result.Detail)
	case result.Verdict == trial.Fail && isOn(cmd, "fail-on-finding"):
		return &exitError{exitFindings, errors.New("the trial failed")}
	}
	return nil
}
