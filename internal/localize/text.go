package localize

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"edrbench/internal/localize/diverge"
)

// A summary lists shownCandidates of a method's candidates, and the text shownMembers of an array or a record.
const shownCandidates, shownMembers = 10, 3

func (m Moment) String() string { return fmt.Sprintf("%g ms (frame %d)", m.Time, m.Frame) }

func (s Sequence) String() string {
	text := fmt.Sprintf("%s, %d of %d", s.Function, s.Number, s.Of)
	if s.Break != "" {
		text += ": " + string(s.Break)
	}
	return text
}

func (d Difference) String() string {
	verb := "becomes"
	switch d.Evidence {
	case diverge.NotWritten:
		verb = "stays"
	case diverge.Condition:
		verb = "was"
	case diverge.LeftOver:
		return fmt.Sprintf("is %s at %g ms, left over from an earlier input, passing %s", d.Failing, d.Time, d.Passing)
	case diverge.BuildsUp:
		verb = "builds up to"
	case diverge.UnlikeAlone:
		return fmt.Sprintf("is %s at %g ms, and %s without the earlier inputs", d.Failing, d.Time, d.Passing)
	case diverge.SameValue:
		return fmt.Sprintf("becomes %s at %g ms, as in the passing run", d.Failing, d.Time)
	}
	return fmt.Sprintf("%s %s at %g ms, passing %s", verb, d.Failing, d.Time, d.Passing)
}

// When words the method's moment, or its lack of one.
func (m Method) When() string {
	switch {
	case m.Skipped != "":
		return "not used"
	case m.Moment == nil:
		return "none found"
	}
	return m.Moment.String()
}

// Top is the first few candidates.
func (m Method) Top() []Candidate { return m.Candidates[:min(len(m.Candidates), shownCandidates)] }

// Unlisted counts the candidates past Top.
func (m Method) Unlisted() int { return len(m.Candidates) - len(m.Top()) }

// Remarks lists, as sentences, what a reader must know to weigh the result.
func (r Result) Remarks() []string {
	var remarks []string
	if r.Origin.Bench.Simulated {
		remarks = append(remarks, "The captures are of the simulated ECU.")
	}
	if r.Values.Skipped != "" {
		remarks = append(remarks, "Values were not compared: "+r.Values.Skipped+".")
	}
	remarks = append(remarks, r.Values.Notes...)
	if r.Patterns.Skipped != "" {
		remarks = append(remarks, "Patterns were not used: "+r.Patterns.Skipped+".")
	}
	remarks = append(remarks, r.Patterns.Notes...)
	if a := r.Patterns.Accuracy; a != nil {
		remarks = append(remarks, fmt.Sprintf("Classifiers on %d held-out runs: application %.1f %%, function %.1f %%, frame %.1f %%.",
			a.Runs, 100*a.Application, 100*a.Function, 100*a.Frame))
	} else if r.Patterns.Skipped == "" {
		remarks = append(remarks, "The classifiers are untested: that takes two runs of a function.")
	}
	return remarks
}

// WriteText sets the two methods side by side, and then says how the leading candidates differ.
func (r Result) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	line := func(cells ...string) {
		for i := range cells {
			cells[i] = printable(cells[i])
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	runs := "The failing run"
	if r.Failing != nil {
		runs += " " + r.Failing.String()
	}
	runs += fmt.Sprintf(" updates %d addresses, in frames of %g ms.", r.Updated, r.Period)
	if r.Neighbour != nil {
		runs += " Its passing neighbour is " + r.Neighbour.String() + "."
	}
	line(runs)
	line()
	line("", "By values", "By update patterns")
	line("Time", r.Values.When(), r.Patterns.When())
	line("Sequence", r.Values.sequenceCell(), r.Patterns.sequenceCell())
	label := "Candidates"
	for i := range min(max(len(r.Values.Candidates), len(r.Patterns.Candidates), 1), shownCandidates+1) {
		line(label, r.Values.candidateCell(i, "%2d"), r.Patterns.candidateCell(i, "R%d"))
		label = ""
	}
	if top := r.Values.Top(); len(top) > 0 {
		line()
		for _, c := range top {
			c.writeDifferences(line)
		}
	}
	for i, remark := range r.Remarks() {
		if i == 0 {
			line()
		}
		line(remark)
	}
	return table.Flush()
}

// writeDifferences opens an array or a record to its first members.
func (c Candidate) writeDifferences(line func(cells ...string)) {
	label := fmt.Sprintf("%2d %s", c.Rank, c.Symbol)
	if len(c.Members) == 0 {
		line(label, c.Difference.String())
		return
	}
	line(label, fmt.Sprintf("has %d suspect parts, first:", len(c.Members)+c.MoreMembers))
	for _, member := range c.Members[:min(len(c.Members), shownMembers)] {
		line("     "+member.Symbol, member.Difference.String())
	}
}

func (m Method) sequenceCell() string {
	if m.Sequence == nil {
		return "-"
	}
	return m.Sequence.String()
}

func (m Method) candidateCell(i int, rankFormat string) string {
	switch {
	case i == 0 && len(m.Candidates) == 0:
		return "-"
	case i >= len(m.Candidates):
		return ""
	case i == shownCandidates:
		return fmt.Sprintf("   and %d more", m.Unlisted())
	}
	c := m.Candidates[i]
	cell := fmt.Sprintf(rankFormat+" %v", c.Rank, c.Address)
	if c.Symbol != c.Address.String() {
		cell += " " + c.Symbol
	}
	return cell
}

// printable replaces control characters, so that a name from a capture cannot control the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text)
}
