package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"edrbench/internal/finding"
	"edrbench/internal/report/describe"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const (
	// cycleShades is the number of colours that passes have, from the first cycles to the last.
	cycleShades = 5
	// With more outcomes than crowd, marks shrink and those that would hide each other are left out.
	crowd = 5000

	dot          = "h0"
	diamond      = "m0-4l4 4-4 4-4-4z"
	smallDiamond = "m0-2l2 2-2 2-2-2z"
	triangle     = "m0-5l5 9h-10z"
)

func mapChart(r page, plot store.Plot) *chart {
	low, high := float64(r.Search.Low()), float64(r.Search.High())
	extent := span{low, high}.padded(0.025)
	c := newChart("Map of the search space", 720, 560, "t_start (ms)", extent, "t_end (ms)", extent)
	c.line("space", [][2]float64{{low, low}, {high, high}, {low, high}, {low, low}})

	var (
		passes          [cycleShades][][2]float64
		failures, added [][2]float64
	)
	for i, mark := range plot.Mark {
		p := [2]float64{float64(plot.Points.Start[i]), float64(plot.Points.End[i])}
		switch mark {
		case store.MarkPass:
			shade := min(cycleShades-1, max(0, plot.Cycle[i]-1)*cycleShades/max(1, r.Cycle))
			passes[shade] = append(passes[shade], p)
		case store.MarkFail:
			failures = append(failures, p)
		default:
			added = append(added, p)
		}
	}
	class, glyph, grid := "pass", diamond, 1
	if len(plot.Mark) > crowd {
		class, glyph, grid = "pass small", smallDiamond, 3
	}
	taken := map[[2]int]bool{}
	for shade, points := range passes {
		c.marks(fmt.Sprintf("%s shade%d", class, shade), dot, grid, points, taken)
	}
	c.marks("fail", glyph, grid, failures, map[[2]int]bool{})
	c.marks("by-hand", triangle, grid, added, map[[2]int]bool{})

	for _, f := range r.Findings {
		if f.Shape == finding.ShapeCrashAlone {
			continue
		}
		var outline [][2]float64
		for _, corner := range f.Outline {
			outline = append(outline, [2]float64{float64(corner[0]), float64(corner[1])})
		}
		class := "outline"
		if f.Tentative {
			class += " tentative"
		}
		if len(outline) > 0 {
			c.line(class, append(outline, outline[0]))
		}
		x, y := c.at(float64(f.Example.Start), float64(f.Example.End))
		c.Labels = append(c.Labels, label{X: min(x+18, c.Right-9), Y: min(y+22, c.Bottom-9), Text: strconv.Itoa(f.ID)})
		c.Paths = append(c.Paths, path{"leader", fmt.Sprintf("M%d %dL%d %d", x, y, min(x+18, c.Right-9), min(y+22, c.Bottom-9))})
	}
	return c
}

// Margins is how much further down and up than the failures the region may reach. The table shows
// the failures and not the rule's bounds, because no test need have reached an open side.
func (f shownFinding) Margins() map[string][2]float64 {
	// This drops the digits that arithmetic adds.
	tidy := func(value float64) float64 { return math.Round(value*1e9) / 1e9 }
	margins := map[string][2]float64{}
	for axis, failed := range f.Failed {
		rule, margin := f.Bounds[axis], f.Uncertainty[axis]
		margins[axis] = [2]float64{tidy(margin[0] + max(failed[0]-rule[0], 0)), tidy(margin[1] + max(rule[1]-failed[1], 0))}
	}
	return margins
}

// Charts draws the stimulus of the finding's example, and the first series that was not recorded correctly.
func (f shownFinding) Charts() []*chart {
	if f.Witness == nil {
		return nil
	}
	charts := stimulusCharts(f.Witness.Sent)
	if i := slices.IndexFunc(f.Evidence.Checks, func(c trial.Check) bool { return !c.Passed && len(c.Samples) > 1 }); i >= 0 {
		charts = append(charts, checkChart(f.Evidence.Checks[i]))
	}
	return charts
}

