package app_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"edrbench/internal/app"
	"edrbench/internal/config"
	"edrbench/internal/input/strictyaml"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

var onCan7 = trial.Target{Bus: trial.BusSocketCAN, Interface: "can7", ECU: "real"}

// flags turns "name=value" words into flags that were given.
func flags(t *testing.T, words string) (given []*pflag.Flag) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	for word := range strings.FieldsSeq(words) {
		name, value, _ := strings.Cut(word, "=")
		set.String(name, "", "")
		if err := set.Set(name, value); err != nil {
			t.Fatal(err)
		}
		given = append(given, set.Lookup(name))
	}
	return given
}

func write(t *testing.T, path, text string) string {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// begin returns the settings of a bench file and flags, and the campaign that they start.
func begin(t *testing.T, text, words string) (*app.Config, store.Campaign) {
	t.Helper()
	c, err := app.Load(write(t, filepath.Join(t.TempDir(), "bench.yaml"), text), flags(t, words))
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := app.Compile(c)
	if err != nil {
		t.Fatal(err)
	}
	return c, store.Campaign{Bench: onCan7, Plan: store.Plan{
		Name: c.Campaign.Name, Origin: store.OriginConfig, Budget: c.Campaign.Budget(), Search: c.Search, Provenance: compiled.Campaign("").Provenance,
		OutlineTrials: c.Campaign.OutlineTrials,
	}}
}

func resume(t *testing.T, stored store.Campaign, path, words string) *app.Config {
	t.Helper()
	c, err := app.StoredIn(app.DefaultData, stored, app.ForRun).Load(path, flags(t, words))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEverySettingComesBackWithoutTheBenchFile(t *testing.T) {
	const text = "bus: {kind: socketcan, interface: can7, max_load: 0.9}\necu: {empty_slot_nrcs: [0x31, 0x22]}\n" +
		"stimulus: {margin: 0.16}\nsteps: {before_trial: [{session: 3}, {wait: 5ms}]}\nsim: {write_time: 90ms}\n" +
		"campaign: {reruns: 5}\nxcp: {singles: 0}\nsearch: {ea: {popsize: 5}}"
	for _, scenario := range config.Shipped(config.RoleScenario) {
		first, stored := begin(t, text, "seed=18446744073709551615 duration=60h name=weekend profile=r160 scenario="+scenario)
		if err := os.Remove(first.Source.Name); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(strictyaml.Flatten(*first), strictyaml.Flatten(*resume(t, stored, "", ""))); diff != "" {
			t.Errorf("%s: %s", scenario, diff)
		}
	}
}

func TestOnlyTheReferenceBenchHasALateralSignalByDefault(t *testing.T) {
	const key = "injection.acceleration.lateral_signal"
	for text, want := range map[string]string{
		"": "AccelY", "dbc: ''": "AccelY", "dbc: own.dbc": "",
		"injection: {acceleration: {message: Own}}":                      "",
		"injection: {acceleration: {signal: AccelY}}":                    "",
		"dbc: own.dbc\ninjection: {acceleration: {lateral_signal: Own}}": "Own",
	} {
		c, err := app.Load(write(t, filepath.Join(t.TempDir(), "bench.yaml"), text), nil)
		if err != nil || c.Injection.Acceleration.LateralSignal != want {
			t.Errorf("%q: got %+v, %v", text, c, err)
		}
	}
	_, stored := begin(t, "", "")
	stored.Provenance.Settings = slices.DeleteFunc(stored.Provenance.Settings, func(s store.Setting) bool { return s.Key == key })
	if got := resume(t, stored, "", "").Injection.Acceleration.LateralSignal; got != "" {
		t.Errorf("a campaign from before the key resumes with %s", got)
	}
}

func TestTheBudgetOfAResume(t *testing.T) {
	const weekend = 60 * time.Hour
	for _, test := range []struct {
		file, first, second string
		want                store.Budget
	}{
		{"", "duration=60h", "", store.Budget{Duration: weekend}},
		{"", "trials=0", "", store.Budget{}},
		{"", "", "duration=60h", store.Budget{Duration: weekend}},
		{"", "trials=900", "duration=60h", store.Budget{Trials: 900, Duration: weekend}},
		{"", "trials=240 duration=60h", "", store.Budget{Trials: 240, Duration: weekend}},
		{"", "duration=60h", "trials=240", store.Budget{Trials: 240, Duration: weekend}},
		{"campaign: {trials: 240}", "duration=60h", "", store.Budget{Duration: weekend}},
		{"campaign: {trials: 240, cycles: 90}", "", "", store.Budget{Trials: 240, Cycles: 90}},
		{"campaign: {trials: 50}", "duration=60h", "", store.Budget{Trials: 50, Duration: weekend}},
	} {
		first, stored := begin(t, test.file, test.first)
		for _, path := range []string{"", first.Source.Name} {
			if got := resume(t, stored, path, test.second).Campaign.Budget(); got != test.want {
				t.Errorf("%+v, with the file %q: got %+v", test, path, got)
			}
		}
	}
}

func TestWhichBenchFileReplacesAStoredSetting(t *testing.T) {
	first, stored := begin(t, "bus: {kind: auto, interface: ''}\nsearch: {strategy: ea}", "strategy=random interface=can7")
	path := first.Source.Name
	if c := resume(t, stored, path, ""); c.Search.Strategy != "random" || c.Bus.Interface != "can7" {
		t.Errorf("the same file must not undo the flags: %s on %+v", c.Search.Strategy, c.Bus)
	}
	write(t, path, "bus: {interface: ''}\nstimulus: {margin: 0.2}\nxcp: {singles: 1}\ncampaign: {trials: 7}\ndata: other")
	if c := resume(t, stored, "", ""); c.Stimulus.Margin != 0.15 || c.Campaign.Trials != 240 || c.XCP.Singles != 1 || c.Data != app.DefaultData {
		t.Errorf("a file that is not named gives only what may change: %+v", c)
	}
	if c := resume(t, stored, path, ""); c.Stimulus.Margin != 0.2 || c.Campaign.Trials != 7 || c.Bus.Interface != "can7" {
		t.Errorf("a changed file that is named counts: %+v", c)
	}
	stored.Bench = trial.Target{Bus: trial.BusSim, Simulated: true}
	if c := resume(t, stored, "", "interface=can8"); c.Bus.Kind == app.BusSim {
		t.Error("an interface that is named must not give way to the stored simulator")
	}
}

func TestAHiddenCommandComesOnlyFromTheBenchFile(t *testing.T) {
	first, stored := begin(t, "steps: {before_trial: [{command: [relay, password]}]}\necu: {power_cycle: {command: [relay, pin]}}", "")
	if c := resume(t, stored, "", ""); c.Steps.BeforeTrial[0].Command[1] != "password" || c.ECU.PowerCycle.Command[1] != "pin" {
		t.Errorf("got %+v and %+v", c.Steps, c.ECU.PowerCycle)
	}
	if err := os.Remove(first.Source.Name); err != nil {
		t.Fatal(err)
	}
	_, err := app.StoredIn("data", stored, app.ForReplay).Load("", nil)
	if err == nil || !strings.Contains(err.Error(), "steps.before_trial") || strings.Contains(err.Error(), "password") {
		t.Errorf("got %v", err)
	}
}
