package explain

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"edrbench/internal/search/shape"
)

// WriteText writes the report in plain words.
func (r Report) WriteText(w io.Writer) error {
	var b strings.Builder
	trials := english.Plural(r.Coverage.Trials, "trial", "")
	if len(r.Findings) == 0 {
		fmt.Fprintf(&b, "No failures in %s.\n", trials)
	} else {
		fmt.Fprintf(&b, "%s in %s.\n", english.Plural(len(r.Findings), "finding", ""), trials)
	}
	for _, f := range r.Findings {
		f.writeText(&b)
	}
	if r.Coverage.Trials > 0 {
		r.Coverage.writeText(&b)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (f Finding) writeText(b *strings.Builder) {
	fmt.Fprintf(b, "\n%d. %s: %s\n", f.ID, f.Reason, f.Rule)
	fmt.Fprintf(b, "   evidence     %s, %s inside\n", english.Plural(f.Failures, "failure", ""), english.Plural(f.PassesInside, "pass", "passes"))
	if len(f.Bounds) > 0 && f.Shape != ShapeScattered {
		fmt.Fprintf(b, "   uncertainty  %s\n", f.uncertaintyText())
	}
	if f.Reproduction.Runs > 0 {
		fmt.Fprintf(b, "   reproduced   %d of %s\n", f.Reproduction.Failures, english.Plural(f.Reproduction.Runs, "rerun", ""))
	} else {
		b.WriteString("   reproduced   not rerun\n")
	}
	fmt.Fprintf(b, "   replay       %s\n", f.Replay)
}

func (f Finding) uncertaintyText() string {
	var parts []string
	for axis := range shape.Axes {
		var ways []string
		for i, way := range [...]string{"lower", "higher"} {
			if slack := f.Uncertainty[axis.String()][i]; slack > 0 {
				ways = append(ways, fmt.Sprintf("%d ms %s", slack, way))
			}
		}
		if len(ways) > 0 {
			parts = append(parts, axisName(axis.String())+" may reach "+strings.Join(ways, " and "))
		}
	}
	if len(parts) == 0 {
		return "none: each bound is known to the millisecond"
	}
	return strings.Join(parts, "; ")
}

func (c Coverage) writeText(b *strings.Builder) {
	b.WriteString("\nWhat could still hide:\n")
	if gap := c.LargestGap; gap.Distance > 0 {
		fmt.Fprintf(b, "   a patch around t_start %d, t_end %d, which is %g ms from the nearest test\n", gap.At.Start, gap.At.End, gap.Distance)
	} else {
		b.WriteString("   nothing: every tuple has been tested\n")
		return
	}
	for axis := range shape.Sum {
		if band := c.WidestBand[axis.String()]; band.Width > 0 {
			fmt.Fprintf(b, "   a band of %s up to %d ms wide (%d to %d ms)\n", axis, band.Width, band.From, band.To)
		} else {
			fmt.Fprintf(b, "   no band of %s\n", axis)
		}
	}
}
