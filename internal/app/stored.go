package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/config"
	"edrbench/internal/input/strictyaml"
	"edrbench/internal/rig/wiring"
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

// Stored is what a campaign was run with. The zero value holds nothing.
type Stored struct {
	config.Stored
	// data is the folder that holds the campaign, whatever its bench file says.
	data string
	// limitsTrialsToo is set if the campaign had a number of trials beside another budget.
	limitsTrialsToo bool
}

// StoredIn returns the settings of a campaign in a data folder.
func StoredIn(data string, c store.Campaign, purpose Purpose) Stored {
	s := Stored{data: data, limitsTrialsToo: c.Budget.Trials > 0 && (c.Budget.Cycles > 0 || c.Budget.Duration > 0)}
	// A campaign that did not store this key ran without a lateral signal, whatever the default is now.
	if key := "injection.acceleration.lateral_signal"; c.Provenance.Setting(key) == "" {
		s.Add(config.NewFile, key, "")
	}
	for _, setting := range c.Provenance.Adjustable {
		if !setting.Hidden() {
			s.Add(config.AnyFile, setting.Key, setting.Value)
		}
	}
	for _, setting := range c.Provenance.Settings {
		if setting.Hidden() {
			s.Hidden = append(s.Hidden, strictyaml.Entry(setting))
		} else {
			s.Add(config.NewFile, setting.Key, setting.Value)
		}
	}
	s.addFiles(c.Provenance.Files)
	s.addBus(c.Bench, purpose)
	// No outside rig reaches the in-process bus. The simulated ECU takes the same message from the bench itself.
	if key := "injection.mode"; c.Bench.Simulated && purpose == ForReplay && c.Provenance.Setting(key) == string(wiring.Command) {
		s.Add(config.NewFile, key, string(wiring.Stream))
	}
	switch {
	case purpose == ForServe && c.Origin != store.OriginConfig:
	case c.Conformance != nil:
		s.Add(config.NamedFile, "campaign.name", c.Name)
	default:
		s.addSearch(c)
	}
	return s
}

func (s *Stored) addFiles(files []store.File) {
	// The parameters of a features file are stored as scenario.parameters.
	s.Add(config.NewFile, "scenario.features", "")
	s.Add(config.NewFile, "stimulus.crash.file", "")
	keys := map[string]string{config.RoleProfile: "profile", config.RoleLayout: "layout", config.RoleDBC: "dbc", config.RolePulse: "stimulus.crash.file"}
	for _, file := range files {
		name, shipped := file.Shipped()
		switch {
		case file.Role == config.RoleBench && !shipped:
			s.BenchPath, s.BenchSHA256 = file.Path, file.SHA256
		case file.Role == config.RoleDBC && shipped:
			s.Add(config.NewFile, "dbc", "")
		case keys[file.Role] != "":
			s.Add(config.NewFile, keys[file.Role], name)
		}
		if file.Role == config.RoleLayout {
			keys[config.RoleLayout] = "scenario.dssad.layout"
		}
	}
}

func (s *Stored) addBus(bench trial.Target, purpose Purpose) {
	for i, setting := range s.Settings {
		if slices.Contains([]string{"bus.kind", "bus.interface", "sim.faults", "sim.variant"}, setting.Key) {
			s.Settings[i].YieldsTo = config.NewFile
		}
	}
	switch {
	case bench.Bus == trial.BusProcess:
		s.Add(config.NewFile, "bus.kind", string(BusProcess))
	case bench.Bus == trial.BusSim, bench.Simulated && purpose == ForReplay:
		s.Add(config.NewFile, "bus.kind", string(BusSim))
	case bench.Bus == trial.BusSocketCAN && !bench.Simulated:
		s.Add(config.NewFile, "bus.kind", string(BusSocketCAN))
		s.Add(config.NewFile, "bus.interface", bench.Interface)
	}
	// The simulated ECU may have been another process, with faults of its own. A very long list is cut short.
	if bench.OwnSimulator() && strings.HasSuffix(bench.ECU, ")") {
		faults, _ := json.Marshal(sim.FaultsOf(bench.ECU)) // strings always encode
		s.Add(config.NewFile, "sim.faults", string(faults))
		s.Add(config.NewFile, "sim.variant", fmt.Sprint(sim.VariantOf(bench.ECU)))
	}
}

func (s *Stored) addSearch(c store.Campaign) {
	// These two are copies of the scenario's.
	c.Search.Parameters, c.Search.Episode.Steps = nil, 0
	for _, entry := range strictyaml.Flatten(c.Search) {
		s.Add(config.NewFile, "search."+entry.Key, entry.Value)
	}
	trials := config.NamedFile
	if len(c.Search.Suite.Tests) > 0 {
		// A bench file's number of trials is meant for a search.
		trials = config.NoFile
	}
	s.Add(trials, "campaign.trials", fmt.Sprint(c.Budget.Trials))
	s.Add(config.NamedFile, "campaign.outline_trials", fmt.Sprint(c.OutlineTrials))
	s.Add(config.NamedFile, "campaign.cycles", fmt.Sprint(c.Budget.Cycles))
	s.Add(config.NamedFile, "campaign.duration", c.Budget.Duration.String())
	s.Add(config.NamedFile, "campaign.name", c.Name)
}

// Resumable returns the campaign of a data folder that a resume takes its settings from. A campaign
// whose first control trial never passed is not returned, because its settings may be the cause.
func Resumable(data string) (campaign store.Campaign, found bool, err error) {
	st, err := store.OpenReadOnly(data)
	if errors.Is(err, store.ErrNoCampaign) {
		return campaign, false, nil
	} else if err != nil {
		// Only the writer can upgrade an older format or roll back an interrupted write.
		if st, err = store.Open(data); err != nil {
			return campaign, false, err
		}
	}
	campaign, found, err = st.Unfinished()
	return campaign, found && campaign.Started() && campaign.Mode == store.ModeRig, errors.Join(err, st.Close())
}

// TrialAt returns the trial that gave a point its verdict in a campaign, or nil.
func TrialAt(st *store.Store, campaign int64, point trial.Point) (*store.Trial, error) {
	archive, err := st.Verdicts(campaign)
	i := slices.IndexFunc(archive, func(outcome store.Outcome) bool { return outcome.Point == point && outcome.Trial != 0 })
	if err != nil || i < 0 {
		return nil, err
	}
	found, err := st.Trial(archive[i].Trial)
	return &found, err
}
