package app

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"edrbench/internal/config"
	"edrbench/internal/hook"
	"edrbench/internal/input"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/search"

	"go.uber.org/zap/zapcore"

	"edrbench/internal/campaign"
	"edrbench/internal/diag/uds"
	"edrbench/internal/edr"
	"edrbench/internal/input/strictyaml"
	"edrbench/internal/input/suggest"
	"edrbench/internal/input/userfile"
	"edrbench/internal/localize/acquire"
	"edrbench/internal/rig"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/scenario"
	"edrbench/internal/sim"
)

// The data folder and the regulation, unless others are named.
const (
	DefaultData    = "edrbench-data"
	DefaultProfile = "gb39732"
)

// Config is every key of the bench file. Each package defines and validates its own section.
type Config struct {
	Data        string                   `json:"data"`   // The folder that holds the campaigns.
	Listen      string                   `json:"listen"` // The address of the console and /metrics. Empty is none for run, and 127.0.0.1:9732 for serve.
	Log         Log                      `json:"log"`
	Bus         Bus                      `json:"bus"`
	Profile     string                   `json:"profile"`  // The regulation: gb39732, r160, cfr563, cfr563-20s, or a file.
	Layout      string                   `json:"layout"`   // The record layout: a shipped one or a file. The default is the profile's.
	DBC         string                   `json:"dbc"`      // A DBC file. Empty is the built-in reference.
	Encoding    userfile.Encoding        `json:"encoding"` // The text encoding of your DBC, CSV and A2L files.
	ECU         rig.ECUSettings          `json:"ecu"`
	Diagnostics uds.Settings             `json:"diagnostics"`
	Steps       rig.Steps                `json:"steps"`
	Readout     rig.Readout              `json:"readout"`
	Stimulus    stimulus.Settings        `json:"stimulus"`
	Injection   wiring.InjectionSettings `json:"injection"`
	Restbus     []wiring.CyclicSettings  `json:"restbus"` // The messages that are sent all the time.
	Scenario    scenario.Settings        `json:"scenario"`
	Search      search.Settings          `json:"search"`
	Campaign    campaign.Settings        `json:"campaign"`
	Sim         sim.Settings             `json:"sim"`
	XCP         acquire.Settings         `json:"xcp"`

	// Source is the bench file that the settings came from.
	Source config.File `json:"-"`
}

// BusKind says which bus to use.
type BusKind string

// BusAuto takes the first that works of the named interface, a vcan with the simulated ECU, and BusSim.
const (
	BusAuto      BusKind = "auto"
	BusSocketCAN BusKind = "socketcan"
	BusSim       BusKind = "sim"
	BusProcess   BusKind = "process"
)

// Bus names the interfaces.
type Bus struct {
	Kind                 BusKind       `json:"kind"`                  // auto, socketcan, sim (the in-process bus) or process.
	Interface            string        `json:"interface"`             // Such as can0. Nothing is sent on a physical interface that is not named.
	DiagnosticsInterface string        `json:"diagnostics_interface"` // The bus on which the ECU is read, if that is another.
	MonitorInterface     string        `json:"monitor_interface"`     // A second adapter on the stimulus bus, from which the frames' times are taken.
	Command              []string      `json:"command"`               // The ECU's program on the process bus, with its arguments.
	Timeout              time.Duration `json:"timeout"`               // The real time that this program has for each answer.
	// Bitrate and DataBitrate count where the interface does not report its own.
	Bitrate     int `json:"bitrate"`
	DataBitrate int `json:"data_bitrate"`
	// MaxLoad is the share of the bus that the cyclic frames may take.
	MaxLoad float64 `json:"max_load"`
}

func (b Bus) validate() error {
	const slowest = 10_000
	return cmp.Or(
		input.Under("kind", input.OneOf("bus", b.Kind, BusAuto, BusSocketCAN, BusSim, BusProcess)),
		input.Require(b.Kind != BusAuto || b.Interface != "" || len(b.Command) == 0, "command needs `kind: process`"),
		input.Require(b.MonitorInterface == "" || b.MonitorInterface != b.Interface, "monitor_interface must be another adapter than interface"),
		input.InRange("timeout", b.Timeout, 10*time.Millisecond, 24*time.Hour),
		input.Require(min(b.Bitrate, b.DataBitrate) >= slowest, "bitrate and data_bitrate are in bit/s, such as 500000"),
		input.Require(b.MaxLoad > 0 && b.MaxLoad <= 1, "max_load is a share above 0 and up to 1"),
	)
}

// checkProgram is not part of validate, because the command may still come from a stored campaign's bench file.
func (b Bus) checkProgram() error {
	return cmp.Or(input.Require(len(b.Command) > 0, "the process bus needs a program, such as [/build/firmware]"), hook.Check(b.Command))
}

// Log says what is logged on standard error, and how.
type Log struct {
	Level  string `json:"level"`  // debug, info, warn or error.
	Format string `json:"format"` // text or json.
}

func (l Log) validate() error {
	if _, err := zapcore.ParseLevel(l.Level); err != nil {
		return fmt.Errorf("level: %w", suggest.Unknown("level", l.Level, []string{"debug", "info", "warn", "error"}))
	}
	return input.Under("format", input.OneOf("format", l.Format, "text", "json"))
}

// Logger writes to out. The settings must be valid.
func (l Log) Logger(out io.Writer) *zap.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime, encoding.EncodeDuration = zapcore.RFC3339TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(encoding)
	if l.Format == "text" {
		encoding.EncodeLevel, encoding.ConsoleSeparator = zapcore.CapitalLevelEncoder, " "
		encoder = zapcore.NewConsoleEncoder(encoding)
	}
	level, _ := zapcore.ParseLevel(l.Level)
	return zap.New(zapcore.NewCore(encoder, zapcore.AddSync(out), level))
}

