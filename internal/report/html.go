package report

import (
	"cmp"
	"embed"
	"html/template"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	"edrbench/internal/input/strictyaml"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// maxIncidents bounds the incidents that are listed.
const maxIncidents = 200

//go:embed *.html report.css
var templates embed.FS

type page struct {
	record
	Map *chart
}

// DataFlag lets a printed command find the campaign.
func (p page) DataFlag() string { return DataFlag(p.Campaign) }

func writeHTML(w io.Writer, r record, plot store.Plot) error {
	parsed, err := template.New("report.html").Funcs(template.FuncMap{
		"count":  func(n int) string { return humanize.Comma(int64(n)) },
		"number": number,
		"moment": func(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" },
		"span":   func(d time.Duration) string { return d.Round(time.Second).String() },
	}).ParseFS(templates, "*.html", "report.css")
	if err != nil {
		return err
	}
	return parsed.Execute(w, page{record: r, Map: mapChart(r, plot)})
}

// Subject says what the campaign's tests were.
func (p page) Subject() string {
	switch {
	case p.Search.Episode.Steps > 0:
		return "disturbed drives before a crash"
	case len(p.Search.Parameters) > 0:
		return "scenario " + cmp.Or(p.Provenance.Setting("scenario.name"), "with further parameters")
	}
	return "trivial event before a crash"
}

// SearchSettings lists the search's parameters under the keys of the bench file.
func (p page) SearchSettings() []store.Setting {
	search := p.Search
	search.KnownFailures, search.Seed = nil, nil
	var settings []store.Setting
	for _, entry := range strictyaml.Flatten(search) {
		if !search.Ignores(entry.Key) && entry.Value != "" {
			settings = append(settings, store.Setting{Key: entry.Key, Value: entry.Value})
		}
	}
	return settings
}

// ListedIncidents is the latest incidents.
func (p page) ListedIncidents() []trial.Incident {
	return p.Incidents[max(0, len(p.Incidents)-maxIncidents):]
}
