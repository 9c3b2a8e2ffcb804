package finding

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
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
	// Drives are no points of a plane, and so have no gaps between them.
	if r.Coverage.Trials > 0 && r.Coverage.WidestBand != nil {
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
	for _, key := range inOrder(f.Uncertainty) {
		if _, nominal := f.Categories[key]; nominal {
			if untested := f.Uncertainty[key]; untested[1] > 0 {
				parts = append(parts, key+" has "+english.Plural(int(untested[1]), "untested value", ""))
			}
			continue
		}
		var ways []string
		for i, way := range [...]string{"lower", "higher"} {
			if slack := f.Uncertainty[key][i]; slack > 0 {
				ways = append(ways, number(slack)+unit(key)+" "+way)
			}
		}
		if len(ways) > 0 {
			parts = append(parts, axisName(key)+" may reach "+strings.Join(ways, " and "))
		}
	}
	if len(parts) == 0 && f.Example.Params != (trial.Params{}) {
		return "none: each bound is known to its last digit"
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
	} else if len(c.WidestBand) <= int(shape.Sum) {
		b.WriteString("   nothing: every tuple has been tested\n")
		return
	}
	for _, key := range inOrder(c.WidestBand) {
		if band := c.WidestBand[key]; band.Width > 0 {
			fmt.Fprintf(b, "   a band of %s up to %s wide (%s to %s)\n", key, number(band.Width)+unit(key), number(band.From), number(band.To)+unit(key))
		} else {
			fmt.Fprintf(b, "   no band of %s\n", key)
		}
	}
}

// inOrder lists the axes of the trivial event first, and then the others by name.
func inOrder[V any](axes map[string]V) []string {
	return slices.SortedFunc(maps.Keys(axes), func(a, b string) int {
		return cmp.Or(cmp.Compare(timeAxis(a), timeAxis(b)), cmp.Compare(a, b))
	})
}

// timeAxis is the axis of the trivial event that has this key, or shape.Axes if none has.
func timeAxis(key string) shape.Axis {
	for axis := range shape.Axes {
		if axis.String() == key {
			return axis
		}
	}
	return shape.Axes
}

// unit is empty for a further parameter, whose unit the scenario does not say.
func unit(key string) string {
	if timeAxis(key) == shape.Axes {
		return ""
	}
	return " ms"
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
