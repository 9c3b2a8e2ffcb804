package report

import (
	"embed"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"edrbench/internal/input/strictyaml"
	"edrbench/internal/report/describe"
	"edrbench/internal/search"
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
	"exact":              exact,
	"tests":              testCount,
	"join":               strings.Join,
	"support":            support,
	"result":             resultText,
	"sourceMark":         sourceMark,
	"findingCount":       findingCount,
	"startsUnreproduced": startsUnreproduced,
	"unreproducedNote":   func() string { return unreproducedNote },
}).ParseFS(files, "*"))

// settingTables is the settings as the report shows them.
type settingTables struct{ Sections, Lists []describe.Table }

// Settings lists those that had an effect, under the keys of the bench file.
func (p page) Settings() (tables settingTables) {
	// The page shows these parts of the search elsewhere.
	own := p.Search
	own.KnownFailures, own.Seed, own.Parameters, own.Suite.Tests = nil, nil, nil, nil
	var settings []store.Setting
	for _, entry := range strictyaml.Flatten(own) {
		if p.Conformance == nil && p.Mode != store.ModeLog && !own.Ignores(entry.Key) && !strings.HasPrefix(entry.Key, "episode.") {
			settings = append(settings, store.Setting{Key: "search." + entry.Key, Value: entry.Value})
		}
	}
	value := p.Provenance.Setting
	unused := map[string]bool{
		"injection.parameters.": value("injection.mode") != "parameters",
		"scenario.dssad.":       value("scenario.dssad.occurrences") == "",
		"scenario.episode.":     own.Episode.Steps == 0,
	}
	settings = append(settings, p.Provenance.Settings...)
	for prefix, isUnused := range unused {
		settings = slices.DeleteFunc(settings, func(s store.Setting) bool { return isUnused && strings.HasPrefix(s.Key, prefix) })
	}
	tables.Sections, tables.Lists = describe.Settings(settings)
	return tables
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

// Leading is the findings that the first page names.
func (p page) Leading() []shownFinding {
	const most = 4
	return p.Findings[:min(len(p.Findings), most)]
}

// Ending says whether the campaign is complete, and what it was asked to do.
func (p page) Ending() string {
	var limits []string
	if p.Budget.Trials > 0 {
		limits = append(limits, testCount(p.Budget.Trials))
	}
	if p.Budget.Cycles > 0 {
		limits = append(limits, english.Plural(p.Budget.Cycles, "cycle", ""))
	}
	if p.Budget.Duration > 0 {
		limits = append(limits, p.Budget.Duration.String())
	}
	budget := strings.Join(limits, " or ")
	switch left := p.SuiteTestsLeft(); {
	case !p.Complete && budget != "":
		return "No. Its budget is " + budget + "."
	case !p.Complete:
		return "No."
	case left > 0:
		return fmt.Sprintf("Yes: it ended at its limit of failures, with %s left.", testCount(left))
	case p.Search.Strategy == search.Listed || p.Mode == store.ModeLog:
		return "Yes: every test has a verdict."
	case p.End == store.EndExhausted:
		return "Yes: the search had no untested point left."
	case budget == "":
		return "Yes: it had no budget, and a person ended it."
	}
	return "Yes: it used up its budget of " + budget + "."
}

func testCount(n int) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, "test", "")
}
