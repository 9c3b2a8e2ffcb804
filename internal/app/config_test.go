package app

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"edrbench/internal/config"
	"edrbench/internal/trial"
)

func load(t *testing.T, text string, arguments ...string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bench.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.Int("trials", 240, "")
	set.Uint64("seed", 0, "")
	set.Duration("duration", 0, "")
	set.StringArray("fault", nil, "")
	set.String("data", "", "")
	if err := set.Parse(arguments); err != nil {
		t.Fatal(err)
	}
	var flags []*pflag.Flag
	set.VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag) })
	return Load(path, flags)
}

func mustLoad(t *testing.T, text string, arguments ...string) *Config {
	t.Helper()
	c, err := load(t, text, arguments...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestFlagsOutrankVariablesWhichOutrankTheFile(t *testing.T) {
	t.Setenv("EDRBENCH_SEARCH_EA_POPSIZE", "6")
	t.Setenv("EDRBENCH_TRIALS", "20")
	t.Setenv("EDRBENCH_BUS", "sim")
	t.Setenv("EDRBENCH_SIM_FAULTS", "hang, window")
	c := mustLoad(t, "bus: {interface: can7}\nsearch: {ea: {popsize: 5, beta: 0.2}}\ncampaign: {trials: 10, name: n}", "--trials=30")
	if c.Campaign.Trials != 30 || c.Search.EA.PopSize != 6 || c.Search.EA.Beta != 0.2 || c.Campaign.Name != "n" || c.Search.EA.Gamma != 10 {
		t.Errorf("got %+v and %+v", c.Campaign, c.Search.EA)
	}
	if c.Bus.Kind != BusSim || c.Bus.Interface != "can7" || c.Search.Seed != nil || !slices.Equal(c.Sim.Faults, []string{"hang", "window"}) {
		t.Errorf("got %+v, seed %v and faults %v", c.Bus, c.Search.Seed, c.Sim.Faults)
	}
	if c = mustLoad(t, "", "--seed=18446744073709551615", "--fault=none"); *c.Search.Seed != 1<<64-1 || !slices.Equal(c.Sim.Faults, []string{"none"}) {
		t.Errorf("got seed %d and faults %v", *c.Search.Seed, c.Sim.Faults)
	}
}

func TestDefaultsThatFollowOtherSettings(t *testing.T) {
	if c := mustLoad(t, "profile: CFR563-20s"); c.Search.From != -20000 || c.Layout != "example-20s" {
		t.Errorf("the window and layout must follow the profile: %d, %s", c.Search.From, c.Layout)
	}
	if c := mustLoad(t, "profile: cfr563-20s\nsearch: {T_Start: -900}"); c.Search.From != -900 {
		t.Errorf("a window that is given must hold: %d", c.Search.From)
	}
	if c := mustLoad(t, "", "--duration=60h"); c.Campaign.Trials != 0 || c.Campaign.Duration != 60*time.Hour {
		t.Errorf("a time budget must lift the default of 240 trials: %+v", c.Campaign)
	}
	if c := mustLoad(t, "injection: {acceleration: {message: Own, signal: X}}"); c.Injection.Acceleration.Checksum != "" {
		t.Error("a message of the user's own must not inherit the reference bench's checksum")
	}
	c := mustLoad(t, "dbc: own.dbc\ndata: results", "--data=here")
	if want := filepath.Join(filepath.Dir(c.Source.Name), "own.dbc"); c.DBC != want || c.Data != "here" {
		t.Errorf("a path in the file is relative to it, and one in a flag is not: %s, %s", c.DBC, c.Data)
	}
}

func TestAChoiceMayBeInAnyLetterCase(t *testing.T) {
	const text = "bus: {kind: SIM}\nlog: {level: DEBUG, format: JSON}\necu: {algorithm: Wake_Up}\nstimulus: {waveform: Alternating}\n" +
		"injection: {mode: Parameters}\nsearch: {strategy: AST-CEM, ast: {reward: Episodic}}\nscenario: {name: Rough-Road}\n"
	mixed, lower := mustLoad(t, text), mustLoad(t, strings.ToLower(text))
	if mixed.Source = lower.Source; !reflect.DeepEqual(mixed, lower) {
		t.Errorf("got %+v\nwant %+v", mixed, lower)
	}
}

func TestAnUnknownNameIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"\nsearch: {ea: {popsze: 4}}":   `bench.yaml:2: search.ea: unknown key "popsze"; did you mean "popsize"?`,
		"bus: {kind: socket}":           `bench.yaml: bus: kind: unknown bus "socket"; did you mean "socketcan"?`,
		"profile: r161":                 `did you mean "r160"?`,
		"sim: {faults: [deadtime]}":     `did you mean "dead-time"?`,
		"sim: {faults: [none, hang]}":   "stands alone",
		"scenario: {name: supply}":      `did you mean "supply-dip"?`,
		"search: {ea: {lambda_new: 1}}": "lambda_new",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
	t.Setenv("EDRBENCH_TRAILS", "5")
	if _, err := load(t, ""); err == nil || !strings.Contains(err.Error(), `did you mean "EDRBENCH_TRIALS"?`) {
		t.Errorf("got %v", err)
	}
}

func TestAFeaturesFileGivesTheParametersAndTheSpace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "features.json")
	features := "\ufeff{\r\n\t\"features\": [\r\n" +
		`{"name": "t_start", "min": -3000, "max": 0, "type": "int", "nominal": false},
		{"name": " amplitude ", "min": 1.1, "max": 1.2, "type": "float", "nominal": false},
		{"name": "t_end", "min": -2999, "max": 10, "type": "int", "nominal": false}]}`
	if err := os.WriteFile(path, []byte(features), 0o600); err != nil {
		t.Fatal(err)
	}
	c := mustLoad(t, "scenario: {features: "+path+"}")
	if want := (trial.Parameters{{Name: "amplitude", Min: 1.1, Max: 1.2, Type: trial.Float}}); !slices.Equal(c.Search.Parameters, want) {
		t.Errorf("got %+v", c.Search.Parameters)
	}
	if c.Search.Low() != -3000 || c.Search.High() != 10 {
		t.Errorf("got %+v", c.Search.Space)
	}
}

func TestScaffoldWritesABenchThatLoadsAndOverwritesNothing(t *testing.T) {
	for _, profile := range config.Shipped(config.RoleProfile) {
		folder := filepath.Join(t.TempDir(), "new")
		paths, err := Scaffold(folder, profile)
		if err != nil {
			t.Fatal(err)
		}
		c, err := Load(paths[0], nil)
		if err != nil || c.Profile != profile || c.DBC != paths[1] || c.Layout != paths[2] {
			t.Fatalf("%s: %v, %+v", profile, err, c)
		}
		if _, err := Scaffold(folder, profile); err == nil || !strings.Contains(err.Error(), "exists already") {
			t.Errorf("a second time: %v", err)
		}
	}
}
