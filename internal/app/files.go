package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	shipped "edrbench/dbc"
	"edrbench/internal/can/dbc"
	"edrbench/internal/config"
	"edrbench/internal/input"
	"edrbench/internal/input/strictyaml"
	"edrbench/internal/input/table"
	"edrbench/internal/input/userfile"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// readYAML loads a profile or a layout, by a shipped name or a path.
func readYAML[T any](c *Config, role, name string, parse func(name string, data []byte) (*T, error)) (*T, config.File, error) {
	file, err := config.ShippedOrOwn(role, name)
	if err != nil {
		return nil, file, c.Blame(err)
	}
	parsed, err := parse(file.Name, file.Data)
	return parsed, file, err
}

func (c *Config) readDBC() (*dbc.Database, config.File, error) {
	file := config.File{Role: config.RoleDBC, Name: "reference.dbc", Data: shipped.Reference, Shipped: true}
	var encoding userfile.Encoding
	if c.DBC != "" {
		data, err := userfile.Read(c.DBC, dbc.MaxFileSize)
		if err != nil {
			return nil, config.File{}, c.Blame(fmt.Errorf("dbc: %w", err))
		}
		file, encoding = config.File{Role: config.RoleDBC, Name: c.DBC, Data: data}, c.Encoding
	}
	database, err := dbc.Parse(file.Name, file.Data, encoding)
	return database, file, err
}

// readPulse loads the crash pulse. The half-sine has no file.
func (c *Config) readPulse() (stimulus.Pulse, *config.File, error) {
	crash := c.Stimulus.Crash
	if crash.File == "" {
		return stimulus.HalfSine(crash.DeltaV, crash.Duration), nil, nil
	}
	data, err := userfile.Read(crash.File, table.MaxFileSize)
	if err != nil {
		return nil, nil, c.Blame(fmt.Errorf("stimulus.crash.file: %w", err))
	}
	pulse, err := userfile.Parse(data, c.Encoding, stimulus.ParsePulse)
	return pulse, &config.File{Role: config.RolePulse, Name: crash.File, Data: data}, input.Under(crash.File, err)
}

// readFeatures reads parameters from a JSON file of the form {"features": [...]}.
func readFeatures(path string) (trial.Parameters, error) {
	data, err := userfile.Read(path, strictyaml.MaxFileSize)
	if err != nil {
		return nil, err
	}
	var file struct {
		Features trial.Parameters `json:"features"`
	}
	// JSON is YAML, and this reader names the line and the nearest key.
	if err := strictyaml.Decode(path, data, &file); err != nil {
		return nil, err
	}
	if len(file.Features) == 0 {
		return nil, fmt.Errorf("%s lists no features", path)
	}
	for i := range file.Features {
		name := &file.Features[i].Name
		if *name = strings.TrimSpace(*name); *name == "" {
			return nil, fmt.Errorf("%s: features[%d] has no name", path, i)
		}
	}
	return file.Features, nil
}

// takeParameters hands the scenario's parameters to the search. Those named t_start and t_end set its space.
func (c *Config) takeParameters() (err error) {
	parameters := slices.Clone(c.Scenario.Parameters)
	if len(c.Search.Parameters) > 0 || c.Search.Episode.Steps > 0 {
		return errors.New("search: parameters and episode belong under scenario")
	}
	if c.Scenario.Features != "" {
		if parameters, err = readFeatures(c.Scenario.Features); err != nil {
			return fmt.Errorf("scenario.features: %w", err)
		}
	}
	isTime := func(p trial.Parameter) bool { return p.Name == "t_start" || p.Name == "t_end" }
	times := slices.DeleteFunc(slices.Clone(parameters), func(p trial.Parameter) bool { return !isTime(p) })
	parameters = slices.DeleteFunc(parameters, isTime)
	if err := errors.Join(parameters.Validate(), c.takeSpace(times)); err != nil {
		return fmt.Errorf("scenario.parameters: %w", err)
	}
	c.Scenario.Parameters, c.Search.Parameters, c.Search.Episode = parameters, parameters, c.Scenario.Episode
	if c.Search.Strategy == search.PathGA && c.Scenario.StateSignal == "" {
		return errors.New("the strategy path-ga needs scenario.state_signal")
	}
	return nil
}

func (c *Config) takeSpace(times trial.Parameters) error {
	if len(times) == 0 {
		return nil
	}
	first, last := times[0], times[len(times)-1]
	if err := errors.Join(first.Validate(), last.Validate()); err != nil {
		return err
	}
	// The two ranges may differ by the few milliseconds that keep an event from being empty.
	low, high := min(first.Min, last.Min), max(first.Max, last.Max)
	if slack := (high - low) / 100; len(times) != 2 || first.Name == last.Name || first.Type != trial.Int || last.Type != trial.Int ||
		max(first.Min, last.Min)-low > slack || high-min(first.Max, last.Max) > slack {
		return errors.New("t_start and t_end must both be given, as ints with the same range, or both be left out")
	}
	c.Search.From, c.Search.To, c.Search.Offset = int(low), int(high), 0
	return nil
}
