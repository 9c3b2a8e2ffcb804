package config

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/spf13/viper"

	"edrbench/internal/input/strictyaml"
	"edrbench/internal/sim"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Purpose says why a stored campaign's settings are wanted.
type Purpose int

// The purposes.
const (
	// ForRun resumes the campaign with its bench, search and budget.
	ForRun Purpose = iota
	// ForServe is ForRun, but leaves out the search and budget of a campaign that was started on request.
	ForServe
	// ForReplay plays some of its tests again. Any simulated ECU is put on the in-process bus.
	ForReplay
)

// rank says which bench files may replace a stored setting. Flags and variables always do.
type rank int

const (
	// anyFile includes the campaign's own bench file when it is read without being named.
	anyFile rank = iota
	// namedFile is a file that --config or its variable names.
	namedFile
	// newFile is a named file that is not the one that the campaign began with. The same file tells
	// nothing new: where the stored value differs from it, a flag had replaced the file's value.
	newFile
)

// storedSetting is a value in the form of strictyaml.Flatten.
type storedSetting struct {
	key, value string
	yieldsTo   rank
}

// Stored is what a campaign was run with. The zero value holds nothing.
type Stored struct {
	campaign store.Campaign
	// data is the folder that holds the campaign, whatever its bench file says.
	data      string
	benchFile store.File
	// settings may hold a key twice. The later one counts.
	settings []storedSetting
}

// StoredIn returns the settings of a campaign in a data folder.
func StoredIn(data string, c store.Campaign, purpose Purpose) Stored {
	s := Stored{campaign: c, data: data}
	for yieldsTo, settings := range map[rank][]store.Setting{anyFile: c.Provenance.Adjustable, newFile: c.Provenance.Settings} {
		for _, setting := range settings {
			if !setting.Hidden() {
				s.add(yieldsTo, setting.Key, setting.Value)
			}
		}
	}
	s.addFiles()
	s.addBus(purpose)
	if purpose != ForServe || c.Origin == store.OriginConfig {
		s.addSearch()
	}
	return s
}

func (s *Stored) add(yieldsTo rank, key, value string) {
	s.settings = append(s.settings, storedSetting{key, value, yieldsTo})
}

func (s *Stored) addFiles() {
	// The parameters of a features file are stored as scenario.parameters.
	s.add(newFile, "scenario.features", "")
	s.add(newFile, "stimulus.crash.file", "")
	keys := map[string]string{RoleProfile: "profile", RoleLayout: "layout", RoleDBC: "dbc", RolePulse: "stimulus.crash.file"}
	for _, file := range s.campaign.Provenance.Files {
		name, shipped := file.Shipped()
		switch {
		case file.Role == RoleBench && !shipped:
			s.benchFile = file
		case file.Role == RoleDBC && shipped:
			s.add(newFile, "dbc", "")
		case keys[file.Role] != "":
			s.add(newFile, keys[file.Role], name)
		}
		if file.Role == RoleLayout {
			keys[RoleLayout] = "scenario.dssad.layout"
		}
	}
}

func (s *Stored) addBus(purpose Purpose) {
	for i, setting := range s.settings {
		if slices.Contains([]string{"bus.kind", "bus.interface", "sim.faults"}, setting.key) {
			s.settings[i].yieldsTo = newFile
		}
	}
	bench := s.campaign.Bench
	switch {
	case bench.Bus == trial.BusSim, bench.Simulated && purpose == ForReplay:
		s.add(newFile, "bus.kind", string(BusSim))
	case bench.Bus == trial.BusSocketCAN && !bench.Simulated:
		s.add(newFile, "bus.kind", string(BusSocketCAN))
		s.add(newFile, "bus.interface", bench.Interface)
	}
	// The simulated ECU may have been another process, with faults of its own. A very long list is cut short.
	if bench.Simulated && strings.HasSuffix(bench.ECU, ")") {
		faults, _ := json.Marshal(sim.FaultsOf(bench.ECU)) // strings always encode
		s.add(newFile, "sim.faults", string(faults))
	}
}

func (s *Stored) addSearch() {
	c := s.campaign
	// These two are copies of the scenario's.
	c.Search.Parameters, c.Search.Episode.Steps = nil, 0
	for _, entry := range strictyaml.Flatten(c.Search) {
		s.add(newFile, "search."+entry.Key, entry.Value)
	}
	trials := namedFile
	if len(c.Search.Suite.Tests) > 0 {
		// A bench file's number of trials is meant for a search.
		trials = newFile + 1
	}
	s.add(trials, "campaign.trials", fmt.Sprint(c.Budget.Trials))
	s.add(namedFile, "campaign.cycles", fmt.Sprint(c.Budget.Cycles))
	s.add(namedFile, "campaign.duration", c.Budget.Duration.String())
	s.add(namedFile, "campaign.name", c.Name)
}

// limitsTrialsToo reports whether the campaign had a number of trials beside another budget.
func (s Stored) limitsTrialsToo() bool {
	budget := s.campaign.Budget
	return budget.Trials > 0 && (budget.Cycles > 0 || budget.Duration > 0)
}

// BenchFile is the path of the campaign's bench file, or empty for the reference bench.
func (s Stored) BenchFile() string { return s.benchFile.Path }

// ownFile is the campaign's bench file, if it is still there. It holds the commands, which are not stored.
func (s Stored) ownFile() string {
	if _, err := os.Stat(s.benchFile.Path); err != nil {
		return ""
	}
	return s.benchFile.Path
}

// rankOf ranks a bench file that was named.
func (s Stored) rankOf(file File) rank {
	if file.Path() == s.benchFile.Path && fmt.Sprintf("%x", sha256.Sum256(file.Data)) == s.benchFile.SHA256 {
		return namedFile
	}
	return newFile
}

// notGiven lists the stored settings that nothing replaces. all holds the bench file and the overrides.
func (s Stored) notGiven(all, overrides *viper.Viper, file rank) []storedSetting {
	gives := func(key string, needs rank) bool {
		// A file that init wrote has many empty values, which name nothing.
		return overrides.IsSet(key) || file >= needs && all.InConfig(key) && all.Get(key) != ""
	}
	changes := func(key string) bool {
		return gives(key, newFile) && !strings.EqualFold(all.GetString(key), s.campaign.Provenance.Setting(key))
	}
	// What belonged to a scenario or a message goes with it.
	var outdated []string
	if changes("scenario.name") {
		outdated = []string{"scenario.", "search.", "restbus", "sim.faults"}
	}
	for _, section := range []string{"injection.acceleration.", "injection.parameters."} {
		if changes(section + "message") {
			outdated = append(outdated, section)
		}
	}
	if gives("bus.interface", newFile) {
		outdated = append(outdated, "bus.kind")
	}
	return slices.DeleteFunc(slices.Clone(s.settings), func(setting storedSetting) bool {
		return gives(setting.key, setting.yieldsTo) ||
			slices.ContainsFunc(outdated, func(prefix string) bool { return strings.HasPrefix(setting.key, prefix) })
	})
}

// checkHidden refuses to go without a command or step that the campaign had and that is not stored.
func (s Stored) checkHidden(given *viper.Viper) error {
	for _, setting := range s.campaign.Provenance.Settings {
		if setting.Hidden() && !given.IsSet(setting.Key) {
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
