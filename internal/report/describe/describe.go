// Package describe says what a stored campaign tested, by which rule, and what its trials sent. The text, the reports
// and the console all take their words from here. It needs only what every version of edrbench has stored.
package describe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"edrbench/configs"
	"edrbench/internal/edr"
	"edrbench/internal/search"
	"edrbench/internal/store"
)

// Kind is a kind of run.
type Kind string

// A Suite or a Log holds tests of one of the first four kinds. Any kind but a Log can run on a fleet.
const (
	TrivialEvent Kind = "trivial_event"
	Scenario     Kind = "scenario"
	DSSAD        Kind = "dssad"
	Stress       Kind = "stress"
	Suite        Kind = "suite"
	Conformance  Kind = "conformance"
	Log          Kind = "log"
)

// Description is what a campaign tests. It holds no result.
type Description struct {
	Kind  Kind   `json:"kind"`
	Title string `json:"title"`
	// Tested says what one test does, and Method how the tests were chosen.
	Tested     string `json:"tested"`
	Method     string `json:"method"`
	Regulation string `json:"regulation"`
	// Mark says what a mark on the map is. It is empty for a kind that has no map.
	Mark       string      `json:"mark"`
	Parameters []Parameter `json:"parameters"`
	// Checks is empty for Conformance, whose clauses are stored with the campaign.
	Checks []Check  `json:"checks"`
	Rigs   []string `json:"rigs,omitempty"`
	// Suite is nil for other kinds, and for a suite that an older version ran.
	Suite *store.File `json:"suite,omitempty"`
}

// Campaign describes a campaign. rigs is empty outside a fleet.
func Campaign(c store.Campaign, rigs store.Rigs) Description {
	var d Description
	if c.Conformance != nil {
		d = conformance(c)
	} else {
		d = testsOf(c)
		d.takeSource(c)
	}
	for _, rig := range rigs {
		d.Rigs = append(d.Rigs, rig.Name)
	}
	if d.Rigs = slices.Compact(d.Rigs); len(d.Rigs) > 0 {
		d.Method += fmt.Sprintf(" A fleet of %s played them.", english.Plural(len(d.Rigs), "rig", ""))
	}
	return d
}

func conformance(c store.Campaign) Description {
	d := Description{
		Kind: Conformance, Title: "Conformance, clause by clause", Regulation: c.Conformance.Regulation,
		Tested:     "Each test plays crashes that exercise some of the regulation's clauses, and judges their records.",
		Method:     "edrbench's own catalogue has " + english.Plural(len(c.Search.Suite.Tests), "test", "") + " for this bench",
		Parameters: []Parameter{}, Checks: []Check{},
	}
	if only := c.Conformance.Only; len(only) > 0 {
		d.Method += ", with only " + english.PluralWord(len(only), "the topic", "") + " " + english.WordSeries(only, "and")
	}
	d.Method += "."
	return d
}

// testsOf describes the campaign's scenario.
func testsOf(c store.Campaign) Description {
	const judged = " The crash must be recorded correctly."
	d := Description{Regulation: Regulation(c.Provenance), Parameters: parametersOf(c), Checks: checksOf(c)}
	name, occurrences, drive := c.Provenance.Setting("scenario.name"), occurrencesOf(c), c.Search.Episode
	d.Mark = "Each mark is a trivial event from t_start to t_end, before a crash at 0."
	switch {
	case drive.Steps > 0:
		d.Kind, d.Title, d.Mark = Stress, "Stress test", ""
		d.Tested = fmt.Sprintf("Each test is a drive of %s from %d to %d ms, with random disturbances in each step, and then a crash at 0.%s",
			english.Plural(drive.Steps, "step", ""), drive.Start(), drive.End, judged)
	case len(occurrences) > 0:
		var names []string
		for _, o := range occurrences {
			names = append(names, o.Name)
		}
		d.Kind, d.Title = DSSAD, "DSSAD log of automated driving"
		d.Regulation = "UN R157, section 8, for the DSSAD's log; " + d.Regulation + " for the crash record"
		d.Tested = "Each test plays these occurrences around a crash at 0: " + strings.Join(names, ", ") +
			". The DSSAD must log each of them." + judged
		if !playsTrivialEvent(occurrences) {
			d.Mark = fmt.Sprintf("Each mark is a test. t_start is %s, and t_end is %s.", d.Parameters[0].Meaning, d.Parameters[1].Meaning)
		}
	case len(c.Search.Parameters)+len(bindingsOf(c)) > 0:
		d.Kind, d.Title = Scenario, "Scenario "+cmp.Or(name, "of the bench file")
		d.Tested = "Each test plays a crash at 0, with " + english.WordSeries(scenarioParts(c), "and") + "." + judged
	default:
		d.Kind, d.Title = TrivialEvent, "Trivial event before a crash"
		d.Tested = "Each test plays a trivial event, which wakes the recorder but needs no record, and then a crash at 0." + judged
	}
	if more := c.Search.Parameters.Names(); len(more) > 0 {
		d.Mark += " The map is a projection: it leaves out " + english.WordSeries(more, "and") + "."
	}
	return d
}

