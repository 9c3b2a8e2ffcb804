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
	"edrbench/internal/edr"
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

// Load reads the settings. The path may be empty. Of the flags, only those that were given count.
func Load(path string, flags []*pflag.Flag) (*Config, error) { return Stored{}.Load(path, flags) }

// Load reads the settings, and takes each one that is not given from the stored campaign.
func (s Stored) Load(path string, flags []*pflag.Flag) (*Config, error) {
	c := base()
	c.Source = File{Role: RoleBench, Name: "bench.yaml", Data: configs.Bench, Shipped: true}
	defaults, err := strictyaml.Parse[Config](c.Source.Name, c.Source.Data)
	if err != nil {
		return nil, err
	}
	given, overrides, fileRank := viper.New(), viper.New(), anyFile
	named := cmp.Or(path, os.Getenv(EnvFile))
	if path = cmp.Or(named, s.ownFile()); path != "" {
		if c.Source, err = readBenchFile(path, given); err != nil {
			return nil, err
		}
	}
	if named != "" {
		fileRank = s.rankOf(c.Source)
	}
	if err := cmp.Or(bindOverrides(given, flags), bindOverrides(overrides, flags)); err != nil {
		return nil, err
	}
	keepTrials := overrides.IsSet("campaign.trials") || s.limitsTrialsToo() ||
		given.InConfig("campaign.trials") && (given.InConfig("campaign.cycles") || given.InConfig("campaign.duration"))
	if err := c.merge(defaults, given, s.notGiven(given, overrides, fileRank)); err != nil {
		return nil, err
	}
	// A duration or cycle budget turns the default trial limit off, also where a bench file only repeats it.
	if budget := &c.Campaign; !keepTrials && budget.Trials == base().Campaign.Trials && (budget.Cycles > 0 || budget.Duration > 0) {
		budget.Trials = 0
	}
	c.Data = cmp.Or(s.data, c.Data)
	if err := cmp.Or(s.checkHidden(given), c.validate()); err != nil {
		return nil, c.Blame(err)
	}
	return &c, nil
}

// Defaulted lists the keys that have the value of the reference bench.
func (c *Config) Defaulted() []string {
	reference := base()
	defaults, err := strictyaml.Parse[Config](BenchFileName, configs.Bench)
	if err != nil || reference.merge(defaults, viper.New(), nil) != nil {
		return nil
	}
	var keys []string
	entries := strictyaml.Flatten(*c)
	for _, entry := range strictyaml.Flatten(reference) {
		if slices.Contains(entries, entry) {
			keys = append(keys, entry.Key)
		}
	}
	return keys
}

// Blame names the bench file in an error about the settings.
func (c *Config) Blame(err error) error {
	if err == nil || c.Source.Shipped {
		return err
	}
	return fmt.Errorf("%s: %w", c.Source.Name, err)
}

func readBenchFile(path string, into *viper.Viper) (File, error) {
	data, err := userfile.Read(path, strictyaml.MaxFileSize)
	if err != nil {
		return File{}, err
	}
	tree, err := strictyaml.Parse[Config](path, data)
	if err != nil {
		return File{}, err
	}
	if err := into.MergeConfigMap(tree); err != nil {
		return File{}, err
	}
	for key, shippedIn := range map[string]string{"data": "", "dbc": "", "stimulus.crash.file": "", "scenario.features": "", "xcp.symbols": "", "profile": profiles, "layout": layouts, "scenario.dssad.layout": layouts} {
		if name := into.GetString(key); name != "" && !filepath.IsAbs(name) && !slices.Contains(Shipped(shippedIn), strings.ToLower(name)) {
			// Set would outrank the variables and flags.
			if err := into.MergeConfigMap(nest(key, filepath.Join(filepath.Dir(path), name))); err != nil {
				return File{}, err
			}
		}
	}
	return File{Role: RoleBench, Name: path, Data: data}, nil
}

func nest(key, value string) strictyaml.Tree {
	if head, rest, nested := strings.Cut(key, "."); nested {
		return strictyaml.Tree{head: nest(rest, value)}
	}
	return strictyaml.Tree{key: value}
}

func bindOverrides(v *viper.Viper, flags []*pflag.Flag) error {
	variable := strings.NewReplacer(".", "_", "-", "_")
	keys := map[string]string{EnvFile: "", EnvToken: ""}
	for _, entry := range strictyaml.Flatten(Config{}) {
		keys[envPrefix+strings.ToUpper(variable.Replace(entry.Key))] = entry.Key
	}
	for flag, key := range flagKeys() {
		keys[envPrefix+strings.ToUpper(variable.Replace(flag))] = key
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

// merge lays what is given and what is stored over the defaults, and fills in the defaults that depend on other settings.
func (c *Config) merge(defaults strictyaml.Tree, given *viper.Viper, stored []storedSetting) error {
	merged := viper.New()
	// The reference bench's counter and checksum must not end up in a message of the user's own.
	injection, _ := defaults["injection"].(strictyaml.Tree)
	for _, section := range []string{"acceleration", "parameters"} {
		if given.InConfig("injection." + section + ".message") {
			delete(injection, section)
		}
	}
	for _, key := range []string{"search.strategy", "scenario.name", "log.level", "log.format"} {
		if given.IsSet(key) {
			given.Set(key, strings.ToLower(given.GetString(key)))
		}
	}
	given.Set("scenario.name", scenarioName(given))
	shipped, err := shippedScenario(given.GetString("scenario.name"))
	if err != nil {
		return err
	}
	if err := cmp.Or(merged.MergeConfigMap(defaults), merged.MergeConfigMap(shipped), merged.MergeConfigMap(given.AllSettings())); err != nil {
		return err
	}
	if err := merged.Unmarshal(c, strictyaml.Configure); err != nil {
		return fmt.Errorf("a flag or an %s* variable: %w", envPrefix, err)
	}
	windowIsSet := merged.IsSet("search.T_Start")
	for _, setting := range stored {
		if err := restore(reflect.ValueOf(c).Elem(), setting.key, setting.value); err != nil {
			return fmt.Errorf("the stored setting %s: %w", setting.key, err)
		}
		windowIsSet = windowIsSet || setting.key == "search.T_Start"
	}
	profile, _, err := c.ReadProfile()
	if err != nil {
		return err
	}
	if !windowIsSet {
		c.Search.From = c.Search.To - edr.Millis(profile.PreCrash.Window)
	}
	c.Layout = cmp.Or(c.Layout, profile.Layout)
	return c.Blame(c.takeParameters())
}
