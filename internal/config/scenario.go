package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/viper"

	"edrbench/configs"
	"edrbench/internal/input/strictyaml"
	"edrbench/internal/input/suggest"
	"edrbench/internal/input/userfile"
	"edrbench/internal/search/strategies"
	"edrbench/internal/trial"
)

// scenarioName is the one that was given or, for a strategy that cannot work without one, the shipped one for it.
func scenarioName(given *viper.Viper) string {
	switch name, strategy := given.GetString("scenario.name"), given.GetString("search.strategy"); {
	case name == "" && (strategy == strategies.MCTS || strategy == strategies.CEM) && !given.IsSet("scenario.episode"):
		return "rough-road"
	case name == "" && strategy == strategies.PathGA && !given.IsSet("scenario.state_signal"):
		return "states"
	default:
		return name
	}
}

// shippedScenario is a partial bench file that lies between the defaults and the user's own.
func shippedScenario(name string) (strictyaml.Tree, error) {
	if name == "" {
		return strictyaml.Tree{}, nil
	}
	data, err := configs.Shipped.ReadFile(scenarios + "/" + name + ".yaml")
	if err != nil {
		return nil, suggest.Unknown("scenario", name, Shipped(scenarios))
	}
	return strictyaml.Parse[Config](name, data)
}

// ReadFeatures reads parameters from a JSON file of the form {"features": [...]}.
func ReadFeatures(path string) (trial.Parameters, error) {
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
		if parameters, err = ReadFeatures(c.Scenario.Features); err != nil {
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
	if c.Search.Strategy == strategies.PathGA && c.Scenario.StateSignal == "" {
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
