package localize

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strings"
)

// The picture's measures, in pixels.
const (
	pictureWidth, plotLeft, plotWidth = 960, 230, 710
	plotTop, rowHeight, groupGap      = 64, 15, 8
	letterWidth, longestLabel         = 6.6, 32
)

const (
	inkColour, faintColour, ruleColour = "#1f2933", "#52606d", "#e4e7eb"
	updateColour, differsColour        = "#486581", "#fbd38d"
	valuesColour, patternsColour       = "#c81e1e", "#6d28d9"
)

// picture is an SVG in the making. It uses no style sheet, so that a page with a strict policy can hold it.
type picture struct {
	bytes.Buffer
	grid    Grid
	columns int
	bottom  float64
}

// WriteSVG draws the failing run's updates over time, with the inputs, the fault's moment and the top candidates.
func (r Result) WriteSVG(w io.Writer) error {
	p := &picture{grid: r.Grid, columns: 1, bottom: plotTop + float64(len(r.Grid.Rows))*rowHeight + groupGap}
	for _, row := range r.Grid.Rows {
		p.columns = max(p.columns, len(row.Cells))
	}
	height := p.bottom + 62
	title := "Memory updates of the failing run over time"
	if r.Moment != nil {
		title += ", with the fault at " + r.Moment.String()
	}
	fmt.Fprintf(p, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %g" width="%[1]d" height="%[2]g" role="img" `+
		`font-family="system-ui, sans-serif" font-size="11"><title>%s</title>`, pictureWidth, height, title)
	p.box(0, 0, pictureWidth, height, "#fff")
	p.axis()
	y := float64(plotTop)
	for i, row := range r.Grid.Rows {
		if i > 0 && row.Rank == 0 && r.Grid.Rows[i-1].Rank > 0 {
			y += groupGap
		}
		p.row(row, y)
		y += rowHeight
	}
	p.inputs()
	p.moment(r.Patterns.Moment, "by patterns", patternsColour, 30)
	p.moment(r.Values.Moment, "by values", valuesColour, 15)
	p.legend(r.Values.Skipped == "", r.Origin.Bench.Simulated)
	p.WriteString("</svg>\n")
	_, err := p.WriteTo(w)
	return err
}

func (p *picture) span() float64 { return float64(p.columns) * p.grid.Step }

func (p *picture) x(time float64) float64 { return plotLeft + (time-p.grid.Start)/p.span()*plotWidth }

func (p *picture) box(x, y, width, height float64, colour string) {
	fmt.Fprintf(p, `<rect x="%.1f" y="%g" width="%.1f" height="%g" fill="%s"/>`, x, y, width, height, colour)
}

func (p *picture) text(x, y float64, anchor, colour, text string) {
	fmt.Fprintf(p, `<text x="%.1f" y="%g" text-anchor="%s" fill="%s">%s</text>`, x, y, anchor, colour, html.EscapeString(printable(text)))
}

func (p *picture) rule(x, top float64, colour, dashes string) {
	fmt.Fprintf(p, `<path d="M%.1f %gV%g" stroke="%s" stroke-dasharray="%s"/>`, x, top, p.bottom, colour, dashes)
}

func (p *picture) axis() {
	const mostTicks = 10
	step := math.Pow(10, math.Floor(math.Log10(p.span()/mostTicks)))
	for _, factor := range []float64{2, 2.5, 2} {
		if p.span()/step > mostTicks {
			step *= factor
		}
	}
	first := math.Ceil(p.grid.Start / step)
	for i := range mostTicks + 1 {
		if time := (first + float64(i)) * step; time <= p.grid.Start+p.span() {
			p.rule(p.x(time), plotTop, ruleColour, "none")
			p.text(p.x(time), p.bottom+14, "middle", faintColour, fmt.Sprintf("%.7g", time))
		}
	}
	p.text(plotLeft+plotWidth/2, p.bottom+30, "middle", faintColour, "ms from time zero")
}

func (p *picture) row(row Row, y float64) {
	label, colour := shorten(row.Label, longestLabel-4), faintColour
	if row.More > 0 {
		label += fmt.Sprintf(" +%d", row.More)
	}
	if row.Rank > 0 {
		label, colour = fmt.Sprintf("%d. %s", row.Rank, label), inkColour
		p.WriteString(`<g font-weight="600">`)
		defer p.WriteString(`</g>`)
	}
	p.text(plotLeft-8, y+11, "end", colour, label)
	p.box(plotLeft, y+rowHeight/2, plotWidth, 1, ruleColour)
	p.stretches(row.Cells, string([]rune{cellDiffers, cellBoth}), y+0.5, rowHeight-1, differsColour)
	p.stretches(row.Cells, string([]rune{cellUpdated, cellBoth}), y+3, rowHeight-6, updateColour)
}

// stretches fills each run of cells that have one of the letters.
func (p *picture) stretches(cells, letters string, y, height float64, colour string) {
	width := plotWidth / float64(p.columns)
	var outline strings.Builder
	for from := 0; from < len(cells); from++ {
		if length := len(cells) - from - len(strings.TrimLeft(cells[from:], letters)); length > 0 {
			fmt.Fprintf(&outline, "M%.1f %gh%.1fv%gh-%.1[3]fz", plotLeft+float64(from)*width, y, float64(length)*width, height)
			from += length
		}
	}
	if outline.Len() > 0 {
		fmt.Fprintf(p, `<path d="%s" fill="%s"/>`, outline.String(), colour)
	}
}

// inputs names each input on the first of two lines that has room for it.
func (p *picture) inputs() {
	var taken [2]float64
	for _, input := range slices.SortedStableFunc(slices.Values(p.grid.Inputs), func(a, b TimedInput) int { return cmp.Compare(a.Time, b.Time) }) {
		x, name := p.x(input.Time), shorten(input.Name, longestLabel/2)
		p.rule(x, plotTop-4, faintColour, "2 3")
		half := float64(len(name)) * letterWidth / 2
		x = min(x, pictureWidth-half)
		if line := slices.IndexFunc(taken[:], func(end float64) bool { return end < x-half }); line >= 0 {
			p.text(x, plotTop-7-12*float64(line), "middle", faintColour, name)
			taken[line] = x + half
		}
	}
}

func (p *picture) moment(at *Moment, method, colour string, y float64) {
	if at == nil {
		return
	}
	x := min(p.x(at.Time), plotLeft+plotWidth)
	p.rule(x, plotTop, colour, "none")
	p.box(x-1, y-10, 2, 13, colour)
	p.text(x-5, y, "end", colour, fmt.Sprintf("fault %s: %g ms", method, at.Time))
}

func (p *picture) legend(compared, simulated bool) {
	y := p.bottom + 50
	p.box(plotLeft, y-9, 14, 10, updateColour)
	p.text(plotLeft+19, y, "start", faintColour, "updated")
	if compared {
		p.box(plotLeft+90, y-9, 14, 10, differsColour)
		p.text(plotLeft+109, y, "start", faintColour, "candidate differs from the passing neighbour")
	}
	if simulated {
		p.text(plotLeft+plotWidth, y, "end", faintColour, "simulated ECU")
	}
}

// shorten keeps a name's end, which tells members and elements apart.
func shorten(name string, longest int) string {
	if letters := []rune(name); len(letters) > longest {
		return "…" + string(letters[len(letters)-longest+1:])
	}
	return name
}
