package report

import (
	"fmt"
	"math"
	"strings"
)

// The room around a chart's plot, for its axes, in SVG units.
const (
	marginLeft   = 62
	marginRight  = 16
	marginTop    = 14
	marginBottom = 42
)

// chart is an SVG drawing. The style sheet gives its classes their looks.
type chart struct {
	Title, XLabel, YLabel    string
	Width, Height            int
	Left, Right, Top, Bottom int
	XTicks, YTicks, Labels   []label
	Notes                    []note
	Paths                    []path

	x, y span
}

type label struct {
	X, Y int
	Text string
}

// note is a text in the plot. Anchor says which of its ends is at the label's place.
type note struct {
	label
	Anchor string
}

type path struct{ Class, Data string }

type span struct{ low, high float64 }

func (s span) with(value float64) span { return span{min(s.low, value), max(s.high, value)} }

func (s span) padded(share float64) span {
	pad := share * max(s.high-s.low, 1)
	return span{s.low - pad, s.high + pad}
}

// ticks returns round values, about as many as asked for.
func (s span) ticks(count float64) []float64 {
	rough := (s.high - s.low) / count
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*step >= rough {
			step *= factor
			break
		}
	}
	var ticks []float64
	for i := int(math.Ceil(s.low / step)); float64(i)*step <= s.high; i++ {
		ticks = append(ticks, float64(i)*step)
	}
	return ticks
}

func newChart(title string, width, height int, xLabel string, x span, yLabel string, y span) *chart {
	c := &chart{
		Title: title, XLabel: xLabel, YLabel: yLabel, Width: width, Height: height, x: x, y: y,
		Left: marginLeft, Right: width - marginRight, Top: marginTop, Bottom: height - marginBottom,
	}
	for _, value := range x.ticks(float64(width) / 70) {
		at, _ := c.at(value, 0)
		c.XTicks = append(c.XTicks, label{X: at, Text: number(value)})
	}
	for _, value := range y.ticks(float64(height) / 35) {
		_, at := c.at(0, value)
		c.YTicks = append(c.YTicks, label{Y: at, Text: number(value)})
	}
	return c
}

func number(value float64) string {
	// Adding zero turns -0 into 0.
	return exact(math.Round(value*100)/100 + 0)
}

// MiddleX is where the x axis has its label.
func (c *chart) MiddleX() int { return (c.Left + c.Right) / 2 }

// MiddleY is where the y axis has its label.
func (c *chart) MiddleY() int { return (c.Top + c.Bottom) / 2 }

func (c *chart) at(x, y float64) (int, int) {
	return c.Left + int(math.Round((x-c.x.low)/(c.x.high-c.x.low)*float64(c.Right-c.Left))),
		c.Bottom - int(math.Round((y-c.y.low)/(c.y.high-c.y.low)*float64(c.Bottom-c.Top)))
}

func (c *chart) line(class string, points [][2]float64) {
	var corners []string
	for _, p := range points {
		x, y := c.at(p[0], p[1])
		if corner := fmt.Sprint(x, y); len(corners) == 0 || corners[len(corners)-1] != corner {
			corners = append(corners, corner)
		}
	}
	if len(corners) > 0 {
		c.Paths = append(c.Paths, path{class, "M" + strings.Join(corners, "L")})
	}
}

// marks draws a glyph at each point, but only one in each square of the grid.
func (c *chart) marks(class, glyph string, grid int, points [][2]float64, taken map[[2]int]bool) {
	var data strings.Builder
	for _, p := range points {
		x, y := c.at(p[0], p[1])
		if square := [2]int{x / grid, y / grid}; !taken[square] {
			taken[square] = true
			fmt.Fprintf(&data, "M%d %d%s", x, y, glyph)
		}
	}
	if data.Len() > 0 {
		c.Paths = append(c.Paths, path{class, data.String()})
	}
}
