package compare

import (
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"edrbench/internal/report/describe"
	"edrbench/internal/store"
)

// differences names the settings and files in which two campaigns differ.
type differences struct {
	// decisive ones change what a point plays or how it is judged. A pass in one campaign then says nothing about the other's failure.
	decisive []string
	// others may come with new firmware, such as another DBC.
	others []string
}

func differencesOf(a, b store.Campaign) (d differences) {
	for _, fact := range []struct {
		name           string
		same, decisive bool
	}{
		{"the kind of run", a.Mode == b.Mode && (a.Conformance == nil) == (b.Conformance == nil), true},
		{"whether the ECU is simulated", !a.Started() || !b.Started() || a.Bench.Simulated == b.Bench.Simulated, true},
		{"the scenario's parameters", sameAxes(a, b), true},
		{"the regulation's profile", sameFiles(a, b, "profile"), true},
		{"the crash pulse", sameFiles(a, b, "pulse"), true},
		{"the layout", sameFiles(a, b, "layout"), false},
		{"the DBC", sameFiles(a, b, "dbc"), false},
	} {
		if !fact.same {
			d.add(fact.name, fact.decisive)
		}
	}
	for _, setting := range a.Provenance.Settings {
		// A key that only one version of edrbench stored is left out.
		i := slices.IndexFunc(b.Provenance.Settings, func(other store.Setting) bool { return other.Key == setting.Key })
		if i >= 0 && !sameValue(setting, b.Provenance.Settings[i]) {
			d.add(setting.Key, decidesVerdicts(setting.Key))
		}
	}
	return d
}

func (d *differences) add(name string, decisive bool) {
	if decisive {
		d.decisive = append(d.decisive, name)
	} else {
		d.others = append(d.others, name)
	}
}

func decidesVerdicts(key string) bool {
	// A parameter's range may differ, as the search space may. The other keys here change neither a test nor its verdict.
	harmless := []string{"scenario.parameters", "scenario.name", "scenario.state_signal", "scenario.miss", "stimulus.allow_locking", "stimulus.max_lateness"}
	section, _, _ := strings.Cut(key, ".")
	return (section == "scenario" || section == "stimulus" || key == "injection.mode" || key == "ecu.write_timeout") && !slices.Contains(harmless, key)
}

// sameAxes reports whether the points of both campaigns have the same parameters. Those of a conformance check mean nothing.
func sameAxes(a, b store.Campaign) bool {
	names := func(c store.Campaign) []string { return slices.Sorted(slices.Values(c.Search.ValueNames())) }
	return a.Conformance != nil || b.Conformance != nil || slices.Equal(names(a), names(b))
}

// sameFiles compares a shipped file by its name, because a newer version may have corrected it.
func sameFiles(a, b store.Campaign, role string) bool {
	identify := func(c store.Campaign) (files []string) {
		for _, file := range c.Provenance.Files {
			if name, shipped := file.Shipped(); file.Role == role && shipped {
				files = append(files, name)
			} else if file.Role == role {
				files = append(files, file.SHA256)
			}
		}
		return files
	}
	return slices.Equal(identify(a), identify(b))
}

// sameValue compares what a reader would see, which leaves out the unset keys that a newer version has added to a list.
func sameValue(a, b store.Setting) bool {
	shown := func(s store.Setting) []describe.Table { return slices.Concat(describe.Settings([]store.Setting{s})) }
	return a == b || reflect.DeepEqual(shown(a), shown(b))
}

func listed(names []string) string {
	const mostNamed = 6
	if more := len(names) - mostNamed; more > 1 {
		names = append(names[:mostNamed:mostNamed], english.Plural(more, "more setting", ""))
	}
	return english.WordSeries(names, "and")
}
