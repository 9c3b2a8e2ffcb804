package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"edrbench/internal/app"
	"edrbench/internal/app/version"
	"edrbench/internal/config"
	"edrbench/internal/input"
	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func newJudgeCommand() *cobra.Command {
	cmd := newCommand("judge [LOG...]", "Judge the crashes in CAN logs, a sled test, or a campaign's Recordings again", runJudge, addDataFlag, addJSONFlag)
	cmd.Args = cobra.ArbitraryArgs
	cmd.Long = cmd.Short + ".\n\nA log is in the format of candump, Vector ASC, BLF or PEAK TRC. The results are stored as a new campaign.\n\n" +
		"Exit status: 0 when all is judged, 2 for bad usage or a bad file. Under --fail-on-finding,\n" +
		"1 if failures were found, and 3 if there is no crash or a test got no verdict."
	flags := cmd.Flags()
	flags.String("profile", "", "the regulation: a shipped `name` or a file (default gb39732, or the campaign's)")
	flags.String("name", "", "the new campaign's name")
	flags.String("channel", "", "the log's `channel` with the ECU's acceleration, if several have that message")
	flags.String("pulse", "", "a reference accelerometer's CSV or ISO-MME `file`")
	flags.String("record", "", "the `file` with that test's record, as bytes or in hex")
	flags.String("html", "", "with --pulse, write the charts to this `file`")
	flags.Int64("campaign", 0, "judge the Recordings of the campaign with this `id` again")
	flags.Int64("trial", 0, "judge the Recording of the stored trial with this `id` again, and store nothing")
	flags.Bool("fail-on-finding", false, "exit with status 1 if failures were found")
	cmd.MarkFlagsRequiredTogether("pulse", "record")
	cmd.MarkFlagsMutuallyExclusive("pulse", "campaign", "trial", "channel")
	complete(cmd, "profile", config.Shipped(config.RoleProfile)...)
	return cmd
}

func runJudge(cmd *cobra.Command, logs []string) error {
	flags := cmd.Flags()
	text := func(flag string) string { value, _ := flags.GetString(flag); return value }
	switch sled, again := flags.Changed("pulse"), flags.Changed("campaign"); {
	case (sled || again || flags.Changed("trial")) == (len(logs) > 0):
		return errors.New("give either logs, or --pulse and --record, or --campaign, or --trial")
	case !sled && flags.Changed("html"):
		return errors.New("--html goes with --pulse; `edrbench report` charts a log's results")
	case flags.Changed("trial"):
		return judgeTrial(cmd)
	case again:
		return judgeAgain(cmd)
	case sled:
		return onBench(app.Compile, judging(func(_ *session, j *app.Judging) error {
			crash, err := j.Sled(text("pulse"), text("record"))
			if err != nil {
				return err
			}
			return writeFile(text("html"), func(out io.Writer) error { return report.WriteComparison(out, text("record"), crash.Result) })
		}))(cmd, nil)
	}
	return onBench(app.Compile, judging(func(_ *session, j *app.Judging) error {
		return orInterrupted(cmd, j.Logs(cmd.Context(), logs, text("channel")))
	}))(cmd, nil)
}

// judgedTrial is one crash in the output of judge.
type judgedTrial struct {
	Time    time.Time     `json:"time,omitzero"`
	Point   *trial.Point  `json:"point"`
	Verdict trial.Verdict `json:"verdict"`
	Reason  trial.Reason  `json:"reason"`
	Detail  string        `json:"detail"`
}

type judged struct {
	Campaign int64         `json:"campaign,omitempty"`
	Trials   []judgedTrial `json:"trials"`
}

// judging makes a command's body that stores and prints what feed judges.
func judging(feed func(*session, *app.Judging) error) func(*session) error {
	return func(s *session) error {
		j, stored, err := s.Judged(version.String(), func(j *app.Judging) error { return feed(s, j) })
		completeness := stored.Completeness(nil)
		if errors.Is(err, app.ErrNoCrash) {
			s.log.Warn(err.Error())
			completeness = store.Completeness{Shortfall: "no crash was found"}
		} else if err != nil {
			return err
		}
		all, counts := judged{Campaign: stored.ID, Trials: []judgedTrial{}}, map[trial.Verdict]int{}
		for _, c := range j.Crashes {
			all.Trials = append(all.Trials, judgedTrial{c.Time, c.Point, c.Verdict, c.Reason, c.Detail})
			counts[c.Verdict]++
		}
		err = show(s.cmd, all, func(out io.Writer) error {
			if len(all.Trials) == 0 {
				return nil
			}
			all.writeTable(out)
			fmt.Fprintf(out, "\n%d passed, %d failed and %d have no verdict, by %s.\n",
				counts[trial.Pass], counts[trial.Fail], len(all.Trials)-counts[trial.Pass]-counts[trial.Fail], j.Basis)
			if !completeness.Complete {
				fmt.Fprintf(out, "INCOMPLETE: %s.\n", completeness.Shortfall)
			}
			for _, defect := range stored.Defects() {
				fmt.Fprintf(out, "The model lists a defect that is not checked again: %s\n", defect.Detail)
			}
			_, err := fmt.Fprintf(out, "Stored as campaign %d in %s, for `edrbench explain` and `edrbench report`.\n", stored.ID, s.Config.Data)
			return err
		})
		if err != nil || !isOn(s.cmd, "fail-on-finding") {
			return err
		}
		return resultError(counts[trial.Fail]+len(stored.Defects()) > 0, completeness)
	}
}

func (j judged) writeTable(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "TIME\tTRIVIAL EVENT\tVERDICT\tREASON\tDETAIL")
	for _, t := range j.Trials {
		at, point := "-", "none"
		if !t.Time.IsZero() {
			at = t.Time.Format("2006-01-02 15:04:05.000")
		}
		if t.Point != nil {
			point = t.Point.String()
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", at, point, t.Verdict, t.Reason, t.Detail)
	}
	w.Flush()
}

func newReadCommand() *cobra.Command {
	cmd := newCommand("read", "Print decoded records: the ECU's, sending nothing but diagnostics, or those in a file", runRead, addBenchFlags, addJSONFlag)
	cmd.Flags().String("from", "", "read this `file` in place of the ECU: a record as bytes or in hex, or a CAN log")
	cmd.Flags().String("format", "text", "text, json, csv, or html with charts")
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	complete(cmd, "format", "text", "json", "csv", "html")
	return cmd
}

func runRead(cmd *cobra.Command, args []string) error {
	format, _ := cmd.Flags().GetString("format")
	if err := input.OneOf("format", format, "text", "json", "csv", "html"); err != nil {
		return err
	}
	write := func(records report.Records) error {
		switch out := cmd.OutOrStdout(); format {
		case "csv":
			return records.WriteCSV(out)
		case "html":
			return records.WriteHTML(out)
		case "json":
			return json.NewEncoder(out).Encode(records)
		}
		return show(cmd, records, func(out io.Writer) error { records.WriteText(out); return nil })
	}
	if path, _ := cmd.Flags().GetString("from"); path != "" {
		settings, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		from, layout, slots, err := settings.RecordsIn(path)
		if err != nil {
			return err
		}
		return write(report.DecodeRecords(from, layout, slots))
	}
	return onBench(app.CompileForReading, func(s *session) error {
		return s.onECU(app.Use{ReadOnly: true}, func(opened *app.Opened, identified trial.Target) error {
			slots, err := opened.Slots(cmd.Context())
			if err != nil {
				return rigFault("%w", err)
			}
			return write(report.DecodeRecords(identified, s.Judge.Layout, slots))
		})
	})(cmd, args)
}
