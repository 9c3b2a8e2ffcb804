// Package config merges the defaults, the bench file, EDRBENCH_* variables and flags.
package config

import (
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap/zapcore"

	"edrbench/internal/campaign"
	"edrbench/internal/diag/uds"
	"edrbench/internal/edr"
	"edrbench/internal/input/suggest"
	"edrbench/internal/input/userfile"
	"edrbench/internal/localize/acquire"
	"edrbench/internal/rig"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/scenario"
	"edrbench/internal/search/strategies"
	"edrbench/internal/sim"
)

// The data folder and the regulation, unless others are named.
const (
	DefaultData    = "edrbench-data"
	DefaultProfile = "gb39732"
)

// Config is every setting.
type Config struct {
	Data   string `json:"data"`
	Listen string `json:"listen"`
	Log    Log    `json:"log"`
	Bench
	Search   strategies.Settings `json:"search"`
	Campaign campaign.Settings   `json:"campaign"`
	Sim      sim.Settings        `json:"sim"`
	XCP      acquire.Settings    `json:"xcp"`

	// Source is the bench file that the settings came from.
	Source File `json:"-"`
}

// Bench holds the settings that bear on a verdict.
type Bench struct {
	Bus         Bus                      `json:"bus"`
	Profile     string                   `json:"profile"`
	Layout      string                   `json:"layout"`
	DBC         string                   `json:"dbc"`
	Encoding    userfile.Encoding        `json:"encoding"`
	ECU         rig.ECUSettings          `json:"ecu"`
	Diagnostics uds.Settings             `json:"diagnostics"`
	Steps       rig.Steps                `json:"steps"`
	Stimulus    stimulus.Settings        `json:"stimulus"`
	Injection   wiring.InjectionSettings `json:"injection"`
	Restbus     []wiring.CyclicSettings  `json:"restbus"`
	Scenario    scenario.Settings        `json:"scenario"`
}

// BusKind says which bus to use.
type BusKind string

// BusAuto takes the first that works of the named interface, a vcan with the simulated ECU, and BusSim.
const (
	BusAuto      BusKind = "auto"
	BusSocketCAN BusKind = "socketcan"
	BusSim       BusKind = "sim"
)

// Bus names the interfaces.
type Bus struct {
	Kind                 BusKind `json:"kind"`
	Interface            string  `json:"interface"`
	DiagnosticsInterface string  `json:"diagnostics_interface"`
	// Bitrate and DataBitrate count where the interface does not report its own.
	Bitrate     int `json:"bitrate"`
	DataBitrate int `json:"data_bitrate"`
	// MaxLoad is the share of the bus that the cyclic frames may take.
	MaxLoad float64 `json:"max_load"`
}

func (b Bus) validate() error {
	const slowest = 10_000
	switch kinds := []BusKind{BusAuto, BusSocketCAN, BusSim}; {
	case !slices.Contains(kinds, b.Kind):
		return fmt.Errorf("kind: %w", suggest.Unknown("bus", b.Kind, kinds))
	case min(b.Bitrate, b.DataBitrate) < slowest:
		return errors.New("bitrate and data_bitrate are in bit/s, such as 500000")
	case b.MaxLoad <= 0 || b.MaxLoad > 1:
		return errors.New("max_load is a share above 0 and up to 1")
	}
	return nil
}

// Log says what is logged on standard error, and how.
type Log struct {
	Level  string `json:"level"`
	Format string `json:"format"`
}

func (l Log) validate() error {
	if _, err := zapcore.ParseLevel(l.Level); err != nil {
		return fmt.Errorf("level: %w", suggest.Unknown("level", l.Level, []string{"debug", "info", "warn", "error"}))
	}
	if formats := []string{"text", "json"}; !slices.Contains(formats, l.Format) {
		return fmt.Errorf("format: %w", suggest.Unknown("format", l.Format, formats))
	}
	return nil
}

// base holds the defaults that the reference bench file leaves out.
func base() Config {
	return Config{
		Data:     DefaultData,
		Log:      Log{Level: "info", Format: "text"},
		Bench:    Bench{Diagnostics: uds.DefaultSettings(), Scenario: scenario.Settings{DSSAD: edr.DefaultDSSADSettings()}},
		Search:   strategies.DefaultSettings(),
		Campaign: campaign.DefaultSettings(),
		XCP:      acquire.DefaultSettings(),
	}
}

func (c *Config) validate() error {
	section := func(key string, err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("%s: %w", key, err)
	}
	if c.Data == "" {
		return errors.New("data must name a folder")
	}
	_, unknownEncoding := c.Encoding.Text(nil)
	return errors.Join(
		section("encoding", unknownEncoding),
		section("log", c.Log.validate()),
		section("bus", c.Bus.validate()),
		section("ecu", c.ECU.Validate()),
		section("diagnostics", c.Diagnostics.Validate()),
		section("steps", c.Steps.Validate(c.Diagnostics)),
		section("stimulus", c.Stimulus.Validate()),
		section("search", c.Search.Validate()),
		section("campaign", c.Campaign.Validate()),
		section("sim", c.Sim.Validate()),
		section("xcp", c.XCP.Validate()),
	)
}
