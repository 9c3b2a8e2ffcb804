// Package app assembles a rig from the settings and the files that they name.
package app

import (
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/campaign"
	"edrbench/internal/can/dbc"
	"edrbench/internal/config"
	"edrbench/internal/edr"
	"edrbench/internal/input/strictyaml"
	"edrbench/internal/judge"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/scenario"
	"edrbench/internal/sim"
	"edrbench/internal/sim/dssad"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Setup is a description of a bench that has passed every check that needs no hardware.
type Setup struct {
	Config   *Config
	Files    []config.File
	Database *dbc.Database
	Judge    *judge.Judge
	// Stimulus is nil in a bench that only reads an interface.
	Stimulus *stimulus.Stimulus
	Scenario *scenario.Scenario
}

// Compile reads the files, and checks that they fit together and that the layout meets the profile.
func Compile(c *Config) (*Setup, error) {
	b, err := CompileUnjudged(c)
	if err != nil {
		return nil, err
	}
	return b, c.Blame(b.Judge.Rules.CheckFormat(b.Judge.Layout))
}

// CompileForReading takes only the layout, unless a simulated ECU must be built. Open the bench with Use.ReadOnly.
func CompileForReading(c *Config) (*Setup, error) {
	if c.Bus.Kind == BusSim || c.Bus.Kind == BusProcess || c.Bus.Interface == "" {
		return CompileUnjudged(c)
	}
	layout, _, err := c.readLayout()
	return &Setup{Config: c, Judge: &judge.Judge{Layout: layout}, Scenario: &scenario.Scenario{}}, err
}

// readLayout loads the layout, with as many slots as the readout has.
func (c *Config) readLayout() (*edr.Layout, config.File, error) {
	layout, file, err := readYAML(c, config.RoleLayout, c.Layout, edr.ParseLayout)
	if err == nil {
		err = c.Blame(c.Readout.Fit(layout))
	}
	return layout, file, err
}

// CompileUnjudged does not check the layout against the profile.
func CompileUnjudged(c *Config) (*Setup, error) {
	profile, profileFile, err := readYAML(c, config.RoleProfile, c.Profile, edr.ParseProfile)
	if err != nil {
		return nil, err
	}
	layout, layoutFile, err := c.readLayout()
	if err != nil {
		return nil, err
	}
	database, dbcFile, err := c.readDBC()
	if err != nil {
		return nil, err
	}
	pulse, pulseFile, err := c.readPulse()
	if err != nil {
		return nil, err
	}
	b := &Setup{Config: c, Files: []config.File{c.Source, profileFile, layoutFile, dbcFile}, Database: database}
	if pulseFile != nil {
		b.Files = append(b.Files, *pulseFile)
	}
	var log *edr.LogLayout
	if len(c.Scenario.DSSAD.Occurrences) > 0 {
		var logFile config.File
		if log, logFile, err = readYAML(c, config.RoleLayout, c.Scenario.DSSAD.Layout, edr.ParseLogLayout); err != nil {
			return nil, err
		}
		b.Files = append(b.Files, logFile)
	}
	b.Judge = &judge.Judge{Rules: edr.Rules{Profile: profile, Algorithm: c.ECU.OrIdeal()}, Layout: layout, WriteTimeout: c.ECU.WriteTimeout}
	return b, c.Blame(b.wire(pulse, log))
}

func (b *Setup) newWiring(injection wiring.InjectionSettings) (*wiring.Wiring, error) {
	return wiring.New(wiring.Sources{Database: b.Database, Layout: b.Judge.Layout, Profile: b.Judge.Rules.Profile}, injection, b.Config.Restbus)
}

func (b *Setup) wire(pulse stimulus.Pulse, log *edr.LogLayout) error {
	c := b.Config
	wires, err := b.newWiring(c.Injection)
	if err != nil {
		return err
	}
	for _, message := range wires.Messages() {
		shared := c.Bus.DiagnosticsInterface == "" || c.Bus.DiagnosticsInterface == c.Bus.Interface
		if id := message.ID; shared && (id == c.Diagnostics.RequestCANID() || id == c.Diagnostics.ResponseCANID()) {
			return fmt.Errorf("diagnostics: the id %v is also that of the message %s", id, message.Name)
		}
	}
	if outside := wires.Outside; outside != nil {
		if err := outside.CheckIDs(append(wires.IDs(), c.Diagnostics.RequestCANID(), c.Diagnostics.ResponseCANID())...); err != nil {
			return err
		}
	}
	if b.Stimulus, err = stimulus.New(c.Stimulus, b.Judge.Rules, wires, pulse, c.Search.Space); err != nil {
		return err
	}
	for _, drive := range wires.Elements() {
		b.Judge.Elements = append(b.Judge.Elements, *drive.Element)
	}
	if log != nil {
		b.Judge.DSSAD = &edr.DSSAD{DSSADSettings: c.Scenario.DSSAD, Log: log}
	}
	if len(c.Scenario.Conditions) > 0 {
		b.Judge.Conditions, err = judge.NewConditions(c.Scenario.Conditions, b.Judge.Layout, c.Scenario.Parameters)
	}
	if err == nil {
		b.Scenario, err = scenario.New(c.Scenario, c.Search.Space, log, b.Stimulus)
	}
	if err != nil {
		return fmt.Errorf("scenario.%w", err)
	}
	return nil
}

// CheckLoad refuses cyclic frames that leave too little of a bus at these bitrates.
func (b *Setup) CheckLoad(bitrate, dataBitrate int) error {
	if load, limit := b.Stimulus.Load(bitrate, dataBitrate), b.Config.Bus.MaxLoad; load > limit {
		return b.Config.Blame(fmt.Errorf("the cyclic frames need %.0f %% of a bus at %d kbit/s, and bus.max_load allows %.0f %%; "+
			"send fewer restbus messages, give them longer cycles, or raise the bitrate", 100*load, bitrate/1000, 100*limit))
	}
	return nil
}

// NewECU builds the simulated ECU for this bench.
func (b *Setup) NewECU() (*sim.ECU, error) {
	shaker := sim.Shaker{Crash: b.Stimulus.Pulse, Level: b.Stimulus.Level}
	if b.Stimulus.Waveform == edr.Alternating {
		shaker.HalfPeriod = edr.Millis(b.Stimulus.HalfPeriod)
	}
	wires, named := b.Stimulus.Wiring, b.Config.Scenario
	if injection := b.Config.Injection; wires.Outside != nil {
		// The simulated ECU has no sensor, so an outside rig must send it the acceleration's message.
		injection.Mode = wiring.Stream
		var err error
		if wires, err = b.newWiring(injection); err != nil {
			return nil, b.Config.Blame(err)
		}
	}
	build := sim.Build{
		Settings: b.Config.Sim, Rules: b.Judge.Rules, Layout: b.Judge.Layout, Wiring: wires,
		Diagnostics: b.Config.Diagnostics, XCP: b.Config.XCP.Settings, Shaker: shaker,
	}
	// The scenario has checked these names, so only one that is not given finds no signal.
	build.Supply, _ = wires.Settable(named.SupplySignal())
	build.State, _ = wires.Received(named.StateSignal)
	build.Headroom, _ = wires.Received(named.MissSignal())
	if log := b.Judge.DSSAD; log != nil {
		build.DSSAD = &dssad.Test{Log: log.Log}
		build.DSSAD.Clock, _ = wires.Settable(log.ClockSignal())
		for _, occurrence := range log.Occurrences {
			tap, _ := wires.Settable(trial.SignalRef{Name: occurrence.Signal})
			build.DSSAD.Occurrences = append(build.DSSAD.Occurrences, dssad.Wired{Occurrence: occurrence, Tap: tap})
		}
	}
	return sim.New(build)
}

// Campaign is the configured campaign with the provenance of its results.
func (b *Setup) Campaign(version string) campaign.Setup {
	provenance := store.Provenance{Version: version, Regulation: b.Judge.Rules.Title}
	for _, file := range b.Files {
		provenance.Files = append(provenance.Files, store.File{Role: file.Role, Path: file.Path(), SHA256: file.SHA256()})
	}
	// The plan holds the search and the budget, and Files the names of the files.
	elsewhere := []string{
		"profile", "layout", "dbc", "stimulus.crash.file", "scenario.features", "scenario.dssad.layout",
		"data", "listen", "log.", "search.", "campaign.name", "campaign.trials", "campaign.cycles", "campaign.duration",
	}
	// The bus is compared by what was opened. A user must be able to mend the recovery while a campaign waits.
	adjustable := []string{
		"bus.kind", "bus.interface", "bus.max_load", "bus.timeout", "readout.timeout", "ecu.characterize", "ecu.power_",
		"steps.erase", "injection.rig.timeout", "campaign.", "sim.", "xcp.",
	}
	resolution := b.Config.Stimulus.TimingTolerance
	if injection := b.Config.Injection; injection.Mode == wiring.Command {
		resolution = max(resolution, injection.Rig.Uncertainty)
	} else {
		// These have no effect, and must not change the hash by which a model is found.
		elsewhere = append(elsewhere, "injection.rig.")
	}
	for _, entry := range strictyaml.Flatten(*b.Config) {
		covers := func(prefix string) bool { return strings.HasPrefix(entry.Key, prefix) }
		switch setting := store.Setting(entry); {
		case slices.ContainsFunc(elsewhere, covers):
		case slices.ContainsFunc(adjustable, covers):
			provenance.Adjustable = append(provenance.Adjustable, setting)
		default:
			provenance.Settings = append(provenance.Settings, setting)
		}
	}
	return campaign.Setup{
		Settings: b.Config.Campaign, Search: b.Config.Search, Defaulted: b.Config.defaulted(),
		ResolutionMs: edr.Millis(resolution), Provenance: provenance.Sealed(),
	}
}
