package compare

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// WriteText names the campaigns, and lists the changes with the worst first.
func (c Comparison) WriteText(out io.Writer) error {
	var b strings.Builder
	c.Before.writeText(&b, "Before:")
	c.After.writeText(&b, "After:")
	for _, note := range c.Notes {
		fmt.Fprintln(&b, note)
	}
	fmt.Fprintf(&b, "\nResult: %s.\n", c.Result)
	for _, change := range c.Changes {
		fmt.Fprintf(&b, "\n%s: %s\n", change.Label, change.Subject)
		for i, sightings := range [][]Sighting{change.Before, change.After} {
			for _, s := range sightings {
				if s.Finding > 0 {
					s.Rule = fmt.Sprintf("finding %d: %s", s.Finding, s.Rule)
				}
				fmt.Fprintf(&b, "   %-9s %s\n", []string{"before", "after"}[i], s.Rule)
			}
		}
		for _, e := range change.Edges {
			fmt.Fprintf(&b, "   %-9s %s\n", "edge", strings.TrimSpace(fmt.Sprintf("the %s edge of %s went from %s to %s %s", e.Side, e.Axis, exact(e.Before), exact(e.After), e.Unit)))
		}
		if len(change.Edges) == 0 {
			fmt.Fprintf(&b, "   %-9s %s\n", "evidence", change.Detail)
		}
	}
	if len(c.retests()) > 0 {
		b.WriteString("\n`--retest FILE` writes the failures that were not retested as a suite, for `edrbench run --suite FILE`.\n")
	}
	_, err := io.WriteString(out, b.String())
	return err
}

func (s Side) writeText(out io.Writer, label string) {
	name := ""
	if s.Name != "" {
		name = fmt.Sprintf(" %q", s.Name)
	}
	fmt.Fprintf(out, "%-7s campaign %d%s in %s; %d of %s failed\n", label, s.Campaign, name, s.Data, s.Failures, english.Plural(s.Tested, "test", ""))
	fmt.Fprintf(out, "        %s; %s\n        %s\n", s.Title, s.Regulation, s.BenchText)
}
