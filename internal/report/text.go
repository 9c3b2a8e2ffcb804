package report

import (
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize/english"

	"edrbench/internal/store"
)

// WriteText says what the campaign ran, what it cost and what it found.
func (s Summary) WriteText(out io.Writer) error {
	s.writeHeading(out)
	for _, fact := range s.Study.Facts() {
		fmt.Fprintf(out, "%s: %s\n", fact.Name, fact.Value)
	}
	fmt.Fprintln(out)
	if !s.Complete {
		fmt.Fprintf(out, "INCOMPLETE: %s.\n", s.Shortfall)
	}
	if s.Tested == 0 && len(s.Findings) == 0 {
		return nil
	}
	return s.Report.WriteText(out)
}

// BenchText names what the campaign ran on.
func (o Overview) BenchText() string {
	if !o.Started() {
		return "unknown, as no control trial has passed"
	}
	return BenchText(o.Bench)
}

func (o Overview) writeHeading(out io.Writer) {
	name := ""
	if o.Name != "" {
		name = fmt.Sprintf(" %q", o.Name)
	}
	state := map[store.EndReason]string{"": "unfinished", store.EndStopped: "stopped", store.EndExhausted: "no test left"}[o.End]
	switch {
	case state != "":
	case o.Complete:
		state = "finished"
	default:
		state = "incomplete"
	}
	fmt.Fprintf(out, "Campaign %d%s (%s): strategy %s, seed %d\n", o.ID, name, state, o.Search.Strategy, o.Seed())
	fmt.Fprintf(out, "Bench: %s\n", o.BenchText())
	fmt.Fprintf(out, "Trials: %d in %d cycles; %d passed, %d failed\n", o.Tested, o.Cycle, o.Tested-o.Failures, o.Failures)
	undecided := 0
	for _, tally := range o.Tallies {
		if !tally.Verdict.Decisive() {
			undecided += tally.Trials
		}
	}
	if phases := o.Tallies.RigTime(); phases.Total() > 0 {
		fmt.Fprintf(out, "Rig time: %v, %.1f %% of it playing; with %s, %s and %s without a verdict\n",
			phases.Total().Round(time.Second), 100*float64(phases.Play)/float64(phases.Total()),
			english.Plural(o.Tallies.Count(store.KindControl), "control trial", ""),
			english.Plural(o.Tallies.Count(store.KindRerun), "rerun", ""), english.Plural(undecided, "attempt", ""))
	}
	if o.LeftOut > 0 {
		fmt.Fprintf(out, "Left out: %d tuples on which the rig could not reach a verdict\n", o.LeftOut)
	}
}
