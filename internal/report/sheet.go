package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"edrbench/internal/report/describe"
	"edrbench/internal/report/export"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// sheet is a page of charts and values that belongs to no campaign.
type sheet struct {
	Title, Lead string
	Sections    []section
}

type section struct {
	Title  string
	Charts []*chart
	Values [][2]string
}

// WriteHTML writes a page with a chart for each series of each record.
func (r Records) WriteHTML(out io.Writer) error {
	page := sheet{Title: "Records", Lead: BenchText(r.Bench)}
	for i, record := range r.Records {
		s := section{Title: fmt.Sprintf("%d. %s: %s", i+1, record.name, record.state())}
		for _, field := range record.Fields {
			if c := field.chart(); c != nil {
				s.Charts = append(s.Charts, c)
			} else if text := field.text(); text != "" {
				s.Values = append(s.Values, [2]string{field.Name, text})
			}
		}
		page.Sections = append(page.Sections, s)
	}
	return templates.ExecuteTemplate(out, "sheet.html", page)
}

// chart is nil for a field with fewer than two values.
func (f Field) chart() *chart {
	var points [][2]float64
	for i, value := range f.Values {
		if value != nil {
			points = append(points, [2]float64{float64(f.Times[i]), *value})
		}
	}
	if len(points) < 2 {
		return nil
	}
	x, y := span{points[0][0], points[0][0]}, span{points[0][1], points[0][1]}
	for _, p := range points {
		x, y = x.with(p[0]), y.with(p[1])
	}
	c := newChart(f.Name, 380, 170, "time from time zero (ms)", x.padded(0.04), f.Unit, y.padded(0.06))
	c.line("sent", points)
	return c
}

// WriteCSV writes one row for each sample. A fill value is an empty cell.
func (r Records) WriteCSV(out io.Writer) error {
	rows := [][]string{{"record", "slot", "field", "time_ms", "value", "unit"}}
	for n, record := range r.Records {
		for _, field := range record.Fields {
			add := func(time, value string) {
				rows = append(rows, []string{strconv.Itoa(n + 1), record.name, export.Inert(field.Name), time, value, export.Inert(field.Unit)})
			}
			if field.Values == nil {
				add("", export.Inert(field.Text))
			}
			for i, value := range field.Values {
				text := ""
				if value != nil {
					text = exact(*value)
				}
				add(strconv.Itoa(field.Times[i]), text)
			}
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// WriteComparison writes a page with one result: its stimulus, and each recorded series over the expected one.
func WriteComparison(out io.Writer, title string, result trial.Result) error {
	s := section{Title: fmt.Sprintf("%s (%s)", result.Verdict, result.Reason), Charts: stimulusCharts(describe.Sent(store.Campaign{}, store.Trial{}, result.Evidence))}
	for _, c := range s.Charts {
		c.Title = strings.TrimSuffix(c.Title, " as sent") + " of the reference, without its offset"
	}
	for _, check := range result.Evidence.Checks {
		if len(check.Samples) > 1 {
			s.Charts = append(s.Charts, checkChart(check))
		} else if len(check.Samples) == 1 && check.Samples[0].Recorded != nil {
			sample := check.Samples[0]
			s.Values = append(s.Values, [2]string{check.Name,
				fmt.Sprintf("%s %s, allowed %s to %s", number(*sample.Recorded), check.Unit, number(sample.Low), number(sample.High))})
		}
	}
	return templates.ExecuteTemplate(out, "sheet.html", sheet{Title: title, Lead: result.Detail, Sections: []section{s}})
}