// takeSource adds where the tests and their verdicts came from.
func (d *Description) takeSource(c store.Campaign) {
	switch {
	case c.Mode == store.ModeLog && len(filesOf(c.Provenance, "reference")) > 0:
		d.Kind, d.Title, d.Mark, d.Parameters = Log, "Sled test", "", []Parameter{}
		d.Tested = "One record is judged against the acceleration that a reference sensor measured."
		d.Method = "edrbench played nothing. It judged " + fileNames(c.Provenance, "record") + " against " + fileNames(c.Provenance, "reference") + "."
	case c.Mode == store.ModeLog:
		d.Kind, d.Title = Log, "Judged afterwards: "+lowerFirst(d.Title)
		d.Tested = "Each crash that was played elsewhere is judged with what came before it. " + strings.Replace(d.Tested, "Each test", "A test", 1)
		d.Method = "edrbench played nothing. It judged " + cmp.Or(fileNames(c.Provenance, "log"), "the Recordings of "+c.Bench.Interface) + "."
	case c.Search.Strategy == search.Listed:
		d.Kind, d.Title = Suite, "Regression suite: "+lowerFirst(d.Title)
		d.Method = "A suite lists the " + english.Plural(len(c.Search.Suite.Tests), "test", "") + ". Its file's name was not stored."
		if files := filesOf(c.Provenance, store.RoleSuite); len(files) > 0 {
			d.Suite = &files[0]
			d.Method = fmt.Sprintf("The suite %s (SHA-256 %.12s) lists the %s.",
				filepath.Base(d.Suite.Path), d.Suite.SHA256, english.Plural(len(c.Search.Suite.Tests), "test", ""))
		}
		if limit := c.Search.Suite.StopAfter; limit > 0 {
			d.Method += " It ends after " + english.Plural(limit, "failure", "") + "."
		}
	default:
		d.Method = fmt.Sprintf("The strategy %s chose the tests, with the seed %d.", c.Search.Strategy, c.Seed())
		if d.Kind == Stress {
			d.Method += fmt.Sprintf(" The findings are the likeliest drives that fail, up to %d.", c.Search.AST.TopK)
		}
	}
	if c.Mode == store.ModeManual {
		d.Method += " A person ran them elsewhere, and entered the verdicts."
	}
}

// lowerFirst leaves an abbreviation as it is.
func lowerFirst(title string) string {
	if first, _, _ := strings.Cut(title, " "); first == strings.ToUpper(first) {
		return title
	}
	return strings.ToLower(title[:1]) + title[1:]
}

// Regulation is the title of the profile that a campaign was judged by.
func Regulation(p store.Provenance) string {
	profiles := filesOf(p, "profile")
	if p.Regulation != "" || len(profiles) == 0 {
		return cmp.Or(p.Regulation, "an unnamed regulation")
	}
	// An older version stored only the profile's name.
	if name, shipped := profiles[0].Shipped(); shipped {
		text, _ := configs.Shipped.ReadFile("profiles/" + name + ".yaml") // a missing file does not parse
		if profile, err := edr.ParseProfile(name, text); err == nil {
			return profile.Title
		}
	}
	return "the profile " + filepath.Base(profiles[0].Path)
}

func filesOf(p store.Provenance, role string) []store.File {
	return slices.DeleteFunc(slices.Clone(p.Files), func(f store.File) bool { return f.Role != role })
}

func fileNames(p store.Provenance, role string) string {
	const mostNamed = 3
	var names []string
	for _, file := range filesOf(p, role) {
		names = append(names, filepath.Base(file.Path))
	}
	if more := len(names) - mostNamed; more > 0 {
		names = append(names[:mostNamed], english.Plural(more, "more file", ""))
	}
	return english.WordSeries(names, "and")
}

// listed reads a stored setting that is a list.
func listed[T any](c store.Campaign, key string) (list []T) {
	_ = json.Unmarshal([]byte(c.Provenance.Setting(key)), &list) // an empty list is stored as no text
	return list
}

func occurrencesOf(c store.Campaign) []edr.Occurrence {
	return listed[edr.Occurrence](c, "scenario.dssad.occurrences")
}

// playsTrivialEvent reports whether the occurrences leave t_start and t_end to the trivial event.
func playsTrivialEvent(occurrences []edr.Occurrence) bool {
	return !slices.ContainsFunc(occurrences, func(o edr.Occurrence) bool { return o.At == "t_start" || o.At == "t_end" })
}
