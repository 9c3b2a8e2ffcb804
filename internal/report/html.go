package report

import (
	"cmp"
	"embed"
	"html/template"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"edrbench/internal/input/strictyaml"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// maxIncidents is the most incidents that are listed.
const maxIncidents = 200

//go:embed *.html report.css
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"count":              func(n int) string { return humanize.Comma(int64(n)) },
	"number":             number,
	"moment":             func(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" },
	"span":               func(d time.Duration) string { return d.Round(time.Second).String() },
	"dataFlag":           dataFlag,
	"support":            support,
	"result":             resultText,
	"sourceMark":         sourceMark,
	"findingCount":       findingCount,
	"startsUnreproduced": startsUnreproduced,
	"unreproducedNote":   func() string { return unreproducedNote },
}).ParseFS(files, "*"))

// Subject says what the campaign's tests were.
func (p page) Subject() string {
	switch {
	case p.Conformance != nil:
		return "conformance, clause by clause"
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

// Updates is the picture of the finding's localisation.
func (f shownFinding) Updates() (template.HTML, error) {
	var picture strings.Builder
	err := f.Localization.WriteSVG(&picture)
	// WriteSVG escapes every name.
	return template.HTML(picture.String()), err
}
