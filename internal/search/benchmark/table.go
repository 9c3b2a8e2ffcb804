package benchmark

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// WriteTable writes the report with one column for each strategy.
func (r Report) WriteTable(out io.Writer) error {
	var rows strings.Builder
	section := func(title string) {
		fmt.Fprintf(&rows, "%s\n%s", strings.Repeat("\t", len(r.Strategies)), title)
		for _, s := range r.Strategies {
			rows.WriteString("\t" + s.Name)
		}
		rows.WriteString("\n")
	}
	row := func(label string, cell func(StrategyReport) string) {
		rows.WriteString("  " + label)
		for _, s := range r.Strategies {
			rows.WriteString("\t" + cell(s))
		}
		rows.WriteString("\n")
	}
	number := func(label, format string, value func(StrategyReport) float64) {
		row(label, func(s StrategyReport) string { return fmt.Sprintf(format, value(s)) })
	}
	discoveries := func(cell func(Discovery) string) {
		for i, d := range r.Strategies[0].discoveries() {
			row(d.Name, func(s StrategyReport) string { return cell(s.discoveries()[i]) })
		}
	}

	section("Coverage where nothing fails (lower is better)")
	for _, cycle := range slices.Compact([]int{(r.Cycles + 3) / 4, (r.Cycles + 1) / 2, r.Cycles}) {
		number(fmt.Sprintf("largest gap after cycle %d", cycle), "%.0f ms",
			func(s StrategyReport) float64 { return s.Coverage.LargestGapByCycle[cycle-1] })
	}
	number("Kolmogorov-Smirnov distance, t_start", "%.3f", func(s StrategyReport) float64 { return s.Coverage.KSStart })
	number("Kolmogorov-Smirnov distance, t_end", "%.3f", func(s StrategyReport) float64 { return s.Coverage.KSEnd })
	section("Runs that found it (95 % interval)")
	discoveries(func(d Discovery) string {
		return fmt.Sprintf("%.0f %% (%.0f-%.0f)", 100*d.Found.Value, 100*d.Found.Low, 100*d.Found.High)
	})
	section("Median first-hit cycle of those runs")
	discoveries(func(d Discovery) string {
		if d.MedianCycle == nil {
			return "-"
		}
		return fmt.Sprint(*d.MedianCycle)
	})
	section("Mean of a run")
	number("failures found", "%.1f", func(s StrategyReport) float64 { return s.Failures })
	number("map precision", "%.2f", func(s StrategyReport) float64 { return s.Map.Precision })
	number("map recall", "%.2f", func(s StrategyReport) float64 { return s.Map.Recall })
	number("map F1", "%.2f", func(s StrategyReport) float64 { return s.Map.F1 })
	section("Runs that ended with")
	row("cycles done", func(s StrategyReport) string { return fmt.Sprint(s.Terminations.CyclesDone) })
	row("no more candidates", func(s StrategyReport) string { return fmt.Sprint(s.Terminations.NoMoreCandidates) })

	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	if _, err := io.WriteString(table, r.heading()+rows.String()); err != nil {
		return err
	}
	return table.Flush()
}

func (r Report) heading() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Seeds %d to %d, each for %d × %d tests. Verdicts are simulated from these failure regions:\n",
		r.FirstSeed, r.FirstSeed+uint64(r.Seeds-1), r.Cycles, r.TestsPerCycle)
	for _, region := range r.Regions {
		fmt.Fprintf(&text, "  %s: %s\n", region.Name, region.Rule)
	}
	if len(r.Regions) == 0 {
		text.WriteString("  none reaches into this search space\n")
	}
	if n := r.Noise; n != (Noise{}) {
		fmt.Fprintf(&text, "Noise: flaky %g, spurious %g, blur %d ms.\n", n.Flaky, n.Spurious, n.BlurMs)
	}
	return text.String()
}

func (s StrategyReport) discoveries() []Discovery {
	return slices.Concat(s.Regions, []Discovery{s.FirstFailure, s.AllRegions})
}
