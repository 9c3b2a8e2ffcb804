package campaign

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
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

// searchDifferences compares the settings that decide which points are tested. If no seed is given, the stored one is used.
func searchDifferences(stored, wanted store.Plan) []Difference {
	if wanted.Search.Seed == nil {
		wanted.Search.Seed = stored.Search.Seed
	}
	return searchFacts(stored).differences(searchFacts(wanted))
}

func conformanceFacts(plan store.Plan) facts {
	c := plan.Conformance
	if c == nil {
		return facts{"command": "run"}
	}
	return facts{"command": "conform", "--allow-locking": strconv.FormatBool(c.AllowLocking), "--only": strings.Join(c.Only, ",")}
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

// Differences compares the settings and files that decide the verdicts with those of a stored campaign.
func (s Setup) Differences(stored store.Plan) []Difference {
	before := setupFacts(stored)
	differences := slices.DeleteFunc(before.differences(setupFacts(s.plan())), func(d Difference) bool {
		// A key that an older version did not store is a difference only if the user has set it.
		_, known := before[d.Key]
		return !known && (slices.Contains(s.Defaulted, d.Key) || slices.Contains([]string{"null", "false", "0", "0s"}, d.New))
	})
	if len(differences) == 0 && !stored.Provenance.SameSecrets(s.Provenance) {
		return []Difference{{Key: "the arguments of the key command or of a step", Old: "hidden", New: "different"}}
	}
	return differences
}

// Hash identifies the settings and files that decide the verdicts.
func (s Setup) Hash() string {
	text, _ := json.Marshal(setupFacts(s.plan())) // a map of strings always encodes, with sorted keys
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// SettingFacts names the settings that decide the verdicts, without the files.
func (s Setup) SettingFacts() map[string]string {
	plan := s.plan()
	plan.Provenance.Files = nil
	return setupFacts(plan)
}

func setupFacts(plan store.Plan) facts {
	found := facts{"timing resolution": strconv.Itoa(plan.ResolutionMs) + " ms"}
	for _, setting := range plan.Provenance.Settings {
		found.addMembers(setting.Key, setting.Value)
	}
	for _, file := range plan.Provenance.Files {
		// The bench file is compared by its settings and not by its hash, so that a comment or a budget may change.
		if !slices.Contains([]string{"dbc", "layout", "profile", "pulse"}, file.Role) {
			continue
		}
		key, value := file.Role+" file's SHA-256", file.SHA256
		if name, shipped := file.Shipped(); shipped {
			// A shipped file is compared by its name, because a newer version may have corrected it.
			key, value = "shipped "+file.Role, name
		}
		found[key] = strings.TrimSpace(found[key] + " " + value)
	}
	return found
}

// addMembers adds a value or, for a JSON list of objects, each of their members.
func (f facts) addMembers(key, value string) {
	var objects []map[string]json.RawMessage
	if json.Unmarshal([]byte(value), &objects) != nil || len(objects) == 0 {
		f[key] = value
		return
	}
	for i, object := range objects {
		for name, member := range object {
			f.addMembers(fmt.Sprintf("%s[%d].%s", key, i, name), strings.Trim(string(member), `"`))
		}
	}
}

func benchDifferences(stored, found trial.Target) []Difference {
	of := func(b trial.Target) facts {
		return facts{
			"bus": string(b.Bus), "interface": b.Interface,
			"ECU identification": b.ECU, "simulated ECU": strconv.FormatBool(b.Simulated),
		}
	}
	return of(stored).differences(of(found))
}
