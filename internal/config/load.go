// Package config merges the defaults, the bench file, EDRBENCH_* variables, flags and a campaign's
// stored settings into a struct. The caller defines that struct and validates it.
package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"edrbench/configs"
	"edrbench/internal/input/strictyaml"
	"edrbench/internal/input/suggest"
	"edrbench/internal/input/userfile"
)

const (
	envPrefix = "EDRBENCH_"
	// EnvFile names the bench file.
	EnvFile = envPrefix + "CONFIG"
	// EnvToken holds the API's token, which no file or flag should.
	EnvToken = envPrefix + "TOKEN"
)

// flagKeys gives the key that each flag sets. EDRBENCH_ and the flag's name sets it too.
func flagKeys() map[string]string {
	return map[string]string{
		"data": "data", "listen": "listen", "log-level": "log.level", "log-format": "log.format",
		"bus": "bus.kind", "interface": "bus.interface", "diagnostics-interface": "bus.diagnostics_interface",
		"profile": "profile", "scenario": "scenario.name", "strategy": "search.strategy", "seed": "search.seed", "fault": "sim.faults",
		"name": "campaign.name", "trials": "campaign.trials", "cycles": "campaign.cycles", "duration": "campaign.duration",
	}
}

// Given is what the user gave: the bench file, and the overrides, which are variables and flags.
type Given struct {
	File File
	// all holds the bench file and the overrides.
	all, overrides *viper.Viper
	// stored holds the stored settings that nothing replaces.
	stored []StoredSetting
}

// Nothing stands for a user who gave nothing, and so gets the reference bench.
func Nothing() *Given {
	return &Given{File: File{Role: RoleBench, Name: BenchFileName, Data: configs.Bench, Shipped: true}, all: viper.New(), overrides: viper.New()}
}

// Read checks a bench file and the overrides against the keys of T. The path may be empty. Of the
// flags, only those that were given count.
func Read[T any](path string, flags []*pflag.Flag, stored Stored) (*Given, error) {
	g, rank := Nothing(), AnyFile
	named := cmp.Or(path, os.Getenv(EnvFile))
	if path = cmp.Or(named, stored.ownFile()); path != "" {
		if err := readBenchFile[T](path, g); err != nil {
			return nil, err
		}
	}
	if named != "" {
		rank = stored.rankOf(g.File)
	}
	if err := cmp.Or(bindOverrides[T](g.all, flags), bindOverrides[T](g.overrides, flags)); err != nil {
		return nil, err
	}
	g.stored = stored.notGiven(g, rank)
	return g, g.File.Blame(stored.checkHidden(g))
}

// InFile reports whether the bench file has a key.
func (g *Given) InFile(key string) bool { return g.all.InConfig(key) }

// Overrides reports whether a flag or a variable sets a key.
func (g *Given) Overrides(key string) bool { return g.overrides.IsSet(key) }

func readBenchFile[T any](path string, g *Given) error {
	data, err := userfile.Read(path, strictyaml.MaxFileSize)
	if err != nil {
		return err
	}
	g.File = File{Role: RoleBench, Name: path, Data: data}
	if err := mergeFile[T](g.all, g.File); err != nil {
		return err
	}
	// A path in the file is relative to the file. The name of a shipped profile or layout is no path.
	for key, role := range map[string]string{
		"data": "", "dbc": "", "stimulus.crash.file": "", "scenario.features": "", "xcp.symbols": "",
		"profile": RoleProfile, "layout": RoleLayout, "scenario.dssad.layout": RoleLayout,
	} {
		if name := g.all.GetString(key); name != "" && !filepath.IsAbs(name) && !slices.Contains(Shipped(role), strings.ToLower(name)) {
			// Set would outrank the variables and flags.
			if err := g.all.MergeConfigMap(nest(key, filepath.Join(filepath.Dir(path), name))); err != nil {
				return err
			}
		}
	}
	return nil
}

func mergeFile[T any](into *viper.Viper, file File) error {
	tree, err := strictyaml.Parse[T](file.Name, file.Data)
	if err != nil {
		return err
	}
	return into.MergeConfigMap(tree)
}

func nest(key, value string) strictyaml.Tree {
	if head, rest, nested := strings.Cut(key, "."); nested {
		return strictyaml.Tree{head: nest(rest, value)}
	}
	return strictyaml.Tree{key: value}
}