// Load reads the settings. The path may be empty. Of the flags, only those that were given count.
func Load(path string, flags []*pflag.Flag) (*Config, error) { return Stored{}.Load(path, flags) }

// Load reads the settings, and takes each one that is not given from the stored campaign.
func (s Stored) Load(path string, flags []*pflag.Flag) (*Config, error) {
	given, err := config.Read[Config](path, flags, s.Stored)
	if err != nil {
		return nil, err
	}
	c, err := fill(given)
	if err != nil {
		return nil, err
	}
	// A duration or cycle budget turns the default trial limit off, also where a bench file only repeats it.
	keepTrials := given.Overrides("campaign.trials") || s.limitsTrialsToo ||
		given.InFile("campaign.trials") && (given.InFile("campaign.cycles") || given.InFile("campaign.duration"))
	if budget := &c.Campaign; !keepTrials && budget.Trials == campaign.DefaultSettings().Trials && (budget.Cycles > 0 || budget.Duration > 0) {
		budget.Trials = 0
	}
	c.Data = cmp.Or(s.data, c.Data)
	return c, c.Blame(c.validate())
}

// fill merges the settings, and adds the defaults that depend on other settings.
func fill(given *config.Given) (*Config, error) {
	// The reference bench file has the other defaults.
	c := &Config{
		Source: given.File, Data: DefaultData, Log: Log{Level: "info", Format: "text"},
		Diagnostics: uds.DefaultSettings(), Scenario: scenario.Settings{DSSAD: edr.DefaultDSSADSettings()},
		Search: search.DefaultSettings(), Campaign: campaign.DefaultSettings(), XCP: acquire.DefaultSettings(),
	}
	isSet, err := config.Fill(c, given)
	if err != nil {
		return nil, err
	}
	profile, _, err := readYAML(c, config.RoleProfile, c.Profile, edr.ParseProfile)
	if err != nil {
		return nil, err
	}
	if !isSet("search.T_Start") {
		c.Search.From = c.Search.To - edr.Millis(profile.PreCrash.Window)
	}
	c.Layout = cmp.Or(c.Layout, profile.Layout)
	return c, c.Blame(c.takeParameters())
}

// defaulted lists the keys that have the value of the reference bench.
func (c *Config) defaulted() (keys []string) {
	reference, err := fill(config.Nothing())
	if err != nil {
		return nil
	}
	entries := strictyaml.Flatten(*c)
	for _, entry := range strictyaml.Flatten(*reference) {
		if slices.Contains(entries, entry) {
			keys = append(keys, entry.Key)
		}
	}
	return keys
}

// Blame names the bench file in an error about the settings.
func (c *Config) Blame(err error) error { return c.Source.Blame(err) }

func (c *Config) validate() error {
	_, unknownEncoding := c.Encoding.Text(nil)
	return errors.Join(
		input.Require(c.Data != "", "data must name a folder"),
		input.Under("encoding", unknownEncoding),
		input.Under("log", c.Log.validate()),
		input.Under("bus", c.Bus.validate()),
		input.Under("ecu", c.ECU.Validate()),
		input.Under("diagnostics", c.Diagnostics.Validate()),
		input.Under("steps", c.Steps.Validate(c.Diagnostics)),
		input.Under("readout", c.Readout.Validate(c.Diagnostics)),
		input.Under("stimulus", c.Stimulus.Validate()),
		input.Under("search", c.Search.Validate()),
		input.Under("campaign", c.Campaign.Validate()),
		input.Under("sim", c.Sim.Validate()),
		input.Under("xcp", c.XCP.Validate()),
	)
}

// CheckPrograms reports each program that cannot be started, and a symbol file that cannot be read.
// Some of them are first needed hours into a campaign.
func (c *Config) CheckPrograms() error {
	var problems []error
	note := func(key string, err error) { problems = append(problems, c.Blame(input.Under(key, err))) }
	program := func(key string, command []string) {
		if len(command) > 0 {
			note(key, hook.Check(command))
		}
	}
	steps := func(key string, steps []uds.Step) {
		for i, step := range steps {
			program(fmt.Sprintf("%s: step %d", key, i+1), step.Command)
		}
	}
	if c.Bus.Kind == BusProcess {
		note("bus.command", c.Bus.checkProgram())
	}
	if c.Injection.Mode == wiring.Command {
		program("injection.rig.command", c.Injection.Rig.Command)
	}
	program("ecu.power_off.command", c.ECU.PowerOff.Command)
	program("ecu.power_on.command", c.ECU.PowerOn.Command)
	program("ecu.power_cycle.command", c.ECU.PowerCycle.Command)
	program("diagnostics.security.key_command", c.Diagnostics.Security.KeyCommand)
	steps("steps.before_trial", c.Steps.BeforeTrial)
	steps("steps.after_trial", c.Steps.AfterTrial)
	steps("steps.erase", c.Steps.Erase)
	steps("readout.before", c.Readout.Before)
	steps("readout.each", uds.ForSlot(c.Readout.Each, 1))
	program("readout.command", uds.CommandForSlot(c.Readout.Command, 1))
	program("xcp.key_command", c.XCP.KeyCommand)
	if c.XCP.Symbols != "" {
		_, err := symbols.Load(c.XCP.Symbols, c.Encoding)
		note("xcp.symbols", err)
	}
	return errors.Join(problems...)
}