// stimulusCharts draws each channel, and the moments, over the same span of time.
func stimulusCharts(sent describe.Stimulus) (charts []*chart) {
	const xLabel = "time from the crash (ms)"
	x := span{sent.From, sent.To}
	for _, channel := range sent.Channels {
		var (
			y      span
			points [][2]float64
		)
		held := channel.Values[0].Value
		for _, step := range channel.Values {
			y = y.with(step.Value)
			points, held = append(points, [2]float64{step.Time, held}, [2]float64{step.Time, step.Value}), step.Value
		}
		title := channel.Name + " as sent"
		if channel.FromECU {
			title = channel.Name + ", from the ECU"
		}
		c := newChart(title, 380, 170, xLabel, x, channel.Unit, y.padded(0.06))
		c.line("sent", append(points, [2]float64{sent.To, held}))
		charts = append(charts, c)
	}
	if len(sent.Moments) > 0 {
		charts = append(charts, momentChart(xLabel, x, sent.Moments))
	}
	return charts
}

// momentChart gives each moment a row, so that the labels of moments close together stay apart.
func momentChart(xLabel string, x span, moments []describe.Moment) *chart {
	const rowHeight, gap = 16, 8
	c := newChart("Occurrences and actions as sent", 380, max(170, marginTop+marginBottom+rowHeight*len(moments)), xLabel, x, "", span{float64(len(moments)), -1})
	c.YTicks = nil
	for row, moment := range moments {
		c.marks("pass shade3", dot, 1, [][2]float64{{moment.Time, float64(row)}}, map[[2]int]bool{})
		at, height := c.at(moment.Time, float64(row))
		text := note{label{at + gap, height, fmt.Sprintf("%s, %.0f ms", moment.Label, moment.Time)}, "start"}
		if at > c.MiddleX() {
			text.X, text.Anchor = at-gap, "end"
		}
		c.Notes = append(c.Notes, text)
	}
	return c
}

func checkChart(check trial.Check) *chart {
	x, y := span{check.Samples[0].Time, check.Samples[0].Time}, span{check.Samples[0].Low, check.Samples[0].Low}
	var expected, lows, highs, right, wrong [][2]float64
	for _, s := range check.Samples {
		x, y = x.with(s.Time), y.with(s.Low).with(s.High)
		expected = append(expected, [2]float64{s.Time, s.Expected})
		lows, highs = append(lows, [2]float64{s.Time, s.Low}), append(highs, [2]float64{s.Time, s.High})
		if s.Recorded == nil {
			continue
		}
		if y = y.with(*s.Recorded); s.Passed {
			right = append(right, [2]float64{s.Time, *s.Recorded})
		} else {
			wrong = append(wrong, [2]float64{s.Time, *s.Recorded})
		}
	}
	title, yLabel := "Expected (line), allowed (band) and recorded (marks)", check.Name
	if len(right)+len(wrong) == 0 {
		title = "Expected (line) and allowed (band); no value to compare"
	}
	if check.Unit != "" {
		yLabel += " (" + check.Unit + ")"
	}
	c := newChart(title, 380, 170, "time from time zero (ms)", x.padded(0.04), yLabel, y.padded(0.06))
	if check.Reason == trial.ReasonLogTime || check.Reason == trial.ReasonLogReason {
		// These samples are separate occurrences, and nothing lies between them.
		c.Title, c.XLabel = "Allowed (bars) and logged (marks) for each occurrence", "time from the crash (ms)"
		for i := range lows {
			at, low := c.at(lows[i][0], lows[i][1])
			_, high := c.at(highs[i][0], highs[i][1])
			c.Paths = append(c.Paths, path{"range", fmt.Sprintf("M%d %dV%d", at, low, high)})
		}
	} else {
		slices.Reverse(highs)
		c.line("allowed", append(lows, highs...))
		c.line("expected", expected)
	}
	c.marks("pass shade3", dot, 1, right, map[[2]int]bool{})
	c.marks("fail", diamond, 1, wrong, map[[2]int]bool{})
	return c
}
