package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"edrbench/internal/finding"
	"edrbench/internal/store"
)

// WriteText says what the campaign ran, what it cost and what it found.
func (s Summary) WriteText(out io.Writer) error {
	s.writeHeading(out)
	if len(s.Checks) > 0 {
		fmt.Fprintf(out, "Checks: %s\n", checksText(s.Checks))
	}
	for _, fact := range s.Study.Facts {
		fmt.Fprintf(out, "%s: %s\n", fact.Name, fact.Value)
	}
	fmt.Fprintln(out)
	if !s.Complete {
		fmt.Fprintf(out, "INCOMPLETE: %s.\n", s.Shortfall)
	}
	if matrix := s.Study.Matrix; matrix != nil {
		return matrix.WriteText(out)
	}
	if s.Tested == 0 && len(s.Findings) == 0 {
		return nil
	}
	_, err := io.WriteString(out, findingsText(s.Report, max(s.Coverage.Trials, s.Judged())))
	return err
}

// FindingsText lists the findings, and the gaps where a defect could still be.
func FindingsText(r finding.Report) string { return findingsText(r, r.Coverage.Trials) }

func findingsText(r finding.Report, trials int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s in %s.\n", findingCount(r.Findings), english.Plural(trials, "trial", ""))
	for i, f := range r.Findings {
		if startsUnreproduced(r.Findings, i) {
			fmt.Fprintf(&b, "\n%s\n", unreproducedNote)
		}
		fmt.Fprintf(&b, "\n%d. %s", f.ID, findingText(f))
	}
	// Drives are not points in a plane, so there are no gaps between them.
	if r.Coverage.Trials > 0 && r.Coverage.WidestBand != nil {
		writeGaps(&b, r.Coverage)
	}
	return b.String()
}

const unreproducedNote = "Failures that never came back. A rare race and a fault of the rig both look like this, so they still count as failures."

// findingCount counts the failures that never came back apart from the other findings.
func findingCount(findings []finding.Finding) string {
	var others, unreproduced int
	for _, f := range findings {
		if f.Unreproduced {
			unreproduced += f.Failures
		} else {
			others++
		}
	}
	var parts []string
	if others > 0 {
		parts = append(parts, english.Plural(others, "finding", ""))
	}
	if unreproduced > 0 {
		parts = append(parts, english.Plural(unreproduced, "unreproduced failure", ""))
	}
	return cmp.Or(strings.Join(parts, " and "), "No failures")
}

// startsUnreproduced reports whether a finding is the first of those that never came back.
func startsUnreproduced(findings []finding.Finding, i int) bool {
	return findings[i].Unreproduced && (i == 0 || !findings[i-1].Unreproduced)
}

func findingText(f finding.Finding) string {
	text := fmt.Sprintf("%s: %s\n", f.Reason, f.Rule)
	for _, fact := range append(support(f), Fact{"replay", f.Replay}) {
		text += fmt.Sprintf("   %-12s %s\n", fact.Name, fact.Value)
	}
	return text
}

// support lists what a finding rests on.
func support(f finding.Finding) []Fact { return append(evidenceFacts(f), rigFacts(f)...) }

func evidenceFacts(f finding.Finding) []Fact {
	if f.Shape == finding.ShapeCrashAlone && f.Failures > 0 {
		return []Fact{{"evidence", english.Plural(f.Failures, "failure", "")}}
	} else if f.Shape == finding.ShapeCrashAlone {
		return []Fact{{"evidence", "it failed twice while the ECU was characterised; the campaign's trials leave this check out"}}
	}
	facts := []Fact{{"evidence", english.Plural(f.Failures, "failure", "") + ", " + english.Plural(f.PassesInside, "pass", "passes") + " inside"}}
	if f.FailuresBeside > 0 {
		facts[0].Value += fmt.Sprintf("; the bounds leave out %d of the failures, which no box fits", f.FailuresBeside)
	}
	if len(f.Bounds) > 0 && f.Shape != finding.ShapeScattered && !f.Unreproduced {
		facts = append(facts, Fact{"uncertainty", uncertainty(f)})
	}
	if f.Reproduction.Runs == 0 && f.Unreproduced {
		return append(facts, Fact{"reproduced", "not rerun, but the tests right beside it passed"})
	}
	if f.Reproduction.Runs == 0 {
		return append(facts, Fact{"reproduced", "not rerun"})
	}
	return append(facts, Fact{"reproduced", fmt.Sprintf("%d of %s", f.Reproduction.Failures, english.Plural(f.Reproduction.Runs, "rerun", ""))})
}

func writeGaps(out io.Writer, c finding.Coverage) {
	times := []string{"t_start", "t_end", "duration"}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(c.WidestBand)), func(axis string) bool { return slices.Contains(times, axis) })
	fmt.Fprintln(out, "\nWhat could still hide:")
	if gap := c.LargestGap; gap.Distance > 0 {
		fmt.Fprintf(out, "   a patch around t_start %d, t_end %d, which is %g ms from the nearest test\n", gap.At.Start, gap.At.End, gap.Distance)
	} else if len(others) == 0 {
		fmt.Fprintln(out, "   nothing: every tuple has been tested")
		return
	}
	for i, axis := range slices.Concat(times, others) {
		if band, isTime := c.WidestBand[axis], i < len(times); band.Width > 0 {
			fmt.Fprintf(out, "   a band of %s up to %s wide (%s to %s)\n", axis, amount(band.Width, isTime), exact(band.From), amount(band.To, isTime))
		} else {
			fmt.Fprintf(out, "   no band of %s\n", axis)
		}
	}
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
	case state != "" && o.Mode != store.ModeLog:
	case o.Complete:
		state = "finished"
	default:
		state = "incomplete"
	}
	chosen := fmt.Sprintf(": strategy %s, seed %d", o.Strategy(), o.Seed())
	if o.Mode == store.ModeLog {
		chosen = ""
	}
	fmt.Fprintf(out, "Campaign %d%s (%s)%s\n", o.ID, name, state, chosen)
	fmt.Fprintf(out, "Test: %s\nRegulation: %s\n", o.Description.Title, o.Description.Regulation)
	if suite := o.Description.Suite; suite != nil {
		fmt.Fprintf(out, "Suite: %s (SHA-256 %.12s)\n", suite.Path, suite.SHA256)
	}
	if len(o.Rigs) == 0 {
		fmt.Fprintf(out, "Bench: %s\n", o.BenchText())
	}
	for _, rig := range o.RigFacts() {
		fmt.Fprintf(out, "%s: %s\n", rig.Name, rig.Value)
	}
	fmt.Fprintf(out, "Trials: %d in %s; %d passed, %d failed\n", o.Judged(), english.Plural(o.Cycle, "cycle", ""), o.Judged()-o.Failures, o.Failures)
	if o.Outlined > 0 {
		fmt.Fprintf(out, "Outline: %s at the findings' edges; %d passed, %d failed\n",
			english.Plural(o.Outlined, "more trial", ""), o.Outlined-o.OutlineFailures, o.OutlineFailures)
	}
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
	if o.LeftOut > 0 && o.Mode != store.ModeLog {
		fmt.Fprintf(out, "Left out: %d tuples on which the rig could not reach a verdict\n", o.LeftOut)
	}
}