// VariableOf names the environment variable that sets a key or a flag.
func VariableOf(name string) string {
	return envPrefix + strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(name))
}

func bindOverrides[T any](v *viper.Viper, flags []*pflag.Flag) error {
	keys := map[string]string{EnvFile: "", EnvToken: ""}
	// The fleet's settings are in no bench file, so the commands read them.
	for _, name := range []string{"fleet", "fleet-token", "fleet-creds", "fleet-ca", "fleet-cert", "fleet-key", "fleet-lease"} {
		keys[VariableOf(name)] = ""
	}
	for _, entry := range strictyaml.Flatten(*new(T)) {
		keys[VariableOf(entry.Key)] = entry.Key
	}
	for flag, key := range flagKeys() {
		keys[VariableOf(flag)] = key
	}
	for _, assignment := range slices.Sorted(slices.Values(os.Environ())) {
		name, _, _ := strings.Cut(assignment, "=")
		switch key, known := keys[name]; {
		case !known && strings.HasPrefix(name, envPrefix):
			return suggest.Unknown("environment variable", name, slices.Sorted(maps.Keys(keys)))
		case key != "":
			if err := v.BindEnv(key, name); err != nil {
				return err
			}
		}
	}
	for _, flag := range flags {
		if key := flagKeys()[flag.Name]; key != "" && flag.Changed {
			if err := v.BindPFlag(key, flag); err != nil {
				return err
			}
		}
	}
	return nil
}

// Fill sets a struct from the reference bench, then the shipped scenario, then what is given, and then
// what is stored. It returns a function that tells whether any of them had a key.
func Fill[T any](settings *T, g *Given) (isSet func(key string) bool, err error) {
	defaults, err := strictyaml.Parse[T](BenchFileName, configs.Bench)
	if err != nil {
		return nil, err
	}
	// The reference bench's counter and checksum must not end up in a message of the user's own.
	injection, _ := defaults["injection"].(strictyaml.Tree)
	// Nor may its lateral signal, which another DBC may lack and the user may have put to another use.
	if acceleration, _ := injection["acceleration"].(strictyaml.Tree); g.all.GetString("dbc") != "" ||
		g.all.IsSet("injection.acceleration.signal") || g.all.IsSet("injection.acceleration.signals") {
		delete(acceleration, "lateral_signal")
	}
	for _, section := range []string{"acceleration", "parameters"} {
		if g.InFile("injection." + section + ".message") {
			delete(injection, section)
		}
	}
	for _, key := range []string{"search.strategy", "scenario.name", "log.level", "log.format"} {
		if g.all.IsSet(key) {
			g.all.Set(key, strings.ToLower(g.all.GetString(key)))
		}
	}
	g.all.Set("scenario.name", g.scenarioName())
	merged := viper.New()
	if err := cmp.Or(merged.MergeConfigMap(defaults), mergeScenario[T](merged, g.scenarioName()), merged.MergeConfigMap(g.all.AllSettings())); err != nil {
		return nil, err
	}
	if err := merged.Unmarshal(settings, strictyaml.Configure); err != nil {
		return nil, fmt.Errorf("a flag or an %s* variable: %w", envPrefix, err)
	}
	for _, setting := range g.stored {
		if err := restore(reflect.ValueOf(settings).Elem(), setting.Key, setting.Value); err != nil {
			return nil, fmt.Errorf("the stored setting %s: %w", setting.Key, err)
		}
		merged.Set(setting.Key, setting.Value)
	}
	return merged.IsSet, nil
}

// scenarioName is the one that was given or, for a strategy that cannot work without one, the shipped one for it.
func (g *Given) scenarioName() string {
	switch name, strategy := g.all.GetString("scenario.name"), g.all.GetString("search.strategy"); {
	case name == "" && strings.HasPrefix(strategy, "ast-") && !g.all.IsSet("scenario.episode"):
		return "rough-road"
	case name == "" && strategy == "path-ga" && !g.all.IsSet("scenario.state_signal"):
		return "states"
	default:
		return name
	}
}

func mergeScenario[T any](into *viper.Viper, name string) error {
	if name == "" {
		return nil
	}
	data, err := configs.Shipped.ReadFile("scenarios/" + name + ".yaml")
	if err != nil {
		return suggest.Unknown(RoleScenario, name, Shipped(RoleScenario))
	}
	return mergeFile[T](into, File{Name: name, Data: data})
}
