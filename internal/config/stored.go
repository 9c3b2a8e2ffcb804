package config

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"edrbench/internal/input/strictyaml"
)

// Rank says which bench files may replace a stored setting. Flags and variables always do.
type Rank int

const (
	// AnyFile includes the campaign's own bench file when it is read without being named.
	AnyFile Rank = iota
	// NamedFile is a file that --config or its variable names.
	NamedFile
	// NewFile is a named file that is not the one that the campaign began with. The same file tells
	// nothing new: where the stored value differs from it, a flag had replaced the file's value.
	NewFile
	// NoFile leaves the setting to flags and variables.
	NoFile
)

// StoredSetting is a value in the form of strictyaml.Flatten.
type StoredSetting struct {
	Key, Value string
	YieldsTo   Rank
}

// Stored is what a campaign was run with. The zero value holds nothing.
type Stored struct {
	// BenchPath and BenchSHA256 are empty for the reference bench.
	BenchPath, BenchSHA256 string
	// Settings may hold a key twice. The later one counts.
	Settings []StoredSetting
	// Hidden lists the commands and steps whose arguments were not stored.
	Hidden []strictyaml.Entry
}

// Add appends a setting.
func (s *Stored) Add(yieldsTo Rank, key, value string) {
	s.Settings = append(s.Settings, StoredSetting{key, value, yieldsTo})
}

// ownFile is the campaign's bench file, if it is still there. It holds the commands, which are not stored.
func (s Stored) ownFile() string {
	if _, err := os.Stat(s.BenchPath); err != nil {
		return ""
	}
	return s.BenchPath
}

// rankOf ranks a bench file that was named.
func (s Stored) rankOf(file File) Rank {
	if file.Path() == s.BenchPath && file.SHA256() == s.BenchSHA256 {
		return NamedFile
	}
	return NewFile
}

// notGiven lists the stored settings that nothing replaces.
func (s Stored) notGiven(g *Given, file Rank) []StoredSetting {
	gives := func(key string, needs Rank) bool {
		// A file that init wrote has many empty values, which name nothing.
		return g.Overrides(key) || file >= needs && g.InFile(key) && g.all.Get(key) != ""
	}
	changes := func(key string) bool {
		return gives(key, NewFile) && !slices.ContainsFunc(s.Settings, func(setting StoredSetting) bool {
			return setting.Key == key && strings.EqualFold(setting.Value, g.all.GetString(key))
		})
	}
	// Another scenario or message makes the stored settings that belong to it useless.
	var outdated []string
	if changes("scenario.name") {
		outdated = []string{"scenario.", "search.", "restbus", "sim.faults"}
	}
	for _, section := range []string{"injection.acceleration.", "injection.parameters."} {
		if changes(section + "message") {
			outdated = append(outdated, section)
		}
	}
	if gives("bus.interface", NewFile) {
		outdated = append(outdated, "bus.kind")
	}
	return slices.DeleteFunc(slices.Clone(s.Settings), func(setting StoredSetting) bool {
		return gives(setting.Key, setting.YieldsTo) ||
			slices.ContainsFunc(outdated, func(prefix string) bool { return strings.HasPrefix(setting.Key, prefix) })
	})
}

// checkHidden refuses to go without a command or step that the campaign had and that is not stored.
func (s Stored) checkHidden(g *Given) error {
	for _, setting := range s.Hidden {
		if !g.all.IsSet(setting.Key) {
			return fmt.Errorf("%s was %s, and its arguments are not stored; name a bench file that has them with --config", setting.Key, setting.Value)
		}
	}
	return nil
}

// restore sets the field under a dotted key to a value of strictyaml.Flatten. An unknown key changes nothing.
func restore(section reflect.Value, key, text string) error {
	head, rest, nested := strings.Cut(key, ".")
	fields := reflect.VisibleFields(section.Type())
	i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return strings.Split(f.Tag.Get("json"), ",")[0] == head })
	if i < 0 {
		return nil
	}
	field := section.FieldByIndex(fields[i].Index)
	if nested && field.Kind() == reflect.Struct {
		return restore(field, rest, text)
	}
	field.SetZero()
	switch {
	case text == "":
	case field.Kind() == reflect.String:
		field.SetString(text)
	case field.Type() == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(text)
		field.SetInt(int64(duration))
		return err
	default:
		return json.Unmarshal([]byte(text), field.Addr().Interface())
	}
	return nil
}
