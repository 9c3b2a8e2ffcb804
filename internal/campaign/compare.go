package campaign

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// facts is named values that must stay the same throughout a campaign.
type facts map[string]string

func (f facts) differences(current facts) []Difference {
	both := maps.Clone(f)
	maps.Copy(both, current)
	var differences []Difference
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if f[key] != current[key] {
			differences = append(differences, Difference{Key: key, Old: f[key], New: current[key]})
		}
	}
	return differences
}

// searchDifferences compares what decides the tuples. No seed means the stored one.
func searchDifferences(stored, wanted store.Plan) []Difference {
	if wanted.Search.Seed == nil {
		wanted.Search.Seed = stored.Search.Seed
	}
	return searchFacts(stored).differences(searchFacts(wanted))
}

func searchFacts(plan store.Plan) facts {
	found := facts{"mode": string(plan.Mode)}
	text, _ := json.Marshal(plan.Search) // validated settings hold no value that JSON lacks
	found.flatten("", text)
	maps.DeleteFunc(found, func(key, _ string) bool { return plan.Search.Ignores(key) })
	return found
}

func (f facts) flatten(path string, value json.RawMessage) {
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) == nil {
		for key, member := range object {
			f.flatten(strings.TrimPrefix(path+"."+key, "."), member)
		}
	} else if text := string(value); text != "[]" {
		f[path] = strings.Trim(text, `"`)
	}
}

// setupDifferences compares the settings and files that decide the verdicts.
func setupDifferences(stored, wanted store.Plan) []Difference {
	return setupFacts(stored).differences(setupFacts(wanted))
}

func setupFacts(plan store.Plan) facts {
	found := facts{"timing resolution": strconv.Itoa(plan.ResolutionMs) + " ms"}
	for _, setting := range plan.Provenance.Settings {
		found[setting.Key] = setting.Value
	}
	for _, file := range plan.Provenance.Files {
		// The bench file counts by its settings, so that a comment or a budget may change.
		if slices.Contains([]string{"dbc", "layout", "profile", "pulse"}, file.Role) {
			key := file.Role + " file's SHA-256"
			found[key] = strings.TrimSpace(found[key] + " " + file.SHA256)
		}
	}
	return found
}

func benchDifferences(stored, found trial.Bench) []Difference {
	of := func(b trial.Bench) facts {
		return facts{
			"bus": string(b.Bus), "interface": b.Interface,
			"ECU identification": b.ECU, "simulated ECU": strconv.FormatBool(b.Simulated),
		}
	}
	return of(stored).differences(of(found))
}
